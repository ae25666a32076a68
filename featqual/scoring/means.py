"""A pair metric's mean per class pair, with any one unit dropped."""

from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.metrics import PairMetric
from featqual.scoring import loops
from featqual.scoring.design import Codes, Design
from featqual.scoring.outcome import Outcome, defined_mean, ratio


@dataclass(frozen=True)
class BetweenClasses:
    classes: int

    def wanted(self, rows: Codes, columns: Codes) -> Array:
        wanted: Array = rows.label[:, None] != columns.label
        return wanted


class MeanReducer(BetweenClasses):
    def reduce(
        self, matrices: list[Array], wanted: Array, rows: Codes, columns: Codes, mirrored: bool
    ) -> tuple[Array, Array, int]:
        down, across = (np.zeros((len(side.id), self.classes, 2, 2)) for side in (rows, columns))
        undefined = loops.sum_tile(matrices[0], wanted, rows.places, columns.places, down, across)
        return down, across, undefined


class Means:
    """The tally of a pair metric."""

    def __init__(self, metric: PairMetric, design: Design) -> None:
        self.components = [metric]
        self.reducer = MeanReducer(len(design.classes))
        self._design = design
        self._sums = np.zeros((design.size, len(design.classes), 2, 2))
        self._undefined = 0

    def add(self, rows: Array, columns: Array, reduced: tuple[Array, Array, int]) -> None:
        self._sums[rows] += reduced[0]
        self._sums[columns] += reduced[1]
        self._undefined += reduced[2]

    def outcome(self) -> Outcome:
        codes = self._design.codes
        across, within = self._sums[:, :, 0], self._sums[:, :, 1]
        total = self._by_class(codes.label, across + within)
        means = []
        for unit in range(self._design.unit_count):
            members = np.flatnonzero(codes.unit == unit)
            # A pair inside the unit is met from both of its ends.
            touched = self._by_class(codes.label[members], across[members] + within[members] / 2)
            means.append(defined_mean(ratio(*(total - touched - touched.transpose(0, 2, 1)))))
        pairs = ratio(*(total + total.transpose(0, 2, 1)))
        values = np.array([*means, defined_mean(pairs)])
        return Outcome(full=values, tested=values, pairs=pairs, left_out=np.array(self._undefined))

    def _by_class(self, labels: Array, sums: Array) -> Array:
        """(instances, C, 2) -> (2, C, C): sums, then counts."""
        classes = sums.shape[1]
        cells = (labels[:, None].astype(np.int64) * classes + np.arange(classes)).ravel()
        totals = [np.bincount(cells, sums[..., part].ravel(), classes**2) for part in (0, 1)]
        return np.reshape(totals, (2, classes, classes))
