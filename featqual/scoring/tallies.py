"""Scores the measures that need every pair of instances: pair metrics, and nearest references."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import DistanceClassifier, Split
from featqual.components.pairs import PairComponent
from featqual.execution.workers import Workers
from featqual.scoring import loops
from featqual.scoring.design import Codes, Design
from featqual.scoring.error_rates import Costs, classifier_outcome, mean_of_nearest
from featqual.scoring.outcome import Outcome, matrix_type, members_of, ratio, sum_and_count
from featqual.scoring.scorer import Scorer, SplitFrames
from featqual.scoring.sweep import Sweep, Tally, TileValues


class ClassPairMeans(Tally):
    """The tally of a pair metric: enough to give its mean per class pair with any one group dropped."""

    def __init__(self, components: Sequence[PairComponent], instance_count: int, class_count: int) -> None:
        super().__init__(components, instance_count, class_count)
        # The last axis is (sum, count). `loops.sum_tile` says what is added.
        self._by_instance = np.zeros((instance_count, class_count, 2))
        self._within_groups = np.zeros((class_count, class_count, 2))
        self._undefined_count = 0

    def sweep(self, frames: SplitFrames, split: Split) -> Sweep:
        """The tests against each other, so a condition is heard on both sides."""
        return Sweep(self, frames.tests, frames.tests, (split.tests, split.tests))

    def take(self, tile: TileValues) -> None:
        self._undefined_count += loops.sum_tile(
            tile.matrices[0], tile.wanted, tile.rows, tile.columns, self._by_instance, self._within_groups
        )

    def merge(self, other: Self, places: Array) -> None:
        self._by_instance[places] += other._by_instance
        self._within_groups += other._within_groups
        self._undefined_count += other._undefined_count

    def outcome(self, design: Design) -> Outcome:
        """The mean over the class pairs of each class pair's mean."""
        labels = design.codes.label
        # A pair within a group gave each of its instances only half. This is the other half.
        totals = self._within_groups + self._within_groups.swapaxes(0, 1)
        totals /= 2
        for label, members in enumerate(members_of(labels, self.class_count)):
            totals[label] += self._by_instance[members].sum(axis=0)
        pair_means = ratio(totals[..., 0], totals[..., 1])

        sums = np.tile(sum_and_count(pair_means), (design.group_count + 1, 1))
        for group, members in enumerate(members_of(design.codes.group, design.group_count)):
            # Without a group, only the rows and columns of its members' classes change.
            classes, rows = np.unique(labels[members], return_inverse=True)
            dropped = np.zeros((len(classes), self.class_count, 2))
            for row, member in zip(rows.tolist(), members.tolist(), strict=True):
                dropped[row] += self._by_instance[member]
            dropped[:, classes] += dropped[:, classes].swapaxes(0, 1)
            remaining = totals[classes] - dropped
            sums[group] += _sum_of_rows_and_columns(ratio(remaining[..., 0], remaining[..., 1]), classes)
            sums[group] -= _sum_of_rows_and_columns(pair_means[classes], classes)
        values = ratio(sums[:, 0], sums[:, 1])

        (metric,) = self.components
        chance = math.nan if metric.chance is None else metric.chance
        pairs = pair_means.astype(matrix_type(self.class_count))
        return Outcome(values, values, chance, pairs=pairs, left_out=self._undefined_count)


def _sum_of_rows_and_columns(rows: Array, classes: Array) -> Array:
    """`sum_and_count` over these classes' rows and columns of a symmetric matrix, given just the `rows`."""
    total: Array = 2 * sum_and_count(rows) - sum_and_count(rows[:, classes])
    return total


class NearestReferences(Tally):
    """The tally of a distance classifier: for each instance and class, 2k distances and their groups.

    They are in rising order, with at most k from one group. So without any group, the best k are among them.
    """

    wants_own_fold = False

    def __init__(
        self, components: Sequence[DistanceClassifier], instance_count: int, class_count: int
    ) -> None:
        super().__init__(components, instance_count, class_count)
        self._k = components[0].k
        self._distances = np.full((instance_count, class_count, 2 * self._k), np.inf)
        self._groups = np.full(self._distances.shape, -1, np.int32)

    @staticmethod
    def bytes_per_cell(components: Sequence[DistanceClassifier]) -> int:
        return 24 * components[0].k

    @staticmethod
    def wanted(rows: Codes, columns: Codes) -> Array:
        return rows.may_refer_to(columns)

    def sweep(self, frames: SplitFrames, split: Split) -> Sweep:
        """The tests against the training side."""
        return Sweep(self, frames.tests, frames.references, (split.tests, split.training))

    def take(self, tile: TileValues) -> None:
        (matrix,) = tile.matrices
        loops.keep_nearest(
            matrix, tile.wanted, tile.rows, tile.columns, tile.mirrored, self._distances, self._groups
        )

    def merge(self, other: Self, places: Array) -> None:
        loops.merge_nearest(self._distances, self._groups, places, other._distances, other._groups)

    def outcome(self, design: Design) -> Outcome:
        """The errors, where a class's cost is the mean of its k smallest distances."""
        return classifier_outcome(self._costs_of, design)

    def _costs_of(self, members: Array) -> Costs:
        distances, groups = self._distances[members], self._groups[members]
        nearest_groups = groups[..., : self._k].copy()
        if self._k == 1:  # the two distances are already the cost, and the cost without its group
            return Costs(distances, nearest_groups)
        costs = [mean_of_nearest(distances, self._k)]
        for slot in range(self._k):
            in_group = groups == groups[..., slot, None]
            costs.append(mean_of_nearest(np.where(in_group, np.inf, distances), self._k))
            is_repeat = in_group[..., :slot].any(axis=-1)
            nearest_groups[is_repeat, slot] = -1
        return Costs(np.stack(costs, axis=-1), nearest_groups)


class TallyScorer(Scorer[Any]):
    """Scores a measure by having sweeps fill its tally."""

    def __init__(
        self, measure: PairComponent, design: Design, tally_class: type[ClassPairMeans | NearestReferences]
    ) -> None:
        super().__init__(measure, design)
        self._tally_class = tally_class

    @cached_property
    def _tally(self) -> ClassPairMeans | NearestReferences:
        return self._tally_class([self.measure], self.design.size, len(self.design.classes))

    def add(self, frames: SplitFrames, workers: Workers) -> list[Sweep]:
        return [self._tally.sweep(frames, frames.split or self.design.all_folds)]

    def outcome(self) -> Outcome:
        return self._tally.outcome(self.design)

    @property
    def bytes_per_cell(self) -> int:
        return self._tally_class.bytes_per_cell([self.measure])
