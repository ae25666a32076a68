"""What the two kinds of state have in common: the frames that they are fitted to."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

import numpy as np

from featqual import Array, Sequences


class States(Protocol):
    """Every class's fitted states. A cost is minus a log likelihood, less one that all states share."""

    def own_costs(self) -> Array:
        """(frames, states): the cost of each of the `LabelledFrames` in the states of its own class."""

    def costs(self, values: Array) -> Array:
        """(frames, states, classes), for any frames."""


class LabelledFrames(ABC):
    """The instances in `order`, which is by class, and the work that all training sides share."""

    def __init__(self, sequences: Sequences, labels: Array, order: Array, states: int) -> None:
        self.labels, self.classes, self.states = labels[order], int(labels.max()) + 1, states
        self.lengths = sequences.lengths[order]
        self.offsets = np.append(0, self.lengths.cumsum())
        positions = np.arange(self.offsets[-1]) - self.of_frames(self.offsets[:-1])
        self.rows = positions + self.of_frames(sequences.offsets[order])
        """Where each frame is in `sequences.values`."""
        self.equal_spans = (2 * positions + 1) * states // self.of_frames(2 * self.lengths)
        """Each frame's state, if the states share every instance's time equally."""

    def of_frames(self, of_instances: Array) -> Array:
        return np.repeat(of_instances, self.lengths)

    @abstractmethod
    def estimator(self, training: Array) -> Callable[[Array], States]:
        """A function from each frame's state to the states fitted to the instances in the mask `training`."""
