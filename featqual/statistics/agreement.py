"""How far the measures agree on the order of the systems, in the first condition."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind
from featqual.components.wording import listed
from featqual.statistics.values import ROUNDING, Agreement, Estimate, Result, Verdict
from featqual.statistics.verdict import rank

FEWEST_SYSTEMS = 3
LEAST_AGREEMENT = 0.7

Losses = dict[int, float]
"""One measure's values by system, turned so that lower is better."""


def spearman(first: Array, second: Array) -> float:
    """Rank correlation, with mean ranks for ties; NaN if either side is constant."""
    ranks = [np.sign(values[:, None] - values).sum(axis=1) for values in (first, second)]
    spread = math.sqrt((ranks[0] @ ranks[0]) * (ranks[1] @ ranks[1]))
    return float(ranks[0] @ ranks[1] / spread) if spread else math.nan


def agreements(results: Sequence[Result], verdict: Verdict) -> list[Agreement]:
    """Of each metric with each classifier: the error that the verdict rests on, or else two-class error."""
    classifiers = _losses(results, "classifier", "pair")
    if verdict.by in classifiers:
        classifiers[verdict.by] = _losses(results, "classifier", verdict.error)[verdict.by]
    return [
        Agreement(metric, classifier, _correlation(scores, errors))
        for classifier, errors in classifiers.items()
        for metric, scores in _losses(results, "metric", "pair").items()
        if len(scores.keys() & errors.keys()) >= FEWEST_SYSTEMS
    ]


def dissent(
    results: Sequence[Result],
    verdict: Verdict,
    names: Sequence[str],
    over_speakers: Mapping[int, Estimate] | None = None,
) -> Iterator[str]:
    """Sentences on the measures that order the systems otherwise than the verdict's classifier does.

    `over_speakers` is that of `verdicts`, and covers every classifier.
    """
    classifiers = _losses(results, "classifier", verdict.error)
    errors = classifiers.get(verdict.by, {})
    contenders = {results[index].system for index in verdict.best}
    for classifier, others in classifiers.items():
        if (
            contenders
            and errors
            and errors.keys() <= others.keys()
            and not _favourites(errors) & _favourites(others)
        ):
            leader, rival = min(_favourites(errors)), min(_favourites(others))
            estimates = {
                index: results[index].estimate_of(verdict.error)
                for index in _columns(results, "classifier")[classifier]
            }
            best = rank(estimates, over_speakers, higher_is_better=False)[1]
            if close := [results[index].system for index in best]:
                clear = rival not in contenders or leader not in close
                ending = "it depends on the recogniser" if clear else "neither can tell the two apart"
                yield (
                    f"The classifiers disagree about the winner: {verdict.by} puts {names[leader]} first, "
                    f"and {classifier} puts {names[rival]} first; {ending}."
                )
    ways: dict[str, list[str]] = {}
    for metric, scores in _losses(results, "metric", "pair").items():
        if len(scores.keys() & errors.keys()) < 2:
            continue
        favourites = _favourites(scores)
        if (contenders and not contenders & favourites) or _correlation(scores, errors) < LEAST_AGREEMENT:
            same_leader = favourites & _favourites(errors)
            how = (
                "on the order below the leader"
                if same_leader
                else f"by putting {names[min(favourites)]} first"
            )
            ways.setdefault(how, []).append(metric)
    for how, metrics in ways.items():
        yield f"{listed(metrics)} disagree{'s' * (len(metrics) == 1)} with {verdict.by} {how}."


def _columns(results: Sequence[Result], kind: str) -> dict[str, list[int]]:
    """The indices of each measure's results that have a value."""
    columns: dict[str, list[int]] = {}
    for index, result in enumerate(results):
        wanted = result.kind == kind and result.condition == results[0].condition
        if wanted and not math.isnan(result.estimate.value):
            columns.setdefault(result.measure, []).append(index)
    return columns


def _losses(results: Sequence[Result], kind: str, error: ErrorKind) -> dict[str, Losses]:
    return {
        measure: {
            result.system: result.estimate_of(error).value * (-1 if result.higher_is_better else 1)
            for result in (results[index] for index in column)
        }
        for measure, column in _columns(results, kind).items()
    }


def _favourites(losses: Losses) -> set[int]:
    least = min(losses.values())
    return {system for system, loss in losses.items() if loss <= least + ROUNDING * abs(least)}


def _correlation(first: Losses, second: Losses) -> float:
    return spearman(*np.array([(first[each], second[each]) for each in first.keys() & second.keys()]).T)
