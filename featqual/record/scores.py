"""How a classifier fared on each instance."""

from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array


@dataclass(frozen=True)
class InstanceScores:
    own: Array
    rival: Array
    rival_cost: Array

    @classmethod
    def of(cls, costs: Array, labels: Array) -> "InstanceScores":
        rows, others = np.arange(len(labels)), costs.copy()
        others[rows, labels] = np.inf
        return cls(costs[rows, labels], others.argmin(axis=1), others.min(axis=1))
