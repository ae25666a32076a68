"""The JSON document: plain values only, and `None` for all that is undefined."""

import json
from collections.abc import Iterator
from typing import Any

from featqual.record.results import Record, TraceStudy, as_json
from featqual.report.columns import result_values
from featqual.report.detail import Detail
from featqual.report.drilldown import HARDEST_PAIRS_SHOWN, hardest_pairs
from featqual.report.groups import group_items
from featqual.report.ranking import overall_items, standings
from featqual.report.report import Report
from featqual.report.studies import accuracy
from featqual.report.suspects import suspect_items
from featqual.report.unrounded import finite_or_none, in_batches
from featqual.report.versus import versus_items
from featqual.statistics.values import Result, Verdict

_NEW_LINE = "\n" + 8 * " "
"""Indented as an item of a result's list is, in the document of one experiment."""


def document(record: Record, **detail: Any) -> dict[str, Any]:
    """An experiment's whole document. The keywords are those of `render`."""
    report = Report(record, Detail.of(detail))
    content = document_without_pairs(report)
    if report.detail.pairs:
        for result, item in zip(record.results, content["results"], strict=True):
            item["pairs"] = _pair_items(result, report.classes)
    return content


def document_without_pairs(report: Report) -> dict[str, Any]:
    """All of the document but the lists of `--pairs`, which may have millions of items."""
    record = report.record
    corpus = {"name": record.corpus.name, "instances": len(record.instances.table)} | as_json(record.corpus)
    corpus["tier"] = record.corpus.tier or None
    corpus["columns"] = sorted(record.instances.table)
    verdicts = [_verdict_item(verdict, record.results) for verdict in record.verdicts]
    standing_of = {id(row.result): standing for row, standing in standings(report)}
    results = [_result_item(result, report) | standing_of.get(id(result), {}) for result in record.results]
    content = {
        "format_version": record.format_version,
        "path": str(record.path) if record.path else None,
        "corpus": corpus,
        "results": results,
        "verdict": verdicts[-1],
        "verdicts": verdicts,
        "overall": overall_items(report),
        "agreement": as_json(record.agreement),
        "notes": list(dict.fromkeys([*record.cautions, *record.notes])),
        "cautions": list(record.cautions),
        "components": as_json(record.provenance.components),
    }
    if record.study:
        content["study"] = as_json(record.study)
    if isinstance(record.study, TraceStudy):
        content["study"]["accuracy"] = {
            name: finite_or_none(accuracy(record.results[index]).value)
            for name, index in record.study.systems.items()
        }
    if record.tune:
        trials = record.tune.trials
        content["tune"] = as_json(record.tune) | {"trials": len(trials), "history": as_json(trials)}
    return content | detail_lists(report)


def detail_lists(report: Report) -> dict[str, list[dict[str, Any]]]:
    """The items of `--versus`, `--per` and `--suspects`, under the name of each that was asked for."""
    lists = {}
    if report.detail.versus:
        lists["versus"] = versus_items(report)
    if report.detail.per:
        lists["per"] = group_items(report)
    if report.detail.suspects:
        lists["suspects"] = suspect_items(report)
    return lists


def pairs_as_json(result: Result, classes: list[str], most: int | None = None) -> Iterator[str]:
    """The JSON list of a result's class pairs, hardest first and one to a line, in pieces of text.

    It is written by hand because `json.dumps` is slow on millions of pairs, and holds them all at once.
    """
    labels = [json.dumps(label) for label in classes]
    first, second = hardest_pairs(result, most).T
    yield "["
    separator = ""
    for batch in in_batches(first, second, result.pairs[first, second], undefined="null"):
        lines = [
            f'{_NEW_LINE}{{"classes": [{labels[a]}, {labels[b]}], "value": {value}}}' for a, b, value in batch
        ]
        yield separator + ",".join(lines)
        separator = ","
    yield "]"


def _pair_items(result: Result, classes: list[str], most: int | None = None) -> Any:
    return json.loads("".join(pairs_as_json(result, classes, most)))


def _verdict_item(verdict: Verdict, results: list[Result]) -> dict[str, Any]:
    best = [results[index] for index in verdict.best]
    return {
        "by": verdict.by,
        "error": verdict.error,
        "condition": verdict.condition,
        "sentence": verdict.sentence,
        "best": [{"features": result.features, "normaliser": result.normaliser} for result in best],
    }


def _result_item(result: Result, report: Report) -> dict[str, Any]:
    item = result_values(result)
    item["hardest_pairs"] = _pair_items(result, report.classes, HARDEST_PAIRS_SHOWN)
    accuracies = result.class_accuracy
    if accuracies is not None:
        item["class_accuracy"] = dict(zip(report.classes, map(finite_or_none, accuracies), strict=True))
    if report.detail.classes and result.confusion is not None:
        item["confusion"] = result.confusion.astype(float).tolist()
    return item
