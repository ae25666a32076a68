"""A LaTeX document, each of whose tables can be pasted into a paper that loads booktabs."""

import re
from collections.abc import Sequence

from featqual.components.wording import visible
from featqual.report.blocks import Block, Facts, Heading, Paragraph, ReportColumn, ReportTable, Verbatim
from featqual.report.formats.tex_fonts import fonts_for
from featqual.report.layout import fit_table, split_at_separators, wrap
from featqual.report.outline import outline
from featqual.report.report import Report

PAGE_CHARACTERS = 92
PAGE_LINES = 52

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after `\\`, these would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "…": r"\dots{}",
    }
)
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=20mm]{geometry}
\usepackage{booktabs,iftex}
\setlength{\parindent}{0pt}
\setlength{\parskip}{10pt}
\setlength{\tabcolsep}{4pt}
\raggedright"""


def render(reports: Sequence[Report]) -> str:
    """The outline as a whole document."""
    body = "\n\n".join(map(_block, outline(reports)))
    return "\n".join([_PREAMBLE, fonts_for(body), r"\begin{document}", "", body, "", r"\end{document}", ""])


def escape(text: str) -> str:
    """LaTeX that shows this text as it is."""
    escaped = visible(text).translate(_ESCAPES)
    return re.sub(r"([-,])(?=\1)", r"\1\\kern0pt", escaped)  # `--` and `,,` are ligatures


def _prose(text: str) -> str:
    """Escaped text, with the labels and paths in it free to break after a separator."""
    latex = ""
    for piece in split_at_separators(text):
        latex += escape(piece)
        if piece.endswith((":", "+", "/")):
            latex += r"\allowbreak{}"
    return latex


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\section*{{{escape(text)}}}"
        case Paragraph(text, strong):
            return rf"\textbf{{{_prose(text)}}}" if strong else _prose(text)
        case Verbatim(name, text):
            return rf"{name}: \texttt{{{_prose(text)}}}"
        case Facts(title, items):
            lines = [rf"\emph{{{escape(name)}}}\quad {_prose(value)}" for name, value in items]
            return "\\\\\n".join([rf"\textbf{{{escape(title)}}}", *lines])
        case ReportTable():
            return "\n\n".join(_table(part, widths) for part, widths in fit_table(block, PAGE_CHARACTERS))


def _table(table: ReportTable, widths: list[int]) -> str:
    """One tabular for each page: after a single pass, a longtable's head is over the wrong columns."""
    alignments = "".join("r" if column.numeric else "l" for column in table.columns)
    pages = _rows_by_page(table, widths)
    tabulars = []
    for rows in pages:
        title = table.title if rows is pages[0] else table.continued_title
        lines = [
            r"\begin{minipage}{\linewidth}\raggedright",
            rf"\textbf{{{_prose(title)}}}\par\smallskip",
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\toprule",
            *_heading_rows(table.columns),
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        if table.note and rows is pages[-1]:
            lines.append(r"\par\smallskip " + _prose(table.note))
        lines.append(r"\end{minipage}")
        tabulars.append("\n".join(lines))
    return "\n\n".join(tabulars)


def _rows_by_page(table: ReportTable, widths: list[int]) -> list[list[str]]:
    pages: list[list[str]] = [[]]
    lines_left = PAGE_LINES
    for row in table.rows:
        cells = list(map(_cell_lines, row, table.columns, widths))
        height = max(map(len, cells))
        if height > lines_left:
            pages.append([])
            lines_left = PAGE_LINES
        lines_left -= height
        pages[-1].append(" & ".join(map(_stack_lines, cells)) + r" \\")
    return pages


def _heading_rows(columns: list[ReportColumn]) -> list[str]:
    """A short heading is padded at the top, so that all end on the last row."""
    height = max(len(column.heading) for column in columns)
    headings = [[""] * (height - len(column.heading)) + list(column.heading) for column in columns]
    return [" & ".join(map(escape, cells)) + r" \\" for cells in zip(*headings, strict=True)]


def _cell_lines(cell: str, column: ReportColumn, width: int) -> list[str]:
    if not column.numeric:
        return [escape(line) for line in wrap(visible(cell), width)]
    number = cell.rstrip()
    latex = number.replace("-", "$-$").replace("*", "{*}")
    padding = "0" * (len(cell) - len(number))  # as wide as the spaces that line the values up
    if padding:
        latex += rf"\phantom{{{padding}}}"
    return [latex]


def _stack_lines(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    return r"\begin{tabular}[t]{@{}l@{}}" + r"\\".join(lines) + r"\end{tabular}"
