"""Metrics: of two instances, or of the whole sample."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol, TypeVar

import numpy as np

from featqual.components.arrays import Array, SequenceSource
from featqual.components.base import Component
from featqual.components.pairs import PairComponent

Task = TypeVar("Task")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class PairMetric(PairComponent):
    """A score of two instances of different classes, averaged per class pair. Write `score`."""

    higher_is_better: ClassVar[bool]
    is_share: ClassVar[bool] = False
    """True if it lies in [0, 1], so that its interval does too."""
    may_be_undefined: ClassVar[bool] = False
    """True if NaN means that a pair has no value: it is then left out and counted, and is no fault."""

    @abstractmethod
    def score(self, a: Array, b: Array) -> float:
        """The value for the frames of two instances, each (T, p)."""

    def pair(self, a: Array, b: Array) -> float:
        return self.score(a, b)


class Executor(Protocol):
    """The run's threads or cluster."""

    def map(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task], *, total: int, description: str
    ) -> Iterator[Answer]:
        """`function` of each task, in order, with a progress bar. Both must be picklable.

        Only a few tasks are drawn ahead, so a generator that loads each task's data bounds the memory.
        """
        ...


@dataclass(frozen=True)
class Trial:
    """One front end's view of the sample. Each array has one integer code per instance."""

    tests: SequenceSource
    """The instances as heard in this condition, so with any noise."""
    references: SequenceSource
    """The same instances, clean."""
    members: Array
    """The indices of the instances to score. Ignore all others."""
    labels: Array
    speakers: Array
    """-1 where unknown."""
    items: Array
    """-1 where unknown."""
    folds: Array
    units: Array
    """What the jackknife drops: speakers, or seeded groups of instances."""
    class_count: int
    unit_count: int
    executor: Executor

    def without(self, unit: int) -> "Trial":
        return replace(self, members=self.members[self.units[self.members] != unit])


@dataclass(frozen=True)
class Score:
    """A corpus metric's value, with what its interval needs. Undefined is NaN."""

    value: float
    replicates: Array
    """(unit_count,): the value with each unit dropped."""
    pairs: Array | None = None
    """(class_count, class_count), symmetric: the value per class pair, if there is one."""


@dataclass(frozen=True)
class CorpusMetric(Component, ABC):
    """A score of the whole sample. Write `score`."""

    higher_is_better: ClassVar[bool]
    is_share: ClassVar[bool] = False
    """True if it lies in [0, 1], so that its interval does too."""
    chance: ClassVar[float | None] = None
    """The value of features that know nothing of the classes, if it is fixed."""

    @abstractmethod
    def score(self, trial: Trial) -> float:
        """The value over `trial.members`, or NaN if they give none."""

    def estimate(self, trial: Trial) -> Score:
        """The value and its jackknife replicates. Override it to get them all in one pass."""
        replicates = [self.score(trial.without(unit)) for unit in range(trial.unit_count)]
        return Score(self.score(trial), np.array(replicates, float))

    def check(self, labels: Array, speakers: Array) -> None:
        """Raise `InputError`, before any work, if a sample with these codes cannot be scored."""


@dataclass(frozen=True)
class ErrorMetric(Component):
    """A metric that is the pair error of a classifier, as n3 is of `knn`. Name the `classifier`."""

    classifier: ClassVar[str]
