"""Errors of parts of the sample, and for speakers like the tested ones, from each instance's own error."""

from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.scoring.design import FEWEST_GROUPS, SEEDED_GROUPS, round_robin
from featqual.scoring.outcome import members_of, ratio
from featqual.statistics.intervals import binomial_if_no_spread, with_interval
from featqual.statistics.values import Estimate

TEST_SIDE_WIDENING = 1.5
"""On standard errors, since an instance's own error does not show its part as a reference or in training."""
TWO_SPEAKER_WIDENING = 2
"""A further factor for a lone pair of speakers: what sets them apart raises the errors of both alike."""


def errors_by_part(errors: Array, labels: Array, jackknife: Array, values: Array) -> list[Estimate]:
    """For each code in `values` from 0 up: the mean over classes of its instances' `errors`. All are (n,).

    Intervals drop the `jackknife` groups from the test side. A value that has under five of them also has
    its instances dealt into ten, and gets the wider bounds: so few groups may agree by luck, or be one.
    """
    estimates = []
    for members in members_of(np.where(np.isnan(errors), -1, values), int(values.max()) + 1):
        distinct_groups, groups = np.unique(jackknife[members], return_inverse=True)
        estimate = _estimate_of_part(errors[members], labels[members], groups)
        if 0 < len(distinct_groups) < FEWEST_GROUPS:
            tenths = round_robin(SEEDED_GROUPS, [labels[members]], origin=members)
            by_tenths = _estimate_of_part(errors[members], labels[members], tenths)
            low = float(np.fmin(estimate.low, by_tenths.low))
            high = float(np.fmax(estimate.high, by_tenths.high))
            estimate = replace(estimate, low=low, high=high)
        estimates.append(estimate)
    return estimates


def means_by_part(errors: Array, labels: Array, values: Array) -> Array:
    """The values of `errors_by_part`, without their intervals."""
    used = ~np.isnan(errors) & (values >= 0)
    (cell_values, _), cells = np.unique([values[used], labels[used]], axis=1, return_inverse=True)
    cell_means = np.bincount(cells, errors[used]) / np.bincount(cells)
    count = int(values.max()) + 1
    return ratio(np.bincount(cell_values, cell_means, count), np.bincount(cell_values, minlength=count))


def _estimate_of_part(errors: Array, labels: Array, groups: Array) -> Estimate:
    means = _means_over_classes(errors, labels, groups, groups.max(initial=0) + 1)
    estimate = with_interval(_widened(means, TEST_SIDE_WIDENING), means, is_share=True)
    return binomial_if_no_spread(estimate, len(errors))


def over_speakers(errors: Array, labels: Array, speakers: Array, instability: float) -> Estimate:
    """The mean over classes of a classifier's `errors`, with an interval for speakers like the tested ones.

    The arrays are (n,). `errors` is NaN for an untested instance, and `instability` is the classifier's.
    """
    speaker_count = int(speakers.max()) + 1
    is_tested = ~np.isnan(errors)
    means = _means_over_classes(errors[is_tested], labels[is_tested], speakers[is_tested], speaker_count)
    speaker_is_tested = np.isin(np.arange(speaker_count), speakers[is_tested])
    test_side = np.where(np.append(speaker_is_tested, True), means, np.nan)
    factor = TEST_SIDE_WIDENING * instability
    if speaker_count == 2:
        factor *= TWO_SPEAKER_WIDENING
    return with_interval(_widened(means, factor), test_side, is_share=True)


def _widened(means: Array, factor: float) -> Array:
    """With each replicate `factor` times as far from the value, which is the last entry."""
    widened: Array = means[-1] + factor * (means - means[-1])
    return widened


def _means_over_classes(errors: Array, labels: Array, groups: Array, group_count: int) -> Array:
    """(group_count + 1,): the mean over classes of the mean error, without each group and then with all."""
    class_sums = np.bincount(labels, errors)
    class_counts = np.bincount(labels)
    class_means = ratio(class_sums, class_counts)
    # A cell is one group's instances of one class. Dropping the group changes only its cells' classes.
    (cell_groups, cell_labels), cells = np.unique([groups, labels], axis=1, return_inverse=True)
    means_without_cell = ratio(
        class_sums[cell_labels] - np.bincount(cells, errors), class_counts[cell_labels] - np.bincount(cells)
    )
    cell_changes = np.nan_to_num(means_without_cell) - class_means[cell_labels]
    changes = np.bincount(cell_groups, cell_changes, group_count + 1)
    classes_lost = np.bincount(cell_groups, np.isnan(means_without_cell), group_count + 1)
    return ratio(np.nansum(class_means) + changes, np.count_nonzero(class_counts) - classes_lost)
