"""One tidy table with a value in each row, unrounded. The column `table` says which table a row is from."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from featqual.components.wording import visible
from featqual.record.results import Record
from featqual.report.blocks import Detail
from featqual.report.document import document

Row = dict[str, Any]

_IDENTITY = ["features", "normaliser", "condition", "kind", "measure"]
_COLUMNS = [
    *["table", *_IDENTITY, "class", "other_class", "value", "low", "high"],
    *["multiclass_error", "multiclass_low", "multiclass_high", "higher_is_better", "chance", "left_out"],
    *["best", "corpus", "synthetic", "file"],
]
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What a spreadsheet would run, or turn into a number, a date or a truth value. Plain integers survive that.
_NOT_KEPT_AS_TEXT = re.compile(
    rf"""(?!(0|-?[1-9][0-9]{{0,10}})\Z)
    (\s*[=+\-@'\#] | \W*\d[\W\d]*(e[+-]?\d+|t[\W\d]+|[ap]m?)?\Z | \s*(true|false)\s*\Z
     | (?=.*\d)[\W\d]*({_MONTH})[a-z]*[\W\d]*\Z)""",
    re.IGNORECASE | re.VERBOSE,
)


def render(experiments: Sequence[Record], detail: Detail) -> str:
    rows = [row for experiment in experiments for row in _rows(experiment, detail)]
    used = {name for row in rows for name in row}
    columns = [name for name in _COLUMNS if name in used or name.startswith("multiclass")]
    writer = csv.DictWriter(buffer := io.StringIO(), columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    text = buffer.getvalue()
    return text if text.isascii() else "\ufeff" + text  # without the mark, Excel misreads UTF-8


def as_text(label: str) -> str:
    """A leading apostrophe is what keeps a spreadsheet from interpreting a cell."""
    shown = visible(label)
    return "'" + shown if _NOT_KEPT_AS_TEXT.match(shown) else shown


def _rows(experiment: Record, detail: Detail) -> Iterator[Row]:
    content = document(experiment, pairs=detail.pairs, classes=detail.classes)
    corpus, verdict = experiment.corpus, experiment.verdict
    source = {"corpus": as_text(corpus.name), "synthetic": corpus.synthetic, "file": as_text(content["path"])}
    labels = {label: as_text(label) for label in corpus.classes}
    results = [
        result | {name: as_text(result[name]) for name in ("features", "normaliser", "measure")}
        for result in content["results"]
    ]
    for index, result in enumerate(results):
        best = index in verdict.best if index in verdict.ranking else None
        yield source | result | {"table": "results", "best": best}
    for row in _study_rows(content.get("study", {})):
        yield source | row
    for result in results:
        identity = source | {name: result[name] for name in _IDENTITY}
        for table, first, second, value in _class_rows(result, labels, detail):
            yield identity | {"table": table, "class": first, "other_class": second, "value": value}


def _class_rows(result: Row, labels: dict[str, str], detail: Detail) -> Iterator[tuple[str, str, str, Any]]:
    for pair in result.get("pairs", []):
        first, second = pair["classes"]
        yield "pairs", labels[first], labels[second], pair["value"]
    if detail.classes and "confusion" in result:
        for label, accuracy in result["class_accuracy"].items():
            yield "accuracy", labels[label], "", accuracy
        for label, counts in zip(labels.values(), result["confusion"], strict=True):
            for taken_for, count in zip(labels.values(), counts, strict=True):
                yield "confusion", label, taken_for, count


def _study_rows(study: Row) -> Iterator[Row]:
    """The first paper's Tables 1 and 2. Its Table 3, and the second paper's table, are among the results."""

    def row(table: str, features: str, metric: str, share: float | None) -> Row:
        return {"table": table, "features": as_text(features), "measure": as_text(metric), "value": share}

    for features, wins in study.get("metric_wins", {}).items():
        yield from (row("metric_wins", features, metric, share) for metric, share in wins.items())
    for features, share in study.get("feature_wins", {}).items():
        yield row("feature_wins", features, study["best_metric"], share)
