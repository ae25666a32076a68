"""Time normalisers: any number of frames in, a fixed number out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from featqual.components.arrays import Array
from featqual.components.base import Context
from featqual.components.measures import FrameConsumer


@dataclass(frozen=True)
class Normaliser(FrameConsumer, ABC):
    """Write `transform`, and `fit` too if it is trained."""

    @abstractmethod
    def transform(self, sequences: Sequence[Array]) -> Array:
        """n arrays of (T, p) -> (n, points, p). Each result depends on its own sequence alone."""

    def fit(self, sequences: Sequence[Array], labels: Array, context: Context) -> "Normaliser":
        """The normaliser fitted to one fold's training side, whose `labels` are 0 to C - 1."""
        return self

    @property
    def trained(self) -> bool:
        return type(self).fit is not Normaliser.fit
