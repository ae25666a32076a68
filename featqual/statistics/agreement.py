"""How far the measures agree on the order of the systems, in the first condition."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind
from featqual.components.wording import listed
from featqual.statistics.values import ROUNDING, Agreement, Estimate, Result, Verdict
from featqual.statistics.verdict import rank

FEWEST_SYSTEMS = 3
"""With fewer, a rank correlation can only be 1 or -1."""
LEAST_AGREEMENT = 0.7
"""A metric whose rank correlation with the verdict's classifier is lower gets a note."""

Losses = dict[int, float]
"""One measure's values by system, turned so that lower is better."""


def spearman(first: Array, second: Array) -> float:
    """The rank correlation of two (n,) arrays, with mean ranks for ties. NaN if either is constant.

    SciPy has it, but importing `scipy.stats` would add half a second to every run.
    """
    x = _centred_ranks(first)
    y = _centred_ranks(second)
    spread = math.sqrt((x @ x) * (y @ y))
    return float(x @ y / spread) if spread else math.nan


def agreements(results: Sequence[Result], verdict: Verdict) -> list[Agreement]:
    """Of each metric with each classifier: the error that the verdict rests on, or else two-class error."""
    classifiers = _losses(results, "classifier", "pair")
    if verdict.by in classifiers:
        classifiers[verdict.by] = _losses(results, "classifier", verdict.error)[verdict.by]
    metrics = _losses(results, "metric", "pair")
    return [
        Agreement(metric, classifier, _correlation(metric_losses, errors))
        for classifier, errors in classifiers.items()
        for metric, metric_losses in metrics.items()
        if len(metric_losses.keys() & errors.keys()) >= FEWEST_SYSTEMS
    ]


def disagreement_notes(
    results: Sequence[Result],
    verdict: Verdict,
    names: Sequence[str],
    over_speakers: Mapping[int, Estimate] | None = None,
) -> list[str]:
    """Sentences on the measures that order the systems otherwise than the verdict's classifier does.

    `names` and `over_speakers` are those of `decide_verdicts`; the latter covers every classifier.
    """
    judged = _losses(results, "classifier", verdict.error).get(verdict.by)
    if not judged:
        return []
    return [
        *_classifier_notes(results, verdict, judged, names, over_speakers),
        *_metric_notes(results, verdict, judged, names),
    ]


def _classifier_notes(
    results: Sequence[Result],
    verdict: Verdict,
    judged: Losses,
    names: Sequence[str],
    over_speakers: Mapping[int, Estimate] | None,
) -> Iterator[str]:
    """A note for each classifier that has a leader, and puts another system first than `judged` does."""
    best_systems = {results[index].system for index in verdict.best}
    if not best_systems:
        return
    indices = _indices_by_measure(results, "classifier")
    for classifier, errors in _losses(results, "classifier", verdict.error).items():
        scores_every_system = judged.keys() <= errors.keys()
        if not scores_every_system or _first_placed(judged) & _first_placed(errors):
            continue
        estimates = {index: results[index].estimate_of(verdict.error) for index in indices[classifier]}
        _, its_best = rank(estimates, over_speakers, higher_is_better=False)
        if not its_best:
            continue
        leader = min(_first_placed(judged))
        rival = min(_first_placed(errors))
        if rival in best_systems and leader in {results[index].system for index in its_best}:
            ending = "neither can tell the two apart"
        else:
            ending = "it depends on the recogniser"
        yield (
            f"The classifiers disagree about the winner: {verdict.by} puts {names[leader]} first, "
            f"and {classifier} puts {names[rival]} first; {ending}."
        )


def _metric_notes(
    results: Sequence[Result], verdict: Verdict, judged: Losses, names: Sequence[str]
) -> Iterator[str]:
    """A note for each way in which metrics disagree with `judged`."""
    best_systems = {results[index].system for index in verdict.best}
    metrics_by_way = defaultdict[str, list[str]](list)
    for metric, losses in _losses(results, "metric", "pair").items():
        if len(losses.keys() & judged.keys()) < 2:
            continue
        first_placed = _first_placed(losses)
        misses_the_best = bool(best_systems) and best_systems.isdisjoint(first_placed)
        if misses_the_best or _correlation(losses, judged) < LEAST_AGREEMENT:
            if first_placed & _first_placed(judged):
                metrics_by_way["on the order below the leader"].append(metric)
            else:
                metrics_by_way[f"by putting {names[min(first_placed)]} first"].append(metric)
    for way, metrics in metrics_by_way.items():
        verb = "disagrees" if len(metrics) == 1 else "disagree"
        yield f"{listed(metrics)} {verb} with {verdict.by} {way}."


def _indices_by_measure(results: Sequence[Result], kind: str) -> dict[str, list[int]]:
    """For each metric, or each classifier: its results that are in the first condition and have a value."""
    indices = defaultdict[str, list[int]](list)
    for index, result in enumerate(results):
        is_wanted = result.kind == kind and result.condition == results[0].condition
        if is_wanted and not math.isnan(result.estimate.value):
            indices[result.measure].append(index)
    return indices


def _losses(results: Sequence[Result], kind: str, error: ErrorKind) -> dict[str, Losses]:
    """The losses of each metric, or of each classifier."""
    losses = defaultdict[str, Losses](dict)
    for measure, indices in _indices_by_measure(results, kind).items():
        for index in indices:
            result = results[index]
            value = result.estimate_of(error).value
            losses[measure][result.system] = -value if result.higher_is_better else value
    return dict(losses)


def _first_placed(losses: Losses) -> set[int]:
    """The systems that share the lowest loss."""
    least = min(losses.values())
    return {system for system, loss in losses.items() if loss <= least + ROUNDING * abs(least)}


def _correlation(first: Losses, second: Losses) -> float:
    """Over the systems that both have."""
    systems = sorted(first.keys() & second.keys())
    return spearman(
        np.array([first[system] for system in systems]), np.array([second[system] for system in systems])
    )


def _centred_ranks(values: Array) -> Array:
    """For each value, how many are below it less how many are above: twice its rank, centred on zero."""
    ranks: Array = np.sign(values[:, np.newaxis] - values).sum(axis=1)
    return ranks
