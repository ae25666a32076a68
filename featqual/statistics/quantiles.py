"""Critical values. scipy has them all, but importing it takes a fifth of a small run."""

import math
from collections.abc import Callable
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
    return _studentised(lambda bounds: 2 * _normal(bounds) - 1, freedom, confidence)


@cache
def studentised_range(means: int, freedom: int) -> float:
    """The critical value of the range of `means` normal values over an estimate of their deviation."""
    steps = np.arange(-1000, 401)
    below = _normal(steps / 50)
    highest, ranges = np.arange(600, 1401, 5), np.arange(601)  # places among the steps
    weights = np.exp(-((steps[highest] / 50) ** 2) / 2)
    within = (
        means * (below[highest] - below[highest - ranges[:, None]]) ** (means - 1) @ weights / weights.sum()
    )
    return _studentised(lambda bounds: np.interp(bounds, ranges / 50, within), freedom, CONFIDENCE)


def _studentised(within: Callable[[Array], Array], freedom: int, confidence: float) -> float:
    """The critical value of a statistic over an estimated deviation. `within` is its distribution alone."""
    logs = np.linspace(-30, 6, 241) / math.sqrt(freedom)  # of the estimate, whose square is chi-squared
    deviations, weights = np.exp(logs), np.exp(freedom * (logs - np.expm1(2 * logs) / 2))
    low, high = 0.0, 128.0
    for _ in range(42):
        middle = (low + high) / 2
        covered = within(middle * deviations) @ weights / weights.sum()
        low, high = (middle, high) if covered < confidence else (low, middle)
    return high


def _normal(bounds: Array) -> Array:
    """The standard normal distribution function."""
    return np.array([math.erfc(-bound / math.sqrt(2)) / 2 for bound in bounds.tolist()])
