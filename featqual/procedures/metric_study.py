"""Lileikytė and Telksnys's study: find the metric that follows DTW, let it pick, and check the pick."""

from dataclasses import replace
from typing import cast

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import DistanceClassifier
from featqual.components.errors import InputError
from featqual.components.metrics import PairMetric
from featqual.components.options import Given
from featqual.components.wording import listed
from featqual.procedures.computation import Computation
from featqual.procedures.plan import Plan, grid
from featqual.procedures.runner import Runner
from featqual.record.results import MetricStudy, Record
from featqual.scoring.correlation import correlations
from featqual.statistics.values import ROUNDING

PAPER_METRICS = "q1,q2,q3,q4,q5"
PAPER_CLASSIFIER = "dtw"


def study(given: Given) -> Record:
    runner = Runner(given, "study")
    options = runner.options
    metrics = (PAPER_METRICS,) if options.metrics is None else options.metrics
    classifiers = (PAPER_CLASSIFIER,) if options.classifiers is None else options.classifiers
    plan = grid(replace(options, metrics=metrics, classifiers=classifiers), runner.registry)
    _check(plan)
    with runner.prepared(plan, sets=2) as (plan, (first, second)):
        metric_wins = np.array([win_shares(np.abs(each)) for each in _correlations(plan, first)])
        if not metric_wins.any():
            raise InputError(
                "Every metric, or the distance, is constant on every class pair, so none can win. "
                "Choose other metrics, or raise --per-class."
            )
        experiment = runner.findings(plan, second)
        return runner.save(replace(experiment, study=_tables(plan, metric_wins, experiment)))


def win_shares(merits: Array) -> Array:
    """(rivals, C, C) -> each rival's share of the class pairs where its merit is highest.

    Ties share a win, and NaN cannot win.
    """
    merits = merits[:, *np.triu_indices(merits.shape[1], 1)]
    highest = np.fmax.reduce(merits, axis=0)
    wins = merits >= highest - ROUNDING * np.abs(highest)
    shares: Array = (wins / np.maximum(wins.sum(axis=0), 1)).mean(axis=1)
    return shares


def _check(plan: Plan) -> None:
    metrics = [each for each in plan.measures if each.kind == "metric"]
    deciding = plan.systems[0].deciding
    wrong = [each.label for each in metrics if each.typed.scored_as != "pair metric"]
    if wrong or not metrics:
        found = f", which {wrong[0]} is not" if wrong else ""
        raise InputError(f"The study needs metrics of two instances{found}. Choose among {PAPER_METRICS}.")
    if deciding.typed.scored_as != "distance":
        raise InputError("The study correlates metrics with a distance. Put a classifier such as dtw first.")
    for system in plan.systems:
        if system.normaliser.component and system.normaliser.component.trained:
            raise InputError(
                f"The study's first stage has no folds to train {system.normaliser.label} on. "
                "Use `featqual run`."
            )
        for measure in (*metrics, deciding):
            if plan.normaliser_for(system, measure) is not system.normaliser:
                raise InputError(
                    f"{measure.label} needs a fixed length, and the study's metrics the same frames. "
                    "Add --normaliser pool."
                )


def _correlations(plan: Plan, work: Computation) -> list[Array]:
    """For each system, (metrics, C, C) values of Pearson's r with the distance."""
    metrics = [cast(PairMetric, each.typed) for each in plan.measures if each.kind == "metric"]
    classifier, condition = (
        cast(DistanceClassifier, plan.systems[0].deciding.typed),
        plan.conditions[0].component,
    )
    shared, design = [work.keys.of(each) for each in (condition, *metrics, classifier)], work.design
    keys = [
        work.key(
            "correlations",
            work.keys.of(each.features.component),
            work.keys.of(each.normaliser.component),
            *shared,
        )
        for each in plan.systems
    ]
    found = [work.cache.get(key) or {} for key in keys]
    missing = [number for number, arrays in enumerate(found) if not arrays]
    work.source.load((plan.systems[number].features.component, condition, "sample") for number in missing)
    for number in missing:
        system = plan.systems[number]
        source = work.source.frames(system.features.component, condition, "sample")[1]
        if source.discrete:
            raise InputError(f"{system.name} gives discrete units, and the study's metrics need real values.")
        pearson = correlations(
            [*metrics, classifier], system.normaliser.component, source, design, work.workers
        )
        found[number] = {"pearson": pearson}
        work.cache.put(keys[number], found[number])
    return [arrays["pearson"] for arrays in found]


def _tables(plan: Plan, metric_wins: Array, experiment: Record) -> MetricStudy:
    names = [system.name for system in plan.systems]
    metrics = [each.label for each in plan.measures if each.kind == "metric"]
    best_metrics = _highest(dict(zip(metrics, metric_wins.mean(axis=0), strict=True)))
    classifier = plan.systems[0].deciding.label
    first = [each for each in experiment.results if each.condition == plan.conditions[0].label]
    scores = [each for each in first if (each.kind, each.measure) == ("metric", best_metrics[0])]
    merits = np.array([each.pairs if each.higher_is_better else -each.pairs for each in scores])
    feature_wins = dict(zip(names, win_shares(merits).tolist(), strict=True))
    errors = {
        names[each.system]: each.estimate.value
        for each in first
        if (each.kind, each.measure) == ("classifier", classifier)
    }
    picks, lowest = _highest(feature_wins), _highest({name: -error for name, error in errors.items()})
    confirmed = set(picks) <= set(lowest)
    tie = f" (tied with {listed(best_metrics[1:])}, and listed first)" if best_metrics[1:] else ""
    pick = f"{best_metrics[0]}{tie} follows {classifier} best, and picks {listed(picks)}"
    pick += " in a tie." if len(picks) > 1 else "."
    check = (
        f"The pick is confirmed: no front end has a lower {classifier} error."
        if confirmed
        else f"The pick is not confirmed: {classifier} error is lowest for {listed(lowest)}."
    )
    return MetricStudy(
        best_metric=best_metrics[0],
        metric_wins={
            name: dict(zip(metrics, row, strict=True))
            for name, row in zip(names, metric_wins.tolist(), strict=True)
        },
        feature_wins=feature_wins,
        errors=errors,
        confirmed=confirmed,
        sentence=f"{pick} {check}",
    )


def _highest(values: dict[str, float]) -> list[str]:
    return [name for name, value in values.items() if value >= max(values.values()) - ROUNDING]
