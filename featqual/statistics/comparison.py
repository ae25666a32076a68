"""Which systems are really worse than the leader, by how much, and whether any beats chance."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.scoring.design import FEWEST_GROUPS
from featqual.statistics.intervals import standard_errors, weighted_sum
from featqual.statistics.quantiles import best_of, student, studentised_range
from featqual.statistics.values import ROUNDING, Estimate

POWER = 0.8


def too_close(ranked: Sequence[Estimate]) -> list[int]:
    """The leader, which comes first, and each system that cannot be told from it. All have intervals."""
    count = len(ranked)
    if count == 1:
        return [0]
    each_alone = np.eye(count)
    paired, freedom = standard_errors(ranked, each_alone - each_alone[0])
    # The mean square about the mean system is half the mean variance of all pairwise differences.
    about_mean = standard_errors(ranked, each_alone - 1 / count)[0]
    pooled = math.sqrt(about_mean @ about_mean / (count - 1))
    least_gap = max(studentised_range(count, (count - 1) * freedom) * pooled, ROUNDING * abs(ranked[0].value))
    gaps = np.abs([each.value - ranked[0].value for each in ranked])
    worse = (gaps > student(freedom) * paired) & (gaps > least_gap)
    return np.flatnonzero(~worse).tolist()


def beats_chance(estimates: Sequence[Estimate], *, higher_is_better: bool) -> list[bool]:
    """Whether each interval excludes chance, by a margin that allows for the number of systems tried.

    One with no chance level passes.
    """
    errors, freedom = standard_errors(estimates, np.eye(len(estimates)))
    # Of many systems with few groups, one has a small standard error by luck.
    steady = np.maximum(errors, np.sqrt(np.mean(errors**2)))
    margins = np.maximum(student(freedom) * errors, best_of(len(estimates)) * steady) + ROUNDING
    sign = 1 if higher_is_better else -1
    return [
        math.isnan(each.chance) or sign * (each.value - each.chance) > margin
        for each, margin in zip(estimates, margins.tolist(), strict=True)
    ]


def difference(estimate: Estimate, baseline: Estimate) -> Estimate:
    """The first less the second, with the interval of the paired difference."""
    return replace(weighted_sum([estimate, baseline], [1, -1]), chance=math.nan)


def speakers_needed(estimate: Estimate, baseline: Estimate, gap: float) -> int | None:
    """How many tested speakers like these, with as many instances each, find a true `gap` with 80 % power.

    The jackknife's groups must be speakers. The observed gap plays no part. None if it cannot be said.
    """
    (error,), freedom = standard_errors([estimate, baseline], np.array([[1, -1]]))
    if math.isnan(error) or not gap > 0:
        return None
    spread = (freedom + 1) * (error / gap) ** 2

    def enough(count: int) -> float:
        return float(spread * (student(count - 1) + student(count - 1, 2 * POWER - 1)) ** 2)

    count = max(FEWEST_GROUPS, math.floor(enough(10**9)))
    while count < enough(count):
        count += 1
    return count
