"""Fits labels and tables to a width without cutting anything short."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

from rich.cells import cell_len

from featqual.components.wording import visible
from featqual.report.blocks import Column, Table

GAP = 2
COMFORTABLE_TEXT = 26
NARROWEST_TEXT = 16


def pieces(label: str) -> list[str]:
    """A label cut after each separator, where a line may break."""
    return re.split(r"(?<=[:+/ ])(?=.)", label)


def wrap(label: str, width: int) -> list[str]:
    """A label as lines that break between its options. A piece longer than the width is cut."""
    if len(label) <= width:
        return [label]
    lines = [""]
    for piece in pieces(label):
        for start in range(0, len(piece), width):
            part = piece[start : start + width]
            if len(lines[-1] + part.rstrip()) > width:
                lines.append("")
            lines[-1] += part
    return [line.rstrip() for line in lines]


def natural_width(column: Column) -> int:
    return max(cell_len(visible(text)) for text in [*column.heading, *column.cells])


def fitted(table: Table, width: int) -> list[tuple[Table, list[int]]]:
    """The table in bands of columns, each with its columns' widths. Text wraps; numbers never do."""
    if _span(map(natural_width, table.columns)) > width:
        table = _without_constant_keys(table)
    keys, values = range(len(table.keys)), range(len(table.keys), len(table.columns))
    widths = _narrowed(table, [*keys, *values], width, COMFORTABLE_TEXT)
    if _span(widths) > width:
        # Names give way until two values fit beside them, so that a classifier's two errors stay together.
        widest = sorted(values, key=widths.__getitem__)[-2:]
        widths = _narrowed(table, [*keys, *widest], width, NARROWEST_TEXT)
    bands: list[list[int]] = [[]]
    for index in values:
        if bands[-1] and _span(widths[each] for each in [*keys, *bands[-1], index]) > width:
            bands.append([])
        bands[-1].append(index)
    return [
        (
            _band(table, band)._replace(
                title=table.title if band is bands[0] else table.continued,
                note=table.note if band is bands[-1] else "",
            ),
            [widths[index] for index in [*keys, *band]],
        )
        for band in bands
    ]


def _band(table: Table, chosen: list[int]) -> Table:
    """The table with these value columns alone, less the rows that are empty in all of them."""
    values = [table.columns[index] for index in chosen]
    if len(values) == len(table.values):
        return table
    filled = list(map(any, zip(*(column.cells for column in values), strict=True)))

    def thinned(columns: list[Column]) -> list[Column]:
        return [column._replace(cells=list(compress(column.cells, filled))) for column in columns]

    return table._replace(keys=thinned(table.keys), values=thinned(values))


def _without_constant_keys(table: Table) -> Table:
    """Where other names tell the rows apart, one that all rows share can go in the note."""
    varying = [key for key in table.keys if len(set(key.cells)) > 1]
    constant = [key for key in table.keys if key not in varying]
    if all(key.numeric for key in varying):
        return table
    notes = [f"In every row, the {key.heading[0]} is {key.cells[0]}." for key in constant]
    return table._replace(keys=varying, note=" ".join([*notes, table.note]).strip())


def _span(widths: Iterable[int]) -> int:
    return sum(width + GAP for width in widths) - GAP


def _narrowed(table: Table, together: Sequence[int], width: int, least: int) -> list[int]:
    """Every column's width, with the widest text narrowed until the columns `together` fit."""
    widths = [min(natural_width(column), width) for column in table.columns]
    wrapping = [index for index, column in enumerate(table.columns) if not column.numeric]
    while _span(widths[index] for index in together) > width:
        longest = max(wrapping, key=widths.__getitem__, default=0)
        if not wrapping or widths[longest] <= least:
            break
        widths[longest] -= 1
    return widths
