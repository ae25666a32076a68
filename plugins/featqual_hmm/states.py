"""What the two kinds of state have in common: the steps that they are fitted to."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

import numpy as np

from featqual import Array, Sequences


class States(Protocol):
    """Every class's fitted states. A cost is minus a log likelihood, less one that all states share.

    Costs come with (instances, steps) rows, which say where in them each step is.
    """

    def own_costs(self) -> tuple[Array, Array]:
        """(rows, states): the costs of the `LabelledSteps` in the states of their own class."""

    def costs(self, sequences: Sequences) -> tuple[Array, Array]:
        """(rows, states, classes), for any sequences."""


class LabelledSteps(ABC):
    """The instances in `order`, which is by class, and the work that all training sides share."""

    def __init__(self, labels: Array, order: Array, states: int, steps: int) -> None:
        self.labels, self.classes = labels[order], int(labels.max()) + 1
        self.states, self.steps = states, steps
        self.equal_spans = np.tile((2 * np.arange(steps) + 1) * states // (2 * steps), (len(order), 1))
        """(instances, steps): each step's state, if the states share every instance's time equally."""

    @abstractmethod
    def estimator(self, training: Array) -> Callable[[Array], States]:
        """A function from each step's state to the states fitted to the instances in the mask `training`."""
