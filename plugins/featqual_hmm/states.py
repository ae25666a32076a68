"""What the two kinds of state have in common: the steps that they are fitted to."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

import numpy as np

from featqual import Array, Sequences


class States(Protocol):
    """Every class's fitted states. A cost is minus a log likelihood, less one that all states share.

    Equal neighbouring steps share one row of costs. So costs come with an (instances, steps) array that
    gives each step's row.
    """

    def training_costs(self) -> tuple[Array, Array]:
        """(rows, states) costs of the `LabelledSteps` in the states of their class, and each step's row."""

    def costs(self, sequences: Sequences) -> tuple[Array, Array]:
        """(rows, states, classes) costs of any sequences, and each step's row."""


class LabelledSteps(ABC):
    """The instances in `order`, which is by class, and the work that all training sides share."""

    def __init__(self, labels: Array, order: Array, state_count: int, step_count: int) -> None:
        self.labels = labels[order]
        self.class_count = int(labels.max()) + 1
        self.state_count = state_count
        self.step_count = step_count
        state_at_step_centre = (2 * np.arange(step_count) + 1) * state_count // (2 * step_count)
        self.equal_spans = np.tile(state_at_step_centre, (len(order), 1))
        """(instances, steps): each step's state, if the states share every instance's time equally."""

    @abstractmethod
    def estimator(self, training: Array) -> Callable[[Array], States]:
        """A function that fits states to the instances in the mask `training`.

        It takes the (instances, steps) paths, which give each step's state.
        """
