"""Each class as a keyword to detect: the equal error rate, misses at a rate of false alarms, and the curve.

A class's score for an instance is the least cost among the other classes, minus its own.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind
from featqual.scoring.outcome import ratio

CURVE_RATES = np.geomspace(1e-4, 1, 81)
"""The rates of false alarms at which the curve is kept."""


@dataclass(frozen=True)
class Detection:
    """What is asked of detection."""

    keywords: tuple[int, ...] = ()
    """The labels of the classes that are averaged; empty for all."""
    false_alarms: float = math.nan
    """The rate at which misses are counted; NaN if they are not."""
    decides: bool = False
    """True if the verdict rests on it. All costs are then kept, for the errors of parts of the sample."""

    @property
    def chance(self) -> dict[ErrorKind, float]:
        """Each error that is asked for, with its value for scores that know nothing of the classes."""
        if math.isnan(self.false_alarms):
            return {"eer": 0.5}
        return {"eer": 0.5, "misses": 1 - self.false_alarms}


class Detected(NamedTuple):
    """Means over the keywords."""

    errors: dict[ErrorKind, Array]
    """(G + 1,) each: with each group dropped from the test side, then with none."""
    curve: Array
    """The share of misses at each of `CURVE_RATES`."""
    target_count: int


class _OperatingPoint(NamedTuple):
    """A place on a ROC curve, and how far a figure follows each of its two rates at a fixed threshold."""

    misses: float
    false_alarms: float
    misses_weight: float
    false_alarms_weight: float


class _Roc:
    """One class's misses against its false alarms. Where scores tie, the curve runs diagonally."""

    def __init__(self, targets: Array, impostors: Array) -> None:
        self.targets, self.impostors = np.sort(targets), np.sort(impostors)
        # The curve has a corner only just above and just below a target's score.
        thresholds = np.unique(self.targets)[::-1]

        def counts_below(scores: Array) -> Array:
            counts = [scores.searchsorted(thresholds, "right"), scores.searchsorted(thresholds, "left")]
            return np.concatenate([[len(scores)], np.ravel(counts, order="F"), [0]])

        self.misses = counts_below(self.targets) / len(targets)
        self.false_alarms = (len(impostors) - counts_below(self.impostors)) / len(impostors)

    def misses_at(self, rates: Array | list[float]) -> Array:
        """The least share of misses at each rate of false alarms."""
        misses: Array = np.interp(rates, self.false_alarms, self.misses)
        return misses

    def equal_point(self) -> _OperatingPoint:
        """Where misses and false alarms are equal."""
        excess = self.false_alarms - self.misses
        rate = float(np.interp(0, excess, self.misses))
        # The curve is a staircase, so its slope is taken over a stretch.
        reach = min(1, max(rate, 2 / len(self.targets)))
        before, after = np.interp([-reach, reach], excess, self.misses)
        steepness = (before - after) / (2 * reach)
        return _OperatingPoint(rate, rate, 1 - steepness, steepness)

    def point_at(self, rate: float) -> _OperatingPoint:
        """Where there are so many false alarms."""
        reach = max(rate / 2, 2 / len(self.impostors))
        low, high = max(0, rate - reach), min(1, rate + reach)
        before, misses, after = self.misses_at([low, rate, high])
        return _OperatingPoint(misses, rate, 1, (before - after) / (high - low))


def detect(costs: Array, labels: Array, groups: Array, group_count: int, detection: Detection) -> Detected:
    """From (n, C) costs, infinite with no reference. `labels` is -1 for an instance of no class.

    A dropped group moves each figure along its curve's slope: the jackknife of a threshold itself is erratic.
    """
    sums = {kind: np.zeros(group_count + 1) for kind in detection.chance}
    counts = np.zeros(group_count + 1)
    curve = np.zeros(len(CURVE_RATES))
    target_count = 0
    for scores, targets, impostors in _trials(costs, labels, detection.keywords):
        roc = _Roc(scores[targets], scores[impostors])
        curve += roc.misses_at(CURVE_RATES)
        target_count += len(targets)
        of_targets = _Side(-scores[targets], -roc.targets, groups[targets], group_count)
        of_impostors = _Side(scores[impostors], roc.impostors[::-1], groups[impostors], group_count)
        is_defined = (of_targets.remaining > 0) & (of_impostors.remaining > 0)
        counts[is_defined] += 1
        for kind, total in sums.items():
            point = roc.equal_point() if kind == "eer" else roc.point_at(detection.false_alarms)
            values = point.misses + point.misses_weight * of_targets.changes(point.misses)
            values += point.false_alarms_weight * of_impostors.changes(point.false_alarms)
            total[is_defined] += values[is_defined]
    errors = {kind: ratio(total, counts) for kind, total in sums.items()}
    return Detected(errors, ratio(curve, counts[-1]), target_count)


def _trials(costs: Array, labels: Array, keywords: tuple[int, ...]) -> Iterator[tuple[Array, Array, Array]]:
    """For each keyword that has both: every instance's score, and the indices of targets and of impostors."""
    if costs.shape[1] < 2:
        return
    lowest, second = np.partition(costs, 1, axis=1)[:, :2].astype(np.float64).T
    is_tested = np.isfinite(second) & ((labels < 0) | np.isfinite(costs[np.arange(len(labels)), labels]))
    for label in keywords or np.unique(labels[labels >= 0]).tolist():
        own = costs[:, label].astype(np.float64)
        is_scored = is_tested & np.isfinite(own)
        targets = np.flatnonzero(is_scored & (labels == label))
        impostors = np.flatnonzero(is_scored & (labels != label))
        if len(targets) and len(impostors):
            others = np.where(own == lowest, second, lowest)
            yield np.subtract(others, own, out=np.zeros(len(own)), where=is_scored), targets, impostors


class _Side:
    """One class's targets or impostors, with scores turned so that the highest are the errors."""

    def __init__(self, scores: Array, falling: Array, groups: Array, group_count: int) -> None:
        self._scores, self._falling, self._groups = scores, falling, groups
        self.remaining = len(scores) - np.bincount(groups, minlength=group_count + 1)
        """(G + 1,): how many there are without each group, and then with all."""

    def changes(self, share: float) -> Array:
        """(G + 1,): how this share of errors changes without each group, at the threshold that gives it."""
        errors = share * len(self._scores)
        threshold = self._falling[min(int(errors), len(self._scores) - 1)]
        beyond, at = self._groups[self._scores > threshold], self._groups[self._scores == threshold]
        size = len(self.remaining)
        # Those at the threshold share the errors that are left.
        share_at = (errors - len(beyond)) / len(at)
        by_group = np.bincount(beyond, minlength=size) + share_at * np.bincount(at, minlength=size)
        changes: Array = ratio(errors - by_group, self.remaining) - share
        changes[-1] = 0
        return changes
