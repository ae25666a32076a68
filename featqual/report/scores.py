"""The tables of whole-corpus values: the ranking, conditions, classifiers, metrics and their agreement."""

import math
from collections.abc import Sequence

from featqual.components.measures import ErrorKind
from featqual.record import Record
from featqual.report.blocks import Block, Column, Paragraph, Table
from featqual.report.entries import Entry, by_condition, by_measure, deciding, grouped, of_kind, ranked
from featqual.report.layout import wrap
from featqual.report.names import key_columns, shared_measure
from featqual.report.numbers import INTERVALS, UNDEFINED, Quantity, estimate_column, formatted

STARRED = "* leads, or is too close to call."


def deciding_quantity(record: Record) -> Quantity:
    return Quantity.of([record.results[index] for index in record.verdict.ranking], record.verdict.error)


def quantities(entries: Sequence[Entry], first: ErrorKind) -> list[Quantity]:
    """A metric's one value, or a classifier's two errors with that of the verdict first."""
    results = [entry.result for entry in entries]
    both = (Quantity.of(results, error) for error in (first, "pair", "multiclass"))
    return list({each.name: each for each in both}.values())


def ranking_table(record: Record, entries: Sequence[Entry]) -> Table:
    rows, quantity = ranked(entries), deciding_quantity(record)
    if rows[0].result.kind == "classifier":
        what = f"{shared_measure(rows)} {quantity.name}".strip()
        table = classifier_table(f"Ranking by {what} ({quantity.direction})", rows, record.verdict.error)
    else:
        table = _metric_table(f"Ranking by {shared_measure(rows)} ({quantity.direction})", rows)
    places = Column([""], [f"{entry.rank}{'*' if entry.best else ' '}" for entry in rows], numeric=True)
    intervals = INTERVALS
    if record.corpus.intervals_are_for_these_speakers:
        intervals = "Brackets hold 95 % intervals for these speakers only."
    notes = [
        {0: "", 1: "* leads."}.get(sum(entry.best for entry in rows), STARRED),
        intervals if any(math.isfinite(row.result.estimate.low) for row in rows) else "",
        table.note,
    ]
    return table._replace(keys=[places, *table.keys], note=" ".join(filter(None, notes)))


def condition_blocks(record: Record, entries: Sequence[Entry]) -> list[Block]:
    """The verdict's measure in every condition and over all of them, then each later verdict."""
    if len(record.verdicts) < 2:
        return []
    quantity, conditions = deciding_quantity(record), by_condition(deciding(entries))
    values = (quantity.of_result(entry.result).value for rows in conditions.values() for entry in rows)
    texts, columns, sentences = iter(formatted(values, percent=quantity.percent)), [], []
    for verdict, (name, rows) in zip(record.verdicts, conditions.items(), strict=True):
        best = {record.results[index].system for index in verdict.best}
        cells = [next(texts) + ("*" if entry.result.system in best else " ") for entry in rows]
        columns.append(Column(wrap(name, 14), cells, numeric=True))
        where = "Over all conditions" if verdict is record.verdicts[-1] else name
        sentences.append(Paragraph(f"{where}: {verdict.sentence}"))
    title = f"By condition: {quantity.called(shared_measure(rows))} ({quantity.direction})"
    return [
        Table(title, key_columns(rows), columns, f"{STARRED} The column all is the mean."),
        *sentences[1:],
    ]


def measure_tables(
    entries: Sequence[Entry], error: ErrorKind, suffix: str = "", *, places: bool = False
) -> list[Table]:
    """A table for each classifier, then one for the metrics of real values and one for those of units."""
    tables = []
    for measure, rows in by_measure(of_kind(entries, "classifier")).items():
        table = classifier_table(f"{measure}{suffix} (lower is better)", rows, error)
        tables.append(_with_places(table, rows, error) if places and len(rows) > 1 else table)
    for discrete, metrics in sorted(grouped(of_kind(entries, "metric"), lambda e: e.result.discrete).items()):
        tables.append(_metric_table(f"Metrics{' of units' * discrete}{suffix}", metrics))
    return tables


def classifier_table(title: str, entries: Sequence[Entry], error: ErrorKind) -> Table:
    values = [
        estimate_column(each.heading(), [each.of_result(entry.result) for entry in entries], percent=True)
        for each in quantities(entries, error)
    ]
    return Table(title, key_columns(entries), values, _left_out(entries))


def _with_places(table: Table, entries: Sequence[Entry], error: ErrorKind) -> Table:
    """Another classifier's table keeps the ranking's order, so its own order goes beside it."""
    values = [entry.result.estimate_of(error).value for entry in entries]
    places = ["" if math.isnan(value) else 1 + sum(other < value for other in values) for value in values]
    return table._replace(keys=[Column([""], [f"{place} " for place in places], numeric=True), *table.keys])


def agreement_table(record: Record) -> list[Table]:
    if not record.agreement:
        return []
    classifiers = list(grouped(record.agreement, lambda each: each.classifier))
    columns = []
    for metric, group in grouped(record.agreement, lambda each: each.metric).items():
        shown = {each.classifier: correlation(each.spearman) for each in group}
        columns.append(Column([metric], [shown.get(name, "") for name in classifiers], numeric=True))
    title = "Agreement of rankings (Spearman: 1 is the same order, -1 the reverse)"
    return [Table(title, [Column(["classifier"], classifiers)], columns)]


def correlation(spearman: float) -> str:
    return f"{spearman:z.2f}" if math.isfinite(spearman) else UNDEFINED


def _metric_table(title: str, entries: Sequence[Entry]) -> Table:
    rows = grouped(entries, _row_of)
    columns = []
    for measure, group in by_measure(entries).items():
        found = {_row_of(entry): entry.result for entry in group}
        quantity = Quantity.of(list(found.values()))
        results = [found.get(row) for row in rows]
        estimates = [each.estimate if each else None for each in results]
        column = estimate_column(quantity.heading(measure), estimates, percent=quantity.percent)
        if group[0].result.shuffled:
            chances = (each.chance if each else math.nan for each in results)
            levels = formatted(chances, percent=quantity.percent)
            cells = [cell and f"{cell} ({level})" for cell, level in zip(column.cells, levels, strict=True)]
            column = Column(quantity.heading(f"{measure} (labels shuffled)"), cells, numeric=True)
        columns.append(column)
    keys = key_columns([row[0] for row in rows.values()], implied=False)
    return Table(title, keys, columns, _left_out(entries))


def _row_of(entry: Entry) -> tuple[str, int, str]:
    return entry.run, entry.result.system, entry.result.condition


def _left_out(entries: Sequence[Entry]) -> str:
    sentences = []
    for measure, group in by_measure(entries).items():
        counts = [entry.result.left_out for entry in group]
        if max(counts):
            amount = f"{'' if min(counts) == max(counts) else 'up to '}{max(counts):,}"
            has_references = group[0].result.confusion is not None
            what = "Instances without a reference" if has_references else "Undefined instance pairs"
            sentences.append(f"{what}, left out of {measure}: {amount}.")
    return " ".join(sentences)
