"""The tables that look inside a value: class pairs, accuracy per class and confusion."""

import math
from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.record.results import Result
from featqual.report.blocks import Block, Column, Paragraph, Table
from featqual.report.document import HARDEST
from featqual.report.entries import Entry, grouped, hardest_pairs, key_columns, names, ranked, shared_measure
from featqual.report.text import direction, figures, is_error, number_column

# More than these is neither read nor quick to lay out. CSV and JSON have no limit.
MOST_PAIR_ROWS = 1000
MOST_CONFUSION_CELLS = 8000
MOST_CLASSES_IN_MATRIX = 64
ALL_OF_IT = "--format csv and json hold them all."


def hardest_table(labels: list[str], entries: Sequence[Entry]) -> list[Block]:
    rows = ranked(entries)
    if len(labels) < 3 or not rows:
        return []
    chosen = [(entry.result, pair) for entry in rows for pair in hardest_pairs(entry.result, HARDEST)]
    lead = rows[0].result
    values = figures((result.pairs[pair] for result, pair in chosen), percent=is_error(lead))
    cells = [
        "" if is_error(result) and result.pairs[a, b] == 0 else f"{labels[a]} vs {labels[b]} ({value})"
        for (result, (a, b)), value in zip(chosen, values, strict=True)
    ]
    headings = ["hardest", "second", "third"]
    columns = [Column([heading], cells[place::HARDEST]) for place, heading in enumerate(headings)]
    columns[0].cells[:] = [cell or "no errors" for cell in columns[0].cells]
    error = f"{shared_measure(rows)}two-class error, % (chance 50 %)"
    what = error if is_error(lead) else f"{lead.measure} ({direction(lead)})"
    return [Table(f"Hardest class pairs: {what}", key_columns(rows, implied=False), columns)]


def pair_tables(labels: list[str], entries: Sequence[Entry]) -> list[Block]:
    """For each system and condition, every measure's value for each class pair."""
    groups = list(grouped(entries, lambda entry: (entry.result.system, entry.result.condition)).values())
    leads = [
        max(group, key=lambda entry: (entry.rank > 0, entry.result.kind == "classifier")) for group in groups
    ]
    total, most = math.comb(len(labels), 2), max(10, MOST_PAIR_ROWS // len(groups))
    tables: list[Block] = []
    for name, lead, group in zip(names(leads), leads, groups, strict=True):
        first, second = map(list, zip(*hardest_pairs(lead.result, most), strict=True))
        keys = [
            Column(["class"], [labels[index] for index in first]),
            Column(["against"], [labels[index] for index in second]),
        ]
        results = [lead.result, *(entry.result for entry in group if entry is not lead)]
        values = [
            number_column(_heading(result), result.pairs[first, second], percent=is_error(result))
            for result in results
        ]
        tables.append(Table(f"Class pairs of {name}, hardest first", keys, values))
    if total > most:
        tables.append(Paragraph(f"Each table has its {most} hardest of {total:,} pairs. {ALL_OF_IT}"))
    return tables


def _heading(result: Result) -> list[str]:
    if result.kind == "classifier":
        return [f"{result.measure} two-class", "error, %", "(chance 50 %)"]
    return [result.measure, "error, %"] if is_error(result) else [result.measure]


def recognising(entries: Sequence[Entry]) -> list[Entry]:
    """The classifiers' entries, best first; without a classifier, those of a metric that classifies."""
    able = [entry for entry in entries if entry.result.confusion is not None]
    chosen = [entry for entry in able if entry.result.kind == "classifier"] or able
    return sorted(chosen, key=lambda entry: entry.rank or math.inf)


def accuracy_table(title: str, labels: list[str], keys: list[Column], results: Sequence[Result]) -> Table:
    shares = np.array([result.class_accuracy for result in results])
    cells = figures(shares.ravel(), percent=True)
    columns = [
        Column([label], cells[index :: len(labels)], numeric=True) for index, label in enumerate(labels)
    ]
    return Table(title, keys, columns)


def accuracy_tables(labels: list[str], entries: Sequence[Entry]) -> list[Block]:
    rows = recognising(entries)
    if not rows:
        return [Paragraph("Accuracy per class needs a classifier or n3, and this run has neither.")]
    title = f"Per-class {shared_measure(rows)}accuracy, % (higher is better)"
    return [accuracy_table(title, labels, key_columns(rows), [entry.result for entry in rows])]


def confusion_tables(labels: list[str], entries: Sequence[Entry]) -> list[Block]:
    rows = recognising(entries)
    tables: list[Block] = []
    most = max(1, MOST_CONFUSION_CELLS // len(labels) ** 2)
    lay_out = _confusion_matrix if len(labels) <= MOST_CLASSES_IN_MATRIX else _commonest_confusions
    for name, entry in zip(names(rows), rows[:most], strict=False):
        if entry.result.confusion is not None:
            tables.append(lay_out(f"Confusion of {name}", labels, entry.result.confusion))
    if len(rows) > most:
        tables.append(Paragraph(f"Confusion is shown for the first {most} of {len(rows)} rows. {ALL_OF_IT}"))
    return tables


def _count(instances: float) -> str:
    """A tie shares an instance out, so a count may have a fraction."""
    return f"{instances:.2f}".rstrip("0").rstrip(".")


def _confusion_matrix(title: str, labels: list[str], confusion: Array) -> Table:
    columns = [
        Column([label], list(map(_count, counts)), numeric=True)
        for label, counts in zip(labels, confusion.T.tolist(), strict=True)
    ]
    return Table(
        f"{title}: instances of each class, by what they were taken for", [Column(["class"], labels)], columns
    )


def _commonest_confusions(title: str, labels: list[str], confusion: Array) -> Table:
    mistakes = confusion - np.diag(confusion.diagonal())
    worst = mistakes.max(axis=1).tolist()
    others = [
        labels[index] if count else "" for index, count in zip(mistakes.argmax(axis=1), worst, strict=True)
    ]
    columns = [
        Column(["instances"], list(map(_count, confusion.sum(axis=1))), numeric=True),
        Column(["most often taken for"], others),
        Column(["times"], list(map(_count, worst)), numeric=True),
    ]
    return Table(title, [Column(["class"], labels)], columns, f"This lists one mistake a class. {ALL_OF_IT}")
