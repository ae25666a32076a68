"""Several experiments side by side, and where they differ."""

from collections.abc import Sequence

from featqual.components.measures import DETECTION_ERRORS
from featqual.components.options import to_text
from featqual.components.wording import counted
from featqual.record import Record
from featqual.report.blocks import Block, Facts, Paragraph, ReportTable
from featqual.report.layout import wrap
from featqual.report.names import abbreviations, key_columns, shared_measure, with_condition
from featqual.report.numbers import INTERVALS_NOTE, estimate_column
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
    if not same_classes(reports):
        basis = (
            "These experiments tell different things apart, so each has its own column and its own chance."
        )
    elif same_instances(reports):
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
    if same_classes(reports):
        blocks += measure_tables(rows, [error for report in reports for error in shown_errors(report)])
    else:
        blocks.append(_table_by_run(reports))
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


def same_classes(reports: Sequence[Report]) -> bool:
    """True if all had the same classes, keywords and unknown words, and counted any misses at one rate."""
    corpora = [report.record.corpus for report in reports]
    tasks = {(tuple(corpus.classes), tuple(corpus.keywords), tuple(corpus.unknown)) for corpus in corpora}
    results = [result for report in reports for result in report.record.results]
    rates = {result.false_alarms for result in results if "misses" in result.other_errors}
    return len(tasks) == 1 and len(rates) < 2


def ranked_by_system(reports: Sequence[Report]) -> list[dict[str, ReportRow]]:
    """For each front end and normaliser: its row in each run's ranking, by the run's letter."""
    rows = [row._replace(run=report.letter, paper_name="") for report in reports for row in report.ranking]
    systems = grouped(hide_shared_settings(rows), lambda row: (row.result.features, row.chosen_normaliser))
    return [{row.run: row for row in rows} for rows in systems.values()]


def system_rows(lines: Sequence[dict[str, ReportRow]]) -> list[ReportRow]:
    """A row to name each of these lines by, with no run or condition."""
    return [next(iter(line.values()))._replace(run="", has_conditions=False) for line in lines]


def task_name(report: Report) -> str:
    """Such as `A: 10 classes` or `B: 6 speakers`."""
    corpus = report.record.corpus
    what = counted(len(corpus.classes), "speaker" if corpus.speaker_is_label else "class")
    if corpus.keywords and report.error in DETECTION_ERRORS:
        what = counted(len(corpus.keywords), "keyword")
    return with_condition(f"{report.letter}: {what}", report.ranking)


def _table_by_run(reports: Sequence[Report]) -> ReportTable:
    lines = ranked_by_system(reports)
    columns = []
    for report in reports:
        quantity = report.quantity
        rows = [line.get(report.letter) for line in lines]
        estimates = [quantity.estimate_of(row.result) if row else None for row in rows]
        heading = [*wrap(f"{task_name(report)};", 20), *quantity.heading(shared_measure(report.ranking))]
        columns.append(estimate_column(heading, estimates, percent=quantity.percent))
    return ReportTable(
        "What each run's verdict rests on", key_columns(system_rows(lines), implied=False), columns
    )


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
