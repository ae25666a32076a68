"""95 % intervals from a jackknife over groups of instances."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import DETECTION_ERRORS, ErrorKind
from featqual.scoring.outcome import Jackknife, Outcome
from featqual.statistics.quantiles import CONFIDENCE, student
from featqual.statistics.values import ROUNDING, Estimate

FORMAT_1_WIDENING = 2
"""Files of format 1 have only test-side replicates for anything trained, and doubled their error."""


def deviations(estimates: Sequence[Estimate]) -> tuple[Array, int]:
    """The jackknife's (estimates, groups) deviations, and their degrees of freedom.

    The length of a row is that estimate's standard error, and so for any weighted sum of rows.
    All are NaN where fewer than two groups were tested.
    """
    replicates = np.array([estimate.replicates for estimate in estimates])
    test_replicates = np.array([estimate.test_replicates for estimate in estimates])
    is_tested = ~np.isnan(test_replicates).all(axis=0)
    tested_count = int(is_tested.sum())
    if tested_count < 2:
        return np.full((len(estimates), 1), np.nan), 1
    if np.isnan(replicates).all(axis=1).any():
        replicates = FORMAT_1_WIDENING * test_replicates[:, is_tested]
    group_count = replicates.shape[1]
    centred = replicates - replicates.mean(axis=1, keepdims=True)
    return centred * math.sqrt((group_count - 1) / group_count), tested_count - 1


def standard_errors(estimates: Sequence[Estimate], weights: Array) -> tuple[Array, int]:
    """The standard error of each weighted sum of the estimates, and its degrees of freedom.

    `weights` is (sums, estimates).
    """
    rows, freedom = deviations(estimates)
    return np.linalg.norm(weights @ rows, axis=1), freedom


def with_interval(full: Array, tested: Array, *, is_share: bool, chance: float = math.nan) -> Estimate:
    """The estimate from `full` and `tested`, which are as in `Jackknife`. A share's bounds stay in [0, 1]."""
    estimate = Estimate(float(full[-1]), math.nan, math.nan, full[:-1], tested[:-1], float(chance))
    (standard_error,), freedom = standard_errors([estimate], np.ones((1, 1)))
    margin = student(freedom) * standard_error
    bounds = np.array([estimate.value - margin, estimate.value + margin])
    if is_share:
        bounds = bounds.clip(0, 1)
    low, high = bounds.tolist()
    return replace(estimate, low=low, high=high)


def estimates_of(outcome: Outcome, *, is_share: bool) -> tuple[Estimate, dict[ErrorKind, Estimate]]:
    """The estimate of the main figure, which `is_share` describes; and of a classifier's other errors."""
    main = _estimate_of(outcome, is_share=is_share)
    if outcome.scores is None:
        return main, {}
    tested_count = int(np.count_nonzero(outcome.scores.is_tested))
    other_errors = {}
    for kind, figure in outcome.other_errors.items():
        error = _estimate_of(figure, is_share=True)
        count = outcome.target_count if kind in DETECTION_ERRORS else tested_count
        other_errors[kind] = binomial_if_no_spread(error, count)
    return binomial_if_no_spread(main, tested_count), other_errors


def _estimate_of(figure: Jackknife, *, is_share: bool) -> Estimate:
    return with_interval(figure.full, figure.tested, is_share=is_share, chance=figure.chance)


def has_no_spread(estimate: Estimate) -> bool:
    """True if it has an interval, and every jackknife group gives the same value."""
    (standard_error,), _ = standard_errors([estimate], np.ones((1, 1)))
    return bool(standard_error < ROUNDING)


def binomial_if_no_spread(error: Estimate, instance_count: int) -> Estimate:
    """Where every group has the same error, as when there is none, the interval is the exact binomial one."""
    if not has_no_spread(error):
        return error
    # The largest share of all instances that could behave otherwise, with none of them among those tested.
    unseen = 1 - ((1 - CONFIDENCE) / 2) ** (1 / instance_count)
    return replace(error, low=error.value * (1 - unseen), high=error.value + unseen * (1 - error.value))


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """The sum of estimates from the same groups, with the interval of the paired replicates."""
    full = np.array([[*estimate.replicates, estimate.value] for estimate in estimates])
    tested = np.array([[*estimate.test_replicates, estimate.value] for estimate in estimates])
    chance = np.dot(weights, [estimate.chance for estimate in estimates])
    return with_interval(np.dot(weights, full), np.dot(weights, tested), is_share=False, chance=chance)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of estimates from the same groups, with the interval of the paired replicates."""
    return weighted_sum(estimates, [1 / len(estimates)] * len(estimates))
