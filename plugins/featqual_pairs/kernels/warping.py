"""Dynamic time warping, one row of cells at a time.

A path is one float64: its cost, with its number of cells in place of the last 20 bits. So a plain minimum
picks the cheapest path and the shortest of equals, and costs keep 32 bits where float32 would keep 23.
"""

from typing import NamedTuple

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels.lanes import LANES, Pointer, Vector, helper, load, pointer, spread, store
from featqual_pairs.kernels.layout import Panel

CELLS = 2**20 - 1
COST = ~CELLS
START = 2.0**-900
"""The cost of no cells. From 0, paths would be subnormal numbers, which some CPUs add slowly."""
NO_PATH = 1e300
BARRED = 1e38
"""The cost of a cell outside the band."""
LANE_NUMBERS = np.arange(LANES, dtype=np.float32)
WHOLE = int(np.float64(2**52).view(np.int64))
"""The bits of the float64 whose last bit is worth 1."""


class Band(NamedTuple):
    sakoe: bool
    """If not, it is Itakura's."""
    radius: float
    slack: Array
    """For each lane, Sakoe and Chiba's radius in frames, or Itakura's steepest slope."""


class Warp(NamedTuple):
    out: Array
    band: Band | None
    paths: Array
    """Vector j + 1 is the best path to column j of the row above; 0 lies before the first column."""


def plan(out: Array, band: str, radius: float, longest: int) -> Warp:
    limits = None if band == "none" else Band(band == "sakoe", float(radius), np.ones(LANES, np.float32))
    return Warp(out, limits, vectors.aligned((longest + 1, LANES), np.float64))


@helper
def _extend(one: Vector, another: Vector, latest: Vector, distance: Vector) -> Vector:
    """The best of a cell's three predecessors, taken on through that cell."""
    path = min(min(one, another), latest)
    # The count of cells is less than the cost's last bit, so it is cut off the sum again.
    cost = vectors.to_bits(path + vectors.widen(distance))
    return vectors.from_bits((cost & COST) | ((vectors.to_bits(path) + 1) & CELLS))


@helper
def _bar(band: Band | None, strip: Pointer, panel: Panel, top: int, height: int, length: Vector) -> None:
    """Overwrite the strip's cells that lie outside the band."""
    if band is None:
        return
    for lane in range(panel.size):
        one, other = int(length[lane]), int(panel.lengths[lane])
        shorter, longer = min(one, other), max(one, other)
        band.slack[lane] = int(band.radius * longer + 0.5) if band.sakoe else max(2, -(-longer // shorter))
    slack, lengths = load(band.slack, 0), panel.lengths
    for i in range(top, top + height):
        if band.sakoe:
            low, high = i - slack - max(length - lengths, 0), i + slack + max(lengths - length, 0)
        else:
            done, to_do = i + 1, length - i
            low = max(done / slack - 1, lengths - slack * to_do)
            high = min(slack * done - 1, lengths - to_do / slack)
        cells = pointer(strip, (i - top) * panel.span)
        for j in range(panel.longest):
            barred = ((j < low) | (high < j)) & (load(LANE_NUMBERS, 0) < panel.size)
            store(cells, j << panel.shift, vectors.where(barred, BARRED, load(cells, j << panel.shift)))


@helper
def advance(warp: Warp, strip: Pointer, panel: Panel, top: int, height: int, length: Vector) -> None:
    """Take in the distances of the row's frames from `top` on. `length` is the row's, in each lane."""
    _bar(warp.band, strip, panel, top, height, length)
    paths, nowhere, span = pointer(warp.paths, 0), spread(NO_PATH), panel.span
    if not top:
        store(paths, 0, START)
        for j in range(panel.longest):
            store(paths, (j + 1) * LANES, nowhere)
    # Four rows at once, since each cell must wait for the one to its left; then the rest, one by one.
    for i in range(0, height & -4, 4):
        diagonal, a, b, c, d = load(paths, 0), nowhere, nowhere, nowhere, nowhere
        store(paths, 0, nowhere)
        for j in range(panel.longest):
            above, cells = load(paths, (j + 1) * LANES), pointer(strip, i * span + (j << panel.shift))
            next_a = _extend(diagonal, above, a, load(cells, 0))
            next_b = _extend(a, b, next_a, load(cells, span))
            next_c = _extend(b, c, next_b, load(cells, 2 * span))
            d = _extend(c, d, next_c, load(cells, 3 * span))
            store(paths, (j + 1) * LANES, d)
            diagonal, a, b, c = above, next_a, next_b, next_c
    for i in range(height & -4, height):
        diagonal, left = load(paths, 0), nowhere
        store(paths, 0, nowhere)
        for j in range(panel.longest):
            above = load(paths, (j + 1) * LANES)
            left = _extend(diagonal, above, left, load(strip, i * span + (j << panel.shift)))
            store(paths, (j + 1) * LANES, left)
            diagonal = above


@helper
def finish(warp: Warp, panel: Panel) -> Vector:
    path = load(warp.paths, panel.longest * LANES)
    for j in range(panel.shortest, panel.longest):
        path = vectors.where(panel.lengths != j, path, load(warp.paths, j * LANES))
    bits = vectors.to_bits(path)
    cells = vectors.from_bits((bits & CELLS) | WHOLE) - 2.0**52
    return (vectors.from_bits(bits & COST) - START) / cells
