"""Pearson's r between metrics and a distance, per class pair, for `featqual study`."""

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
from featqual.scoring.sweep import Sweep, Tally, TileValues, run_sweeps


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
    moments = _Moments(components, design.size, len(design.classes))
    tests = design.all_folds.tests
    for normalised in Normalising(normaliser, design, workers).frames([(frames, frames)]):
        sweep = Sweep(moments, normalised.tests, normalised.tests, (tests, tests))
        run_sweeps([sweep], design, workers, all_folds=True)
    return moments.pearson()


class _Moments(Tally):
    """For each metric x, the distance y and each class pair: what `loops.correlate_tile` adds up."""

    def __init__(self, components: Sequence[PairComponent], instance_count: int, class_count: int) -> None:
        super().__init__(components, instance_count, class_count)
        shape = len(components) - 1, class_count, class_count
        self._sums = np.zeros((*shape, 6))
        self._lows = np.full((*shape, 4), np.inf)

    def take(self, tile: TileValues) -> None:
        *metrics, distances = tile.matrices
        for values, sums, lows in zip(metrics, self._sums, self._lows, strict=True):
            loops.correlate_tile(values, distances, tile.wanted, tile.rows, tile.columns, sums, lows)

    def merge(self, other: Self, places: Array) -> None:
        self._sums += other._sums
        np.minimum(self._lows, other._lows, out=self._lows)

    def pearson(self) -> Array:
        """(metrics, C, C), over the pairs of instances in either order."""
        sums = self._sums + self._sums.swapaxes(1, 2)
        lows = np.minimum(self._lows, self._lows.swapaxes(1, 2))
        n, x, y, xx, yy, xy = np.moveaxis(sums, 3, 0)
        low_x, minus_high_x, low_y, minus_high_y = np.moveaxis(lows, 3, 0)
        # The extremes tell a constant for certain, where rounding could leave it a variance.
        both_vary = (low_x < -minus_high_x) & (low_y < -minus_high_y)
        spread = np.sqrt((n * xx - x * x).clip(0) * (n * yy - y * y).clip(0))
        return ratio(n * xy - x * y, np.where(both_vary, spread, 0)).clip(-1, 1)
