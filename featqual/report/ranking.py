"""The main table: each system's value, its gap to the leader, and its size; then that in each condition."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from featqual.report.blocks import Block, Paragraph, ReportColumn, ReportTable
from featqual.report.columns import ranking_columns, result_values
from featqual.report.layout import wrap
from featqual.report.names import key_columns, shared_measure, with_condition
from featqual.report.numbers import INTERVALS_NOTE, UNDEFINED, estimate_column, format_numbers
from featqual.report.report import Report
from featqual.report.rows import ReportRow, by_condition
from featqual.report.scores import left_out_note, metric_column
from featqual.report.unrounded import estimate_values
from featqual.statistics.comparison import difference
from featqual.statistics.values import Estimate, Result
from featqual.statistics.verdict import ALL_CONDITIONS

STAR_NOTE = "* leads, or is too close to call."


def ranking_table(report: Report) -> ReportTable:
    """Each system's place, name, value, gap and size. To add a column, see `columns.py`."""
    rows, quantity = report.ranking, report.quantity
    results = [row.result for row in rows]
    measure = shared_measure(rows)
    if quantity.of_classifier:
        heading = ["error, %", f"({quantity.chance_text})"] if quantity.chances else ["error, %"]
        estimates = [quantity.estimate_of(result) for result in results]
        columns = [estimate_column(heading, estimates, percent=True)]
        measure = quantity.name_with(measure)
    else:
        columns = [metric_column(measure, quantity, results)]
    if len(rows) > 1:
        gaps = [_gap(report, result, results[0]) for result in results[1:]]
        heading = ["gap to leader,", "points"] if quantity.percent else ["gap to leader"]
        columns.append(estimate_column(heading, [None, *gaps], percent=quantity.percent))
    ranks = ReportColumn([""], [_starred(str(row.rank), row.best) for row in rows], numeric=True)
    return ReportTable(
        f"{with_condition(f'Ranking by {measure}', rows)} ({quantity.direction})",
        keys=[ranks, *key_columns(rows, implied=quantity.of_classifier)],
        values=[*columns, *_size_columns(results), *ranking_columns(results)],
        note=" ".join(filter(None, [*_ranking_notes(report), left_out_note(rows)])),
    )


def _gap(report: Report, result: Result, leader: Result) -> Estimate:
    return difference(report.quantity.estimate_of(result), report.quantity.estimate_of(leader))


def _size_columns(results: Sequence[Result]) -> list[ReportColumn]:
    """The size; the dimensions alone where no frame rate is known; nothing from a file that has neither."""
    if any(math.isfinite(result.size) for result in results):
        cells = [format_size(result.size) for result in results]
        return [ReportColumn(["size,", "values/s"], cells, numeric=True)]
    if any(result.dimensions for result in results):
        return [ReportColumn(["dimensions"], [f"{result.dimensions:,}" for result in results], numeric=True)]
    return []


def format_size(size: float) -> str:
    """A whole number, or three digits of a small one."""
    if math.isnan(size):
        return UNDEFINED
    return f"{size:,.0f}" if size >= 100 else f"{size:.3g}"


def _starred(text: str, best: bool) -> str:
    return text + ("*" if best else " ")


def _ranking_notes(report: Report) -> Iterator[str]:
    leaders = [row for row in report.ranking if row.best]
    if leaders:
        yield "* leads." if len(leaders) == 1 else STAR_NOTE
    if any(math.isfinite(row.result.estimate.low) for row in report.ranking):
        if report.record.corpus.intervals_are_for_these_speakers:
            yield "Brackets hold 95 % intervals for these speakers only."
        else:
            yield INTERVALS_NOTE


def standings(report: Report) -> Iterator[tuple[ReportRow, dict[str, Any]]]:
    """For JSON and CSV: each row that a verdict ranks, with its `best` and its `gap` in that verdict."""
    results = report.record.results
    for verdict in report.record.verdicts:
        rows = {row.result.system: row for row in report.rows_in(verdict.condition) if row.rank}
        leader = rows[results[verdict.ranking[0]].system].result
        for index in verdict.ranking:
            row = rows[results[index].system]
            gap = estimate_values(_gap(report, row.result, leader), ("gap", "gap_low", "gap_high"))
            if row.result is leader:
                gap |= {"gap_low": None, "gap_high": None}
            yield row, {"best": index in verdict.best, **gap}


def overall_items(report: Report) -> list[dict[str, Any]]:
    """For JSON and CSV: the ranking by the mean of all conditions, as results; empty for one condition."""
    return [
        result_values(row.result) | standing
        for row, standing in standings(report)
        if row.result.condition == ALL_CONDITIONS
    ]


def condition_blocks(report: Report) -> list[Block]:
    """The verdict's measure in every condition and over all, then each one's verdict; nothing for one."""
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
        if verdict is not record.verdict:  # which opens the report
            sentences.append(Paragraph(f"{condition}: {verdict.sentence}"))

    title = f"By condition: {quantity.label(shared_measure(report.ranking))} ({quantity.direction})"
    note = f"{STAR_NOTE} The column all is the mean."
    return [ReportTable(title, key_columns(report.ranking), columns, note), *sentences]
