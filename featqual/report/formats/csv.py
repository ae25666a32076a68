"""One tidy table with a value in each row, unrounded. The column `table` says which table a row is from."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.wording import visible
from featqual.record.results import MetricStudy, Record
from featqual.report.detail import Detail
from featqual.report.document import asked_records, single_values
from featqual.report.drilldown import hardest_pairs
from featqual.report.names import identity
from featqual.report.numbers import in_batches, number
from featqual.statistics.verdict import ALL_CONDITIONS

Row = dict[str, Any]

_LEADING = [
    *["table", "features", "normaliser", "condition", "kind", "measure", "class", "other_class"],
    *["value", "low", "high", "multiclass_error", "multiclass_low", "multiclass_high"],
    *["higher_is_better", "chance", "left_out", "best", "corpus", "synthetic", "file"],
]
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would run, or turn into a number, a date or a truth value. Plain integers survive that.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"""(?!(0|-?[1-9][0-9]{{0,10}})\Z)
    (\s*[=+\-@'\#] | \W*\d[\W\d]*(e[+-]?\d+|t[\W\d]+|[ap]m?)?\Z | \s*(true|false)\s*\Z
     | (?=.*\d)[\W\d]*({_MONTH})[a-z]*[\W\d]*\Z)""",
    re.IGNORECASE | re.VERBOSE,
)


def render(records: Sequence[Record], detail: Detail) -> Iterator[str]:
    """In pieces, since the class pairs of a large run make millions of rows."""
    rows = [_source(record) | row for record in records for row in _rows(record, detail)]
    by_class = detail.pairs or detail.classes
    names = dict.fromkeys([*_LEADING, *(name for row in rows for name in row)])
    columns = [name for name in names if by_class or name not in ("class", "other_class")]
    head = _lines([columns, *([_cell(row, name) for name in columns] for row in rows)])
    labels = "".join(label for record in records for label in record.corpus.classes) * by_class
    mark = "" if head.isascii() and labels.isascii() else "\ufeff"  # without it, Excel misreads UTF-8
    return itertools.chain([mark, head], *(_class_lines(record, detail, columns) for record in records))


def as_text(label: str) -> str:
    """A leading apostrophe is what keeps a spreadsheet from interpreting a cell."""
    shown = visible(label)
    return "'" + shown if _NOT_KEPT_AS_TEXT.match(shown) else shown


def _cell(row: Row, name: str) -> Any:
    """A condition that looks like a number is one: a ratio in dB."""
    value = row.get(name)
    return as_text(value) if isinstance(value, str) and name != "condition" else value


def _lines(rows: Iterable[Iterable[Any]]) -> str:
    csv.writer(buffer := io.StringIO(), lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def _source(record: Record) -> Row:
    corpus = record.corpus
    return {"corpus": corpus.name, "synthetic": corpus.synthetic, "file": record.path and str(record.path)}


def _rows(record: Record, detail: Detail) -> Iterator[Row]:
    own = [each for each in record.verdicts if each.condition != ALL_CONDITIONS]
    best = {index: index in verdict.best for verdict in own for index in verdict.ranking}
    cautions = {"cautions": " ".join(record.cautions)} if record.cautions else {}
    for index, result in enumerate(record.results):
        yield single_values(result) | {"table": "results", "best": best.get(index)} | cautions
    # The first paper's Table 3, and the second paper's table, are among the results.
    if isinstance(study := record.study, MetricStudy):
        for name, wins in study.metric_wins.items():
            for metric, share in wins.items():
                yield {"table": "metric_wins", "features": name, "measure": metric, "value": share}
        for name, share in study.feature_wins.items():
            yield {"table": "feature_wins", "features": name, "measure": study.best_metric, "value": share}
    for trial in record.tune.trials if record.tune else ():
        yield {"table": "trials", "features": trial.features, "value": number(trial.score)}
    for table, rows in asked_records(record, detail).items():
        yield from (row | {"table": table} for row in rows)


def _class_lines(record: Record, detail: Detail, columns: list[str]) -> Iterator[str]:
    count = len(record.corpus.classes)
    labels = [*(_lines([[as_text(label)]])[:-1] for label in record.corpus.classes), ""]
    for result in record.results:
        tables: dict[str, tuple[Array, Array, Array]] = {}
        if detail.pairs:
            first, second = hardest_pairs(result).T
            tables["pairs"] = first, second, result.pairs[first, second]
        if detail.classes and result.confusion is not None:
            tables["accuracy"] = np.arange(count), np.full(count, -1), np.asarray(result.class_accuracy)
            first, second = np.divmod(np.arange(count**2), count)
            tables["confusion"] = first, second, result.confusion.ravel()
        for table, arrays in tables.items():
            row = _source(record) | identity(result) | {"table": table}
            cells = [_cell(row, name) for name in columns]
            place = columns.index("class")
            before, after = _lines([cells[:place]])[:-1], _lines([cells[place + 3 :]])
            for batch in in_batches(*arrays, undefined=""):
                yield "".join(f"{before},{labels[a]},{labels[b]},{value},{after}" for a, b, value in batch)
