"""Several experiments side by side, and where they differ."""

from collections.abc import Sequence

from featqual.components.options import to_text
from featqual.record import Record
from featqual.report.blocks import Block, Facts, Paragraph
from featqual.report.names import abbreviations
from featqual.report.numbers import INTERVALS_NOTE
from featqual.report.report import Report
from featqual.report.rows import ReportRow, grouped, hide_shared_settings, notation
from featqual.report.scores import measure_tables, shown_errors
from featqual.report.setting import (
    corpus_name,
    distinct_components,
    headline,
    option_text,
    own_names,
    warnings,
)


def comparison_blocks(reports: Sequence[Report]) -> list[Block]:
    """Each experiment's verdict, the settings that differ, and every measure's table of them all."""
    if same_instances(reports):
        basis = "These experiments scored the same instances."
    else:
        basis = "These experiments scored different instances, so a gap between them may come from the data."
    blocks: list[Block] = [Paragraph(basis, strong=True)]
    for report in reports:
        sentences = " ".join([headline(report.record), *warnings(report.record)])
        blocks.append(Paragraph(f"{report.letter} ({file_name(report.record)}): {sentences}"))

    lines = []
    for name, values in differing_settings(reports).items():
        for report, value in zip(reports, values, strict=True):
            lines.append((name if report is reports[0] else "", f"{report.letter}: {option_text(value)}"))
    blocks.append(Facts("What differs", lines) if lines else Paragraph("No setting differs."))

    rows = merged_rows(reports)
    blocks += measure_tables(rows, [error for report in reports for error in shown_errors(report)])
    caveat = "No difference between runs is tested: for a verdict, put the front ends in one run."
    blocks.append(Paragraph(" ".join([INTERVALS_NOTE, caveat, *abbreviations(rows)])))
    return blocks


def merged_rows(reports: Sequence[Report]) -> list[ReportRow]:
    """The rows of all, each with its run's letter, and those of one system and condition together."""
    rows = [
        row._replace(run=report.letter, paper_name="")
        for report in reports
        for row in [*report.mean_rows, *report.rows]
    ]
    rows = hide_shared_settings(rows)
    groups = grouped(rows, lambda row: (row.result.features, row.chosen_normaliser, row.result.condition))
    return [row for group in groups.values() for row in group]


def same_instances(reports: Sequence[Report]) -> bool:
    """True if all scored the same audio, cut and labelled alike."""
    return len({report.record.corpus.digest for report in reports}) == 1


def differing_settings(reports: Sequence[Report]) -> dict[str, list[str | None]]:
    """Each setting that differs, with its value in each experiment; `None` where it has no such setting."""
    all_settings = [_settings(report.record) for report in reports]
    names = dict.fromkeys(name for settings in all_settings for name in settings)
    differing = {}
    for name in names:
        values = [settings.get(name) for settings in all_settings]
        if len(set(values) - {None}) > 1:
            differing[name] = values
    return differing


def _settings(record: Record) -> dict[str, str]:
    corpus, provenance = record.corpus, record.provenance
    values = {
        "corpus": corpus_name(record),
        "instances": len(record.instances.table),
        "classes": corpus.classes,
        "speakers": corpus.speakers,
        "speakers' source": corpus.speaker_source or None,
        "tier": corpus.tier or None,
        "rate": corpus.rate,
        "split": corpus.split,
        "folds": corpus.folds,
        "study": record.study.paper if record.study else None,
    }
    for name, value in provenance.options.items():
        values.setdefault(name, value)
    for name, stands_for in own_names(record).items():
        values[f"the front end {name}"] = stands_for
    # One label may mean two things, when a default has changed between the runs.
    for (_, suffix), components in distinct_components(record).items():
        for component in components:
            for key, value in component.options.items():
                values[f"{key} of {notation([component])}{suffix}"] = to_text(value)
    for package, version in provenance.versions.items():
        values[f"{package} version"] = version
    return {name: option_text(value) for name, value in values.items()}


def file_name(record: Record) -> str:
    """The name of the experiment's file, or `not saved`."""
    return record.path.name if record.path else "not saved"
