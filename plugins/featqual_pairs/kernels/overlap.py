"""q1 and q4, which set each frame against the other instance's ranges or sphere, and need no frame pairs."""

from typing import NamedTuple

import numpy as np

from featqual import Array, jit, vectors
from featqual_pairs.kernels.cells import Cells, is_wanted, write_cells
from featqual_pairs.kernels.distances import fill_squared_distances, solo_memory, solo_panel, squared_distance
from featqual_pairs.kernels.lanes import LANES, ZERO, load, pointer, spread
from featqual_pairs.kernels.layout import Layout, frame_of, frames_of, lay_out, panel_of


class Spheres(NamedTuple):
    """Each instance's sphere: about its mean, and through its farthest frame. Each has one frame."""

    centres: Layout
    squared_radii: Layout


def ranges_of(layout: Layout) -> Layout:
    """Two frames per instance: each dimension's minimum, and its maximum."""
    minima = np.minimum.reduceat(layout.frames, layout.offsets[:-1])
    maxima = np.maximum.reduceat(layout.frames, layout.offsets[:-1])
    frames = np.stack([minima, maxima], axis=1).reshape(2 * len(layout.order), -1)
    return lay_out(frames, np.arange(0, len(frames) + 1, 2), layout.order)


def spheres_of(layout: Layout) -> Spheres:
    """The spheres of a block's instances."""
    sums = np.add.reduceat(layout.frames, layout.offsets[:-1], dtype=np.float64)
    centres = (sums / np.diff(layout.offsets)[:, None]).astype(np.float32)
    squared_radii = np.zeros((len(centres), 1), np.float32)
    _fill_squared_radii(layout, *solo_memory(layout), centres, squared_radii)
    offsets = np.arange(len(centres) + 1)
    return Spheres(lay_out(centres, offsets, layout.order), lay_out(squared_radii, offsets, layout.order))


@jit()
def _fill_squared_radii(layout: Layout, memory: Array, squares: Array, centres: Array, out: Array) -> None:
    for instance in range(len(out)):
        solo = solo_panel(layout, instance, memory)
        fill_squared_distances(pointer(centres, instance * solo.width), solo, pointer(squares, 0))
        for t in range(solo.longest):
            out[instance, 0] = max(out[instance, 0], squares[t])


@jit()
def fill_q1(
    rows: Layout, columns: Layout, row_ranges: Layout, column_ranges: Layout, cells: Cells, out: Array
) -> None:
    """Fill the tile `out` with the largest share of frames that one dimension puts outside the overlap."""
    for number in range(len(columns.starts)):
        panel = panel_of(columns, number)
        ranges = panel_of(column_ranges, number)
        for row in range(len(rows.order)):
            frames, length = frames_of(rows, row)
            if not is_wanted(cells, row, length, panel):
                continue
            total = panel.lengths + length
            fewest_inside = total
            for k in range(panel.width):
                low = max(load(frame_of(ranges, 0), k * LANES), row_ranges.frames[2 * row, k])
                high = min(load(frame_of(ranges, 1), k * LANES), row_ranges.frames[2 * row + 1, k])
                inside = spread(ZERO)
                for i in range(length):
                    value = frames[i * panel.width + k]
                    inside = vectors.where((low <= value) & (value <= high), inside + 1, inside)
                for j in range(panel.longest):
                    values = load(frame_of(panel, j), k * LANES)
                    inside = vectors.where((low <= values) & (values <= high), inside + 1, inside)
                fewest_inside = min(fewest_inside, inside)
            write_cells(out, cells, row, panel, vectors.widen(total - fewest_inside) / vectors.widen(total))


@jit()
def fill_q4(
    rows: Layout, columns: Layout, row_spheres: Spheres, column_spheres: Spheres, cells: Cells, out: Array
) -> None:
    """Fill the tile `out` with the share of frames that lie inside the other instance's sphere."""
    for number in range(len(columns.starts)):
        panel = panel_of(columns, number)
        column_centres = panel_of(column_spheres.centres, number)
        column_limits = load(panel_of(column_spheres.squared_radii, number).values, 0)
        for row in range(len(rows.order)):
            frames, length = frames_of(rows, row)
            if not is_wanted(cells, row, length, panel):
                continue
            row_centre, _ = frames_of(row_spheres.centres, row)
            row_limit = row_spheres.squared_radii.frames[row, 0]
            inside = spread(ZERO)
            for i in range(length):
                squares = squared_distance(pointer(frames, i * panel.width), column_centres, 0)
                inside = vectors.where(squares <= column_limits, inside + 1, inside)
            for j in range(panel.longest):
                squares = squared_distance(row_centre, panel, j)
                inside = vectors.where(squares <= row_limit, inside + 1, inside)
            write_cells(out, cells, row, panel, vectors.widen(inside) / vectors.widen(panel.lengths + length))
