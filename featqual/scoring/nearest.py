"""Each instance's nearest references of each class."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import DistanceClassifier
from featqual.scoring import loops
from featqual.scoring.design import Codes, Design
from featqual.scoring.error_rates import Costs, errors
from featqual.scoring.outcome import Outcome
from featqual.scoring.sweep import Tally


class Nearest(Tally):
    """The tally of a distance classifier: the 2k smallest distances in order, and the group of each."""

    def __init__(self, components: Sequence[DistanceClassifier], instances: int, classes: int) -> None:
        super().__init__(components, instances, classes)
        self._k = components[0].k
        self._distances = np.full((instances, classes, 2 * self._k), np.inf)
        self._groups = np.full(self._distances.shape, -1, np.int32)

    @staticmethod
    def bytes_needed(components: Sequence[DistanceClassifier]) -> int:
        return 24 * components[0].k

    @staticmethod
    def wanted(rows: Codes, columns: Codes) -> Array:
        return rows.may_refer_to(columns)

    def take(self, matrices: list[Array], wanted: Array, rows: Array, columns: Array, mirrored: bool) -> None:
        loops.keep_nearest(matrices[0], wanted, rows, columns, mirrored, self._distances, self._groups)

    def merge(self, other: Self, places: Array) -> None:
        loops.merge_nearest(self._distances, self._groups, places, other._distances, other._groups)

    def outcome(self, design: Design) -> Outcome:
        return errors(self._costs, design)

    def _costs(self, members: Array) -> Costs:
        distances, groups = self._distances[members], self._groups[members]
        nearest = groups[..., : self._k].copy()
        if self._k == 1:
            return Costs(distances, nearest)
        costs = [mean_of_nearest(distances, self._k)]
        for slot in range(self._k):
            same = groups == groups[..., slot, None]
            costs.append(mean_of_nearest(np.where(same, np.inf, distances), self._k))
            nearest[..., slot][same[..., :slot].any(axis=-1)] = -1
        return Costs(np.stack(costs, axis=-1), nearest)


def mean_of_nearest(distances: Array, k: int) -> Array:
    """Along the last axis: the mean of the k smallest, or of as many as are finite; infinite if none is."""
    nearest = np.sort(distances, axis=-1)[..., :k]
    finite = np.isfinite(nearest)
    count = finite.sum(axis=-1)
    return np.where(count > 0, nearest.sum(axis=-1, where=finite) / np.maximum(count, 1), np.inf)
