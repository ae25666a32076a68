"""dtw among a few long instances, where one against sixteen would leave most lanes idle.

Here each lane has a pair of its own, so a row's frame is a vector and not a number.
"""

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels import warping
from featqual_pairs.kernels.distances import fill_strip
from featqual_pairs.kernels.lanes import FIRST, LANES, compiled, helper, load, pointer, rows_of
from featqual_pairs.kernels.layout import FULL_SHIFT, Layout, Panel, frames_of, put
from featqual_pairs.kernels.sweep import strip_cells

COUNTS = range(7, 49)
LEAST_MEAN_LENGTH = 80
"""With shorter instances, copying each pair into its lane costs more than it saves."""
MOST_VALUES = 2**20
"""Of one instance, as there is room for 32 copies."""


def suits(layout: Layout) -> bool:
    long = len(layout.frames) >= LEAST_MEAN_LENGTH * len(layout.order)
    return long and len(layout.order) in COUNTS and layout.longest * layout.width <= MOST_VALUES


def warp_all(layout: Layout, angular: float | None, dtw: warping.Warp) -> None:
    """Fill `dtw.out` with every instance against every other."""
    pairs = layout.order[np.array(np.nonzero(~np.tri(len(layout.order), dtype=bool)))]
    # Spare lanes repeat the first pair, which is the quickest.
    pairs = pairs.take(np.arange(-(-pairs.shape[1] % LANES), pairs.shape[1]), axis=1, mode="clip")
    lengths, frames = np.diff(layout.offsets)[pairs], layout.longest + 3
    room = vectors.aligned((2, frames * layout.width * LANES), layout.frames.dtype.type)
    room.fill(0)
    strip, queue = vectors.aligned((strip_cells(layout) + 1, LANES)), np.arange(frames) * layout.width
    _warp_pairs(layout, pairs, np.ascontiguousarray(lengths, np.float32), room, strip, queue, angular, dtw)


@helper
def _gathered(layout: Layout, instances: Array, lengths: Array, room: Array, first: int) -> Panel:
    members, sizes = pointer(instances, first), load(lengths, first)
    longest, width = 0, layout.width
    for lane in range(LANES):
        longest = max(longest, int(sizes[lane]))
    panel = Panel(0, pointer(room, 0), members, LANES, sizes, longest, width, FULL_SHIFT, longest * LANES)
    for lane in range(LANES):
        put(panel, lane, *frames_of(layout, members[lane]))
    return panel


@compiled
def _warp_pairs(
    layout: Layout,
    pairs: Array,
    lengths: Array,
    room: Array,
    strip: Array,
    queue: Array,
    angular: float | None,
    dtw: warping.Warp,
) -> None:
    for first in range(0, pairs.shape[1], LANES):
        columns = _gathered(layout, pairs[0], lengths[0], room[0], first)
        rows, top = _gathered(layout, pairs[1], lengths[1], room[1], first), FIRST
        while top < rows.longest:
            height = (len(strip) - 1) // columns.longest & -4
            for lane in range(LANES):  # a strip stops where a lane's row ends
                if top < rows.lengths[lane] < top + height:
                    height = int(rows.lengths[lane]) - top
            fill_strip(pointer(strip, 0), rows_of(rows.values), pointer(queue, top), height, columns, angular)
            warping.advance(dtw, pointer(strip, 0), columns, top, height, FIRST)
            top += height
            for lane in range(LANES):
                if rows.lengths[lane] == top:
                    a, b = rows.members[lane], columns.members[lane]
                    dtw.out[a, b] = dtw.out[b, a] = warping.finish(dtw, columns)[lane]
