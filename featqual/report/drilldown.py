"""The tables that look inside a value: class pairs, accuracy per class and confusion."""

import math
from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.report.blocks import Block, Paragraph, ReportColumn, ReportTable
from featqual.report.names import key_columns, row_names, shared_measure, with_condition
from featqual.report.numbers import format_numbers, number_column
from featqual.report.quantity import Quantity
from featqual.report.report import Report
from featqual.report.rows import grouped
from featqual.statistics.values import Result

HARDEST_PAIRS_SHOWN = 3
# More than these is neither read nor quick to lay out. CSV and JSON have no limit.
MOST_PAIR_ROWS = 1000
MOST_CONFUSION_CELLS = 8000
MOST_CLASSES_IN_MATRIX = 64
SEE_CSV_AND_JSON = "--format csv and json hold them all."


def hardest_pairs(result: Result, most: int | None = None) -> Array:
    """(pairs, 2) class indices, worst value first and undefined ones last; the first `most`, if given."""
    class_count = len(result.pairs)
    cells = np.flatnonzero(~np.tri(class_count, dtype=bool))  # above the diagonal
    ease = result.pairs.ravel()[cells]
    if not result.higher_is_better:
        ease = -ease
    if most and most < len(cells):  # sorting millions to show three would take seconds
        too_easy = ease > np.partition(ease, most)[most]
        cells, ease = cells[~too_easy], ease[~too_easy]
    hardest_cells = cells[np.argsort(ease, kind="stable")[:most]]
    return np.column_stack(np.divmod(hardest_cells, class_count))


def hardest_pair_tables(report: Report) -> list[Block]:
    """The table of each ranked system's three worst class pairs, if there are that many."""
    classes = report.classes
    rows = [row for row in report.ranking if np.isfinite(row.result.pairs).any()]
    if len(classes) < 3 or not rows:
        return []
    quantity = Quantity.of([rows[0].result])
    pairs = []
    values = []
    for row in rows:
        for first, second in hardest_pairs(row.result, HARDEST_PAIRS_SHOWN):
            pairs.append(f"{classes[first]} vs {classes[second]}")
            values.append(row.result.pairs[first, second])

    cells = []
    for pair, value, text in zip(
        pairs, values, format_numbers(values, percent=quantity.percent), strict=True
    ):
        has_no_errors = quantity.percent and value == 0
        cells.append("" if has_no_errors else f"{pair} ({text})")
    columns = [
        ReportColumn(["hardest"], [cell or "no errors" for cell in cells[0::HARDEST_PAIRS_SHOWN]]),
        ReportColumn(["second"], cells[1::HARDEST_PAIRS_SHOWN]),
        ReportColumn(["third"], cells[2::HARDEST_PAIRS_SHOWN]),
    ]
    hint = quantity.chance_text or quantity.direction
    title = f"{with_condition('Hardest class pairs', rows)}: {quantity.label(shared_measure(rows))} ({hint})"
    return [ReportTable(title, key_columns(rows, implied=False), columns)]


def pair_tables(report: Report) -> list[Block]:
    """`--pairs`: for each system and condition, a table of every measure's value for each class pair."""
    classes = report.classes
    groups = list(grouped(report.rows, lambda row: (row.result.system, row.result.condition)).values())
    # A table is sorted by its first column: the ranking's measure, or else a classifier.
    sorting_rows = [max(group, key=lambda row: (row.rank > 0, row.is_classifier)) for group in groups]
    most = max(10, MOST_PAIR_ROWS // len(groups))

    blocks: list[Block] = []
    for name, sorting_row, group in zip(row_names(sorting_rows), sorting_rows, groups, strict=True):
        first, second = hardest_pairs(sorting_row.result, most).T
        keys = [
            ReportColumn(["class"], [classes[index] for index in first]),
            ReportColumn(["against"], [classes[index] for index in second]),
        ]
        other_rows = [row for row in group if row is not sorting_row]
        columns = []
        for row in [sorting_row, *other_rows]:
            quantity = Quantity.of([row.result])
            heading = quantity.heading(row.result.measure)
            columns.append(number_column(heading, row.result.pairs[first, second], percent=quantity.percent))
        title = with_condition(f"Class pairs of {name}", sorting_rows)
        blocks.append(ReportTable(f"{title}, hardest first", keys, columns))

    total = math.comb(len(classes), 2)
    if total > most:
        blocks.append(Paragraph(f"Each table has its {most} hardest of {total:,} pairs. {SEE_CSV_AND_JSON}"))
    return blocks


def accuracy_table(
    title: str, classes: list[str], keys: list[ReportColumn], results: Sequence[Result]
) -> ReportTable:
    """A row for each result, named by `keys`, and a column for each class's accuracy in per cent."""
    accuracies = np.array([result.class_accuracy for result in results])
    cells = format_numbers(accuracies.ravel(), percent=True)
    columns = [
        ReportColumn([label], cells[index :: len(classes)], numeric=True)
        for index, label in enumerate(classes)
    ]
    return ReportTable(title, keys, columns)


def accuracy_tables(report: Report) -> list[Block]:
    """`--classes`: the table of each class's accuracy, or why there is none."""
    rows = report.classifying_rows
    if not rows:
        return [Paragraph("Accuracy per class needs a classifier or n3, and this run has neither.")]
    what = f"{shared_measure(rows)} accuracy".lstrip()
    title = f"{with_condition(f'Per-class {what}, %', rows)} (higher is better)"
    return [accuracy_table(title, report.classes, key_columns(rows), [row.result for row in rows])]


def confusion_tables(report: Report) -> list[Block]:
    """`--classes`: a table of confusion for as many rows as fit."""
    rows, classes = report.classifying_rows, report.classes
    if not rows:
        return []
    most = max(1, MOST_CONFUSION_CELLS // len(classes) ** 2)
    make_table = _confusion_matrix if len(classes) <= MOST_CLASSES_IN_MATRIX else _commonest_mistakes
    blocks: list[Block] = []
    for name, row in zip(row_names(rows), rows[:most], strict=False):
        title = with_condition(f"Confusion of {name}", rows)
        blocks.append(make_table(title, classes, np.asarray(row.result.confusion)))
    if len(rows) > most:
        extent = f"Confusion is shown for the first {most} of {len(rows)} rows."
        blocks.append(Paragraph(f"{extent} {SEE_CSV_AND_JSON}"))
    return blocks


def _count_column(heading: str, counts: Array) -> ReportColumn:
    """A tie shares an instance out, so a count may have a fraction."""
    cells = [f"{count:.2f}".rstrip("0").rstrip(".") for count in counts.tolist()]
    return ReportColumn([heading], cells, numeric=True)


def _confusion_matrix(title: str, classes: list[str], confusion: Array) -> ReportTable:
    columns = [_count_column(label, confusion[:, index]) for index, label in enumerate(classes)]
    title = f"{title}: instances of each class, by what they were taken for"
    return ReportTable(title, [ReportColumn(["class"], classes)], columns)


def _commonest_mistakes(title: str, classes: list[str], confusion: Array) -> ReportTable:
    mistakes = confusion - np.diag(confusion.diagonal())
    counts = mistakes.max(axis=1)
    taken_for = [
        classes[index] if count else "" for index, count in zip(mistakes.argmax(axis=1), counts, strict=True)
    ]
    columns = [
        _count_column("instances", confusion.sum(axis=1)),
        ReportColumn(["most often taken for"], taken_for),
        _count_column("times", counts),
    ]
    note = f"This lists one mistake a class. {SEE_CSV_AND_JSON}"
    return ReportTable(title, [ReportColumn(["class"], classes)], columns, note)
