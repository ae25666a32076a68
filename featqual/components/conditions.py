"""Conditions: what a channel, a room or noise does to audio before any front end hears it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.base import Component


@dataclass(frozen=True)
class ConditionContext:
    """What a condition may know besides the audio."""

    rng: np.random.Generator
    """Seeded by the run's seed and the recording. Draw every random number from it."""
    speech: Array
    """(m, 2) start and end of every label but silence, in seconds from the first sample of the audio.

    They may overlap, reach outside the audio, or be none at all.
    """
    speech_rate: int | None = None
    """That of the `Recording`: unless it is None, the run's classes need no higher rate."""


@dataclass(frozen=True)
class Condition(Component, ABC):
    """A change to the audio. Write `apply`; the core adds seeds, chains and the cache."""

    @abstractmethod
    def apply(self, audio: Array, rate: int, context: ConditionContext) -> Array:
        """Mono samples of the same length as `audio`, and in time with it, so that labels still hold.

        Leave `audio` as it is. Called from several threads at once.
        """

    def signal_to_noise(self) -> float | None:
        """The ratio in dB, if all that it does is add noise. Reports then plot error against the ratio."""
        return None


def checked_audio(answer: Array, audio: Array, condition: Condition) -> Array:
    """What `condition` made of `audio`, as float32. ValueError unless it is finite and of the same shape."""
    answer = np.asarray(answer, np.float32)
    if answer.shape != audio.shape:
        raise ValueError(f"{condition.name} returned the shape {answer.shape} in place of {audio.shape}")
    if not np.isfinite(answer).all():
        raise ValueError(f"{condition.name} returned NaN or infinity")
    return answer
