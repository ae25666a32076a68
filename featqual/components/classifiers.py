"""Classifiers: each gives a test instance one cost per class."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import Context
from featqual.components.errors import InputError, PluginError
from featqual.components.measures import Measure
from featqual.components.options import option
from featqual.components.pairs import PairComponent

MOST_FOR_TEMPLATES = 5000


@dataclass(frozen=True)
class DistanceClassifier(PairComponent):
    """A class's cost is the mean of its `k` smallest template distances. Write `distance`."""

    scored_as = "distance"
    classifies = True
    is_share = True
    is_error = True
    higher_is_better = False

    k: int = option(1, "smallest template distances to average", minimum=1, maximum=100, kw_only=True)
    templates: int | Literal["all"] = option(
        "all", "templates per class, picked by modified k-means", minimum=1, kw_only=True
    )

    def __post_init__(self) -> None:
        if self.templates != "all" and self.k > self.templates:
            raise InputError(f"k={self.k} is more than templates={self.templates}. Lower k.")

    def check(self, labels: Array, speakers: Array) -> None:
        if self.templates != "all" and (largest := np.bincount(labels).max()) > MOST_FOR_TEMPLATES:
            raise InputError(
                f"{self.name}:templates={self.templates} compares all instances of a class with each other, "
                f"and one has {largest:,}; the limit is {MOST_FOR_TEMPLATES:,}. "
                "Lower --per-class, or use templates=all."
            )

    @abstractmethod
    def distance(self, a: Array, b: Array) -> float:
        """How far test instance `a` is from reference `b`; both are (T, p)."""

    def pair(self, a: Array, b: Array) -> float:
        return self.distance(a, b)


@dataclass(frozen=True)
class Split:
    """The indices of the instances that are tested, and of those that may be trained on for them."""

    tests: Array
    training: Array


@dataclass(frozen=True)
class Classifier(Measure, ABC):
    """A trained classifier, such as a probe. Write `fit`."""

    scored_as = "fit"
    classifies = True
    is_share = True
    is_error = True
    higher_is_better = False
    fixed_length: ClassVar[bool] = True

    @property
    def trained(self) -> bool:
        return True

    @abstractmethod
    def fit(
        self, sequences: Sequence[Array], labels: Array, context: Context
    ) -> Callable[[Sequence[Array]], Array]:
        """Train on one fold's training side, whose `labels` are 0 to C - 1, each at least once.

        Returns a function from n sequences to their (n, C) costs, lowest for the likeliest class.
        """

    def cross_validate(
        self, sequences: Sequences, labels: Array, splits: Sequence[Split], context: Context
    ) -> Iterator[Array]:
        """For each split, the costs of its tests after `fit`. Override it to share work between splits.

        `sequences`, `labels` and `context.speakers` cover all instances. Each answer has a column for
        every class up to the highest label, and is infinite for those that the split does not train on.
        """
        for number, split in enumerate(splits):
            classes, trained = np.unique(labels[split.training], return_inverse=True)
            own = replace(
                context,
                speakers=context.speakers[split.training],
                progress=lambda share, done=number: context.progress((done + share) / len(splits)),  # type: ignore[misc]
            )
            # A copy, since a `fit` that keeps what it learns on `self` would leak it between splits.
            costs_of = copy.deepcopy(self).fit(sequences.take(split.training), trained, own)
            found = np.asarray(costs_of(sequences.take(split.tests)), np.float64)
            if found.shape != (expected := (len(split.tests), len(classes))):
                where = f", for the fold of {sequences.names[split.tests[0]]}" if sequences.names else ""
                raise PluginError(
                    f"{self.name} returned the wrong shape, {found.shape} in place of {expected}{where}."
                )
            costs = np.full((len(split.tests), labels.max() + 1), np.inf)
            costs[:, classes] = found
            yield costs
