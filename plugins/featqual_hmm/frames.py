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
    """Instances in order of class, with whatever can be worked out once for many training sides."""

    def __init__(self, sequences: Sequences, labels: Array, classes: int, states: int) -> None:
        self.offsets, self.lengths = sequences.offsets, sequences.lengths
        self.labels, self.classes, self.states = labels, classes, states

    def of_frames(self, of_instances: Array) -> Array:
        return np.repeat(of_instances, self.lengths)

    def equal_spans(self) -> Array:
        """Each frame's state, if the states share every instance's time equally."""
        positions = np.arange(self.offsets[-1]) - self.of_frames(self.offsets[:-1])
        return np.asarray((2 * positions + 1) * self.states // self.of_frames(2 * self.lengths))

    @abstractmethod
    def estimator(self, training: Array) -> Callable[[Array], States]:
        """A function from each frame's state to the states fitted to the instances in the mask `training`."""
