"""The tables of whole-corpus values: the ranking, conditions, classifiers, metrics and their agreement."""

import math
from collections.abc import Sequence

from featqual.components.measures import ErrorKind
from featqual.record import Record
from featqual.report.blocks import Block, Paragraph, ReportColumn, ReportTable
from featqual.report.columns import ranking_columns
from featqual.report.layout import wrap
from featqual.report.names import key_columns, shared_measure
from featqual.report.numbers import INTERVALS_NOTE, estimate_column, format_correlation, format_numbers
from featqual.report.quantity import Quantity, quantities_of
from featqual.report.report import Report
from featqual.report.rows import ReportRow, by_condition, by_measure, classifier_rows, grouped, metric_rows
from featqual.statistics.values import Result

STAR_NOTE = "* leads, or is too close to call."


def ranking_table(report: Report) -> ReportTable:
    """The main table: each system's place, name and value. To add a column, see `columns.py`."""
    rows, quantity = report.ranking, report.quantity
    measure = shared_measure(rows)
    if quantity.of_classifier:
        title = f"Ranking by {quantity.name_with(measure)} ({quantity.direction})"
        table = classifier_table(title, rows, report.error)
    else:
        table = _metric_table(f"Ranking by {measure} ({quantity.direction})", rows)
    ranks = ReportColumn([""], [_starred(str(row.rank), row.best) for row in rows], numeric=True)
    notes = _ranking_notes(report)
    if table.note:
        notes.append(table.note)
    return ReportTable(
        table.title,
        keys=[ranks, *table.keys],
        values=table.values + ranking_columns([row.result for row in rows]),
        note=" ".join(notes),
    )


def _starred(text: str, best: bool) -> str:
    return text + ("*" if best else " ")


def _ranking_notes(report: Report) -> list[str]:
    notes = []
    leaders = [row for row in report.ranking if row.best]
    if leaders:
        notes.append("* leads." if len(leaders) == 1 else STAR_NOTE)
    if any(math.isfinite(row.result.estimate.low) for row in report.ranking):
        if report.record.corpus.intervals_are_for_these_speakers:
            notes.append("Brackets hold 95 % intervals for these speakers only.")
        else:
            notes.append(INTERVALS_NOTE)
    return notes


def condition_blocks(report: Report) -> list[Block]:
    """The verdict's measure in every condition and over all, then each later verdict; nothing for one."""
    record, quantity = report.record, report.quantity
    if len(record.verdicts) < 2:
        return []
    conditions = by_condition(report.verdict_rows)
    # All columns are formatted together, so that they have one precision.
    values = [quantity.estimate_of(row.result).value for rows in conditions.values() for row in rows]
    texts = iter(format_numbers(values, percent=quantity.percent))

    columns = []
    sentences = []
    for verdict, (condition, rows) in zip(record.verdicts, conditions.items(), strict=True):
        best_systems = {record.results[index].system for index in verdict.best}
        cells = [_starred(next(texts), row.result.system in best_systems) for row in rows]
        columns.append(ReportColumn(wrap(condition, 14), cells, numeric=True))
        if verdict is record.verdicts[-1]:
            sentences.append(Paragraph(f"Over all conditions: {verdict.sentence}"))
        elif verdict is not record.verdict:  # the first verdict opens the report
            sentences.append(Paragraph(f"{condition}: {verdict.sentence}"))

    mean_rows = list(conditions.values())[-1]  # they have no condition, so no column names one
    title = f"By condition: {quantity.label(shared_measure(mean_rows))} ({quantity.direction})"
    note = f"{STAR_NOTE} The column all is the mean."
    return [ReportTable(title, key_columns(mean_rows), columns, note), *sentences]


def other_measure_tables(report: Report) -> list[ReportTable]:
    """The results that are not in the ranking: those of its condition, then those of the others."""
    unranked = [row for row in report.first_condition_rows if not row.rank]
    later = [row for row in report.rows if row.result.condition != report.record.verdict.condition]
    return [
        *measure_tables(unranked, report.error, with_ranks=True),
        *measure_tables(later, report.error, " in other conditions"),
    ]


