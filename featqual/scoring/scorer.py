"""What the scorers of all kinds of measure have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.classifiers import Split
from featqual.components.measures import Measure
from featqual.execution.workers import Workers
from featqual.scoring.design import Design
from featqual.scoring.outcome import Outcome
from featqual.scoring.sweep import Sweep

Scored = TypeVar("Scored", bound=Measure)


@dataclass(frozen=True, eq=False)
class Reordered:
    """A `SequenceSource` of another's sequences at the indices in `order`."""

    source: SequenceSource
    order: Array

    @property
    def lengths(self) -> Array:
        lengths: Array = self.source.lengths[self.order]
        return lengths

    @property
    def width(self) -> int:
        return self.source.width

    @property
    def discrete(self) -> bool:
        return self.source.discrete

    def take(self, indices: Array) -> Sequences:
        return self.source.take(self.order[indices])


@dataclass(frozen=True)
class SplitFrames:
    """Every instance's frames, after any normaliser."""

    tests: SequenceSource
    """As heard in the condition."""
    references: SequenceSource
    """As trained on. The very object `tests`, where they are the same."""
    split: Split | None
    """The one split that these frames are fitted to and serve; None if they serve all folds."""


class Scorer(ABC, Generic[Scored]):
    """Takes one measure's frames, for all folds at once or a split at a time, and then gives its outcome."""

    def __init__(self, measure: Scored, design: Design) -> None:
        self.measure = measure
        self.design = design

    @abstractmethod
    def add(self, frames: SplitFrames, workers: Workers) -> list[Sweep]:
        """Score these frames. Returns any sweep that it needs the caller to run, which others may share."""

    @abstractmethod
    def outcome(self) -> Outcome:
        """The result of all the frames that were added. A classifier's has no chance levels yet."""

    @property
    def bytes_per_cell(self) -> int:
        """The memory that it takes for each instance and class."""
        return 0

    def widening(self, outcome: Outcome) -> float:
        """The factor on its standard errors that makes up for not training again without each group."""
        return 1
