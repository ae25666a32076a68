"""95 % intervals from a jackknife over units."""

import math
from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.record.results import Estimate
from featqual.statistics.quantiles import student

UNSEEN_TRAINING_FACTOR = 2
"""Dropping a speaker from the test side alone misses their part in training, so that error is doubled."""


def variance(replicates: Array) -> Array:
    """The jackknife variance, along the last axis."""
    result: Array = (replicates.shape[-1] - 1) * replicates.var(axis=-1)
    return result


def comparable_replicates(estimates: Sequence[Estimate], *, speaker_units: bool) -> Array:
    """(len(estimates), U) replicates of one kind, so that they can be paired; NaN if there is none."""
    replicates = np.array([each.replicates for each in estimates])
    if np.isnan(replicates).any() and speaker_units:
        return np.array([UNSEEN_TRAINING_FACTOR * each.test_replicates for each in estimates])
    return replicates


def standard_error(estimate: Estimate, *, speaker_units: bool) -> float:
    return math.sqrt(variance(comparable_replicates([estimate], speaker_units=speaker_units)[0]))


def with_interval(full: Array, tested: Array, *, speaker_units: bool, is_share: bool) -> Estimate:
    """The estimate from the values with each unit dropped, followed by the value with none dropped."""
    value = float(full[-1])
    bare = Estimate(value, math.nan, math.nan, full[:-1], tested[:-1])
    margin = student(len(bare.replicates) - 1) * standard_error(bare, speaker_units=speaker_units)
    low, high = np.clip(
        [value - margin, value + margin], *((0, 1) if is_share else (-np.inf, np.inf))
    ).tolist()
    return Estimate(value, low, high, bare.replicates, bare.test_replicates)
