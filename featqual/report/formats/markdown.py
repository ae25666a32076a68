"""GitHub's Markdown."""

import re
from collections.abc import Sequence

from featqual.components.wording import visible
from featqual.report.blocks import Block, Facts, Heading, Paragraph, ReportTable, Verbatim
from featqual.report.outline import outline
from featqual.report.report import Report

_MARKUP = re.compile(
    r"""
    (?P<code> (?: \$[\w$]* | :[\w+-]+: )+ )       # maths and emoji: GitHub finds them even behind a backslash
    | [\\*_<>|&~\#`]
    | \[ (?! [-\d.e+]+,[ ][-\d.e+]+\] (?!\() )    # a bracket, unless it opens an interval that is no link
    """,
    re.VERBOSE,
)


def render(reports: Sequence[Report]) -> str:
    """The outline as Markdown."""
    return "\n\n".join(map(_block, outline(reports))) + "\n"


def escape(text: str) -> str:
    """Markdown that shows this text as it is, inside a line or a cell."""

    def replacement(match: re.Match[str]) -> str:
        if match["code"]:
            return f"`{match[0]}`"
        return "&#96;" if match[0] == "`" else "\\" + match[0]

    return _MARKUP.sub(replacement, visible(text).strip())


def _escape_line(text: str) -> str:
    """For text at the start of a line, where it could begin a list."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", escape(text))


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {escape(text)}"
        case Paragraph(text, strong):
            return f"**{escape(text)}**" if strong else _escape_line(text)
        case Verbatim(name, text):
            return f"{name}: {escape(text)}"
        case Facts(title, items):
            lines = [
                f"- {_escape_line(name)}: {escape(value)}" if name else f"  - {_escape_line(value)}"
                for name, value in items
            ]
            return "\n".join([f"**{escape(title)}**", "", *lines])
        case ReportTable():
            return _table(block)


def _table(table: ReportTable) -> str:
    headings = [" ".join(column.heading) for column in table.columns]
    alignments = ["--:" if column.numeric else "---" for column in table.columns]
    lines = [f"**{escape(table.title)}**", "", _row(headings), f"|{'|'.join(alignments)}|"]
    lines += [_row(cells) for cells in table.rows]
    if table.note:
        lines += ["", _escape_line(table.note)]
    return "\n".join(lines)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"
