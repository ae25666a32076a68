"""Classifiers: each gives a test instance one cost per class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from featqual.components.arrays import Array
from featqual.components.base import Context
from featqual.components.errors import InputError
from featqual.components.measures import Measure
from featqual.components.metrics import Trial
from featqual.components.options import option
from featqual.components.pairs import PairComponent

MOST_FOR_TEMPLATES = 5000


@dataclass(frozen=True)
class DistanceClassifier(PairComponent):
    """A class's cost is the mean of its `k` smallest template distances. Write `distance`."""

    scored_as = "distance"
    classifies = is_share = True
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
    classifies = is_share = True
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

    def split_costs(self, trial: Trial, splits: Sequence[Split]) -> Iterable[Array] | None:
        """Override it to share work between folds. By default it gives None, and `fit` is called for each.

        For each split: what `fit` on its training side of `trial.references` gives for its tests in
        `trial.tests`. That is (tests, classes on its training side), with the classes in order.
        """
        return None
