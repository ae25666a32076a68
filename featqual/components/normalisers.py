"""Time normalisers: any number of frames in, a fixed number out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.base import Context, defining_class
from featqual.components.errors import PluginError
from featqual.components.measures import FrameConsumer, check_finite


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
        return defining_class(type(self), "fit") is not Normaliser


def checked_normaliser(normaliser: Normaliser, fitted: object) -> Normaliser:
    """What `normaliser.fit` returned. Raises `PluginError` if that is no normaliser."""
    if not isinstance(fitted, Normaliser):
        raise PluginError(f"{normaliser.name}'s fit must return a Normaliser, not {type(fitted).__name__}.")
    return fitted


def checked_frames(normaliser: Normaliser, answer: Array, ids: Array) -> Array:
    """What `normaliser.transform` returned for the n instances in `ids`, as an (n, points, p) array.

    Raises `PluginError` for any other shape, and for NaN or infinity.
    """
    frames = np.asarray(answer)
    if frames.ndim != 3 or len(frames) != len(ids) or not frames.size:
        raise PluginError(
            f"{normaliser.name} returned the wrong shape, {frames.shape} in place of "
            f"({len(ids)}, points, p), for the instances from {ids[0]} on."
        )
    check_finite(normaliser, frames, ids)
    return frames
