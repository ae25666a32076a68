"""Pearson's r between metrics and a distance, per class pair."""

from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import DistanceClassifier
from featqual.components.metrics import PairMetric
from featqual.components.pairs import PairComponent
from featqual.scoring import loops
from featqual.scoring.design import Codes
from featqual.scoring.means import BetweenClasses
from featqual.scoring.outcome import ratio


def _empty(metrics: int, classes: int) -> tuple[Array, Array]:
    return np.zeros((metrics, classes, classes, 6)), np.full((metrics, classes, classes, 4), np.inf)


class CorrelationReducer(BetweenClasses):
    def reduce(
        self, matrices: list[Array], wanted: Array, rows: Codes, columns: Codes, mirrored: bool
    ) -> tuple[Array, Array]:
        *metrics, distances = matrices
        sums, lows = _empty(len(metrics), self.classes)
        for index, values in enumerate(metrics):
            loops.correlate_tile(
                values, distances, wanted, rows.label, columns.label, sums[index], lows[index]
            )
        return sums, lows


class Correlations:
    """The tally of the first paper's first stage."""

    def __init__(self, metrics: Sequence[PairMetric], classifier: DistanceClassifier, classes: int) -> None:
        self.components: list[PairComponent] = [*metrics, classifier]
        self.reducer = CorrelationReducer(classes)
        self._sums, self._lows = _empty(len(metrics), classes)

    def add(self, rows: Array, columns: Array, reduced: tuple[Array, Array]) -> None:
        self._sums += reduced[0]
        np.minimum(self._lows, reduced[1], out=self._lows)

    def pearson(self) -> Array:
        """(metrics, C, C), symmetric; NaN where the metric or the distance is constant."""
        n, x, y, xx, yy, xy = np.moveaxis(self._sums + self._sums.swapaxes(1, 2), 3, 0)
        low_x, minus_high_x, low_y, minus_high_y = np.moveaxis(
            np.minimum(self._lows, self._lows.swapaxes(1, 2)), 3, 0
        )
        varies = (low_x < -minus_high_x) & (low_y < -minus_high_y)
        spread = np.sqrt((n * xx - x * x).clip(0) * (n * yy - y * y).clip(0))
        return ratio(n * xy - x * y, spread * varies).clip(-1, 1)
