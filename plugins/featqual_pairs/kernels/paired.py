"""dtw with a pair of its own in each lane, where one instance against sixteen would leave lanes idle.

That is among a few long instances, which are copied into their lanes, and for the angles between wide
frames, which are read where they lie: abx wants only scattered pairs of those.
"""

from typing import NamedTuple

import numpy as np

from featqual import Array, jit, vectors
from featqual_pairs.kernels import warping
from featqual_pairs.kernels.cells import Cells
from featqual_pairs.kernels.distances import fill_strip, fill_wide_strip
from featqual_pairs.kernels.lanes import INDEX_ZERO, LANES, Pointer, helper, load, pointer, rows_of
from featqual_pairs.kernels.layout import FULL_SHIFT, Layout, Panel, fill_lane, frames_of
from featqual_pairs.kernels.sweep import new_strip, strip_height

FEW_INSTANCES = range(7, 49)
LEAST_MEAN_LENGTH = 80
"""With shorter instances, copying each pair into its lane costs more than it saves."""
MOST_VALUES = 2**20
"""Of one instance, as there is room for 32 copies."""


class Copies(NamedTuple):
    """Memory for sixteen rows and sixteen columns, as panels."""

    rows: Array
    columns: Array
    frame_queue: Array
    """Where each frame starts in `rows`, counted in vectors."""


def few_and_long(layout: Layout) -> bool:
    """Whether `warp` is faster for this block than a sweep."""
    count = len(layout.order)
    return (
        count in FEW_INSTANCES
        and len(layout.frames) >= LEAST_MEAN_LENGTH * count
        and layout.longest * layout.width <= MOST_VALUES
    )


def warp(rows: Layout, columns: Layout, cells: Cells, angle_scale: float | None, dtw: warping.Warp) -> None:
    """Fill the wanted cells of `dtw.out`."""
    strip = new_strip(columns)
    strip.fill(0)
    pair_rows, pair_columns = _wanted_pairs(rows, columns, cells)
    lengths = np.empty(LANES, np.float32)
    if rows.panels.size:
        copies, wide = _new_copies(rows, columns), None
    else:
        copies, wide = None, True
    _warp(rows, columns, pair_rows, pair_columns, lengths, strip, copies, wide, angle_scale, dtw)
    if cells.mirrored:
        np.add(dtw.out, dtw.out.T, out=dtw.out)


def _wanted_pairs(rows: Layout, columns: Layout, cells: Cells) -> tuple[Array, Array]:
    """Each pair's row and column, in whole vectors. Their order keeps lengths alike and frames in cache."""
    if cells.mirrored:
        wanted = ~np.tri(len(rows.order), dtype=bool)  # above the diagonal
    else:
        wanted = cells.wanted[rows.order][:, columns.order]
    row_ranks, column_ranks = wanted.nonzero()
    order = (column_ranks // LANES).argsort(kind="stable")
    spare_lanes = -len(order) % LANES
    order = order.take(np.arange(-spare_lanes, len(order)), mode="clip")  # these repeat the first pair
    return rows.order[row_ranks[order]], columns.order[column_ranks[order]]


def _new_copies(rows: Layout, columns: Layout) -> Copies:
    frames = max(rows.longest, columns.longest) + 3  # `fill_strip` reads up to three more
    memory = vectors.aligned((2, frames * rows.width * LANES), rows.frames.dtype.type)
    memory.fill(0)
    return Copies(rows=memory[0], columns=memory[1], frame_queue=np.arange(frames) * rows.width)


@helper
def _panel_of_members(layout: Layout, members: Pointer, lengths: Array, values: Pointer) -> Panel:
    """A panel of any sixteen instances, whose `values` are not yet filled. `lengths` is scratch memory."""
    shortest, longest = layout.longest, 0
    for lane in range(LANES):
        _, length = frames_of(layout, members[lane])
        lengths[lane] = length
        shortest, longest = min(shortest, length), max(longest, length)
    return Panel(
        number=0,
        values=values,
        members=members,
        size=LANES,
        lengths=load(lengths, 0),
        shortest=shortest,
        longest=longest,
        width=layout.width,
        shift=FULL_SHIFT,
        span=longest * LANES,
    )


@helper
def _next_row_end(row_panel: Panel, top: int, bottom: int) -> int:
    """The first frame after `top` at which some lane's row has ended, or else `bottom`."""
    end = bottom
    for lane in range(LANES):
        if top < row_panel.lengths[lane] < end:
            end = int(row_panel.lengths[lane])
    return end


@jit()
def _warp(
    rows: Layout,
    columns: Layout,
    pair_rows: Array,
    pair_columns: Array,
    lengths: Array,
    strip: Array,
    copies: Copies | None,
    wide: bool | None,
    angle_scale: float | None,
    dtw: warping.Warp,
) -> None:
    """Either `copies` or `wide` is None, and numba compiles only the other's part."""
    row_values, column_values = pointer(rows.frames, 0), pointer(columns.frames, 0)
    if copies is not None:
        row_values, column_values = pointer(copies.rows, 0), pointer(copies.columns, 0)
    distances = pointer(strip, 0)
    for first in range(0, len(pair_rows), LANES):
        row_panel = _panel_of_members(rows, pointer(pair_rows, first), lengths, row_values)
        column_panel = _panel_of_members(columns, pointer(pair_columns, first), lengths, column_values)
        if copies is not None:
            for lane in range(LANES):
                fill_lane(row_panel, lane, *frames_of(rows, row_panel.members[lane]))
                fill_lane(column_panel, lane, *frames_of(columns, column_panel.members[lane]))
        most_frames = strip_height(strip, column_panel)
        top = INDEX_ZERO  # the rows' next frame
        while top < row_panel.longest:
            strip_top = top
            bottom = min(top + most_frames, row_panel.longest)
            if copies is not None:
                queue = pointer(copies.frame_queue, top)
                fill_strip(distances, rows_of(row_values), queue, bottom - top, column_panel, angle_scale)
            if wide is not None:
                fill_wide_strip(distances, rows, columns, row_panel, column_panel, top, bottom, angle_scale)
            while top < bottom:
                end = _next_row_end(row_panel, top, bottom)
                from_top = pointer(distances, (top - strip_top) * column_panel.span)
                warping.advance(dtw, from_top, column_panel, top, end - top, row_panel.lengths)
                top = end
                if top >= row_panel.shortest:
                    values = warping.finish(dtw, column_panel)
                    for lane in range(LANES):
                        if row_panel.lengths[lane] == top:
                            dtw.out[row_panel.members[lane], column_panel.members[lane]] = values[lane]
