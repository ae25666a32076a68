"""Critical values. scipy has them all, but importing it takes a fifth of a small run."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from featqual.components.arrays import Array

CONFIDENCE = 0.95


def best_of(count: int) -> float:
    """The normal critical value that allows for having picked the best of `count` (Bonferroni)."""
    return NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / count)


@cache
def student(freedom: int, confidence: float = CONFIDENCE) -> float:
    """The two-sided critical value of Student's t."""
    low, high = 0.0, 128.0
    for _ in range(42):
        middle = (low + high) / 2
        low, high = (middle, high) if student_tails(middle, freedom) > 1 - confidence else (low, middle)
    return high


def student_tails(bound: float, freedom: float) -> float:
    """The chance that Student's t lies outside ±`bound`."""
    # The estimate of the deviation has a chi-squared square. This sums over its logarithm.
    logs = np.linspace(-30, 6, 241) / math.sqrt(freedom)
    weights = np.exp(freedom * (logs - np.expm1(2 * logs) / 2))
    return float(2 * _normal(-bound * np.exp(logs)) @ weights / weights.sum())


@cache
def level_for_each_pair(count: int) -> float:
    """The two-sided level at which to test each pair of `count` equal means, for 5 % in all (Tukey)."""
    highest = np.linspace(-8, 8, 161)
    weights = np.exp(-(highest**2) / 2)
    below, low, high = _normal(highest), 0.0, 16.0
    for _ in range(36):
        span = (low + high) / 2
        within = count * (below - _normal(highest - span)) ** (count - 1) @ weights / weights.sum()
        low, high = (span, high) if within < CONFIDENCE else (low, span)
    return math.erfc(high / 2)


def _normal(bounds: Array) -> Array:
    """The standard normal distribution function."""
    return np.array([math.erfc(-bound / math.sqrt(2)) / 2 for bound in bounds.tolist()])
