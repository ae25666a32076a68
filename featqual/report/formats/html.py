"""One page that holds its own figures, styles and any audio, and runs no script."""

import base64
from collections.abc import Sequence

import jinja2

from featqual.components.wording import visible
from featqual.record import Record
from featqual.report import outline
from featqual.report.blocks import Block, Clips, Facts, Heading, Paragraph, Picture, Verbatim
from featqual.report.comparison import comparison, tagged
from featqual.report.detail import Detail
from featqual.report.drilldown import accuracy_tables, confusion_tables, pair_tables
from featqual.report.entries import entries_of, grouped
from featqual.report.layout import pieces
from featqual.report.setting import corpus_name, option_text
from featqual.report.suspects import suspect_table

Shown = Block | Picture | Clips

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
    "pieces": pieces,
    "kind": lambda block: type(block).__name__,
    "base64": lambda data: base64.b64encode(data).decode(),
    "padded": lambda number: number.rstrip().ljust(len(number), "\N{FIGURE SPACE}"),
}


def render(records: Sequence[Record], detail: Detail) -> str:
    from featqual.report.figures import compared_pictures, pictures

    blocks: list[Shown] = []
    if len(records) > 1:
        blocks += [*comparison(records), *compared_pictures(records, "svg")]
    for tag, record in tagged(records):
        prefix = f"Run {tag}: " if len(records) > 1 else ""
        for title, section in _sections(record, pictures(record, "svg", detail), detail).items():
            blocks += [Heading(prefix + title), *section] if section else []
    title = ", ".join(dict.fromkeys(map(corpus_name, records)))
    return _TEMPLATES.get_template("page.html").render(title=f"Front ends on {title}", blocks=blocks)


def fragment(record: Record) -> str:
    return _TEMPLATES.get_template("fragment.html").render(blocks=outline.outline([record], Detail()))


def _sections(record: Record, pictures: list[Picture], detail: Detail) -> dict[str, list[Shown]]:
    labels, entries, provenance = record.corpus.classes, entries_of(record), record.provenance
    beside = {"ranking": "Verdict", "versus": "Comparisons", "per": "Comparisons"}
    placed = grouped(pictures, lambda picture: beside.get(picture.name.partition("-")[0], "Figures"))
    return {
        "Verdict": [
            *outline.verdict(record),
            *placed["Verdict"],
            *outline.ranking(record),
            *outline.background(record),
        ],
        "Comparisons": [*outline.decisions(record, detail), *placed.get("Comparisons", [])],
        "Suspects": [*suspect_table(record, detail), *_clips(record, detail)],
        "Figures": [*placed.get("Figures", [])],
        "Tables": [
            *outline.other_measures(record),
            *accuracy_tables(labels, entries),
            *(confusion_tables(labels, entries) if detail.classes else []),
            *(pair_tables(labels, entries) if detail.pairs else []),
        ],
        "To repeat this": [
            *[Verbatim("Command", provenance.command)] * bool(provenance.command),
            *outline.closing(record),
            Facts("Run options", [(name, option_text(value)) for name, value in provenance.options.items()]),
            Facts("Made with", [("date", provenance.created), *provenance.versions.items()]),
        ],
    }


def _clips(record: Record, detail: Detail) -> list[Shown]:
    if not detail.clips:
        return []
    from featqual.report.clips import clip_blocks

    legend = (
        "This page holds the speakers' voices: share it only as you would the corpus. Each spectrogram spans "
        f"its instance, and 0 to {record.corpus.rate / 2000:g} kHz; darker is louder."
    )
    return [Paragraph(legend), *clip_blocks(record, detail)]
