"""q1 and q4, which set each frame against the other instance's ranges or sphere, and need no frame pairs."""

import numpy as np

from featqual import Array, vectors
from featqual_pairs.kernels.distances import own_panel, own_room, square, squares_to
from featqual_pairs.kernels.lanes import LANES, ZERO, compiled, load, pointer, spread
from featqual_pairs.kernels.layout import (
    Cells,
    Layout,
    deliver,
    frame_of,
    frames_of,
    is_wanted,
    lay_out,
    panel_of,
)


def ranges_of(layout: Layout) -> Layout:
    """Two frames per instance: each dimension's minimum, and its maximum."""
    bounds = [extreme.reduceat(layout.frames, layout.offsets[:-1]) for extreme in (np.minimum, np.maximum)]
    frames = np.stack(bounds, axis=1).reshape(2 * len(layout.order), -1)
    return lay_out(frames, np.arange(0, len(frames) + 1, 2), layout.order)


def spheres_of(layout: Layout) -> tuple[Layout, Layout]:
    """One frame per instance: its centre. And one number: its squared radius."""
    sums = np.add.reduceat(layout.frames, layout.offsets[:-1], dtype=np.float64)
    centres = (sums / np.diff(layout.offsets)[:, None]).astype(np.float32)
    radii, offsets = np.zeros((len(centres), 1), np.float32), np.arange(len(centres) + 1)
    _measure_radii(layout, *own_room(layout), centres, radii)
    return lay_out(centres, offsets, layout.order), lay_out(radii, offsets, layout.order)


@compiled
def _measure_radii(layout: Layout, room: Array, squares: Array, centres: Array, radii: Array) -> None:
    for instance in range(len(radii)):
        own = own_panel(layout, instance, room)
        squares_to(pointer(centres, instance * own.width), own, pointer(squares, 0))
        for t in range(own.longest):
            radii[instance, 0] = max(radii[instance, 0], squares[t])


@compiled
def q1(rows: Layout, columns: Layout, down: Layout, across: Layout, cells: Cells, out: Array) -> None:
    for number in range(len(columns.starts)):
        panel, ranges = panel_of(columns, number), panel_of(across, number)
        for row in range(len(rows.order)):
            frames, length = frames_of(rows, row)
            if not is_wanted(cells, row, length, panel):
                continue
            total = fewest = panel.lengths + length
            for k in range(panel.width):
                low = max(load(frame_of(ranges, 0), k * LANES), down.frames[2 * row, k])
                high = min(load(frame_of(ranges, 1), k * LANES), down.frames[2 * row + 1, k])
                inside = spread(ZERO)
                for i in range(length):
                    value = frames[i * panel.width + k]
                    inside = vectors.where((low <= value) & (value <= high), inside + 1, inside)
                for j in range(panel.longest):
                    values = load(frame_of(panel, j), k * LANES)
                    inside = vectors.where((low <= values) & (values <= high), inside + 1, inside)
                fewest = min(fewest, inside)
            deliver(out, cells, row, panel, vectors.widen(total - fewest) / vectors.widen(total))


@compiled
def q4(
    rows: Layout,
    columns: Layout,
    down: tuple[Layout, Layout],
    across: tuple[Layout, Layout],
    cells: Cells,
    out: Array,
) -> None:
    for number in range(len(columns.starts)):
        panel, centres = panel_of(columns, number), panel_of(across[0], number)
        radii = load(panel_of(across[1], number).values, 0)
        for row in range(len(rows.order)):
            frames, length = frames_of(rows, row)
            if not is_wanted(cells, row, length, panel):
                continue
            centre, radius, inside = frames_of(down[0], row)[0], down[1].frames[row, 0], spread(ZERO)
            for i in range(length):
                squares = square(pointer(frames, i * panel.width), centres, 0)
                inside = vectors.where(squares <= radii, inside + 1, inside)
            for j in range(panel.longest):
                inside = vectors.where(square(centre, panel, j) <= radius, inside + 1, inside)
            deliver(out, cells, row, panel, vectors.widen(inside) / vectors.widen(panel.lengths + length))
