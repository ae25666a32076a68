"""Lileikytė and Telksnys's study: find the metric that follows DTW, let it pick, and check the pick."""

from dataclasses import replace
from typing import cast

import numpy as np

from featqual.cache.keys import combine
from featqual.components.arrays import Array
from featqual.components.classifiers import DistanceClassifier
from featqual.components.errors import InputError
from featqual.components.metrics import PairMetric
from featqual.components.options import Given
from featqual.components.wording import listed
from featqual.procedures import defaults
from featqual.procedures.frames import ExtractedFrames, FrameSet
from featqual.procedures.grid import make_plan
from featqual.procedures.plan import ChosenMeasure, Plan
from featqual.procedures.request import Request
from featqual.procedures.scores import design_key
from featqual.procedures.setup import Setup, draw_samples, set_up
from featqual.procedures.stages import run_stages
from featqual.procedures.workspace import CacheLookup, Workspace, open_workspace
from featqual.record.results import MetricStudy, Record
from featqual.scoring.correlation import correlations
from featqual.statistics.values import ROUNDING


def study(given: Given) -> Record:
    """Choose the metric on one set of instances, run the plan on a second, and store that with the tables."""
    paper = {"metrics": defaults.LILEIKYTE_METRICS, "classifiers": defaults.LILEIKYTE_CLASSIFIER}
    request = Request(given, ["study"], defaults=paper)
    plan = make_plan(request.options, request.registry)
    _require_suitable(plan)
    with open_workspace(request.work, plan.components, cache=request.output.cache) as workspace:
        samples = draw_samples(request, plan, workspace, sets=2)
        plan = plan.prepared_for(samples)
        first, second = [set_up(request, plan, sample, workspace) for sample in samples]
        metric_wins = np.array([win_shares(np.abs(pearson)) for pearson in _correlate(first, workspace)])
        if not metric_wins.any():
            raise InputError(
                "Every metric, or the distance, is constant on every class pair, so none can win. "
                "Choose other metrics, or raise --per-class."
            )
        return run_stages(
            request,
            plan,
            workspace,
            sample=second.sample,
            before_saving=lambda record: replace(record, study=_tables(plan, metric_wins, record)),
        )


def win_shares(merits: Array) -> Array:
    """(rivals, C, C) -> (rivals,): each rival's share of the class pairs where its merit is highest.

    Ties share a win, and NaN cannot win.
    """
    rows, columns = np.triu_indices(merits.shape[1], 1)
    by_pair = merits[:, rows, columns]
    highest = np.fmax.reduce(by_pair, axis=0)
    wins = by_pair >= highest - ROUNDING * np.abs(highest)
    winners = np.count_nonzero(wins, axis=0)
    shares: Array = np.where(wins, 1 / np.maximum(winners, 1), 0).mean(axis=1)
    return shares


def _metrics_of(plan: Plan) -> list[ChosenMeasure]:
    return [measure for measure in plan.measures if not measure.is_classifier]


def _require_suitable(plan: Plan) -> None:
    metrics = _metrics_of(plan)
    deciding = plan.systems[0].deciding
    unsuitable = [metric.label for metric in metrics if not isinstance(metric.typed, PairMetric)]
    if unsuitable or not metrics:
        culprit = f", which {unsuitable[0]} is not" if unsuitable else ""
        raise InputError(
            f"The study needs metrics of two instances{culprit}. Choose among {defaults.LILEIKYTE_METRICS}."
        )
    if not isinstance(deciding.typed, DistanceClassifier):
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
                    f"Add --normaliser {defaults.NORMALISER}."
                )


def _correlate(setup: Setup, workspace: Workspace) -> list[Array]:
    """For each system, (metrics, C, C): Pearson's r of each metric with the distance, by class pair."""
    plan = setup.plan
    metrics = [cast(PairMetric, metric.typed) for metric in _metrics_of(plan)]
    components = [*metrics, cast(DistanceClassifier, plan.systems[0].deciding.typed)]
    frames = ExtractedFrames(setup, workspace)
    condition = plan.conditions[0].component
    training = plan.training_condition(condition)
    frame_sets = [FrameSet(system.features, condition, training=training) for system in plan.systems]
    shared_key = combine("correlations", design_key(setup.design), *map(workspace.keys.of, components))
    keys = {
        row: combine(shared_key, frames.key(frame_sets[row]), workspace.keys.of(system.normaliser.component))
        for row, system in enumerate(plan.systems)
    }
    stored = CacheLookup(workspace.cache, keys)
    frames.load(frame_sets[row] for row in stored.missing)
    for row in stored.missing:
        system = plan.systems[row]
        _, source = frames.get(frame_sets[row])
        if source.discrete:
            raise InputError(f"{system.name} gives discrete units, and the study's metrics need real values.")
        normaliser = system.normaliser.component
        pearson = correlations(components, normaliser, source, setup.design, workspace.workers)
        stored.put(row, {"pearson": pearson})
    return [stored[row]["pearson"] for row in keys]


def _tables(plan: Plan, metric_wins: Array, record: Record) -> MetricStudy:
    """The paper's three tables. `metric_wins` is (systems, metrics), and `record` is of the second set."""
    names = [system.name for system in plan.systems]
    metrics = [metric.label for metric in _metrics_of(plan)]
    classifier = plan.systems[0].deciding.label
    results = [result for result in record.results if result.condition == plan.conditions[0].label]

    best_metric, *tied_metrics = _highest(dict(zip(metrics, metric_wins.mean(axis=0), strict=True)))
    merits = [
        result.pairs if result.higher_is_better else -result.pairs
        for result in results
        if (result.kind, result.measure) == ("metric", best_metric)
    ]
    feature_wins = dict(zip(names, win_shares(np.array(merits)).tolist(), strict=True))
    errors = {
        names[result.system]: result.estimate.value
        for result in results
        if (result.kind, result.measure) == ("classifier", classifier)
    }
    picks = _highest(feature_wins)
    lowest_error = _highest({name: -error for name, error in errors.items()})
    confirmed = set(picks) <= set(lowest_error)

    metric_tie = f" (tied with {listed(tied_metrics)}, and listed first)" if tied_metrics else ""
    pick_tie = " in a tie" if len(picks) > 1 else ""
    pick = f"{best_metric}{metric_tie} follows {classifier} best, and picks {listed(picks)}{pick_tie}."
    if confirmed:
        check = f"The pick is confirmed: no front end has a lower {classifier} error."
    else:
        check = f"The pick is not confirmed: {classifier} error is lowest for {listed(lowest_error)}."
    return MetricStudy(
        best_metric=best_metric,
        metric_wins={
            name: dict(zip(metrics, shares, strict=True))
            for name, shares in zip(names, metric_wins.tolist(), strict=True)
        },
        feature_wins=feature_wins,
        errors=errors,
        confirmed=confirmed,
        sentence=f"{pick} {check}",
    )


def _highest(values: dict[str, float]) -> list[str]:
    """The names that share the highest value."""
    return [name for name, value in values.items() if value >= max(values.values()) - ROUNDING]
