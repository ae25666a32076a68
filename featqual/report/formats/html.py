"""One page that holds its own figures, styles and any audio, and runs no script."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import jinja2
from markupsafe import Markup

from featqual.components.wording import visible
from featqual.report.blocks import Block, Clips, Facts, Heading, Picture, ReportTable, Section, Verbatim
from featqual.report.comparison import comparison_blocks
from featqual.report.layout import COLUMN_GAP, natural_width, split_at_separators
from featqual.report.outline import detail_parts, outline, score_parts, verdict_blocks
from featqual.report.report import Report
from featqual.report.setting import corpus_name, option_text

PageBlock = Block | Picture | Clips

PHONE_CHARACTERS = 34
MOST_IN_A_CARD = 8
"""On a phone, each row of a wider table becomes a card, if it has at most so many values."""
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RIGHT_TO_LEFT_RUN = re.compile(f"([{_RIGHT_TO_LEFT}]+(?:[ \u200c\u200d]+[{_RIGHT_TO_LEFT}]+)*)")


def _as_html(text: str) -> Markup:
    """Escaped text that may break after a separator.

    Each run of a right-to-left script is isolated, or a browser would reorder the text between two labels.
    """
    html = Markup()
    for number, run in enumerate(_RIGHT_TO_LEFT_RUN.split(visible(text))):
        if number % 2:
            html += Markup("<bdi>{}</bdi>").format(run)
            continue
        *pieces, last = split_at_separators(run)
        for piece in pieces:
            html += piece if piece.endswith(" ") else piece + Markup("<wbr>")
        html += last
    return html


def _becomes_cards(table: ReportTable) -> bool:
    return natural_width(table) > PHONE_CHARACTERS and len(table.values) <= MOST_IN_A_CARD


def _least_width(table: ReportTable) -> int:
    """In characters, with its text wrapped."""
    return sum(
        COLUMN_GAP + max(map(len, [*column.heading, *(column.cells if column.numeric else [])]))
        for column in table.columns
    )


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("featqual.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {
    "visible": visible,
    "text": _as_html,
    "becomes_cards": _becomes_cards,
    "least_width": _least_width,
    "kind": lambda block: type(block).__name__,
    "base64": lambda data: base64.b64encode(data).decode(),
    # A browser would drop the ordinary spaces that line the values up.
    "padded": lambda number: number.rstrip().ljust(len(number), "\N{FIGURE SPACE}"),
}


def render(reports: Sequence[Report]) -> str:
    """The page: a comparison if there are several experiments, then the sections of each."""
    from featqual.report.figures import comparison_pictures

    # A page has room for everything.
    reports = [
        Report(report.record, replace(report.detail, details=True), report.letter) for report in reports
    ]
    blocks: list[PageBlock] = []
    if len(reports) > 1:
        blocks += comparison_blocks(reports)
        blocks += comparison_pictures(reports, "svg")
    for report in reports:
        for section, section_blocks in _sections(report).items():
            if section_blocks:
                blocks.append(Heading(f"Run {report.letter}: {section}" if report.letter else section))
                blocks += section_blocks
    corpora = ", ".join(dict.fromkeys(corpus_name(report.record) for report in reports))
    return _TEMPLATES.get_template("page.html").render(title=f"Front ends on {corpora}", blocks=blocks)


def fragment(report: Report) -> str:
    """The blocks of the terminal's report, as HTML to put inside another page."""
    return _TEMPLATES.get_template("fragment.html").render(blocks=outline([report]))


def _sections(report: Report) -> dict[Section, list[PageBlock]]:
    """The outline, sorted into sections, between what only the page has."""
    from featqual.report.figures import report_pictures

    provenance = report.record.provenance
    pictures = report_pictures(report, "svg")
    sections: dict[Section, list[PageBlock]] = {section: [] for section in get_args(Section)}
    sections["Verdict"] += verdict_blocks(report)
    sections["Verdict"] += [picture for picture in pictures if picture.section == "Verdict"]
    if provenance.command:
        sections["To repeat this"].append(Verbatim("Command", provenance.command))

    for part in score_parts(report) + detail_parts(report, for_page=True):
        sections[part.section] += part.blocks

    for picture in pictures:
        if picture.section != "Verdict":
            sections[picture.section].append(picture)
    if report.detail.clips:
        from featqual.report.clips import clip_blocks

        sections["Suspects"] += clip_blocks(report)
    sections["To repeat this"] += [
        Facts("Run options", [(name, option_text(value)) for name, value in provenance.options.items()]),
        Facts("Made with", [("date", provenance.created), *provenance.versions.items()]),
    ]
    return sections
