"""The JSON document: plain values only, and `None` for all that is undefined."""

from typing import Any

from featqual.record.results import Record, TraceStudy, as_json
from featqual.report.detail import Detail
from featqual.report.drilldown import HARDEST, hardest_pairs
from featqual.report.groups import group_records
from featqual.report.names import identity
from featqual.report.numbers import number, with_bounds
from featqual.report.studies import accuracy
from featqual.report.suspects import suspect_records
from featqual.report.versus import versus_records
from featqual.statistics.values import Result, Verdict


def document(record: Record, **asked: Any) -> dict[str, Any]:
    """The keywords are those of `render`."""
    detail = Detail.of(asked)
    corpus, results = record.corpus, record.results
    verdicts = [_verdict(each, results) for each in record.verdicts]
    content = {
        "format_version": record.format_version,
        "path": record.path and str(record.path),
        "corpus": {"name": corpus.name, "instances": len(record.instances.table)}
        | as_json(corpus)
        | {"tier": corpus.tier or None, "columns": sorted(record.instances.table)},
        "results": [single_values(each) | _details(each, corpus.classes, detail) for each in results],
        "verdict": verdicts[0],
        "verdicts": verdicts,
        "agreement": as_json(record.agreement),
        "notes": list(dict.fromkeys([*record.cautions, *record.notes])),
        "cautions": list(record.cautions),
        "components": as_json(record.provenance.components),
    }
    if study := record.study:
        content["study"] = as_json(study)
    if isinstance(study, TraceStudy):
        content["study"]["accuracy"] = {
            name: number(accuracy(results[index]).value) for name, index in study.systems.items()
        }
    if tune := record.tune:
        content["tune"] = as_json(tune) | {"trials": len(tune.trials), "history": as_json(tune.trials)}
    return content | asked_records(record, detail)


def asked_records(record: Record, detail: Detail) -> dict[str, list[dict[str, Any]]]:
    makers = {"versus": versus_records, "per": group_records, "suspects": suspect_records}
    return {name: make(record, detail) for name, make in makers.items() if getattr(detail, name)}


def single_values(result: Result) -> dict[str, Any]:
    values: dict[str, Any] = identity(result) | with_bounds(result.estimate)
    if result.multiclass is not None:
        values |= with_bounds(result.multiclass, "multiclass_error", "multiclass_")
        values["multiclass_chance"] = number(result.multiclass.chance)
    return values | {
        "higher_is_better": bool(result.higher_is_better),
        "chance": number(result.chance),
        "left_out": int(result.left_out),
        "discrete": bool(result.discrete),
    }


def _verdict(verdict: Verdict, results: list[Result]) -> dict[str, Any]:
    best = [{"features": results[i].features, "normaliser": results[i].normaliser} for i in verdict.best]
    facts = {name: getattr(verdict, name) for name in ("by", "error", "condition", "sentence")}
    return facts | {"best": best}


def _pair_records(result: Result, labels: list[str], most: int | None = None) -> list[dict[str, Any]]:
    return [
        {"classes": [labels[a], labels[b]], "value": number(result.pairs[a, b])}
        for a, b in hardest_pairs(result, most).tolist()
    ]


def _details(result: Result, labels: list[str], detail: Detail) -> dict[str, Any]:
    details: dict[str, Any] = {"hardest_pairs": _pair_records(result, labels, HARDEST)}
    if detail.pairs:
        details["pairs"] = _pair_records(result, labels)
    if (shares := result.class_accuracy) is not None:
        details["class_accuracy"] = dict(zip(labels, map(number, shares), strict=True))
    if detail.classes and result.confusion is not None:
        details["confusion"] = result.confusion.astype(float).tolist()
    return details
