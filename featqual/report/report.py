"""The one object that every table, figure and format is made from."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from string import ascii_uppercase

from featqual.components.errors import InputError
from featqual.record import Record
from featqual.report.detail import Detail
from featqual.report.names import row_names
from featqual.report.quantity import Quantity
from featqual.report.rows import ReportRow, by_system, classifier_rows, rows_of
from featqual.statistics.intervals import mean_of
from featqual.statistics.values import Result
from featqual.statistics.verdict import ALL_CONDITIONS


class Report:
    """One experiment, with its results in order and the detail that was asked for."""

    def __init__(self, record: Record, detail: Detail | None = None, letter: str = "") -> None:
        self.record = record
        self.detail = detail or Detail()
        self.letter = letter
        """What a comparison of several experiments calls this one; empty if it is alone."""
        self.classes = record.corpus.classes
        self.error = record.verdict.error
        """The kind of error that the verdict rests on."""
        self.rows = rows_of(record)
        """A row for each result, the best system's first."""
        self.ranking = [row for row in self.rows if row.rank]
        """The rows that the first verdict rests on, best first."""
        self.quantity = Quantity.of([row.result for row in self.ranking], self.error)
        """What the ranking is by."""

    @cached_property
    def system_names(self) -> dict[int, str]:
        """Each system's name in one line, by its number, best first."""
        return dict(zip(by_system(self.ranking), row_names(self.ranking), strict=True))

    @cached_property
    def first_condition_rows(self) -> list[ReportRow]:
        """The rows of the first condition, which is that of the ranking."""
        return [row for row in self.rows if row.result.condition == self.record.verdict.condition]

    @cached_property
    def classifying_rows(self) -> list[ReportRow]:
        """The classifiers' rows, best first; without a classifier, those of a metric that classifies."""
        rows = classifier_rows(self.rows) or [row for row in self.rows if row.classifies]
        return sorted(rows, key=lambda row: row.rank or math.inf)

    @cached_property
    def verdict_rows(self) -> list[ReportRow]:
        """What the verdicts rest on: in each condition and then, if there are several, over their mean."""
        ranked = {_without_condition(row.result) for row in self.ranking}
        rows = [row for row in self.rows if _without_condition(row.result) in ranked]
        means = []
        for system_rows in by_system(rows).values():
            if len(system_rows) > 1:
                mean = _mean_over_conditions([row.result for row in system_rows])
                means.append(system_rows[0]._replace(result=mean))
        return rows + means


def reports_of(experiments: Record | Sequence[Record], detail: Detail) -> list[Report]:
    """A report for each experiment. Several are called A, B and so on, or numbered if there are over 26."""
    records = [experiments] if isinstance(experiments, Record) else experiments
    if not records:
        raise InputError("There is no experiment to report on. Give at least one.")
    if len(records) == 1:
        return [Report(records[0], detail)]
    letters = list(ascii_uppercase)
    if len(records) > len(letters):
        letters = [str(number) for number in range(1, len(records) + 1)]
    return [Report(record, detail, letter) for record, letter in zip(records, letters, strict=False)]


def _without_condition(result: Result) -> tuple[int, str, str]:
    return result.system, result.kind, result.measure


def _mean_over_conditions(results: list[Result]) -> Result:
    first = results[0]
    other_errors = {
        error: mean_of([result.estimate_of(error) for result in results]) for error in first.other_errors
    }
    return replace(
        first,
        condition=ALL_CONDITIONS,
        components=first.components | {"condition": []},
        snr=math.nan,
        estimate=mean_of([result.estimate for result in results]),
        other_errors=other_errors,
    )
