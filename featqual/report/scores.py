"""The tables of whole-corpus values beside the ranking: classifiers, metrics and their agreement."""

import math
from collections.abc import Sequence

from featqual.components.measures import ERROR_NAMES, ErrorKind
from featqual.report.blocks import ReportColumn, ReportTable
from featqual.report.names import key_columns, with_condition
from featqual.report.numbers import estimate_column, format_correlation, format_numbers
from featqual.report.quantity import Quantity, quantities_of
from featqual.report.report import Report
from featqual.report.rows import ReportRow, by_condition, by_measure, classifier_rows, grouped, metric_rows
from featqual.statistics.values import Result


def shown_errors(report: Report) -> list[ErrorKind]:
    """The errors that a classifier's table has: the verdict's, any misses, and with `--details` the rest."""
    others = list(ERROR_NAMES) if report.detail.details else []
    if any("misses" in result.other_errors for result in report.record.results):
        others.append("misses")
    return list(dict.fromkeys([report.error, *others]))


def other_measure_tables(report: Report) -> list[ReportTable]:
    """What neither the ranking nor the table of conditions shows."""
    errors = shown_errors(report)
    ranked_conditions = {verdict.condition for verdict in report.record.verdicts}

    def is_shown(row: ReportRow) -> bool:
        if not (row.rank and row.result.condition in ranked_conditions):
            return False
        if row.is_classifier:
            return len(errors) == 1
        return not (report.detail.details and report.mean_rows)  # the table of conditions has no intervals

    rows = [row for row in report.rows if not is_shown(row)]
    return measure_tables(rows, errors, with_ranks=len(by_condition(rows)) == 1)


def measure_tables(
    rows: Sequence[ReportRow], errors: Sequence[ErrorKind], *, with_ranks: bool = False
) -> list[ReportTable]:
    """A table of these errors for each classifier, then one for the metrics of real values, and of units.

    `with_ranks` gives a classifier's table a column of its own order by the first error.
    """
    tables = []
    for measure, group in by_measure(classifier_rows(rows)).items():
        table = classifier_table(f"{with_condition(measure, group)} (lower is better)", group, errors)
        if with_ranks and len(group) > 1:
            table = table._replace(keys=[_rank_column(group, errors[0]), *table.keys])
        tables.append(table)
    for title, discrete in (("Metrics", False), ("Metrics of units", True)):
        group = [row for row in metric_rows(rows) if row.result.discrete == discrete]
        if group:
            tables.append(_metric_table(with_condition(title, group), group))
    return tables


def classifier_table(title: str, rows: Sequence[ReportRow], errors: Sequence[ErrorKind]) -> ReportTable:
    """A column for each of these errors that the rows have."""
    results = [row.result for row in rows]
    columns = []
    for quantity in quantities_of(results, errors):
        estimates = [quantity.estimate_of(result) for result in results]
        columns.append(estimate_column(quantity.heading(), estimates, percent=quantity.percent))
    return ReportTable(title, key_columns(rows), columns, left_out_note(rows))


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
        columns.append(metric_column(measure, quantity, [results.get(line) for line in lines]))
    keys = key_columns([line_rows[0] for line_rows in lines.values()], implied=False)
    return ReportTable(title, keys, columns, left_out_note(rows))


def _line_of(row: ReportRow) -> tuple[str, int, str]:
    return row.run, row.result.system, row.result.condition


def metric_column(measure: str, quantity: Quantity, results: Sequence[Result | None]) -> ReportColumn:
    """A metric's values. A result is `None` where a line lacks this metric."""
    estimates = [result.estimate if result else None for result in results]
    column = estimate_column(quantity.heading(measure), estimates, percent=quantity.percent)
    if not any(result.shuffled for result in results if result):
        return column
    chances = [result.chance if result else math.nan for result in results]
    texts = format_numbers(chances, percent=quantity.percent)
    cells = [f"{cell} ({text})" if cell else "" for cell, text in zip(column.cells, texts, strict=True)]
    return ReportColumn(quantity.heading(f"{measure} (labels shuffled)"), cells, numeric=True)


def left_out_note(rows: Sequence[ReportRow]) -> str:
    """What each of the rows' measures could not score; empty if that is nothing."""
    sentences = []
    for measure, group in by_measure(rows).items():
        counts = [row.result.left_out for row in group]
        most = max(counts)
        if most:
            amount = f"{most:,}" if min(counts) == most else f"up to {most:,}"
            what = "Instances without a reference" if group[0].classifies else "Undefined instance pairs"
            sentences.append(f"{what}, left out of {measure}: {amount}.")
    return " ".join(sentences)


def agreement_tables(report: Report) -> list[ReportTable]:
    """The table of each metric's agreement with each classifier, if the record has any."""
    record = report.record
    if not record.agreement:
        return []
    classifiers = list(dict.fromkeys(agreement.classifier for agreement in record.agreement))
    columns = []
    for metric, agreements in grouped(record.agreement, lambda agreement: agreement.metric).items():
        texts = {agreement.classifier: format_correlation(agreement.spearman) for agreement in agreements}
        cells = [texts.get(classifier, "") for classifier in classifiers]
        columns.append(ReportColumn([metric], cells, numeric=True))
    subject = with_condition("Agreement of rankings", report.first_condition_rows)
    title = f"{subject} (Spearman: 1 is the same order, -1 the reverse)"
    return [ReportTable(title, [ReportColumn(["classifier"], classifiers)], columns)]
