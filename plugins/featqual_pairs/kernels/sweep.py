"""One pass over a tile's frame distances, for every measure that needs them: dtw, q2, q3 and q5.

The distances are made a strip at a time, so memory is linear in the instances' lengths. Each measure has a
state, which `advance` takes through the strips of one row against one panel.
"""

import numpy as np

from featqual import Array, jit, vectors
from featqual_pairs.kernels import boundary, nearest, warping
from featqual_pairs.kernels.cells import ROWS_AT_ONCE, Cells, is_wanted, write_cells
from featqual_pairs.kernels.distances import fill_strip
from featqual_pairs.kernels.lanes import INDEX_ZERO, LANES, Pointer, helper, pointer, spread
from featqual_pairs.kernels.layout import Layout, Panel, panel_of

STRIP_CELLS = 256
"""So many vectors fit the first-level cache. q2 takes more, as it rules out edges only within a strip."""
Q2_STRIP_CELLS = 4096
LEAST_HEIGHT = 8
"""A strip has room for at least this many of a row's frames."""


def strip_cells(columns: Layout, *, q2: bool = False) -> int:
    """How many vectors of distances a strip holds."""
    return max(Q2_STRIP_CELLS if q2 else STRIP_CELLS, LEAST_HEIGHT * columns.longest)


def new_strip(columns: Layout, *, q2: bool = False) -> Array:
    """Memory for a strip, and a spare vector, since a load of the last cell may run on past its lanes."""
    return vectors.aligned((strip_cells(columns, q2=q2) + 1, LANES))


@helper
def strip_height(strip: Array, panel: Panel) -> int:
    """How many of a row's frames a `new_strip` holds against this panel: a multiple of four."""
    return int((strip.shape[0] - 1) // panel.longest // 4 * 4)


def sweep(
    rows: Layout,
    columns: Layout,
    cells: Cells,
    angle_scale: float | None = None,
    dtw: warping.Warp | None = None,
    q2: boundary.Q2 | None = None,
    q3: nearest.Q3 | None = None,
    q5: nearest.Q5 | None = None,
) -> None:
    """Fill the `out` of each measure that is given. numba compiles only the parts that those need."""
    near = nearest.new_state(columns.longest) if q3 or q5 else None
    strip = new_strip(columns, q2=q2 is not None)
    row_queue = np.empty(ROWS_AT_ONCE, np.int64)
    frame_queue = np.zeros(min(len(rows.frames), ROWS_AT_ONCE * rows.longest) + 3, np.int64)
    _sweep(rows, columns, cells, strip, row_queue, frame_queue, angle_scale, dtw, near, q2, q3, q5)


@helper
def _queue_wanted_rows(
    rows: Layout, first_row: int, cells: Cells, panel: Panel, row_queue: Pointer, frame_queue: Pointer
) -> tuple[int, int]:
    """List those of the next `ROWS_AT_ONCE` rows that are wanted, and where each of their frames starts.

    Returns how many rows and frames that is. With one queue, short instances fill strips together.
    """
    offsets = pointer(rows.offsets, 0)
    row_count = frame_count = 0
    for row in range(first_row, min(first_row + ROWS_AT_ONCE, rows.order.size)):
        if is_wanted(cells, row, offsets[row + 1] - offsets[row], panel):
            row_queue[row_count] = row
            row_count += 1
            for frame in range(offsets[row], offsets[row + 1]):
                frame_queue[frame_count] = frame * panel.width
                frame_count += 1
    return row_count, frame_count


@jit()
def _sweep(
    rows: Layout,
    columns: Layout,
    cells: Cells,
    strip: Array,
    row_queue: Array,
    frame_queue: Array,
    angle_scale: float | None,
    dtw: warping.Warp | None,
    near: nearest.Nearest | None,
    q2: boundary.Q2 | None,
    q3: nearest.Q3 | None,
    q5: nearest.Q5 | None,
) -> None:
    offsets = pointer(rows.offsets, 0)
    for first_row in range(0, rows.order.size, ROWS_AT_ONCE):
        for number in range(columns.starts.size):
            panel = panel_of(columns, number)
            most_frames = strip_height(strip, panel)
            row_count, frame_count = _queue_wanted_rows(
                rows, first_row, cells, panel, pointer(row_queue, 0), pointer(frame_queue, 0)
            )
            # Places in `frame_queue`: the strip holds `strip_start` to `strip_end`, and `done` is the next.
            strip_start = strip_end = done = 0
            for index in range(row_count):
                row = row_queue[index]
                length = offsets[row + 1] - offsets[row]
                if q2 is not None:
                    boundary.begin(q2, rows, columns, row, panel)
                top = INDEX_ZERO  # the row's next frame
                while top < length:
                    if done == strip_end:
                        strip_start = done
                        strip_end = min(done + most_frames, frame_count)
                        queue = pointer(frame_queue, done)
                        fill_strip(
                            pointer(strip, 0), rows.frames, queue, strip_end - done, panel, angle_scale
                        )
                    distances = pointer(strip, (done - strip_start) * panel.span)
                    height = min(length - top, strip_end - done)
                    if near is not None:
                        nearest.advance(near, distances, panel, top, height)
                    if q2 is not None:
                        boundary.advance(q2, distances, row, number, top, height)
                    if dtw is not None:  # last, as a band overwrites the strip
                        warping.advance(dtw, distances, panel, top, height, spread(np.float32(length)))
                    top += height
                    done += height
                if dtw is not None:
                    write_cells(dtw.out, cells, row, panel, warping.finish(dtw, panel))
                if q2 is not None:
                    write_cells(q2.out, cells, row, panel, boundary.finish(q2, row, length, panel))
                if near is not None and q3 is not None:
                    write_cells(q3.out, cells, row, panel, nearest.finish_q3(near, q3, row, panel))
                if near is not None and q5 is not None:
                    write_cells(q5.out, cells, row, panel, nearest.finish_q5(near, q5, row, number))
