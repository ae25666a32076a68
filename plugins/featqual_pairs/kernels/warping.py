"""Dynamic time warping of a row against a panel, one frame of the row at a time.

A path is one float64: its cost, with its number of cells in place of the last 20 bits. So a plain minimum
picks the cheapest path and the shortest of equals, and costs keep 32 bits where float32 would keep 23.
"""

from typing import NamedTuple

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels.lanes import LANES, Pointer, Vector, helper, load, pointer, spread, store
from featqual_pairs.kernels.layout import Panel

COUNT_BITS = 2**20 - 1
COST_BITS = ~COUNT_BITS
EMPTY_PATH = 2.0**-900
"""The cost of no cells. From 0, paths would be subnormal numbers, which some CPUs add slowly."""
NO_PATH = 1e300
OUTSIDE_BAND = 1e38
"""The distance given to a cell outside the band."""
LANE_NUMBERS = np.arange(LANES, dtype=np.float32)
TWO_TO_52_BITS = int(np.float64(2**52).view(np.int64))
"""The last bit of this float64 is worth 1, so an integer put in its low bits is added to it."""


class Band(NamedTuple):
    """How far a path may stray from the diagonal."""

    sakoe: bool
    """True for Sakoe and Chiba's band, and False for Itakura's."""
    radius: float
    """Of Sakoe and Chiba's band, as a share of the longer instance."""
    slack: Array
    """(LANES,): Sakoe and Chiba's radius in frames, or Itakura's steepest slope."""


class Warp(NamedTuple):
    """The (rows, columns) tile that dtw fills, and the state of one row against one panel."""

    out: Array
    band: Band | None
    paths: Array
    """(longest + 1, LANES): at j + 1, the best path to the panel's frame j and the row's latest frame."""


def new_state(out: Array, band: str, radius: float, longest: int) -> Warp:
    """Memory for columns of up to `longest` frames. `band` and `radius` are dtw's options."""
    limits = None if band == "none" else Band(band == "sakoe", float(radius), np.ones(LANES, np.float32))
    return Warp(out, limits, vectors.aligned((longest + 1, LANES), np.float64))


@helper
def _extend(one: Vector, another: Vector, latest: Vector, distance: Vector) -> Vector:
    """The best of the paths to a cell's three predecessors, taken on through that cell.

    `latest` was computed last, so it is compared last.
    """
    path = min(min(one, another), latest)
    # The count of cells is less than the cost's last bit, so it is cut off the sum again.
    cost = vectors.to_bits(path + vectors.widen(distance)) & COST_BITS
    count = (vectors.to_bits(path) + 1) & COUNT_BITS
    return vectors.from_bits(cost | count)


@helper
def _apply_band(
    band: Band | None, strip: Pointer, panel: Panel, top: int, height: int, row_lengths: Vector
) -> None:
    """Overwrite the strip's cells that lie outside the band."""
    if band is None:
        return
    column_lengths = panel.lengths
    for lane in range(panel.size):
        row_length, column_length = int(row_lengths[lane]), int(column_lengths[lane])
        shorter, longer = min(row_length, column_length), max(row_length, column_length)
        if band.sakoe:
            band.slack[lane] = int(band.radius * longer + 0.5)
        else:  # steep enough to reach the last cell
            band.slack[lane] = max(2, (longer + shorter - 1) // shorter)
    slack = load(band.slack, 0)
    for i in range(top, top + height):
        if band.sakoe:
            low = i - slack - max(row_lengths - column_lengths, 0)
            high = i + slack + max(column_lengths - row_lengths, 0)
        else:
            done, to_do = i + 1, row_lengths - i
            low = max(done / slack - 1, column_lengths - slack * to_do)
            high = min(slack * done - 1, column_lengths - to_do / slack)
        cells = pointer(strip, (i - top) * panel.span)
        for j in range(panel.longest):
            # Lanes past the panel's size hold later frames, which this j must not touch.
            outside = ((j < low) | (high < j)) & (load(LANE_NUMBERS, 0) < panel.size)
            cell = j << panel.shift
            store(cells, cell, vectors.where(outside, OUTSIDE_BAND, load(cells, cell)))


@helper
def advance(warp: Warp, strip: Pointer, panel: Panel, top: int, height: int, row_lengths: Vector) -> None:
    """Take in the distances of `height` of the row's frames, from `top` on."""
    _apply_band(warp.band, strip, panel, top, height, row_lengths)
    paths = pointer(warp.paths, 0)
    no_path = spread(NO_PATH)
    span = panel.span
    if top == 0:
        store(paths, 0, EMPTY_PATH)
        for j in range(panel.longest):
            store(paths, (j + 1) * LANES, no_path)
    # Four frames (a to d) at once, since each cell must wait for the one to its left.
    in_fours = height // 4 * 4
    for i in range(0, in_fours, 4):
        diagonal = load(paths, 0)
        store(paths, 0, no_path)
        a = b = c = d = no_path
        for j in range(panel.longest):
            above = load(paths, (j + 1) * LANES)
            cells = pointer(strip, i * span + (j << panel.shift))
            next_a = _extend(diagonal, above, a, load(cells, 0))
            next_b = _extend(a, b, next_a, load(cells, span))
            next_c = _extend(b, c, next_b, load(cells, 2 * span))
            d = _extend(c, d, next_c, load(cells, 3 * span))
            store(paths, (j + 1) * LANES, d)
            diagonal, a, b, c = above, next_a, next_b, next_c
    for i in range(in_fours, height):
        diagonal = load(paths, 0)
        store(paths, 0, no_path)
        left = no_path
        for j in range(panel.longest):
            above = load(paths, (j + 1) * LANES)
            left = _extend(diagonal, above, left, load(strip, i * span + (j << panel.shift)))
            store(paths, (j + 1) * LANES, left)
            diagonal = above


@helper
def finish(warp: Warp, panel: Panel) -> Vector:
    """The mean distance along the best path to each lane's last frame."""
    path = load(warp.paths, panel.longest * LANES)
    for length in range(panel.shortest, panel.longest):
        path = vectors.where(panel.lengths != length, path, load(warp.paths, length * LANES))
    bits = vectors.to_bits(path)
    cost = vectors.from_bits(bits & COST_BITS) - EMPTY_PATH
    count = vectors.from_bits((bits & COUNT_BITS) | TWO_TO_52_BITS) - 2.0**52
    return cost / count
