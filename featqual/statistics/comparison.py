"""Which systems are really worse than the leader, by how much, and whether any beats chance."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.scoring.design import FEWEST_GROUPS
from featqual.statistics.intervals import deviations, has_no_spread, standard_errors, weighted_sum
from featqual.statistics.quantiles import best_of, level_for_each_pair, student, student_tails
from featqual.statistics.values import ROUNDING, Estimate

POWER = 0.8
"""How often the speakers that are advised should find the gap."""
SMALLEST_GAP_FACTOR = 1e12
"""No speakers are counted for a gap this many times smaller than its standard error."""
FIELD = 1.25
"""A system's field is the systems whose gap to the leader is at most this many times its own."""


def too_close(ranked: Sequence[Estimate], over_speakers: Sequence[Estimate] | None = None) -> list[int]:
    """The places of the leader and of each system that cannot be told from it.

    `ranked` is best first, and all have intervals.
    With two to four speakers, `over_speakers` holds the same values with a replicate for each speaker.
    A system is then ruled out only if it is worse for speakers like these.
    """
    leader = ranked[0]
    gaps = np.abs([estimate.value - leader.value for estimate in ranked])
    gaps[gaps <= ROUNDING * abs(leader.value)] = 0
    rows, freedom = deviations(ranked)
    if over_speakers is None:
        is_worse = _significant_gaps(gaps, rows, freedom)
    else:
        # So few speakers often agree by luck, so the gap must also stand out among their instances.
        # Both tests have the speakers' degrees of freedom.
        speaker_rows, freedom = deviations(over_speakers)
        is_worse = _significant_gaps(gaps, speaker_rows, freedom) & _significant_gaps(gaps, rows, freedom)
    return np.flatnonzero(~is_worse).tolist()


def _significant_gaps(gaps: Array, rows: Array, freedom: int) -> Array:
    """A mask of the systems whose gap to the leader is real. `rows` are their `deviations`, leader first."""
    # The first test is that the interval of the paired difference excludes zero.
    variances = np.sum((rows - rows[0]) ** 2, axis=1)
    is_significant: Array = gaps > student(freedom) * np.sqrt(variances)
    # The second allows for the leader's having been picked from many.
    for place in np.flatnonzero(is_significant):
        # Systems far behind cannot have helped the leader to a lucky win, so they are left out.
        field = rows[(gaps <= FIELD * gaps[place]) & ~np.isnan(variances)]
        variance, moderated_freedom = _moderated(variances[place], field, freedom)
        if variance > 0:
            p_value = student_tails(gaps[place] / math.sqrt(variance), moderated_freedom)
            is_significant[place] = p_value < level_for_each_pair(len(field))
    return is_significant


def _moderated(variance: float, field: Array, freedom: int) -> tuple[float, float]:
    """A steadier `variance` for one comparison, and its degrees of freedom, from the `field`'s deviations.

    A variance from few speakers is itself noisy. So it is moved towards the field's mean by the share of
    the spread among the systems' variances that such noise explains.
    """
    system_variances = np.sum((field - field.mean(axis=0)) ** 2, axis=1)
    other_systems = len(field) - 1
    pooled = 2 * system_variances.sum() / other_systems  # the mean variance of all pairwise differences
    spread = system_variances.var(ddof=1)
    spread_from_noise = 2 * system_variances.mean() ** 2 / freedom
    weight = 1 - spread_from_noise / spread if spread > spread_from_noise else 0.0
    moderated_freedom = freedom / (weight**2 + (1 - weight**2) / other_systems)
    return weight * variance + (1 - weight) * pooled, moderated_freedom


def beats_chance(estimates: Sequence[Estimate], *, higher_is_better: bool) -> list[bool]:
    """Whether each interval excludes chance, by a margin that allows for the number of systems tried.

    One with no chance level passes.
    """
    errors, freedom = standard_errors(estimates, np.eye(len(estimates)))
    # Of many systems with few groups, one has a small standard error by luck.
    errors_at_least_typical = np.maximum(errors, np.sqrt(np.mean(errors**2)))
    margins = (
        np.maximum(student(freedom) * errors, best_of(len(estimates)) * errors_at_least_typical) + ROUNDING
    )
    sign = 1 if higher_is_better else -1
    return [
        math.isnan(estimate.chance) or sign * (estimate.value - estimate.chance) > margin
        for estimate, margin in zip(estimates, margins.tolist(), strict=True)
    ]


def difference(estimate: Estimate, baseline: Estimate) -> Estimate:
    """The first less the second, with the interval of the paired difference."""
    gap = replace(weighted_sum([estimate, baseline], [1, -1]), chance=math.nan)
    if has_no_spread(estimate) and has_no_spread(baseline):  # as with no error, where both are binomial
        return replace(gap, low=estimate.low - baseline.high, high=estimate.high - baseline.low)
    return gap


def speakers_needed(estimate: Estimate, baseline: Estimate, gap: float) -> int | None:
    """How many tested speakers like these, with as many instances each, find a true `gap` with 80 % power.

    The jackknife's groups must be speakers. The observed gap plays no part. None if it cannot be said.
    """
    (error,), freedom = standard_errors([estimate, baseline], np.array([[1, -1]]))
    if not error < SMALLEST_GAP_FACTOR * gap:  # also where the error is NaN
        return None
    speaker_variance = (freedom + 1) * (error / gap) ** 2  # of one speaker's difference, in gaps

    def needed_with_quantiles_of(count: int) -> float:
        quantiles = student(count - 1) + student(count - 1, 2 * POWER - 1)
        return float(speaker_variance * quantiles**2)

    # Start from the normal approximation, which is too few, and count up.
    count = max(FEWEST_GROUPS, math.floor(needed_with_quantiles_of(10**9)))
    while count < needed_with_quantiles_of(count):
        count += 1
    return count
