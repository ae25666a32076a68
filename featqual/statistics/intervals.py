"""95 % intervals from a jackknife over groups of instances."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind
from featqual.scoring.outcome import Outcome
from featqual.statistics.quantiles import CONFIDENCE, student
from featqual.statistics.values import ROUNDING, Estimate

FORMAT_1_WIDENING = 2
"""Files of format 1 have only test-side replicates for anything trained, and doubled their error."""


def deviations(estimates: Sequence[Estimate]) -> tuple[Array, int]:
    """The jackknife's (estimates, groups) deviations, and their degrees of freedom.

    The length of a row is that estimate's standard error, and so for any weighted sum of rows.
    All are NaN where fewer than two groups were tested.
    """
    replicates = np.array([each.replicates for each in estimates])
    test_side = np.array([each.test_replicates for each in estimates])
    tested = ~np.isnan(test_side).all(axis=0)
    if tested.sum() < 2:
        return np.full((len(estimates), 1), np.nan), 1
    if np.isnan(replicates).all(axis=1).any():
        replicates = FORMAT_1_WIDENING * test_side[:, tested]
    groups = replicates.shape[1]
    centred = replicates - replicates.mean(axis=1, keepdims=True)
    return centred * math.sqrt((groups - 1) / groups), int(tested.sum()) - 1


def standard_errors(estimates: Sequence[Estimate], weights: Array) -> tuple[Array, int]:
    """The standard error of each weighted sum of the estimates, and its degrees of freedom.

    `weights` is (sums, estimates).
    """
    rows, freedom = deviations(estimates)
    return np.linalg.norm(weights @ rows, axis=1), freedom


def with_interval(full: Array, tested: Array, *, is_share: bool, chance: float = math.nan) -> Estimate:
    """The estimate from the values with each group dropped, followed by the value with none dropped."""
    bare = Estimate(float(full[-1]), math.nan, math.nan, full[:-1], tested[:-1], float(chance))
    (error,), freedom = standard_errors([bare], np.ones((1, 1)))
    bounds = bare.value + student(freedom) * error * np.array([-1, 1])
    low, high = (bounds.clip(0, 1) if is_share else bounds).tolist()
    return replace(bare, low=low, high=high)


def estimates_of(outcome: Outcome, *, is_share: bool) -> tuple[Estimate, dict[ErrorKind, Estimate]]:
    """The value, and by kind the other errors of a measure that classifies."""
    chance, multiclass_chance = outcome.chance.tolist()
    value = with_interval(outcome.full, outcome.tested, is_share=is_share, chance=chance)
    if not outcome.multiclass_full.size:
        return value, {}
    values = outcome.multiclass_full, outcome.multiclass_tested
    multiclass = with_interval(*values, is_share=True, chance=multiclass_chance)
    tested = int(np.count_nonzero(~np.isnan(outcome.pair_error)))
    return never_certain(value, tested), {"multiclass": never_certain(multiclass, tested)}


def never_certain(error: Estimate, instances: int) -> Estimate:
    """Where every group has the same error, as when there is none, the interval is the exact binomial one."""
    if not error.high - error.low < ROUNDING:
        return error
    unseen = 1 - ((1 - CONFIDENCE) / 2) ** (1 / instances)  # so many could differ, and none be among these
    return replace(error, low=error.value * (1 - unseen), high=error.value + unseen * (1 - error.value))


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Its interval is that of the paired replicates."""
    full = np.array([[*each.replicates, each.value] for each in estimates])
    tested = np.array([[*each.test_replicates, each.value] for each in estimates])
    chance = np.dot(weights, [each.chance for each in estimates])
    return with_interval(np.dot(weights, full), np.dot(weights, tested), is_share=False, chance=chance)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    return weighted_sum(estimates, [1 / len(estimates)] * len(estimates))
