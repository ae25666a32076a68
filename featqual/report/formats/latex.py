"""A LaTeX document, each of whose tables can be pasted into a paper that loads booktabs."""

import re
from collections.abc import Sequence

from featqual.components.wording import visible
from featqual.record import Record
from featqual.report.blocks import Block, Column, Facts, Heading, Paragraph, Table, Verbatim
from featqual.report.detail import Detail
from featqual.report.formats.tex_fonts import fonts_for
from featqual.report.layout import fitted, pieces, wrap
from featqual.report.outline import outline

PAGE_COLUMNS = 92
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


def render(records: Sequence[Record], detail: Detail) -> str:
    body = "\n\n".join(map(_block, outline(records, detail)))
    return "\n".join([_PREAMBLE, fonts_for(body), r"\begin{document}", "", body, "", r"\end{document}", ""])


def escape(text: str) -> str:
    escaped = visible(text).translate(_ESCAPES)
    return re.sub(r"([-,])(?=\1)", r"\1\\kern0pt", escaped)  # `--` and `,,` are ligatures


def _breakable(text: str) -> str:
    """Prose, with the labels and paths in it free to break after a separator."""
    return "".join(escape(piece) + r"\allowbreak{}" * piece.endswith(tuple(":+/")) for piece in pieces(text))


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return rf"\section*{{{escape(text)}}}"
        case Paragraph(text, strong):
            return rf"\textbf{{{_breakable(text)}}}" if strong else _breakable(text)
        case Verbatim(name, text):
            return rf"{name}: \texttt{{{_breakable(text)}}}"
        case Facts(title, items):
            lines = [rf"\emph{{{escape(name)}}}\quad {_breakable(value)}" for name, value in items]
            return "\\\\\n".join([rf"\textbf{{{escape(title)}}}", *lines])
        case Table():
            return "\n\n".join(_table(*band) for band in fitted(block, PAGE_COLUMNS))


def _table(table: Table, widths: list[int]) -> str:
    """One tabular for each page: after a single pass, a longtable's head is over the wrong columns."""
    kinds = "".join("r" if column.numeric else "l" for column in table.columns)
    pages: list[list[str]] = [[]]
    room = PAGE_LINES
    for row in table.rows:
        cells = list(map(_lines, row, kinds, widths))
        depth = max(map(len, cells))
        if depth > room:
            pages.append([])
            room = PAGE_LINES
        room -= depth
        pages[-1].append(" & ".join(map(_stacked, cells)) + r" \\")
    texts = []
    for rows in pages:
        title = table.title if rows is pages[0] else table.continued
        note = [r"\par\smallskip " + _breakable(table.note)] if table.note and rows is pages[-1] else []
        lines = [
            r"\begin{minipage}{\linewidth}\raggedright",
            rf"\textbf{{{_breakable(title)}}}\par\smallskip",
            rf"\begin{{tabular}}{{{kinds}}}",
            *[r"\toprule", *_head(table.columns), r"\midrule", *rows, r"\bottomrule"],
            *[r"\end{tabular}", *note, r"\end{minipage}"],
        ]
        texts.append("\n".join(lines))
    return "\n\n".join(texts)


def _head(columns: list[Column]) -> list[str]:
    depth = max(len(column.heading) for column in columns)
    stacks = [[""] * (depth - len(column.heading)) + list(column.heading) for column in columns]
    return [" & ".join(map(escape, line)) + r" \\" for line in zip(*stacks, strict=True)]


def _lines(cell: str, kind: str, width: int) -> list[str]:
    if kind == "l":
        return list(map(escape, wrap(visible(cell), width)))
    number = cell.rstrip()
    padding = len(cell) - len(number)  # what lines the values up
    return [
        number.replace("-", "$-$").replace("*", "{*}") + (rf"\phantom{{{'0' * padding}}}" if padding else "")
    ]


def _stacked(lines: list[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    return r"\begin{tabular}[t]{@{}l@{}}" + r"\\".join(lines) + r"\end{tabular}"
