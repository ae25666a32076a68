"""Classifiers: each gives a test instance one cost per class."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.base import Context
from featqual.components.errors import InputError
from featqual.components.measures import Measure, check_finite, check_shape
from featqual.components.options import option
from featqual.components.pairs import PairComponent

MOST_FOR_TEMPLATES = 5000
"""The most instances of one class that templates are picked from, since that takes all their distances."""


@dataclass(frozen=True)
class DistanceClassifier(PairComponent):
    """A class's cost is the mean of its `k` smallest template distances. Write `distance`."""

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

    @property
    def is_nearest_neighbour(self) -> bool:
        return self.k == 1 and self.templates == "all"

    def check(self, labels: Array, speakers: Array) -> None:
        if self.templates == "all":
            return
        largest = np.bincount(labels).max()
        if largest > MOST_FOR_TEMPLATES:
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

        def report(splits_done: int, share: float) -> None:
            context.progress((splits_done + share) / len(splits))

        for number, split in enumerate(splits):
            classes, training_labels = np.unique(labels[split.training], return_inverse=True)
            split_context = replace(
                context, speakers=context.speakers[split.training], progress=partial(report, number)
            )
            # A copy, since a `fit` that keeps what it learns on `self` would leak it between splits.
            costs_of = copy.deepcopy(self).fit(sequences.take(split.training), training_labels, split_context)
            answer = np.asarray(costs_of(sequences.take(split.tests)), np.float64)
            where = f"the fold of {sequences.names[split.tests[0]]}" if sequences.names else "a fold"
            check_shape(self, answer, (len(split.tests), len(classes)), where)
            costs = np.full((len(split.tests), labels.max() + 1), np.inf)
            costs[:, classes] = answer
            yield costs


def checked_costs(classifier: Classifier, answer: Array, ids: Array, is_trained: Array) -> Array:
    """The costs that a classifier returned for the n instances in `ids`, as (n, C) float64.

    `is_trained` is a (C,) mask of the classes on the training side; the others' costs become infinite.
    Raises `PluginError` for any other shape, and for NaN or infinity as a trained class's cost.
    """
    costs = np.asarray(answer, np.float64)
    check_shape(classifier, costs, (len(ids), len(is_trained)), f"the fold of {ids[0]}")
    check_finite(classifier, costs[:, is_trained], ids)
    return np.where(is_trained, costs, np.inf)
