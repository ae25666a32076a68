"""Which cells of a tile are computed, and how a panel's values reach them."""

from typing import NamedTuple

from featqual import Array, vectors
from featqual_pairs.kernels.lanes import LANES, Vector, helper, pointer
from featqual_pairs.kernels.layout import Panel

ROWS_AT_ONCE = 62
"""These meet every panel before the next do, so that their part of the tile stays in the CPU's cache."""
CELLS_PER_LINE = 8
"""A line of that cache holds this many float64."""


class Cells(NamedTuple):
    """Which of a tile's cells to compute."""

    wanted: Array
    """(rows, columns) uint8: 1 for those cells."""
    mirrored: bool
    """True for all cells of a block against itself: half are computed, and `wanted` is not read."""


@helper
def is_wanted(cells: Cells, row: int, length: int, panel: Panel) -> bool:
    """Whether a row, of `length` frames, is wanted against any instance of the panel."""
    if cells.mirrored:
        return bool(length > panel.shortest or (length == panel.shortest and row >= panel.members[0]))
    wanted = pointer(cells.wanted, row * cells.wanted.shape[1])
    for lane in range(panel.size):  # noqa: SIM110 (numba has no generator expressions)
        if wanted[panel.members[lane]]:
            return True
    return False


@helper
def write_cells(out: Array, cells: Cells, row: int, panel: Panel, values: Vector) -> None:
    """Write each lane to its cell of the tile `out`, and prefetch the cells that later rows will write."""
    stride = out.shape[1]
    in_row = pointer(out, row * stride)
    in_mirror_column = pointer(out, row)
    for lane in range(0, LANES, CELLS_PER_LINE):
        vectors.prefetch(in_row, ROWS_AT_ONCE * stride + panel.number * LANES + lane)
    for lane in range(LANES):  # a fixed count unrolls, which keeps `values` in registers
        if lane < panel.size:
            column = panel.members[lane]
            in_row[column] = values[lane]
            if cells.mirrored:
                in_mirror_column[column * stride] = values[lane]
                vectors.prefetch(in_mirror_column, column * stride + 2 * CELLS_PER_LINE)
