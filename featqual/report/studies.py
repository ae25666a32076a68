"""The two papers' tables."""

import math
from dataclasses import replace

from featqual.record.results import MetricStudy, Record, TraceStudy
from featqual.report.blocks import Block, Column, Paragraph, Table
from featqual.report.drilldown import accuracy_table
from featqual.report.entries import entries_of, ranked
from featqual.report.names import key_columns
from featqual.report.numbers import estimate_column, number_column
from featqual.report.scores import classifier_table
from featqual.statistics.values import Estimate, Result


def study_blocks(record: Record) -> list[Block]:
    study = record.study
    if study is None:
        return []
    tables = _metric_tables(study, record) if isinstance(study, MetricStudy) else _trace_tables(study, record)
    return [Paragraph(study.sentence, strong=True), *tables]


def accuracy(result: Result) -> Estimate:
    """The multi-class error, turned into the share recognised, as the second paper gives it."""
    error = result.multiclass or result.estimate
    return replace(error, value=1 - error.value, low=1 - error.high, high=1 - error.low)


def _metric_tables(study: MetricStudy, record: Record) -> list[Table]:
    rows, classifier = ranked(entries_of(record)), record.verdict.by
    in_order = sorted(rows, key=lambda entry: entry.result.system)
    systems = dict(zip(study.metric_wins, in_order, strict=True))
    metrics = dict.fromkeys(metric for wins in study.metric_wins.values() for metric in wins)
    shares = [
        number_column([name], (wins.get(name, math.nan) for wins in study.metric_wins.values()), percent=True)
        for name in metrics
    ]
    by_wins = sorted(study.feature_wins, key=lambda name: -study.feature_wins[name])
    wins = number_column(["class pairs won, %"], map(study.feature_wins.__getitem__, by_wins), percent=True)
    by_error = [systems[name] for name in sorted(study.errors, key=study.errors.__getitem__)]
    return [
        Table(
            f"Table 1. Class pairs in which each metric follows the {classifier} distance best, %",
            key_columns(in_order),
            shares,
        ),
        Table(
            f"Table 2. Class pairs in which each front end has the best {study.best_metric}",
            key_columns([systems[name] for name in by_wins]),
            [wins],
        ),
        classifier_table(f"Table 3. {classifier} error (lower is better)", by_error, "pair"),
    ]


def _trace_tables(study: TraceStudy, record: Record) -> list[Table]:
    results = [record.results[index] for index in study.systems.values()]
    keys = [Column(["system"], list(study.systems))]
    scores = [
        estimate_column(["accuracy, %"], list(map(accuracy, results)), percent=True),
        Column(["normaliser"], [result.normaliser for result in results]),
        Column(["classifier"], [result.measure for result in results]),
    ]
    return [
        Table("Table 1. Multi-class accuracy, averaged over classes (higher is better)", keys, scores),
        accuracy_table("Table 2. Accuracy per class, %", record.corpus.classes, keys, results),
    ]
