"""The terminal. Everything goes to rich as `Text`, in which it sees neither markup nor emoji."""

import io
import sys
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from featqual.components.wording import visible
from featqual.report.blocks import Block, Facts, Heading, Paragraph, ReportColumn, ReportTable, Verbatim
from featqual.report.layout import COLUMN_GAP, fit_table, wrap
from featqual.report.outline import terminal_outline
from featqual.report.report import Report

WIDTH_IN_A_FILE = 80
WIDEST_PROSE = 100


def render(reports: Sequence[Report]) -> str:
    """The outline as plain text, 80 characters wide."""
    buffer = io.StringIO()
    console = Console(
        file=buffer, width=WIDTH_IN_A_FILE, color_system=None, force_jupyter=False, legacy_windows=False
    )
    _print(console, terminal_outline(reports))
    return buffer.getvalue()


def print_blocks(blocks: Sequence[Block]) -> None:
    """Print blocks on standard output, fitted to the terminal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label that its encoding lacks is no failure
    _print(Console(), blocks)


def _print(console: Console, blocks: Sequence[Block]) -> None:
    """Print line by line, since rich pads a table's lines with spaces."""
    lines = []
    for index, block in enumerate(blocks):
        if index > 0 and not (_is_remark(block) and _is_remark(blocks[index - 1])):
            lines.append(Text())
        lines += _block_lines(console, block)
    for line in lines:
        line.rstrip()  # in place
    console.print(Text("\n").join(lines), soft_wrap=True)


def _is_remark(block: Block) -> bool:
    """Remarks follow one another with no empty line."""
    return isinstance(block, Verbatim) or (isinstance(block, Paragraph) and not block.strong)


def _block_lines(console: Console, block: Block) -> Iterator[Text]:
    match block:
        case Heading(text):
            yield from _prose_lines(console, f"== {text} ==", "bold")
        case Paragraph(text, strong):
            yield from _prose_lines(console, text, "bold" if strong else "")
        case Verbatim(name, text):
            yield Text(f"{name}: {visible(text)}")
        case Facts(title, items):
            yield from _prose_lines(console, title, "bold")
            if items:
                yield from _table_lines(console, _facts_grid(items), min(console.width, WIDEST_PROSE))
        case ReportTable():
            for index, (part, widths) in enumerate(fit_table(block, console.width)):
                if index > 0:
                    yield Text()
                yield from _prose_lines(console, part.title, "bold")
                total_width = sum(widths) + COLUMN_GAP * len(widths)
                yield from _table_lines(console, _rich_table(part, widths), total_width)
                yield from _prose_lines(console, part.note)


def _prose_lines(console: Console, text: str, style: str = "") -> Iterator[Text]:
    if text:
        yield from Text(visible(text), style).wrap(console, min(console.width, WIDEST_PROSE), overflow="fold")


def _table_lines(console: Console, table: RichTable, width: int) -> Iterator[Text]:
    for segments in console.render_lines(table, console.options.update_width(width), pad=False):
        yield Text.assemble(*((segment.text, segment.style or "") for segment in segments))


def _facts_grid(items: list[tuple[str, str]]) -> RichTable:
    grid = RichTable.grid(padding=(0, COLUMN_GAP))
    grid.add_column(overflow="fold", max_width=24)
    grid.add_column(overflow="fold")
    for name, value in items:
        grid.add_row(Text(visible(name)), Text(visible(value)))
    return grid


def _rich_table(table: ReportTable, widths: list[int]) -> RichTable:
    padding = (0, COLUMN_GAP - 1, 0, 0)  # the box adds one space
    rich_table = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, padding=padding, pad_edge=False, header_style=""
    )
    columns = table.columns
    for column, width in zip(columns, widths, strict=True):
        rich_table.add_column(_cell(column.heading, column, width), width=width, overflow="fold")
    for row in table.rows:
        cells = [
            _cell([text], column, width) for text, column, width in zip(row, columns, widths, strict=True)
        ]
        rich_table.add_row(*cells)
    return rich_table


def _cell(lines: Sequence[str], column: ReportColumn, width: int) -> Text:
    if not column.numeric:
        return Text("\n".join(part for line in lines for part in wrap(visible(line), width)))
    # Numbers are padded here, because rich would drop the spaces that line the values up.
    aligned = [Text(visible(line)) for line in lines]
    for line in aligned:
        line.pad_left(width - line.cell_len)
    return Text("\n").join(aligned)
