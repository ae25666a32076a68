"""dtw with a pair of its own in each lane, where one instance against sixteen would leave lanes idle.

That is among a few long instances, which are copied into their lanes, and for the angles between wide
frames, which are read where they lie: abx wants only scattered pairs of those.
"""

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels import warping
from featqual_pairs.kernels.distances import fill_strip, fill_wide_strip
from featqual_pairs.kernels.lanes import FIRST, LANES, compiled, helper, load, pointer, rows_of
from featqual_pairs.kernels.layout import FULL_SHIFT, Cells, Layout, Panel, frames_of, put
from featqual_pairs.kernels.sweep import strip_cells

FEW = range(7, 49)
LEAST_MEAN_LENGTH = 80
"""With shorter instances, copying each pair into its lane costs more than it saves."""
MOST_VALUES = 2**20
"""Of one instance, as there is room for 32 copies."""


def few_and_long(layout: Layout) -> bool:
    long = len(layout.frames) >= LEAST_MEAN_LENGTH * len(layout.order)
    return long and len(layout.order) in FEW and layout.longest * layout.width <= MOST_VALUES


def _pairs(rows: Layout, columns: Layout, cells: Cells) -> Array:
    """(2, a multiple of 16): rows and columns, in an order that keeps lengths alike and frames in cache."""
    wanted = (
        ~np.tri(len(rows.order), dtype=bool) if cells.mirrored else cells.wanted[rows.order][:, columns.order]
    )
    down, across = wanted.nonzero()
    order = (across // LANES).argsort(kind="stable")
    order = order.take(np.arange(-(-len(order) % LANES), len(order)), mode="clip")  # spare lanes repeat one
    return np.array([rows.order[down[order]], columns.order[across[order]]])


def warp(rows: Layout, columns: Layout, cells: Cells, angular: float | None, dtw: warping.Warp) -> None:
    """Fill the wanted cells of `dtw.out`."""
    strip = vectors.aligned((strip_cells(columns) + 1, LANES))
    strip.fill(0)
    lengths, pairs = np.empty(LANES, np.float32), _pairs(rows, columns, cells)
    if rows.panels.size:
        frames = max(rows.longest, columns.longest) + 3
        room = vectors.aligned((2, frames * rows.width * LANES), rows.frames.dtype.type)
        room.fill(0)
        _warp(
            rows, columns, pairs, lengths, strip, (room, np.arange(frames) * rows.width), None, angular, dtw
        )
    else:
        _warp(rows, columns, pairs, lengths, strip, None, True, angular, dtw)
    if cells.mirrored:
        np.add(dtw.out, dtw.out.T, out=dtw.out)


@helper
def _panel(layout: Layout, members: Array, lengths: Array, values: Array) -> Panel:
    shortest, longest = layout.longest, 0
    for lane in range(LANES):
        lengths[lane] = length = frames_of(layout, members[lane])[1]
        shortest, longest = min(shortest, length), max(longest, length)
    sizes, span = load(lengths, 0), longest * LANES
    return Panel(0, values, members, LANES, sizes, shortest, longest, layout.width, FULL_SHIFT, span)


@compiled
def _warp(
    rows: Layout,
    columns: Layout,
    pairs: Array,
    lengths: Array,
    strip: Array,
    copies: tuple[Array, Array] | None,
    wide: bool | None,
    angular: float | None,
    dtw: warping.Warp,
) -> None:
    """Either `copies` or `wide` is None, and numba compiles only the other's part."""
    cells, one, other = pointer(strip, 0), pointer(rows.frames, 0), pointer(columns.frames, 0)
    if copies is not None:
        one, other = pointer(copies[0], 0), pointer(copies[0], copies[0].shape[1])
    for first in range(0, pairs.shape[1], LANES):
        down = _panel(rows, pointer(pairs, first), lengths, one)
        across = _panel(columns, pointer(pairs, pairs.shape[1] + first), lengths, other)
        if copies is not None:
            for lane in range(LANES):
                put(down, lane, *frames_of(rows, down.members[lane]))
                put(across, lane, *frames_of(columns, across.members[lane]))
        top, step = FIRST, (len(strip) - 1) // across.longest & -4
        while top < down.longest:
            base, bottom = top, min(top + step, down.longest)
            if copies is not None:
                fill_strip(cells, rows_of(one), pointer(copies[1], top), bottom - top, across, angular)
            if wide is not None:
                fill_wide_strip(cells, rows, columns, down, across, top, bottom, angular)
            while top < bottom:
                end = bottom
                for lane in range(LANES):  # stop wherever a lane's row ends
                    if top < down.lengths[lane] < end:
                        end = int(down.lengths[lane])
                warping.advance(
                    dtw, pointer(cells, (top - base) * across.span), across, top, end - top, down.lengths
                )
                top = end
                if top >= down.shortest:
                    values = warping.finish(dtw, across)
                    for lane in range(LANES):
                        if down.lengths[lane] == top:
                            dtw.out[down.members[lane], across.members[lane]] = values[lane]
