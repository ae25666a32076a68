"""GitHub's Markdown."""

import re
from collections.abc import Sequence

from featqual.components.wording import visible
from featqual.record import Record
from featqual.report.blocks import Block, Facts, Heading, Paragraph, Table, Verbatim
from featqual.report.detail import Detail
from featqual.report.outline import outline

# GitHub finds maths and emoji even behind a backslash, but not in a code span.
_SPECIAL = re.compile(r"(?P<code>(?:\$[\w$]*|:[\w+-]+:)+)|[\\*_<>|&~#`]|\[(?![-\d.e+]+, [-\d.e+]+\](?!\())")


def render(records: Sequence[Record], detail: Detail) -> str:
    return "\n\n".join(map(_block, outline(records, detail))) + "\n"


def escape(text: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found["code"]:
            return f"`{found[0]}`"
        return "&#96;" if found[0] == "`" else "\\" + found[0]

    return _SPECIAL.sub(replacement, visible(text).strip())


def _line(text: str) -> str:
    """Text at the start of a line, where it could begin a list."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", escape(text))


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {escape(text)}"
        case Paragraph(text, strong):
            return f"**{escape(text)}**" if strong else _line(text)
        case Verbatim(name, text):
            return f"{name}: {escape(text)}"
        case Facts(title, items):
            lines = [
                f"- {_line(name)}: {escape(value)}" if name else f"  - {_line(value)}"
                for name, value in items
            ]
            return "\n".join([f"**{escape(title)}**", "", *lines])
        case Table():
            rows = [[" ".join(column.heading) for column in block.columns], *block.rows]
            lines = [f"| {' | '.join(map(escape, row))} |" for row in rows]
            lines.insert(1, f"|{'|'.join('--:' if column.numeric else '---' for column in block.columns)}|")
            note = ["", _line(block.note)] if block.note else []
            return "\n".join([f"**{escape(block.title)}**", "", *lines, *note])
