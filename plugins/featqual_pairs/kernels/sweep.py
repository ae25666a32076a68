"""One pass over a tile's frame distances, for every measure that needs them: dtw, q2, q3 and q5.

The distances are made a strip of rows at a time, so memory is linear in the instances' lengths.
"""

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels import boundary, nearest, warping
from featqual_pairs.kernels.distances import fill_strip
from featqual_pairs.kernels.lanes import FIRST, LANES, compiled, pointer, spread
from featqual_pairs.kernels.layout import ROWS_AT_ONCE, Cells, Layout, deliver, is_wanted, panel_of

STRIP_CELLS = 256
"""These fit the first-level cache. q2 takes more, as it rules out edges only within a strip."""
Q2_STRIP_CELLS = 4096
LEAST_HEIGHT = 8


def strip_cells(columns: Layout, *, q2: bool = False) -> int:
    return max(Q2_STRIP_CELLS if q2 else STRIP_CELLS, LEAST_HEIGHT * columns.longest)


def sweep(
    rows: Layout,
    columns: Layout,
    cells: Cells,
    angular: float | None,
    dtw: warping.Warp | None,
    q2: boundary.Q2 | None = None,
    q3: nearest.Q3 | None = None,
    q5: nearest.Q5 | None = None,
) -> None:
    """Fill the `out` of each measure that is given. numba compiles only the parts that those need."""
    near = nearest.plan(columns.longest) if q3 or q5 else None
    strip = vectors.aligned((strip_cells(columns, q2=bool(q2)) + 1, LANES))
    queue = np.zeros(min(len(rows.frames), ROWS_AT_ONCE * rows.longest) + 3, np.int64)
    _sweep(rows, columns, cells, strip, queue, angular, dtw, near, q2, q3, q5)


@compiled
def _sweep(
    rows: Layout,
    columns: Layout,
    cells: Cells,
    strip: Array,
    queue: Array,
    angular: float | None,
    dtw: warping.Warp | None,
    near: nearest.Nearest | None,
    q2: boundary.Q2 | None,
    q3: nearest.Q3 | None,
    q5: nearest.Q5 | None,
) -> None:
    count, offsets, places = rows.order.size, pointer(rows.offsets, 0), pointer(queue, 0)
    for first in range(0, count, ROWS_AT_ONCE):
        last = first + ROWS_AT_ONCE if first + ROWS_AT_ONCE < count else count
        for number in range(columns.starts.size):
            panel = panel_of(columns, number)
            # The wanted rows' frames form one queue, so that short instances fill strips together.
            chosen = queued = done = filled = base = 0
            for row in range(first, last):
                if is_wanted(cells, row, offsets[row + 1] - offsets[row], panel):
                    chosen |= 1 << row - first
                    for frame in range(offsets[row], offsets[row + 1]):
                        places[queued] = frame * panel.width
                        queued += 1
            step = (strip.shape[0] - 1) // panel.longest & -4
            for row in range(first, last):
                if not chosen >> row - first & 1:
                    continue
                top, length = FIRST, offsets[row + 1] - offsets[row]
                if q2 is not None:
                    boundary.begin(q2, rows, columns, row, panel)
                while top < length:
                    if done == filled:
                        base, filled = done, done + step if done + step < queued else queued
                        frames = pointer(places, base)
                        fill_strip(pointer(strip, 0), rows.frames, frames, filled - base, panel, angular)
                    part = pointer(strip, (done - base) * panel.span)
                    height = length - top if length - top < filled - done else filled - done
                    if near is not None:
                        nearest.advance(near, part, panel, top, height)
                    if q2 is not None:
                        boundary.advance(q2, part, row, number, top, height)
                    if dtw is not None:  # last, as a band overwrites the strip
                        warping.advance(dtw, part, panel, top, height, spread(np.float32(length)))
                    top, done = top + height, done + height
                if dtw is not None:
                    deliver(dtw.out, cells, row, panel, warping.finish(dtw, panel))
                if q2 is not None:
                    deliver(q2.out, cells, row, panel, boundary.finish(q2, row, length, panel))
                if near is not None and q3 is not None:
                    deliver(q3.out, cells, row, panel, nearest.q3(near, q3, row, panel))
                if near is not None and q5 is not None:
                    deliver(q5.out, cells, row, panel, nearest.q5(near, q5, row, number))
