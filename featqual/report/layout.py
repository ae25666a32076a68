"""Fits labels and tables to a width without cutting anything short. Widths are in characters."""

import re
from collections.abc import Sequence
from itertools import compress

from rich.cells import cell_len

from featqual.components.wording import visible
from featqual.report.blocks import ReportColumn, ReportTable

COLUMN_GAP = 2
COMFORTABLE_TEXT_WIDTH = 26
NARROWEST_TEXT_WIDTH = 16


def split_at_separators(label: str) -> list[str]:
    """A label cut after each `:`, `+`, `/` and space, where a line may break."""
    return re.split(r"(?<=[:+/ ])(?=.)", label)


def wrap(label: str, width: int) -> list[str]:
    """A label as lines that break between its options. A piece longer than the width is cut."""
    if len(label) <= width:
        return [label]
    lines = [""]
    for piece in split_at_separators(label):
        for start in range(0, len(piece), width):
            part = piece[start : start + width]
            if len(lines[-1] + part.rstrip()) > width:
                lines.append("")
            lines[-1] += part
    return [line.rstrip() for line in lines]


def fit_table(table: ReportTable, width: int) -> list[tuple[ReportTable, list[int]]]:
    """The table as one or more that fit the width, each with its columns' widths.

    Each has all the keys and some of the values. Text wraps; numbers never do.
    """
    if natural_width(table) > width:
        table = _without_constant_keys(table)
    keys = list(range(len(table.keys)))
    values = list(range(len(table.keys), len(table.columns)))

    widths = _narrowed_widths(table, keys + values, width, COMFORTABLE_TEXT_WIDTH)
    if _total_width(widths, keys + values) > width:
        # Names give way until two values fit beside them, so that a classifier's two errors stay together.
        widest_two = sorted(values, key=lambda index: widths[index])[-2:]
        widths = _narrowed_widths(table, keys + widest_two, width, NARROWEST_TEXT_WIDTH)

    bands: list[list[int]] = [[]]  # the value columns of each part
    for index in values:
        if bands[-1] and _total_width(widths, [*keys, *bands[-1], index]) > width:
            bands.append([])
        bands[-1].append(index)

    parts = []
    for band in bands:
        part = _with_only(table, band)._replace(
            title=table.title if band is bands[0] else table.continued_title,
            note=table.note if band is bands[-1] else "",
        )
        parts.append((part, [widths[index] for index in keys + band]))
    return parts


def natural_width(table: ReportTable) -> int:
    """The table's width with nothing wrapped."""
    widths = [_natural_width(column) for column in table.columns]
    return _total_width(widths, range(len(widths)))


def _natural_width(column: ReportColumn) -> int:
    return max(cell_len(visible(text)) for text in [*column.heading, *column.cells])


def _total_width(widths: list[int], indices: Sequence[int]) -> int:
    """The width of the columns at these indices, side by side."""
    return sum(widths[index] for index in indices) + COLUMN_GAP * (len(indices) - 1)


def _with_only(table: ReportTable, indices: list[int]) -> ReportTable:
    """The table with these value columns alone, less the rows that are empty in all of them."""
    values = [table.columns[index] for index in indices]
    if len(values) == len(table.values):
        return table
    is_filled = [any(cells) for cells in zip(*(column.cells for column in values), strict=True)]

    def filled_rows(column: ReportColumn) -> ReportColumn:
        return column._replace(cells=list(compress(column.cells, is_filled)))

    return table._replace(keys=list(map(filled_rows, table.keys)), values=list(map(filled_rows, values)))


def _without_constant_keys(table: ReportTable) -> ReportTable:
    """Where other names tell the rows apart, one that all rows share can go in the note."""
    varying = [key for key in table.keys if len(set(key.cells)) > 1]
    constant = [key for key in table.keys if key not in varying]
    if all(key.numeric for key in varying):
        return table
    notes = [f"In every row, the {key.heading[0]} is {key.cells[0]}." for key in constant]
    return table._replace(keys=varying, note=" ".join([*notes, table.note]).strip())


def _narrowed_widths(table: ReportTable, indices: list[int], width: int, narrowest: int) -> list[int]:
    """Every column's width, with the widest text narrowed until the columns at `indices` fit together."""
    widths = [min(_natural_width(column), width) for column in table.columns]
    text_columns = [index for index, column in enumerate(table.columns) if not column.numeric]
    while text_columns and _total_width(widths, indices) > width:
        widest = max(text_columns, key=lambda index: widths[index])
        if widths[widest] <= narrowest:
            break
        widths[widest] -= 1
    return widths
