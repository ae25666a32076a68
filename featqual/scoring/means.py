"""A pair metric's mean per class pair, with any one jackknife group dropped."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.pairs import PairComponent
from featqual.scoring import loops
from featqual.scoring.design import Design
from featqual.scoring.outcome import Outcome, matrix_type, members_of, ratio, sum_and_count
from featqual.scoring.sweep import Tally


class Means(Tally):
    """The tally of a pair metric. `loops.sum_tile` says what it holds."""

    def __init__(self, components: Sequence[PairComponent], instances: int, classes: int) -> None:
        super().__init__(components, instances, classes)
        self._sums = np.zeros((instances, classes, 2))
        self._within = np.zeros((classes, classes, 2))
        self._undefined = 0

    def take(self, matrices: list[Array], wanted: Array, rows: Array, columns: Array, mirrored: bool) -> None:
        self._undefined += loops.sum_tile(matrices[0], wanted, rows, columns, self._sums, self._within)

    def merge(self, other: Self, places: Array) -> None:
        self._sums[places] += other._sums
        self._within += other._within
        self._undefined += other._undefined

    def outcome(self, design: Design) -> Outcome:
        labels = design.codes.label
        totals = self._within + self._within.swapaxes(0, 1)
        totals /= 2
        for label, members in enumerate(members_of(labels, self.classes)):
            totals[label] += self._sums[members].sum(axis=0)
        pairs = ratio(totals[..., 0], totals[..., 1])
        sums = np.tile(sum_and_count(pairs), (design.group_count + 1, 1))
        for group, members in enumerate(members_of(design.codes.group, design.group_count)):
            # Only the rows and columns of the group's own classes change.
            own, rows = np.unique(labels[members], return_inverse=True)
            touched = np.zeros((len(own), self.classes, 2))
            for row, member in zip(rows.tolist(), members.tolist(), strict=True):
                touched[row] += self._sums[member]
            touched[:, own] += touched[:, own].swapaxes(0, 1)
            rest = totals[own] - touched
            for sign, means in ((1, ratio(rest[..., 0], rest[..., 1])), (-1, pairs[own])):
                sums[group] += sign * (2 * sum_and_count(means) - sum_and_count(means[:, own]))
        values = ratio(sums[:, 0], sums[:, 1])
        return Outcome(values, values, pairs.astype(matrix_type(self.classes)), np.array(self._undefined))
