"""Which systems are really worse than the leader, by how much, and whether any beats chance."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.scoring.design import FEWEST_GROUPS
from featqual.statistics.intervals import deviations, standard_errors, weighted_sum
from featqual.statistics.quantiles import best_of, level_for_each_pair, student, student_tails
from featqual.statistics.values import ROUNDING, Estimate

POWER = 0.8
FIELD = 1.25
"""A system is judged among those whose gap to the leader is at most this many times its own."""


def too_close(ranked: Sequence[Estimate], over_speakers: Sequence[Estimate] | None = None) -> list[int]:
    """The leader, which comes first, and each system that cannot be told from it. All have intervals.

    With two to four speakers, `over_speakers` holds the same values with a replicate for each speaker.
    A system is then ruled out only if it is worse for speakers like these.
    """
    gaps = np.abs([each.value - ranked[0].value for each in ranked])
    gaps[gaps <= ROUNDING * abs(ranked[0].value)] = 0
    rows, freedom = deviations(ranked)
    if over_speakers is None:
        worse = _clear_gaps(gaps, rows, freedom)
    else:
        # So few speakers often agree by luck, so the gap must also stand out among their instances.
        speaker_rows, freedom = deviations(over_speakers)
        worse = _clear_gaps(gaps, speaker_rows, freedom) & _clear_gaps(gaps, rows, freedom)
    return np.flatnonzero(~worse).tolist()


def _clear_gaps(gaps: Array, rows: Array, freedom: int) -> Array:
    """Which of the rising `gaps` to the leader are real. `rows` are the systems' `deviations`."""
    variances = np.sum((rows - rows[0]) ** 2, axis=1)
    clear: Array = gaps > student(freedom) * np.sqrt(variances)
    for place in np.flatnonzero(clear):
        # Systems far behind cannot have helped the leader to a lucky win, so they have no say.
        field = rows[(gaps <= FIELD * gaps[place]) & ~np.isnan(variances)]
        variance, its_freedom = _moderated(variances[place], field, freedom)
        if variance > 0:
            tails = student_tails(gaps[place] / math.sqrt(variance), its_freedom)
            clear[place] = tails < level_for_each_pair(len(field))
    return clear


def _moderated(own: float, field: Array, freedom: int) -> tuple[float, float]:
    """A comparison's variance and its degrees of freedom, given its `own` and the `field`'s deviations.

    A variance from few speakers is itself noisy. So it is moved towards the field's mean by the share of
    the spread among the systems' variances that such noise explains.
    """
    variances = np.sum((field - field.mean(axis=0)) ** 2, axis=1)
    others = len(field) - 1
    pooled = 2 * variances.sum() / others  # the mean variance of all pairwise differences
    spread, noise = variances.var(ddof=1), 2 * variances.mean() ** 2 / freedom
    weight = 1 - noise / spread if spread > noise else 0.0
    return weight * own + (1 - weight) * pooled, freedom / (weight**2 + (1 - weight**2) / others)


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
