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
    """The two-sided critical value of Student's t, with these degrees of freedom."""
    return _bisect(lambda bound: student_tails(bound, freedom) > 1 - confidence, 128.0, halvings=42)


def student_tails(bound: float, freedom: float) -> float:
    """The chance that Student's t lies outside ±`bound`."""
    # t is a standard normal over s, where freedom · s² is chi-squared. This integrates over log s.
    log_s = np.linspace(-30, 6, 241) / math.sqrt(freedom)
    density = np.exp(freedom * (log_s - np.expm1(2 * log_s) / 2))
    return float(2 * _normal_cdf(-bound * np.exp(log_s)) @ density / density.sum())


@cache
def level_for_each_pair(count: int) -> float:
    """The two-sided level at which to test each pair of `count` equal means, for 5 % in all (Tukey)."""
    highest = np.linspace(-8, 8, 161)  # the highest of `count` standard normals is integrated over
    density = np.exp(-(highest**2) / 2)
    below_highest = _normal_cdf(highest)

    def chance_of_range_within(span: float) -> float:
        others_within = (below_highest - _normal_cdf(highest - span)) ** (count - 1)
        return float(count * others_within @ density / density.sum())

    critical_range = _bisect(lambda span: chance_of_range_within(span) < CONFIDENCE, 16.0, halvings=36)
    return math.erfc(critical_range / 2)


def _bisect(too_low: Callable[[float], bool], high: float, *, halvings: int) -> float:
    """The least number from 0 to `high` that is not `too_low`."""
    low = 0.0
    for _ in range(halvings):
        middle = (low + high) / 2
        if too_low(middle):
            low = middle
        else:
            high = middle
    return high


def _normal_cdf(bounds: Array) -> Array:
    """The standard normal distribution function."""
    return np.array([math.erfc(-bound / math.sqrt(2)) / 2 for bound in bounds.tolist()])
