"""Classifiers: each gives a test instance one cost per class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from featqual.components.arrays import Array
from featqual.components.base import Component, Context
from featqual.components.errors import InputError
from featqual.components.options import option
from featqual.components.pairs import PairComponent


@dataclass(frozen=True)
class DistanceClassifier(PairComponent):
    """A class's cost is the mean of its `k` smallest template distances. Write `distance`."""

    k: int = option(1, "smallest template distances to average", minimum=1, maximum=100, kw_only=True)
    templates: int | Literal["all"] = option(
        "all", "templates per class, picked by modified k-means", minimum=1, kw_only=True
    )

    def __post_init__(self) -> None:
        if self.templates != "all" and self.k > self.templates:
            raise InputError(f"k={self.k} is more than templates={self.templates}. Lower k.")

    @abstractmethod
    def distance(self, a: Array, b: Array) -> float:
        """How far test instance `a` is from reference `b`; both are (T, p)."""

    def pair(self, a: Array, b: Array) -> float:
        return self.distance(a, b)


@dataclass(frozen=True)
class Classifier(Component, ABC):
    """A trained classifier, such as a probe. Write `fit`."""

    fixed_length: ClassVar[bool] = True
    """True if all instances must have the same number of frames. With no normaliser they get `pool`."""

    @abstractmethod
    def fit(
        self, sequences: Sequence[Array], labels: Array, context: Context
    ) -> Callable[[Sequence[Array]], Array]:
        """Train on one fold's training side, whose `labels` are 0 to C - 1, each at least once.

        Returns a function from n sequences to their (n, C) costs, lowest for the likeliest class.
        """
