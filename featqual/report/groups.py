"""`--per`: each classifier's error for each value of a column."""

from typing import Any, NamedTuple

import numpy as np

from featqual.components.errors import InputError, suggest
from featqual.components.measures import ErrorKind
from featqual.corpus.read.columns import typed_column
from featqual.record import Record
from featqual.report.blocks import Block, ReportColumn, ReportTable
from featqual.report.columns import result_labels
from featqual.report.layout import wrap
from featqual.report.numbers import INTERVALS_NOTE, estimate_column
from featqual.report.quantity import Quantity
from featqual.report.report import Report
from featqual.report.rows import ReportRow, grouped
from featqual.report.unrounded import error_values
from featqual.statistics.parts import errors_by_part
from featqual.statistics.values import Estimate

MOST_GROUPS = 50
INSTANCE_ERRORS: tuple[ErrorKind, ...] = ("pair", "multiclass")
"""The errors that are stored for each instance, and so can be found for any group of them."""


class Breakdown(NamedTuple):
    """One result, for each value of a column. The tested instances that hold one value are a group."""

    row: ReportRow
    column: str
    sizes: dict[str, int]
    """How many instances each group has, by its value."""
    errors: dict[ErrorKind, list[Estimate]]
    """Each group's error, in the order of `sizes`."""

    def quantity(self, error: ErrorKind) -> Quantity:
        """What to show: this error, or the result's own if groups do not have it."""
        return Quantity.of([self.row.result], error if error in self.errors else "pair")


def breakdowns(report: Report) -> list[Breakdown]:
    """One for each column of `--per` and each row that classifies."""
    if not report.detail.per:
        return []
    if not report.classifying_rows:
        raise InputError("--per needs a classifier or n3, and this run has neither.")
    columns = dict.fromkeys(_find_column(report.record, name) for name in report.detail.per)
    return [breakdown for column in columns for breakdown in _breakdowns_by(report, column)]


def _breakdowns_by(report: Report, column: str) -> list[Breakdown]:
    instances = report.record.instances
    tested = instances.fold >= 0
    values, codes = instances.table.text(column)[tested].known()
    if not 0 < len(values) <= MOST_GROUPS:
        raise InputError(
            f"--per {column}: it has {len(values):,} values, where a report takes 1 to {MOST_GROUPS}. "
            f"Choose among {', '.join(_usable_columns(report.record))}."
        )
    groups = np.full(len(tested), -1)
    groups[tested] = codes
    sizes = dict(zip(values, np.bincount(codes[codes >= 0]).tolist(), strict=True))

    column_breakdowns = []
    for row in report.classifying_rows:
        scores = row.result.scores
        assert scores is not None  # whatever classifies has them
        errors = {
            error: errors_by_part(scores.errors(error), instances.label, instances.unit, groups)
            for error in INSTANCE_ERRORS
        }
        column_breakdowns.append(Breakdown(row, column, sizes, errors))
    return column_breakdowns


def _usable_columns(record: Record) -> list[str]:
    table = record.instances.table
    usable = []
    for column in table:
        values, _ = table.text(column).known()
        if 0 < len(values) <= MOST_GROUPS:
            usable.append(column)
    return usable


def _find_column(record: Record, name: str) -> str:
    if column := typed_column(record.instances.table, name):
        return column
    raise InputError(f"--per: there is no column '{name}'. {suggest(name, _usable_columns(record))}")


def group_items(report: Report) -> list[dict[str, Any]]:
    """For JSON and CSV: an item for each breakdown and group."""
    items = []
    for breakdown in breakdowns(report):
        for index, (group, size) in enumerate(breakdown.sizes.items()):
            item = {"column": breakdown.column, "group": group, "instances": size}
            errors = {error: estimates[index] for error, estimates in breakdown.errors.items()}
            items.append(item | result_labels(breakdown.row.result) | error_values(errors))
    return items


def comparable_breakdowns(report: Report) -> list[list[Breakdown]]:
    """The breakdowns, in lists whose members differ only in their system."""

    def all_but_system(breakdown: Breakdown) -> tuple[str, str, str]:
        return breakdown.column, breakdown.row.result.condition, breakdown.row.result.measure

    return list(grouped(breakdowns(report), all_but_system).values())


def group_tables(report: Report) -> list[Block]:
    """A table for each column, condition and classifier: groups down, and systems across."""
    tables: list[Block] = []
    for comparable in comparable_breakdowns(report):
        first = comparable[0]
        quantity = first.quantity(report.error)
        keys = [
            ReportColumn([first.column], list(first.sizes)),
            ReportColumn(["instances"], [f"{size:,}" for size in first.sizes.values()], numeric=True),
        ]
        columns = []
        for breakdown in comparable:
            heading = wrap(report.system_names[breakdown.row.result.system], 20)
            columns.append(estimate_column(heading, breakdown.errors[quantity.error], percent=True))
        title = f"Per {first.column}: {quantity.label(first.row.result.measure)} ({quantity.chance_text})"
        if len(report.record.verdicts) > 1:
            title += f", condition {first.row.condition}"
        tables.append(ReportTable(title, keys, columns, INTERVALS_NOTE))
    return tables
