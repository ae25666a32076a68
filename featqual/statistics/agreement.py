"""How well each metric ranks the systems as each classifier does."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.components.wording import listed
from featqual.record.results import Agreement, Result, Verdict
from featqual.statistics.verdict import system_name

FEWEST_SYSTEMS = 3
LEAST_AGREEMENT = 0.7

Column = dict[int, Result]
"""One measure's results that have a value, by system."""


def spearman(first: Array, second: Array) -> float:
    """Rank correlation, with mean ranks for ties; NaN if either side is constant."""
    ranks = [np.sign(values[:, None] - values).sum(axis=1) for values in (first, second)]
    spread = math.sqrt((ranks[0] @ ranks[0]) * (ranks[1] @ ranks[1]))
    return float(ranks[0] @ ranks[1] / spread) if spread else math.nan


def agreements(results: Sequence[Result]) -> list[Agreement]:
    """In the first condition, against two-class error."""
    return [
        Agreement(metric, classifier, spearman(*_losses(scores, errors)))
        for classifier, errors in _columns(results, "classifier").items()
        for metric, scores in _columns(results, "metric").items()
        if len(scores.keys() & errors.keys()) >= FEWEST_SYSTEMS
    ]


def disagreements(results: Sequence[Result], verdict: Verdict) -> Iterator[str]:
    """Sentences on the metrics that order the systems otherwise than the verdict's classifier does."""
    errors = _columns(results, "classifier").get(verdict.by, {})
    contenders = {results[index].system for index in verdict.best}
    dissent: dict[str, list[str]] = {}
    for metric, scores in _columns(results, "metric").items():
        if len(scores.keys() & errors.keys()) < 2:
            continue
        favourite, correlation = min(scores.values(), key=_loss), spearman(*_losses(scores, errors))
        tied = {system for system, each in scores.items() if _loss(each) == _loss(favourite)}
        if (contenders and not contenders & tied) or correlation < LEAST_AGREEMENT:
            name = system_name(favourite.features, favourite.normaliser)
            same_leader = min(errors.values(), key=_loss).system in tied
            how = "on the order below the leader" if same_leader else f"by putting {name} first"
            dissent.setdefault(how, []).append(metric)
    for how, metrics in dissent.items():
        yield f"{listed(metrics)} disagree{'s' * (len(metrics) == 1)} with {verdict.by} {how}."


def _columns(results: Sequence[Result], kind: str) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for each in results:
        if (each.kind, each.condition) == (kind, results[0].condition) and not math.isnan(
            each.estimate.value
        ):
            columns.setdefault(each.measure, {})[each.system] = each
    return columns


def _loss(result: Result) -> float:
    return -result.estimate.value if result.higher_is_better else result.estimate.value


def _losses(*columns: Column) -> Iterator[Array]:
    shared = sorted(columns[0].keys() & columns[1].keys())
    return (np.array([_loss(column[system]) for system in shared]) for column in columns)
