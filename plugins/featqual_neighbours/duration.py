"""A baseline that hears nothing but length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import featqual
from featqual import Array


@dataclass(frozen=True)
class Duration(featqual.DistanceClassifier):
    """Baseline: the absolute log ratio of two instances' frame counts."""

    name = "duration"
    reads = "both"
    symmetric = True
    depends_on_scale = False

    def distance(self, a: Array, b: Array) -> float:
        return float(Duration.pairwise(self, [a], [b])[0, 0])

    def pairwise(self, rows: Sequence[Array], columns: Sequence[Array]) -> Array:
        row_lengths = np.array([len(row) for row in rows])
        column_lengths = np.array([len(column) for column in columns])
        if not (row_lengths.all() and column_lengths.all()):
            raise featqual.InputError("duration got an empty instance. Give each at least one frame.")
        # One log of one ratio, so that 6 frames are exactly as far from 4 as from 9.
        longer = np.maximum.outer(row_lengths, column_lengths)
        shorter = np.minimum.outer(row_lengths, column_lengths)
        distances: Array = np.log(longer / shorter)
        return distances
