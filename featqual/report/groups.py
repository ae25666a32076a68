"""`--per`: each classifier's error for each value of a column."""

from typing import Any, NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError, suggest
from featqual.components.measures import DETECTION_ERRORS, ErrorKind
from featqual.corpus.read.columns import typed_column
from featqual.record import Record
from featqual.report.blocks import Block, ReportColumn, ReportTable
from featqual.report.columns import result_labels
from featqual.report.drilldown import SEE_CSV_AND_JSON
from featqual.report.layout import wrap
from featqual.report.names import with_condition
from featqual.report.numbers import INTERVALS_NOTE, estimate_column, number_column
from featqual.report.quantity import Quantity
from featqual.report.report import Report
from featqual.report.rows import ReportRow, grouped
from featqual.report.unrounded import error_values
from featqual.scoring.detection import Detection
from featqual.scoring.outcome import INSTANCE_ERRORS
from featqual.statistics.parts import ErrorSource, error_source, errors_by_part
from featqual.statistics.values import Estimate, Result

MOST_GROUPS = 10_000
MOST_IN_FULL = 50
"""Of more groups, a table or a figure shows the hardest, and the spread of all."""
HARDEST_SHOWN = 10
QUANTILES = {"lowest": 0, "lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75, "highest": 1}


class Groups(NamedTuple):
    """The tested instances that hold one value of a column are a group."""

    column: str
    names: list[str]
    sizes: list[int]
    codes: Array
    """(n,): each instance's index into `names`; -1 if it is in no group."""

    def only(self, chosen: list[int]) -> "Groups":
        """The groups at these indices, in that order."""
        new_codes = np.full(len(self.names) + 1, -1)  # the extra last entry serves the code -1
        new_codes[chosen] = np.arange(len(chosen))
        names = [self.names[index] for index in chosen]
        return Groups(self.column, names, [self.sizes[index] for index in chosen], new_codes[self.codes])


class Breakdown(NamedTuple):
    """What is shown of one column, for the rows of one measure and condition."""

    rows: list[ReportRow]
    quantity: Quantity
    groups: Groups
    """All, or else the hardest."""
    errors: list[list[Estimate]]
    """For each row, the error of each of `groups`."""
    all_errors: Array
    """(rows, all the column's groups)."""

    @property
    def subject(self) -> str:
        """Such as `Per speaker`, or `Per speaker, the hardest 10 of 82`."""
        shown, count = len(self.groups.names), self.all_errors.shape[1]
        extent = f", the hardest {shown} of {count:,}" if shown < count else ""
        return f"Per {self.groups.column}{extent}"


def _asked_groups(report: Report) -> list[Groups]:
    """Those of each column of `--per`."""
    if report.detail.per and not report.classifying_rows:
        raise InputError("--per needs a classifier or n3, and this run has neither.")
    columns = dict.fromkeys(_find_column(report.record, name) for name in report.detail.per)
    return [_groups_of(report.record, column) for column in columns]


def _groups_of(record: Record, column: str) -> Groups:
    tested = record.instances.fold >= 0
    names, tested_codes = record.instances.table.text(column)[tested].known()
    if not 0 < len(names) <= MOST_GROUPS:
        raise InputError(
            f"--per {column}: it has {len(names):,} values, where a report takes 1 to {MOST_GROUPS:,}. "
            f"Choose among {', '.join(_usable_columns(record))}."
        )
    codes = np.full(len(tested), -1)
    codes[tested] = tested_codes
    return Groups(column, names, np.bincount(codes[codes >= 0]).tolist(), codes)


def _source(record: Record, result: Result, error: ErrorKind) -> ErrorSource:
    assert result.scores is not None  # whatever classifies has them
    keywords = tuple(map(record.corpus.classes.index, record.corpus.keywords))
    detection = Detection(keywords, result.false_alarms)
    return error_source(result.scores, result.costs, record.instances.label, detection, error)


def _errors(record: Record, result: Result, error: ErrorKind, groups: Groups) -> list[Estimate]:
    return errors_by_part(_source(record, result, error), record.instances.unit, groups.codes)


def breakdowns(report: Report) -> list[Breakdown]:
    """One for each column of `--per`, each condition and each measure that classifies."""
    comparable = grouped(report.classifying_rows, lambda row: (row.result.condition, row.result.measure))
    return [
        _breakdown(report, rows, groups) for groups in _asked_groups(report) for rows in comparable.values()
    ]


def _breakdown(report: Report, rows: list[ReportRow], groups: Groups) -> Breakdown:
    record = report.record
    quantity = Quantity.of([rows[0].result], report.error)
    all_errors = np.array([_source(record, row.result, quantity.error).by_part(groups.codes) for row in rows])
    if len(groups.names) > MOST_IN_FULL:
        # By the first row's error. Of equal groups the largest come first, since they are the surest.
        hardest_first = np.lexsort([np.negative(groups.sizes), -all_errors[0]])
        groups = groups.only(hardest_first[:HARDEST_SHOWN].tolist())
    errors = [_errors(record, row.result, quantity.error, groups) for row in rows]
    return Breakdown(rows, quantity, groups, errors, all_errors)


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
    """For JSON and CSV: an item for each column, row that classifies, and group."""
    items = []
    for groups in _asked_groups(report):
        for row in report.classifying_rows:
            kinds = list(INSTANCE_ERRORS)
            if report.error in DETECTION_ERRORS:
                kinds += [kind for kind in DETECTION_ERRORS if kind in row.result.other_errors]
            errors = {error: _errors(report.record, row.result, error, groups) for error in kinds}
            for index, (name, size) in enumerate(zip(groups.names, groups.sizes, strict=True)):
                item = {"column": groups.column, "group": name, "instances": size}
                of_group = {error: estimates[index] for error, estimates in errors.items()}
                items.append(item | result_labels(row.result) | error_values(of_group))
    return items


def group_tables(report: Report) -> list[Block]:
    """For each breakdown: groups down, and systems across; and if those are not all groups, their spread."""
    tables: list[Block] = []
    for breakdown in breakdowns(report):
        rows, groups, quantity = breakdown.rows, breakdown.groups, breakdown.quantity
        headings = [wrap(report.system_names[row.result.system], 20) for row in rows]
        what = with_condition(f"{quantity.label(rows[0].result.measure)} ({quantity.chance_text})", rows)
        keys = [
            ReportColumn([groups.column], groups.names),
            ReportColumn(["instances"], [f"{size:,}" for size in groups.sizes], numeric=True),
        ]
        columns = [
            estimate_column(heading, errors, percent=True)
            for heading, errors in zip(headings, breakdown.errors, strict=True)
        ]
        tables.append(ReportTable(f"{breakdown.subject}: {what}", keys, columns, INTERVALS_NOTE))
        count = breakdown.all_errors.shape[1]
        if count > len(groups.names):
            columns = [
                number_column(heading, _spread(values), percent=True)
                for heading, values in zip(headings, breakdown.all_errors, strict=True)
            ]
            title = f"Spread over all {count:,} values of {groups.column}: {what}"
            note = f"Small groups spread widely by chance alone. {SEE_CSV_AND_JSON}"
            tables.append(ReportTable(title, [ReportColumn(["group"], list(QUANTILES))], columns, note))
    return tables


def _spread(values: Array) -> Array:
    defined = values[~np.isnan(values)]
    return np.quantile(defined, list(QUANTILES.values())) if len(defined) else np.full(len(QUANTILES), np.nan)
