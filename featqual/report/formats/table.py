"""The terminal. Everything goes to rich as `Text`, in which it sees neither markup nor emoji."""

import io
import sys
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from featqual.components.wording import visible
from featqual.record import Record
from featqual.report.blocks import Block, Facts, Heading, Paragraph, Table, Verbatim
from featqual.report.detail import Detail
from featqual.report.layout import GAP, fitted, wrap
from featqual.report.outline import outline

PLAIN_WIDTH = 80
WIDEST_PROSE = 100


def render(records: Sequence[Record], detail: Detail) -> str:
    buffer = io.StringIO()
    console = Console(
        file=buffer, width=PLAIN_WIDTH, color_system=None, force_jupyter=False, legacy_windows=False
    )
    _print(console, outline(records, detail))
    return buffer.getvalue()


def print_blocks(blocks: Sequence[Block]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label that its encoding lacks is no failure
    _print(Console(), blocks)


def _print(console: Console, blocks: Sequence[Block]) -> None:
    """Print line by line, since rich pads a table's lines with spaces."""
    lines = [line for block in blocks for line in [Text(), *_lines(console, block)]]
    for line in lines:
        line.rstrip()
    console.print(Text("\n").join(lines[1:]), soft_wrap=True)


def _lines(console: Console, block: Block) -> Iterator[Text]:
    match block:
        case Heading(text):
            yield from _prose(console, f"== {text} ==", "bold")
        case Paragraph(text, strong):
            yield from _prose(console, text, "bold" if strong else "")
        case Verbatim(name, text):
            yield Text(f"{name}: {visible(text)}")
        case Facts(title, items):
            yield from _prose(console, title, "bold")
            yield from _laid_out(console, _grid(items), min(console.width, WIDEST_PROSE)) if items else []
        case Table():
            for index, (band, widths) in enumerate(fitted(block, console.width)):
                yield from [Text()] if index else []
                yield from _prose(console, band.title, "bold")
                yield from _laid_out(console, _table(band, widths), sum(widths) + GAP * len(widths))
                yield from _prose(console, band.note)


def _prose(console: Console, text: str, style: str = "") -> Iterator[Text]:
    if text:
        yield from Text(visible(text), style).wrap(console, min(console.width, WIDEST_PROSE), overflow="fold")


def _laid_out(console: Console, table: RichTable, width: int) -> Iterator[Text]:
    for segments in console.render_lines(table, console.options.update_width(width), pad=False):
        yield Text.assemble(*((segment.text, segment.style or "") for segment in segments))


def _grid(items: list[tuple[str, str]]) -> RichTable:
    grid = RichTable.grid(padding=(0, GAP))
    grid.add_column(overflow="fold", max_width=24)
    grid.add_column(overflow="fold")
    for item in items:
        grid.add_row(*(Text(visible(text)) for text in item))
    return grid


def _table(table: Table, widths: list[int]) -> RichTable:
    def cell(lines: Sequence[str], width: int, numeric: bool) -> Text:
        if numeric:  # padded here, because rich would drop the spaces that line the values up
            aligned = [Text(visible(line)) for line in lines]
            for line in aligned:
                line.pad_left(width - line.cell_len)
            return Text("\n").join(aligned)
        return Text("\n".join(part for line in lines for part in wrap(visible(line), width)))

    laid = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, padding=(0, GAP - 1, 0, 0), pad_edge=False, header_style=""
    )
    shapes = [(width, column.numeric) for width, column in zip(widths, table.columns, strict=True)]
    for column, shape in zip(table.columns, shapes, strict=True):
        laid.add_column(cell(column.heading, *shape), width=shape[0], overflow="fold")
    for row in table.rows:
        laid.add_row(*(cell([text], *shape) for text, shape in zip(row, shapes, strict=True)))
    return laid
