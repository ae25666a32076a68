"""What `featqual study` and `featqual tune` add to a report: the papers' tables, and the search."""

import math
import shlex
from dataclasses import replace

from featqual.components.wording import counted
from featqual.record.results import MetricStudy, Record, TraceStudy
from featqual.report.blocks import Block, Paragraph, ReportColumn, ReportTable, Verbatim
from featqual.report.drilldown import accuracy_table
from featqual.report.names import key_columns, shared_condition, with_condition
from featqual.report.numbers import estimate_column, number_column
from featqual.report.report import Report
from featqual.report.scores import classifier_table
from featqual.report.setting import own_names
from featqual.statistics.values import Estimate, Result


def study_blocks(report: Report) -> list[Block]:
    """A study's conclusion and its paper's tables; nothing for any other experiment."""
    study = report.record.study
    if study is None:
        return []
    if isinstance(study, MetricStudy):
        tables = _metric_study_tables(study, report)
    else:
        tables = _trace_study_tables(study, report.record)
    rows = report.first_condition_rows
    condition = shared_condition(rows)
    return [
        Paragraph(f"In the {condition}: {study.sentence}" if condition else study.sentence, strong=True),
        *(table._replace(title=with_condition(table.title, rows)) for table in tables),
    ]


def accuracy(result: Result) -> Estimate:
    """The multi-class error, turned into the share recognised, as the second paper gives it."""
    error = result.estimate_of("multiclass")
    return replace(error, value=1 - error.value, low=1 - error.high, high=1 - error.low)


def _metric_study_tables(study: MetricStudy, report: Report) -> list[ReportTable]:
    classifier = report.record.verdict.by
    ranked = [row for row in report.first_condition_rows if row.rank]
    # The study lists its systems by name, in the order of the run.
    in_run_order = sorted(ranked, key=lambda row: row.result.system)
    rows = dict(zip(study.metric_wins, in_run_order, strict=True))

    metrics = dict.fromkeys(metric for wins in study.metric_wins.values() for metric in wins)
    metric_columns = []
    for metric in metrics:
        shares = [wins.get(metric, math.nan) for wins in study.metric_wins.values()]
        metric_columns.append(number_column([metric], shares, percent=True))
    title = f"Table 1. Class pairs in which each metric follows the {classifier} distance best, %"
    metric_wins = ReportTable(title, key_columns(in_run_order), metric_columns)

    by_wins = sorted(study.feature_wins, key=lambda name: -study.feature_wins[name])
    shares = [study.feature_wins[name] for name in by_wins]
    feature_wins = ReportTable(
        f"Table 2. Class pairs in which each front end has the best {study.best_metric}",
        key_columns([rows[name] for name in by_wins]),
        [number_column(["class pairs won, %"], shares, percent=True)],
    )

    by_error = sorted(study.errors, key=lambda name: study.errors[name])
    title = f"Table 3. {classifier} error (lower is better)"
    errors = classifier_table(title, [rows[name] for name in by_error], ["pair", "multiclass"])
    return [metric_wins, feature_wins, errors]


def _trace_study_tables(study: TraceStudy, record: Record) -> list[ReportTable]:
    results = [record.results[index] for index in study.systems.values()]
    keys = [ReportColumn(["system"], list(study.systems))]
    columns = [
        estimate_column(["accuracy, %"], [accuracy(result) for result in results], percent=True),
        ReportColumn(["normaliser"], [result.normaliser for result in results]),
        ReportColumn(["classifier"], [result.measure for result in results]),
    ]
    return [
        ReportTable("Table 1. Multi-class accuracy, averaged over classes (higher is better)", keys, columns),
        accuracy_table("Table 2. Accuracy per class, %", record.corpus.classes, keys, results),
    ]


def search_blocks(record: Record) -> list[Block]:
    """What `tune` searched, and which options mattered; nothing for any other experiment."""
    tune = record.tune
    if tune is None:
        return []
    trials = counted(len(tune.trials), "trial")
    searched = counted(len(tune.search_speakers), "speaker")
    confirmed = counted(len(tune.confirm_speakers), "speaker")
    caveat = f"Every error here is that of {confirmed} whom the search never heard."
    budget = f" within {tune.max_size:,g} values a second" if tune.max_size else ""
    blocks: list[Block] = [Paragraph(f"{trials}{budget} on {searched} picked {tune.best}. {caveat}")]
    if tune.importance:
        options = sorted(tune.importance, key=lambda option: -tune.importance[option])
        shares = number_column(
            ["importance, %"], [tune.importance[option] for option in options], percent=True
        )
        note = "Each option's share of the variation among the trials' scores."
        blocks.append(
            ReportTable("Which options mattered", [ReportColumn(["option"], options)], [shares], note)
        )
    return blocks


def search_pick(record: Record) -> list[Block]:
    """The flag that uses the front end that `tune` picked; nothing for any other experiment."""
    if record.tune is None:
        return []
    entry = own_names(record).get(record.tune.best, record.tune.best)
    return [Verbatim("To use the search's pick", f"--features {shlex.quote(entry)}")]
