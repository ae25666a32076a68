"""The two papers' tables."""

import math

from featqual.record.results import MetricStudy, Record, TraceStudy
from featqual.report.blocks import Block, Column, Paragraph, Table
from featqual.report.document import accuracy
from featqual.report.drilldown import accuracy_table
from featqual.report.labels import short_labels
from featqual.report.text import estimate_column, number_column


def study_blocks(experiment: Record) -> list[Block]:
    study = experiment.study
    if study is None:
        return []
    if isinstance(study, MetricStudy):
        return [Paragraph(study.sentence, strong=True), *_metric_tables(study, experiment)]
    return [Paragraph(study.sentence, strong=True), *_trace_tables(study, experiment)]


def _metric_tables(study: MetricStudy, experiment: Record) -> list[Table]:
    short = short_labels([*study.metric_wins, *(result.features for result in experiment.results)])

    def keys(labels: list[str]) -> list[Column]:
        return [Column(["front end"], [short[label] for label in labels])]

    metrics = dict.fromkeys(metric for wins in study.metric_wins.values() for metric in wins)
    shares = [
        number_column([name], (wins.get(name, math.nan) for wins in study.metric_wins.values()), percent=True)
        for name in metrics
    ]
    by_wins = sorted(study.feature_wins, key=lambda label: -study.feature_wins[label])
    wins = number_column(["class pairs won, %"], map(study.feature_wins.__getitem__, by_wins), percent=True)
    by_error = sorted(study.errors, key=study.errors.__getitem__)
    # Reversed, so that a front end's first classifier result is the one kept.
    scored = {each.features: each for each in reversed(experiment.results) if each.kind == "classifier"}
    errors = [
        number_column(
            ["two-class error,", "% (chance 50 %)"], (study.errors[each] for each in by_error), percent=True
        ),
        estimate_column(
            ["multi-class", "error, %"], [scored[each].multiclass for each in by_error], percent=True
        ),
    ]
    return [
        Table(
            "Table 1. Class pairs in which each metric follows the DTW distance best, %",
            keys(list(study.metric_wins)),
            shares,
        ),
        Table(
            f"Table 2. Class pairs in which each front end has the best {study.best_metric}",
            keys(by_wins),
            [wins],
        ),
        Table("Table 3. DTW error (lower is better)", keys(by_error), errors),
    ]


def _trace_tables(study: TraceStudy, experiment: Record) -> list[Table]:
    results = [experiment.results[index] for index in study.systems.values()]
    keys = [Column(["system"], list(study.systems))]
    scores = [
        estimate_column(["accuracy, %"], list(map(accuracy, results)), percent=True),
        Column(["normaliser"], [result.normaliser for result in results]),
        Column(["classifier"], [result.measure for result in results]),
    ]
    return [
        Table("Table 1. Multi-class accuracy, averaged over classes (higher is better)", keys, scores),
        accuracy_table("Table 2. Accuracy per class, %", experiment.corpus.classes, keys, results),
    ]
