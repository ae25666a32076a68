"""Metrics: of two instances, or of the whole sample."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from featqual.components.arrays import Array, SequenceSource
from featqual.components.errors import PluginError
from featqual.components.measures import Measure, check_shape
from featqual.components.pairs import PairComponent
from featqual.components.table import Table
from featqual.components.tiles import Executor, Tile, Tiler


@dataclass(frozen=True)
class PairMetric(PairComponent):
    """A score of two instances of different classes, averaged per class pair. Write `score`."""

    @abstractmethod
    def score(self, a: Array, b: Array) -> float:
        """The value for the frames of two instances, each (T, p)."""

    def pair(self, a: Array, b: Array) -> float:
        return self.score(a, b)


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
    """From 0 to `class_count` - 1."""
    speakers: Array
    """-1 where unknown."""
    items: Array
    """-1 where unknown."""
    folds: Array
    """-1 for an instance that is only trained on."""
    units: Array
    """The jackknife group, such as the speaker, that each is dropped with; -1 is never dropped."""
    class_count: int
    unit_count: int
    """The number of jackknife groups."""
    executor: Executor
    instances: Table = field(default_factory=lambda: Table({}))
    """Every column that the instances have, such as a corpus's `previous`, `next` and `duration`."""
    seed: int = 0

    @property
    def origins(self) -> Array:
        """Instances that share a code other than -1 hold the same sound, and should not be compared."""
        if "origin" not in self.instances.columns:
            return np.full(len(self.labels), -1, np.int32)
        return self.instances.text("origin").known()[1]

    def tiles(
        self,
        component: PairComponent,
        parts: Sequence[tuple[Array, Array]],
        wanted: Callable[[Array, Array], Array],
    ) -> Iterator[Tile]:
        """The component's values among `tests`, computed on the run's executor, in the order of `parts`.

        A part is the indices of some rows and of some columns. Where they are one array and the component
        is symmetric, each pair of two instances comes once. `wanted(rows, columns)` gives a mask of the
        pairs to compute, and a tile with none is skipped.
        """
        has_ids = "id" in self.instances.columns
        names = self.instances.text("id").texts() if has_ids else range(len(self.labels))
        tiler = Tiler(self.tests, self.tests, np.array(names, object), self.executor)
        return tiler.tiles(component, parts, wanted)

    def without(self, unit: int) -> "Trial":
        """The same trial, less the members of this jackknife group."""
        return replace(self, members=self.members[self.units[self.members] != unit])


@dataclass(frozen=True)
class Score:
    """A corpus metric's value, with what its interval needs. Undefined is NaN."""

    value: float
    replicates: Array
    """(unit_count,): the value with each jackknife group dropped."""
    pairs: Array | None = None
    """(class_count, class_count), symmetric: the value per class pair, if there is one."""
    chance: float | None = None
    """The value with shuffled labels, where the metric has no fixed `chance`."""


@dataclass(frozen=True)
class CorpusMetric(Measure, ABC):
    """A score of the whole sample. Write `score`."""

    @abstractmethod
    def score(self, trial: Trial) -> float:
        """The value over `trial.members`, or NaN if they give none."""

    def estimate(self, trial: Trial) -> Score:
        """The value and its jackknife replicates. Override it to get them all in one pass."""
        replicates = [self.score(trial.without(group)) for group in range(trial.unit_count)]
        return Score(self.score(trial), np.array(replicates, float))


def checked_score(metric: CorpusMetric, score: object, trial: Trial) -> Score:
    """What `metric.estimate` returned for this trial.

    Raises `PluginError` if it is no `Score`, if an array has the wrong shape, or if a value is infinite.
    """
    if not isinstance(score, Score):
        raise PluginError(f"{metric.name}'s estimate must return a Score, not {type(score).__name__}.")
    check_shape(metric, score.replicates, (trial.unit_count,), "its replicates, one to a jackknife group")
    if score.pairs is not None:
        check_shape(metric, score.pairs, (trial.class_count, trial.class_count), "its class pairs")
    if np.isinf([score.value, *score.replicates]).any():
        raise PluginError(f"{metric.name} returned infinity, as its value or as a replicate.")
    return score


@dataclass(frozen=True)
class ErrorMetric(Measure):
    """A metric that is the two-class error of a classifier. Name the `classifier`."""

    higher_is_better = False
    classifier: ClassVar[str]

    @property
    def error_of(self) -> str:
        return self.classifier
