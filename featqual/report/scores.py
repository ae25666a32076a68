"""The tables of whole-corpus values: the ranking, classifiers, metrics and their agreement."""

import math
from collections.abc import Sequence

from featqual.record.results import Record
from featqual.report.blocks import Column, Table
from featqual.report.entries import Entry, grouped, key_columns, ranked, shared_measure
from featqual.report.text import UNDEFINED, direction, estimate_column, is_error

INTERVALS = "Brackets hold 95 % intervals."


def ranking_table(experiment: Record, entries: Sequence[Entry]) -> list[Table]:
    rows = ranked(entries)
    if not rows:
        return []
    lead = rows[0].result
    if lead.kind == "classifier":
        error = "multi-class" if experiment.verdict.error == "multiclass" else "two-class"
        table = _classifier_table(f"Ranking by {shared_measure(rows)}{error} error (lower is better)", rows)
    else:
        table = _metric_table(f"Ranking by {lead.measure} ({direction(lead)})", rows)
    places = Column([""], [f"{entry.rank}{'*' if entry.best else ' '}" for entry in rows], numeric=True)
    starred = sum(entry.best for entry in rows)
    legend = {0: "", 1: "* leads."}.get(starred, "* leads, or is too close to call.")
    notes = [
        legend,
        INTERVALS if any(math.isfinite(row.result.estimate.low) for row in rows) else "",
        table.note,
    ]
    return [table._replace(keys=[places, *table.keys], note=" ".join(filter(None, notes)))]


def measure_tables(entries: Sequence[Entry], suffix: str = "") -> list[Table]:
    """A table for each classifier, then one for all the metrics."""
    classifiers = [entry for entry in entries if entry.result.kind == "classifier"]
    tables = [
        _classifier_table(f"{measure}{suffix} (lower is better)", rows)
        for measure, rows in grouped(classifiers, lambda entry: entry.result.measure).items()
    ]
    if metrics := [entry for entry in entries if entry.result.kind == "metric"]:
        tables.append(_metric_table(f"Metrics{suffix}", metrics))
    return tables


def agreement_table(experiment: Record) -> list[Table]:
    if not experiment.agreement:
        return []
    classifiers = list(grouped(experiment.agreement, lambda each: each.classifier))
    columns = []
    for metric, group in grouped(experiment.agreement, lambda each: each.metric).items():
        shown = {each.classifier: correlation(each.spearman) for each in group}
        columns.append(Column([metric], [shown.get(name, "") for name in classifiers], numeric=True))
    title = "Agreement of rankings (Spearman: 1 is the same order, -1 the reverse)"
    return [Table(title, [Column(["classifier"], classifiers)], columns)]


def correlation(spearman: float) -> str:
    return f"{spearman:z.2f}" if math.isfinite(spearman) else UNDEFINED


def _classifier_table(title: str, entries: Sequence[Entry]) -> Table:
    results = [entry.result for entry in entries]
    values = [
        estimate_column(
            ["two-class error,", "% (chance 50 %)"], [result.estimate for result in results], percent=True
        ),
        estimate_column(["multi-class", "error, %"], [result.multiclass for result in results], percent=True),
    ]
    return Table(title, key_columns(entries), values, " ".join(_left_out(entries)))


def _metric_table(title: str, entries: Sequence[Entry]) -> Table:
    rows = grouped(entries, _row_of)
    columns = []
    for measure, group in grouped(entries, lambda entry: entry.result.measure).items():
        sample, estimates = group[0].result, {_row_of(entry): entry.result.estimate for entry in group}
        heading = [measure, f"({direction(sample)})"]
        if is_error(sample):
            heading = [f"{measure} error, %", "(chance 50 %,", f"{direction(sample)})"]
        columns.append(
            estimate_column(heading, [estimates.get(row) for row in rows], percent=is_error(sample))
        )
    keys = key_columns([row[0] for row in rows.values()], implied=False)
    return Table(title, keys, columns, " ".join(_left_out(entries)))


def _row_of(entry: Entry) -> tuple[str, int, str]:
    return entry.run, entry.result.system, entry.result.condition


def _left_out(entries: Sequence[Entry]) -> list[str]:
    sentences = []
    for measure, group in grouped(entries, lambda entry: entry.result.measure).items():
        counts = [entry.result.left_out for entry in group]
        if max(counts):
            amount = f"{'' if min(counts) == max(counts) else 'up to '}{max(counts):,}"
            has_references = group[0].result.confusion is not None
            what = "Instances without a reference" if has_references else "Undefined instance pairs"
            sentences.append(f"{what}, left out of {measure}: {amount}.")
    return sentences
