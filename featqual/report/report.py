"""The one object that every table, figure and format is made from."""

import math
from collections.abc import Sequence
from functools import cached_property
from string import ascii_uppercase

from featqual.components.errors import InputError
from featqual.record import Record
from featqual.report.detail import Detail
from featqual.report.names import row_names
from featqual.report.quantity import Quantity
from featqual.report.rows import ReportRow, across_conditions, by_system, classifier_rows, rows_of
from featqual.statistics.overall import mean_over_conditions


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
        self.mean_rows = [
            rows[0]._replace(result=mean_over_conditions([row.result for row in rows]))
            for rows in across_conditions(self.rows)
            if len(rows) > 1
        ]
        """With several conditions, each system's and measure's mean over them."""
        self.headline_rows = self.rows_in(record.verdict.condition)
        """The rows in the verdict's condition, which with several is their mean."""
        self.ranking = [row for row in self.headline_rows if row.rank]
        """The rows that the verdict rests on, best first."""
        self.quantity = Quantity.of([row.result for row in self.ranking], self.error)
        """What the ranking is by."""

    def rows_in(self, condition: str) -> list[ReportRow]:
        """The rows of the condition with this label, which may be that of their mean."""
        return [row for row in [*self.rows, *self.mean_rows] if row.result.condition == condition]

    @cached_property
    def system_names(self) -> dict[int, str]:
        """Each system's name in one line, by its number, best first."""
        return dict(zip(by_system(self.ranking), row_names(self.ranking), strict=True))

    @cached_property
    def first_condition_rows(self) -> list[ReportRow]:
        """The rows of the first condition, on which agreement and the studies rest."""
        return self.rows_in(self.record.verdicts[0].condition)

    @cached_property
    def classifying_rows(self) -> list[ReportRow]:
        """The rows that give each instance a class, best first."""
        return classifying(self.rows)

    @cached_property
    def verdict_rows(self) -> list[ReportRow]:
        """What the verdicts rest on: in each condition and then, if there are several, over their mean."""
        return [row for row in [*self.rows, *self.mean_rows] if row.rank]


def classifying(rows: Sequence[ReportRow]) -> list[ReportRow]:
    """The classifiers' rows, best first; without a classifier, those of a metric that classifies."""
    chosen = classifier_rows(rows) or [row for row in rows if row.classifies]
    return sorted(chosen, key=lambda row: row.rank or math.inf)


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
