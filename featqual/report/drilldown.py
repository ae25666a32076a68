"""The tables that look inside a value: class pairs, accuracy per class and confusion."""

import math
from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.report.blocks import Block, Column, Paragraph, Table
from featqual.report.entries import Entry, grouped, ranked, recognising
from featqual.report.names import key_columns, names, shared_measure
from featqual.report.numbers import Quantity, formatted, number_column
from featqual.statistics.values import Result

HARDEST = 3
# More than these is neither read nor quick to lay out. CSV and JSON have no limit.
MOST_PAIR_ROWS = 1000
MOST_CONFUSION_CELLS = 8000
MOST_CLASSES_IN_MATRIX = 64
ALL_OF_IT = "--format csv and json hold them all."


def hardest_pairs(result: Result, most: int | None = None) -> Array:
    """(pairs, 2) class indices, worst value first and undefined ones last."""
    cells = np.flatnonzero(~np.tri(len(result.pairs), dtype=bool))
    ease = result.pairs.ravel()[cells] * (1 if result.higher_is_better else -1)
    if most and most < len(cells):  # sorting millions to show three would take seconds
        kept = ~(ease > np.partition(ease, most)[most])
        cells, ease = cells[kept], ease[kept]
    return np.column_stack(np.divmod(cells[np.argsort(ease, kind="stable")[:most]], len(result.pairs)))


def hardest_table(labels: list[str], entries: Sequence[Entry]) -> list[Block]:
    rows = [entry for entry in ranked(entries) if np.isfinite(entry.result.pairs).any()]
    if len(labels) < 3 or not rows:
        return []
    quantity = Quantity.of(rows[0].result)
    chosen = [(a, b, row.result.pairs[a, b]) for row in rows for a, b in hardest_pairs(row.result, HARDEST)]
    texts = formatted((value for _, _, value in chosen), percent=quantity.percent)
    cells = [
        "" if quantity.percent and value == 0 else f"{labels[a]} vs {labels[b]} ({text})"
        for (a, b, value), text in zip(chosen, texts, strict=True)
    ]
    headings = ["hardest", "second", "third"]
    columns = [Column([heading], cells[place::HARDEST]) for place, heading in enumerate(headings)]
    columns[0].cells[:] = [cell or "no errors" for cell in columns[0].cells]
    title = f"{quantity.called(shared_measure(rows))} ({quantity.by_chance or quantity.direction})"
    return [Table(f"Hardest class pairs: {title}", key_columns(rows, implied=False), columns)]


def pair_tables(labels: list[str], entries: Sequence[Entry]) -> list[Block]:
    """For each system and condition, every measure's value for each class pair."""
    groups = list(grouped(entries, lambda entry: (entry.result.system, entry.result.condition)).values())
    leads = [
        max(group, key=lambda entry: (entry.rank > 0, entry.result.kind == "classifier")) for group in groups
    ]
    total, most = math.comb(len(labels), 2), max(10, MOST_PAIR_ROWS // len(groups))
    tables: list[Block] = []
    for name, lead, group in zip(names(leads), leads, groups, strict=True):
        first, second = hardest_pairs(lead.result, most).T
        keys = [
            Column(["class"], [labels[index] for index in first]),
            Column(["against"], [labels[index] for index in second]),
        ]
        results = [lead.result, *(entry.result for entry in group if entry is not lead)]
        values = [
            number_column(quantity.heading(each.measure), each.pairs[first, second], percent=quantity.percent)
            for each, quantity in zip(results, map(Quantity.of, results), strict=True)
        ]
        tables.append(Table(f"Class pairs of {name}, hardest first", keys, values))
    if total > most:
        tables.append(Paragraph(f"Each table has its {most} hardest of {total:,} pairs. {ALL_OF_IT}"))
    return tables


def accuracy_table(title: str, labels: list[str], keys: list[Column], results: Sequence[Result]) -> Table:
    shares = np.array([result.class_accuracy for result in results])
    cells = formatted(shares.ravel(), percent=True)
    columns = [
        Column([label], cells[index :: len(labels)], numeric=True) for index, label in enumerate(labels)
    ]
    return Table(title, keys, columns)


def accuracy_tables(labels: list[str], entries: Sequence[Entry]) -> list[Block]:
    rows = recognising(entries)
    if not rows:
        return [Paragraph("Accuracy per class needs a classifier or n3, and this run has neither.")]
    title = f"Per-class {shared_measure(rows)} accuracy, % (higher is better)".replace("  ", " ")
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
