"""Errors of parts of the sample, and for speakers like the tested ones, with nothing scored again."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import DETECTION_ERRORS, ErrorKind
from featqual.scoring.design import FEWEST_GROUPS, SEEDED_GROUPS, round_robin
from featqual.scoring.detection import Detection, detect
from featqual.scoring.outcome import TEST_SIDE_WIDENING, InstanceScores, members_of, ratio
from featqual.statistics.intervals import binomial_if_no_spread, with_interval
from featqual.statistics.values import Estimate

TWO_SPEAKER_WIDENING = 2
"""A further factor for a lone pair of speakers: what sets them apart raises the errors of both alike."""


class ErrorSource(Protocol):
    """Gives one kind of error for any of the instances."""

    @property
    def labels(self) -> Array:
        """(n,)."""

    @property
    def is_tested(self) -> Array:
        """(n,)."""

    def without_each(self, members: Array, groups: Array, group_count: int) -> Array:
        """(group_count + 1,): these tested instances' error without each of their groups, then with all."""

    def by_part(self, values: Array) -> Array:
        """The values of `errors_by_part`, without their intervals."""


@dataclass(frozen=True)
class InstanceErrors:
    """The `ErrorSource` of a mean over classes of each instance's own error, which is NaN if untested."""

    errors: Array
    labels: Array

    @property
    def is_tested(self) -> Array:
        return ~np.isnan(self.errors)

    def without_each(self, members: Array, groups: Array, group_count: int) -> Array:
        return _means_over_classes(self.errors[members], self.labels[members], groups, group_count)

    def by_part(self, values: Array) -> Array:
        used = self.is_tested & (values >= 0)
        (cell_values, _), cells = np.unique([values[used], self.labels[used]], axis=1, return_inverse=True)
        cell_means = np.bincount(cells, self.errors[used]) / np.bincount(cells)
        count = int(values.max()) + 1
        return ratio(np.bincount(cell_values, cell_means, count), np.bincount(cell_values, minlength=count))


@dataclass(frozen=True)
class DetectionErrors:
    """The `ErrorSource` of detection, from all costs. A part has its own impostors and thresholds."""

    costs: Array
    labels: Array
    detection: Detection
    kind: ErrorKind

    @property
    def is_tested(self) -> Array:
        return np.asarray(np.isfinite(self.costs).any(axis=1))

    def without_each(self, members: Array, groups: Array, group_count: int) -> Array:
        detected = detect(self.costs[members], self.labels[members], groups, group_count, self.detection)
        return detected.errors[self.kind]

    def by_part(self, values: Array) -> Array:
        parts = members_of(values, int(values.max()) + 1)
        return np.array([self.without_each(members, np.zeros_like(members), 1)[-1] for members in parts])


def errors_by_part(source: ErrorSource, jackknife: Array, values: Array) -> list[Estimate]:
    """For each code in the (n,) `values` from 0 up: the error of its instances.

    Intervals drop the `jackknife` groups from the test side. A value that has under five of them also has
    its instances dealt into ten, and gets the wider bounds: so few groups may agree by luck, or be one.
    """
    estimates = []
    for members in members_of(np.where(source.is_tested, values, -1), int(values.max()) + 1):
        distinct_groups, groups = np.unique(jackknife[members], return_inverse=True)
        estimate = _estimate_of_part(source, members, groups)
        if 0 < len(distinct_groups) < FEWEST_GROUPS:
            tenths = round_robin(SEEDED_GROUPS, [source.labels[members]], origin=members)
            by_tenths = _estimate_of_part(source, members, tenths)
            low = float(np.fmin(estimate.low, by_tenths.low))
            high = float(np.fmax(estimate.high, by_tenths.high))
            estimate = replace(estimate, low=low, high=high)
        estimates.append(estimate)
    return estimates


def _estimate_of_part(source: ErrorSource, members: Array, groups: Array) -> Estimate:
    means = source.without_each(members, groups, groups.max(initial=0) + 1)
    estimate = with_interval(_widened(means, TEST_SIDE_WIDENING), means, is_share=True)
    return binomial_if_no_spread(estimate, int(np.count_nonzero(source.labels[members] >= 0)))


def over_speakers(source: ErrorSource, speakers: Array, instability: float) -> Estimate:
    """A classifier's error, with an interval for speakers like the tested ones.

    `speakers` is (n,), and `instability` is the classifier's.
    """
    speaker_count = int(speakers.max()) + 1
    tested = np.flatnonzero(source.is_tested)
    means = source.without_each(tested, speakers[tested], speaker_count)
    known = source.labels >= 0
    speaker_is_tested = np.isin(np.arange(speaker_count), speakers[known & source.is_tested])
    test_side = np.where(np.append(speaker_is_tested, True), means, np.nan)
    factor = TEST_SIDE_WIDENING * instability
    if len(np.unique(speakers[known])) == 2:
        factor *= TWO_SPEAKER_WIDENING
    return with_interval(_widened(means, factor), test_side, is_share=True)


def error_source(
    scores: InstanceScores, costs: Array | None, labels: Array, detection: Detection, kind: ErrorKind
) -> ErrorSource:
    """Of one classifier's error of this kind. Detection needs all of its `costs`."""
    if kind in DETECTION_ERRORS:
        assert costs is not None  # they are kept wherever the verdict rests on detection
        return DetectionErrors(costs, labels, detection, kind)
    return InstanceErrors(scores.errors(kind), labels)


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
