"""Pearson's r between metrics and a distance, per class pair: the first paper's first stage."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from featqual.components.arrays import Array, SequenceSource
from featqual.components.normalisers import Normaliser
from featqual.components.pairs import PairComponent
from featqual.execution.workers import Workers
from featqual.scoring import loops
from featqual.scoring.design import Design
from featqual.scoring.normalising import Normalising
from featqual.scoring.outcome import ratio
from featqual.scoring.sweep import Tally, sweep


def correlations(
    components: Sequence[PairComponent],
    normaliser: Normaliser | None,
    frames: SequenceSource,
    design: Design,
    workers: Workers,
) -> Array:
    """(metrics, C, C), symmetric; NaN where the metric or the distance is constant.

    `components` are the metrics, then the distance. The normaliser must need no training.
    """
    moments, tests = Moments(components, design.size, len(design.classes)), design.all_folds.tests
    for tiler, _ in Normalising(normaliser, design, workers).frames([(frames, frames)]):
        sweep([moments], tiler, (tests, tests), design.codes)
    return moments.pearson()


class Moments(Tally):
    def __init__(self, components: Sequence[PairComponent], instances: int, classes: int) -> None:
        super().__init__(components, instances, classes)
        shape = len(components) - 1, classes, classes
        self._sums, self._lows = np.zeros((*shape, 6)), np.full((*shape, 4), np.inf)

    def take(self, matrices: list[Array], wanted: Array, rows: Array, columns: Array, mirrored: bool) -> None:
        *metrics, distances = matrices
        for values, sums, lows in zip(metrics, self._sums, self._lows, strict=True):
            loops.correlate_tile(values, distances, wanted, rows, columns, sums, lows)

    def merge(self, other: Self, places: Array) -> None:
        self._sums += other._sums
        np.minimum(self._lows, other._lows, out=self._lows)

    def pearson(self) -> Array:
        n, x, y, xx, yy, xy = np.moveaxis(self._sums + self._sums.swapaxes(1, 2), 3, 0)
        low_x, minus_high_x, low_y, minus_high_y = np.moveaxis(
            np.minimum(self._lows, self._lows.swapaxes(1, 2)), 3, 0
        )
        varies = (low_x < -minus_high_x) & (low_y < -minus_high_y)
        spread = np.sqrt((n * xx - x * x).clip(0) * (n * yy - y * y).clip(0))
        return ratio(n * xy - x * y, spread * varies).clip(-1, 1)
