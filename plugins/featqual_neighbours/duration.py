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
        down, across = np.array([len(row) for row in rows]), np.array([len(column) for column in columns])
        if not (down.all() and across.all()):
            raise featqual.InputError("duration got an empty instance. Give each at least one frame.")
        # One log of one ratio, so that 6 frames are exactly as far from 4 as from 9.
        distances: Array = np.log(np.maximum.outer(down, across) / np.minimum.outer(down, across))
        return distances