def measure_tables(
    rows: Sequence[ReportRow], error: ErrorKind, title_suffix: str = "", *, with_ranks: bool = False
) -> list[ReportTable]:
    """A table for each classifier, then one for the metrics of real values and one for those of units.

    A classifier's table starts with `error`. `with_ranks` gives it a column of its own order by that.
    """
    tables = []
    for measure, group in by_measure(classifier_rows(rows)).items():
        table = classifier_table(f"{measure}{title_suffix} (lower is better)", group, error)
        if with_ranks and len(group) > 1:
            table = table._replace(keys=[_rank_column(group, error), *table.keys])
        tables.append(table)
    for title, discrete in (("Metrics", False), ("Metrics of units", True)):
        group = [row for row in metric_rows(rows) if row.result.discrete == discrete]
        if group:
            tables.append(_metric_table(title + title_suffix, group))
    return tables


def classifier_table(title: str, rows: Sequence[ReportRow], error: ErrorKind) -> ReportTable:
    """A column for each kind of error that the rows have, starting with `error`."""
    results = [row.result for row in rows]
    columns = []
    for quantity in quantities_of(results, error):
        estimates = [quantity.estimate_of(result) for result in results]
        columns.append(estimate_column(quantity.heading(), estimates, percent=quantity.percent))
    return ReportTable(title, key_columns(rows), columns, _left_out_note(rows))


def _rank_column(rows: Sequence[ReportRow], error: ErrorKind) -> ReportColumn:
    """Another classifier's table keeps the ranking's order, so its own order goes beside it."""
    values = [row.result.estimate_of(error).value for row in rows]
    cells = []
    for value in values:
        lower = [other for other in values if other < value]
        cells.append(" " if math.isnan(value) else f"{len(lower) + 1} ")
    return ReportColumn([""], cells, numeric=True)


def _metric_table(title: str, rows: Sequence[ReportRow]) -> ReportTable:
    """A column for each metric. The results of one run, system and condition share a line."""
    lines = grouped(rows, _line_of)
    columns = []
    for measure, group in by_measure(rows).items():
        results = {_line_of(row): row.result for row in group}
        quantity = Quantity.of(list(results.values()))
        columns.append(_metric_column(measure, quantity, [results.get(line) for line in lines]))
    keys = key_columns([line_rows[0] for line_rows in lines.values()], implied=False)
    return ReportTable(title, keys, columns, _left_out_note(rows))


def _line_of(row: ReportRow) -> tuple[str, int, str]:
    return row.run, row.result.system, row.result.condition


def _metric_column(measure: str, quantity: Quantity, results: list[Result | None]) -> ReportColumn:
    """A result is `None` where a line lacks this metric."""
    estimates = [result.estimate if result else None for result in results]
    column = estimate_column(quantity.heading(measure), estimates, percent=quantity.percent)
    if not any(result.shuffled for result in results if result):
        return column
    chances = [result.chance if result else math.nan for result in results]
    texts = format_numbers(chances, percent=quantity.percent)
    cells = [f"{cell} ({text})" if cell else "" for cell, text in zip(column.cells, texts, strict=True)]
    return ReportColumn(quantity.heading(f"{measure} (labels shuffled)"), cells, numeric=True)


def _left_out_note(rows: Sequence[ReportRow]) -> str:
    sentences = []
    for measure, group in by_measure(rows).items():
        counts = [row.result.left_out for row in group]
        most = max(counts)
        if most:
            amount = f"{most:,}" if min(counts) == most else f"up to {most:,}"
            what = "Instances without a reference" if group[0].classifies else "Undefined instance pairs"
            sentences.append(f"{what}, left out of {measure}: {amount}.")
    return " ".join(sentences)


def agreement_tables(record: Record) -> list[ReportTable]:
    """The table of each metric's agreement with each classifier, if the record has any."""
    if not record.agreement:
        return []
    classifiers = list(dict.fromkeys(agreement.classifier for agreement in record.agreement))
    columns = []
    for metric, agreements in grouped(record.agreement, lambda agreement: agreement.metric).items():
        texts = {agreement.classifier: format_correlation(agreement.spearman) for agreement in agreements}
        cells = [texts.get(classifier, "") for classifier in classifiers]
        columns.append(ReportColumn([metric], cells, numeric=True))
    title = "Agreement of rankings (Spearman: 1 is the same order, -1 the reverse)"
    return [ReportTable(title, [ReportColumn(["classifier"], classifiers)], columns)]
