"""Which systems are really worse than the leader, and whether any beats chance."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from featqual.record.results import Estimate
from featqual.statistics.intervals import comparable_replicates, standard_error, variance
from featqual.statistics.quantiles import best_of, student, studentised_range

ROUNDING = 1e-9
"""Values that differ by less than this share are equal: only the order of a sum sets them apart."""


def too_close(ranked: Sequence[Estimate], *, speaker_units: bool) -> list[int]:
    """The leader, which comes first, and each system that cannot be told from it. All have intervals."""
    count, units = len(ranked), len(ranked[0].replicates)
    if count == 1:
        return [0]
    variances = {}
    for pair in itertools.combinations(range(count), 2):
        first, second = comparable_replicates([ranked[each] for each in pair], speaker_units=speaker_units)
        variances[pair] = float(variance(first - second))
    pooled = math.sqrt(np.mean(list(variances.values())) / 2)
    honest_gap = studentised_range(count, (count - 1) * (units - 1)) * pooled
    least_gap = max(honest_gap, ROUNDING * abs(ranked[0].value))

    def worse(other: int) -> bool:
        gap = abs(ranked[other].value - ranked[0].value)
        return gap > student(units - 1) * math.sqrt(variances[0, other]) and gap > least_gap

    return [each for each in range(count) if not each or not worse(each)]


def any_beats_chance(
    estimates: Sequence[Estimate], chance: float, *, higher_is_better: bool, speaker_units: bool
) -> bool:
    """True if some interval excludes chance, by a margin that allows for the number of systems tried."""
    critical = max(student(len(estimates[0].replicates) - 1), best_of(len(estimates)))
    sign = 1 if higher_is_better else -1
    return any(
        sign * (each.value - chance) > critical * standard_error(each, speaker_units=speaker_units) + ROUNDING
        for each in estimates
    )
