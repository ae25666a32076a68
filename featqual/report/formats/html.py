"""One page that holds its own figures and styles, and runs no script."""

import base64
from collections.abc import Sequence

import jinja2

from featqual.components.wording import visible
from featqual.record.results import Record
from featqual.report import outline
from featqual.report.blocks import Block, Detail, Facts, Heading, Picture, Verbatim
from featqual.report.comparison import comparison, tags
from featqual.report.drilldown import accuracy_tables, confusion_tables, pair_tables
from featqual.report.entries import entries_of
from featqual.report.setting import corpus_name, option_text
from featqual.report.text import pieces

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


def render(experiments: Sequence[Record], detail: Detail) -> str:
    from featqual.report.figures import compared_pictures, pictures

    blocks: list[Block | Picture] = []
    if len(experiments) > 1:
        blocks += [*comparison(experiments), *compared_pictures(experiments, "svg")]
    for tag, experiment in zip(tags(experiments), experiments, strict=True):
        prefix = f"Run {tag}: " if len(experiments) > 1 else ""
        for title, section in _sections(experiment, pictures(experiment, "svg"), detail).items():
            blocks += [Heading(prefix + title), *section] if section else []
    title = ", ".join(dict.fromkeys(map(corpus_name, experiments)))
    return _TEMPLATES.get_template("page.html").render(title=f"Front ends on {title}", blocks=blocks)


def fragment(experiment: Record) -> str:
    return _TEMPLATES.get_template("fragment.html").render(blocks=outline.outline([experiment], Detail()))


def _sections(
    experiment: Record, pictures: list[Picture], detail: Detail
) -> dict[str, list[Block | Picture]]:
    labels, entries, provenance = experiment.corpus.classes, entries_of(experiment), experiment.provenance
    return {
        "Verdict": [
            *outline.verdict(experiment),
            *(picture for picture in pictures if picture.name == "ranking"),
            *outline.ranking(experiment),
            *outline.background(experiment),
        ],
        "Figures": [picture for picture in pictures if picture.name != "ranking"],
        "Tables": [
            *outline.other_measures(experiment),
            *accuracy_tables(labels, entries),
            *(confusion_tables(labels, entries) if detail.classes else []),
            *(pair_tables(labels, entries) if detail.pairs else []),
        ],
        "To repeat this": [
            Verbatim("Command", provenance.command),
            *outline.closing(experiment),
            Facts("Run options", [(name, option_text(value)) for name, value in provenance.options.items()]),
            Facts("Made with", [("date", provenance.created), *provenance.versions.items()]),
        ],
    }
