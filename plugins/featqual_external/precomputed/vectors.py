"""Tables that hold a whole vector, or all of a recording's frames, in each cell of one column."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from featqual import Array

WRITTEN_LIST = re.compile(r"\s*(\[[\s\[]*[-+]?(\d|\.\d|nan|inf)[^\s,]*[\s,]|(\d+ +){4}|(\d+,){4})", re.I)
"""The start of a list of several numbers, as Python, NumPy or JSON writes it, or of a line of units."""
Cells = Sequence[Any] | Array


def vector_columns(columns: dict[str, Cells]) -> dict[str, Cells]:
    """Those whose cells are lists of numbers."""
    return {name: cells for name, cells in columns.items() if any(map(_is_list_of_numbers, cells[:20]))}


def stacked(cells: Cells) -> tuple[Array, Array]:
    """The cells' vectors as (frames, dimensions), and the row that each comes from."""
    arrays = [_numbers(cell) for cell in cells]
    if all(array.ndim == 1 for array in arrays):
        # Lists of different lengths have one number for each frame, as units do.
        are_vectors = len({len(array) for array in arrays}) == 1
        arrays = [array[None] if are_vectors else array[:, None] for array in arrays]
    for row, array in enumerate(arrays):
        if array.ndim != 2 or array.shape[1:] != arrays[0].shape[1:] or not array.size:
            raise ValueError(f"row {row + 1} holds the shape {array.shape}, and row 1 {arrays[0].shape}")
    return np.concatenate(arrays), np.arange(len(arrays)).repeat([len(array) for array in arrays])


def _is_list_of_numbers(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(WRITTEN_LIST.match(cell))
    if not isinstance(cell, list | np.ndarray) or not len(cell):
        return False
    return isinstance(cell[0], int | float | np.number) or _is_list_of_numbers(cell[0])


def _numbers(cell: Any) -> Array:
    if isinstance(cell, str):
        if "..." in cell:
            raise ValueError("its vectors were cut short with '...' when they were written as text")
        if cell.count("[") < 2:
            return np.array(cell.strip().strip("[]").replace(",", " ").split(), np.float64)
        # NumPy writes no commas, and ends a whole number with a point.
        numbers = re.sub(r"[^\s,\[\]]+", lambda number: json.dumps(float(number[0])), cell)
        cell = json.loads(re.sub(r"(?<=[\w\]])\s+(?=[-\w\[])", ",", numbers) or "[]")
    elif isinstance(cell, np.ndarray) and cell.dtype == object:  # Parquet's list of lists
        cell = cell.tolist()
    return np.asarray([] if cell is None else cell, np.float64)
