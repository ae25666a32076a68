"""The JSON document: plain values only, and `None` for all that is undefined."""

import math
from typing import Any

from featqual.record.results import CorpusInfo, Estimate, MetricStudy, Record, Result, TraceStudy
from featqual.report.entries import hardest_pairs

HARDEST = 3


def document(experiment: Record, *, pairs: bool = False, classes: bool = False) -> dict[str, Any]:
    """`pairs` adds each result's value for every class pair, and `classes` its confusion matrix."""
    verdict, results, provenance = experiment.verdict, experiment.results, experiment.provenance
    labels = experiment.corpus.classes
    content = {
        "format_version": experiment.format_version,
        "path": str(experiment.path),
        "corpus": _corpus(experiment.corpus, len(experiment.instances.id)),
        "results": [record(result) | _details(result, labels, pairs, classes) for result in results],
        "verdict": {
            "by": verdict.by,
            "best": [_system(results[index]) for index in verdict.best],
            "error": verdict.error,
            "sentence": verdict.sentence,
        },
        "agreement": [
            {"metric": each.metric, "classifier": each.classifier, "spearman": number(each.spearman)}
            for each in experiment.agreement
        ],
        "notes": list(experiment.notes),
        "components": {kind: dict(labels) for kind, labels in provenance.components.items()},
    }
    if isinstance(experiment.study, MetricStudy):
        content["study"] = _metric_study(experiment.study)
    elif isinstance(experiment.study, TraceStudy):
        content["study"] = _trace_study(experiment.study, results)
    return content


def number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def record(result: Result) -> dict[str, Any]:
    """A result's single values."""
    fields = _system(result) | {"condition": result.condition, "kind": result.kind, "measure": result.measure}
    fields |= _estimate(result.estimate, "value", "low", "high")
    if result.multiclass is not None:
        fields |= _estimate(result.multiclass, "multiclass_error", "multiclass_low", "multiclass_high")
    return fields | {
        "higher_is_better": bool(result.higher_is_better),
        "chance": number(result.chance),
        "left_out": int(result.left_out),
    }


def _system(result: Result) -> dict[str, Any]:
    return {"features": result.features, "normaliser": result.normaliser}


def _estimate(estimate: Estimate, value: str, low: str, high: str) -> dict[str, float | None]:
    return {value: number(estimate.value), low: number(estimate.low), high: number(estimate.high)}


def _details(result: Result, labels: list[str], pairs: bool, classes: bool) -> dict[str, Any]:
    def listed(most: int | None) -> list[dict[str, Any]]:
        return [
            {"classes": [labels[a], labels[b]], "value": number(result.pairs[a, b])}
            for a, b in hardest_pairs(result, most)
        ]

    details: dict[str, Any] = {"hardest_pairs": listed(HARDEST)}
    if pairs:
        details["pairs"] = listed(None)
    if (accuracy := result.class_accuracy) is not None:
        details["class_accuracy"] = dict(zip(labels, map(number, accuracy), strict=True))
    if classes and result.confusion is not None:
        details["confusion"] = [list(map(number, row)) for row in result.confusion.tolist()]
    return details


def _corpus(corpus: CorpusInfo, instances: int) -> dict[str, Any]:
    return {
        "name": corpus.name,
        "instances": instances,
        "classes": list(corpus.classes),
        "speakers": list(corpus.speakers),
        "dropped": [{"id": each.id, "reason": each.reason} for each in corpus.dropped],
        "synthetic": bool(corpus.synthetic),
        "available": int(corpus.available),
        "left_out": {reason: int(count) for reason, count in corpus.left_out.items()},
        "speaker_source": corpus.speaker_source,
        "tier": corpus.tier or None,
        "rate": int(corpus.rate),
        "split": corpus.split,
        "folds": int(corpus.folds),
        "digest": corpus.digest,
    }


def _numbers(values: dict[str, float]) -> dict[str, float | None]:
    return {name: number(value) for name, value in values.items()}


def _metric_study(study: MetricStudy) -> dict[str, Any]:
    return {
        "paper": study.paper,
        "best_metric": study.best_metric,
        "metric_wins": {features: _numbers(wins) for features, wins in study.metric_wins.items()},
        "feature_wins": _numbers(study.feature_wins),
        "errors": _numbers(study.errors),
        "confirmed": bool(study.confirmed),
        "sentence": study.sentence,
    }


def accuracy(result: Result) -> Estimate | None:
    """The multi-class error, turned into the share recognised, as the second paper gives it."""
    if (error := result.multiclass) is None:
        return None
    return Estimate(
        1 - error.value, 1 - error.high, 1 - error.low, 1 - error.replicates, 1 - error.test_replicates
    )


def _trace_study(study: TraceStudy, results: list[Result]) -> dict[str, Any]:
    scores = {name: accuracy(results[index]) for name, index in study.systems.items()}
    return {
        "paper": study.paper,
        "systems": {name: int(index) for name, index in study.systems.items()},
        "accuracy": {name: score and number(score.value) for name, score in scores.items()},
        "sentence": study.sentence,
    }
