"""One tidy table with a value in each row, unrounded. The column `table` says which table a row is from."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ERROR_NAMES
from featqual.components.wording import visible
from featqual.record.results import MetricStudy, Record
from featqual.report.columns import result_labels, result_values
from featqual.report.detail import Detail
from featqual.report.document import detail_lists
from featqual.report.drilldown import hardest_pairs
from featqual.report.ranking import overall_items, standings
from featqual.report.report import Report
from featqual.report.unrounded import error_keys, finite_or_none, in_batches
from featqual.statistics.values import Result

CsvRow = dict[str, Any]

_BYTE_ORDER_MARK = "\ufeff"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CHANGED_BY_SPREADSHEETS = re.compile(
    rf"""
    (?! (0|-?[1-9][0-9]{{0,10}}) \Z )                      # a plain integer is shown as it was typed
    ( \s*[=+\-@'\#]                                        # a formula, an error code, or marked as text
    | \W*\d[\W\d]* (e[+-]?\d+|t[\W\d]+|[ap]m?)? \Z         # a number, a date or a time
    | \s*(true|false)\s* \Z                                # a truth value
    | (?=.*\d) [\W\d]* ({_MONTH})[a-z]* [\W\d]* \Z         # a date with its month's name
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def render(reports: Sequence[Report]) -> Iterator[str]:
    """The table in pieces of text, since the class pairs of a large run make millions of rows."""
    rows = [_experiment_cells(report.record) | row for report in reports for row in _rows(report)]
    detail = reports[0].detail
    by_class = detail.pairs or detail.classes
    columns = _column_names(rows, by_class)
    text = _csv_lines([columns, *(_cells(row, columns) for row in rows)])

    is_ascii = text.isascii()
    if by_class:
        is_ascii = is_ascii and all("".join(report.classes).isascii() for report in reports)
    if not is_ascii:
        text = _BYTE_ORDER_MARK + text  # without it, Excel misreads UTF-8
    return itertools.chain([text], *(_class_lines(report, columns) for report in reports))


def as_text(label: str) -> str:
    """The label, behind an apostrophe if a spreadsheet would otherwise run it or convert it."""
    shown = visible(label)
    return "'" + shown if _CHANGED_BY_SPREADSHEETS.match(shown) else shown


def _column_names(rows: list[CsvRow], by_class: bool) -> list[str]:
    """The columns that every file has, in a fixed order, then any others of these rows."""
    names = ["table", "features", "normaliser", "condition", "kind", "measure"]
    if by_class:
        names += ["class", "other_class"]
    for error in ERROR_NAMES:
        names += error_keys(error)
    names += ["higher_is_better", "chance", "left_out", "best", "corpus", "synthetic", "file"]
    for row in rows:
        names += row.keys()
    return list(dict.fromkeys(names))


def _cells(row: CsvRow, columns: list[str]) -> list[Any]:
    cells = []
    for name in columns:
        value = row.get(name)
        if isinstance(value, str):
            # A condition that looks like a number is one: a ratio in dB.
            value = visible(value) if name == "condition" else as_text(value)
        cells.append(value)
    return cells


def _csv_lines(rows: Iterable[Iterable[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def _joined_cells(cells: list[Any]) -> str:
    return _csv_lines([cells]).removesuffix("\n")


def _experiment_cells(record: Record) -> CsvRow:
    file = str(record.path) if record.path else None
    return {"corpus": record.corpus.name, "synthetic": record.corpus.synthetic, "file": file}


def _rows(report: Report) -> Iterator[CsvRow]:
    """The rows of every table but those by class."""
    record = report.record
    cautions = {"cautions": " ".join(record.cautions)} if record.cautions else {}
    for item in overall_items(report):
        yield item | {"table": "overall"} | cautions
    standing_of = {id(row.result): standing for row, standing in standings(report)}
    for result in record.results:
        yield result_values(result) | {"table": "results"} | standing_of.get(id(result), {}) | cautions

    # The first paper's Table 3, and the second paper's table, are among the results.
    study = record.study
    if isinstance(study, MetricStudy):
        for name, wins in study.metric_wins.items():
            for metric, share in wins.items():
                yield {"table": "metric_wins", "features": name, "measure": metric, "value": share}
        for name, share in study.feature_wins.items():
            yield {"table": "feature_wins", "features": name, "measure": study.best_metric, "value": share}
    if record.tune:
        for trial in record.tune.trials:
            yield {"table": "trials", "features": trial.features, "value": finite_or_none(trial.score)}
    for table, items in detail_lists(report).items():
        for item in items:
            yield item | {"table": table}


def _class_lines(report: Report, columns: list[str]) -> Iterator[str]:
    """The lines of `--pairs` and `--classes`. They may be millions, so what repeats is quoted only once."""
    labels = [_joined_cells([as_text(label)]) for label in report.classes]
    labels.append("")  # for a line that has no other class
    for result in report.record.results:
        for table, (first, second, values) in _class_tables(result, report.detail).items():
            row = _experiment_cells(report.record) | result_labels(result) | {"table": table}
            cells = _cells(row, columns)
            # `class`, `other_class` and `value` stand together.
            before = _joined_cells(cells[: columns.index("class")])
            after = _joined_cells(cells[columns.index("value") + 1 :])
            for batch in in_batches(first, second, values, undefined=""):
                yield "".join(f"{before},{labels[a]},{labels[b]},{value},{after}\n" for a, b, value in batch)


def _class_tables(result: Result, detail: Detail) -> dict[str, tuple[Array, Array, Array]]:
    """By table: each line's class index, its other class's (one past the last for none), and its value."""
    tables: dict[str, tuple[Array, Array, Array]] = {}
    if detail.pairs:
        first, second = hardest_pairs(result).T
        tables["pairs"] = first, second, result.pairs[first, second]
    if detail.classes and result.confusion is not None:
        count = len(result.confusion)
        tables["accuracy"] = np.arange(count), np.full(count, count), np.asarray(result.class_accuracy)
        true_class, taken_for = np.divmod(np.arange(count**2), count)
        tables["confusion"] = true_class, taken_for, result.confusion.ravel()
    return tables
