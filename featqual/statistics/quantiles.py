"""Critical values. `scipy.stats` has them all, but importing it takes longer than a whole small run."""

from functools import cache
from statistics import NormalDist

import numpy as np

CONFIDENCE = 0.95


def student(freedom: int, confidence: float = CONFIDENCE) -> float:
    """The two-sided critical value of Student's t."""
    from scipy import special

    return float(special.stdtrit(freedom, (1 + confidence) / 2))


def best_of(count: int) -> float:
    """The normal critical value that allows for having picked the best of `count` (Bonferroni)."""
    return NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / count)


@cache
def studentised_range(means: int, freedom: int) -> float:
    """The critical value of the range of `means` normal values over an estimate of their deviation."""
    from scipy import special

    grid = np.linspace(-8, 8, 161)
    weights = np.exp(-(grid**2) / 2)
    weights /= weights.sum()
    # The estimate's distribution, by its quantiles at the grid's normal probabilities.
    deviations = np.sqrt(special.chdtri(freedom, special.ndtr(grid)) / freedom)
    ranges = np.linspace(0, 12, 601)
    within = means * (special.ndtr(grid) - special.ndtr(grid - ranges[:, None])) ** (means - 1) @ weights
    low, high = 0.0, 100.0
    for _ in range(32):
        middle = (low + high) / 2
        covered = np.interp(middle * deviations, ranges, within) @ weights
        low, high = (middle, high) if covered < CONFIDENCE else (low, middle)
    return high
