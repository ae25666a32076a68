"""What each instance's own result can say: errors for parts of the sample, and labels that look wrong."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.scoring.design import FEWEST_GROUPS, SEEDED_GROUPS, deal
from featqual.scoring.outcome import InstanceScores, members_of, ratio
from featqual.statistics.intervals import never_certain, with_interval
from featqual.statistics.values import Estimate

__all__ = ["InstanceScores", "by_group", "over_speakers", "suspects"]

PART_FACTOR = 1.5
"""Instances' own errors do not show their part as references or training data, so that error is widened."""
PAIR_FACTOR = 2
"""More for a lone pair of speakers: what sets them apart raises the errors of both alike."""


def by_group(errors: Array, labels: Array, jackknife: Array, values: Array) -> list[Estimate]:
    """For each code in `values` from 0 up: the mean over classes of its instances' `errors`.

    Intervals drop the `jackknife` groups from the test side. A value that has under five of them also has
    its instances dealt into ten, and gets the wider bounds: so few groups may agree by luck, or be one.
    """
    found = []
    for members in members_of(np.where(np.isnan(errors), -1, values), int(values.max()) + 1):
        groups = np.unique(jackknife[members], return_inverse=True)[1]
        estimate = _of_part(errors[members], labels[members], groups)
        if len(members) and groups.max() + 1 < FEWEST_GROUPS:
            dealt = _of_part(errors[members], labels[members], deal(SEEDED_GROUPS, members, labels[members]))
            low, high = np.fmin(estimate.low, dealt.low), np.fmax(estimate.high, dealt.high)
            estimate = replace(estimate, low=float(low), high=float(high))
        found.append(estimate)
    return found


def _of_part(errors: Array, labels: Array, groups: Array) -> Estimate:
    tested = _balanced_means(errors, labels, groups, groups.max(initial=0) + 1)
    widened = tested[-1] + PART_FACTOR * (tested - tested[-1])
    return never_certain(with_interval(widened, tested, is_share=True), len(errors))


def over_speakers(errors: Array, labels: Array, speakers: Array, instability: float) -> Estimate:
    """The mean over classes of a classifier's `errors`, with an interval for speakers like the tested ones.

    `errors` is NaN for an instance that was not tested, and `instability` is the classifier's.
    """
    count, kept = int(speakers.max()) + 1, ~np.isnan(errors)
    means = _balanced_means(errors[kept], labels[kept], speakers[kept], count)
    present = np.append(np.unique(speakers[kept]), count)
    tested = np.full(count + 1, np.nan)
    tested[present] = means[present]
    factor = PART_FACTOR * instability * (PAIR_FACTOR if count == 2 else 1)
    return with_interval(means[-1] + factor * (means - means[-1]), tested, is_share=True)


def _balanced_means(errors: Array, labels: Array, groups: Array, count: int) -> Array:
    """The mean over classes of the mean error: without each of `count` groups, then with all."""
    sums, counts = np.bincount(labels, errors), np.bincount(labels)
    (group, label), cell = np.unique([groups, labels], axis=1, return_inverse=True)
    rates = ratio(sums, counts)
    without = ratio(sums[label] - np.bincount(cell, errors), counts[label] - np.bincount(cell))
    changes = np.bincount(group, np.nan_to_num(without) - rates[label], count + 1)
    lost = np.bincount(group, np.isnan(without), count + 1)
    return ratio(np.nansum(rates) + changes, np.count_nonzero(counts) - lost)


def suspects(scores: Sequence[InstanceScores], labels: Array, count: int) -> tuple[Array, Array, Array]:
    """Up to `count` instances that the results take for another class, the most certain first.

    Gives their indices, the class that most results take each for, and how many results do.
    """
    with np.errstate(invalid="ignore"):  # an untested instance has infinite costs
        margins = np.array(
            [np.where(np.isnan(each.pair_error), 0, each.own - each.rival_cost) for each in scores], float
        )
    # Each result has its own unit of cost, and none may outvote the rest with one huge margin.
    sizes = np.median(np.abs(margins), axis=1, keepdims=True)
    strength = np.tanh(margins / np.maximum(2 * sizes, np.finfo(np.float32).tiny))
    taken = np.where(margins > 0, [each.rival for each in scores], -1)
    votes = np.array([(taken == each).sum(axis=0) for each in taken]) * (taken >= 0)
    most = votes.max(axis=0)
    order = np.argsort(-(strength.sum(axis=0) + most / 2), kind="stable")
    chosen = order[most[order] > 0][:count]
    winner = np.lexsort((strength[:, chosen], votes[:, chosen]), axis=0)[-1]
    return chosen, taken[winner, chosen], most[chosen]
