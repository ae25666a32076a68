"""Feature systems: audio in, frames out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from featqual.components.arrays import Array
from featqual.components.base import Component
from featqual.components.recording import Recording

Cmvn = Literal["none", "recording", "speaker", "corpus", "scale"]


@dataclass(frozen=True)
class Frames:
    """`values` is (T, p); `times` is (T,), each frame's centre in seconds, increasing.

    Non-negative integers in at most 32 columns are discrete units, one stream a column.
    """

    values: Array
    times: Array


@dataclass(frozen=True)
class FeatureSystem(Component, ABC):
    """A front end. Write `extract`; the core adds `cmvn`, `deltas` and joins."""

    reads_audio: ClassVar[bool] = True
    """False if the features come from elsewhere, so that added noise could not reach them."""
    default_cmvn: ClassVar[Cmvn] = "none"
    """`speaker` here means `corpus` where speakers are unknown."""

    @abstractmethod
    def extract(self, audio: Array, rate: int) -> Frames:
        """At least one frame for mono `audio`. Called from several threads at once."""

    @classmethod
    def extract_all(cls, systems: Sequence[Self], recording: Recording) -> list[Frames]:
        """Frames for each of the run's systems of this class. Override it to share work between them."""
        return [system.extract(recording.audio.copy(), recording.rate) for system in systems]

    @classmethod
    def extract_batch(
        cls, systems: Sequence[Self], recordings: Sequence[Recording]
    ) -> Iterable[list[Frames]]:
        """`extract_all` for each recording of about a minute of audio. Override it to fill a GPU."""
        return (cls.extract_all(systems, recording) for recording in recordings)

    @property
    def discrete(self) -> bool | None:
        """Whether its frames are units. With None, their type tells: see `Frames`."""
        return None

    def prepare(self, recordings: Sequence[Recording]) -> Self:
        """The component that the run will use, with whatever only these recordings can tell filled in."""
        self.check(recordings)
        return self

    def check(self, recordings: Sequence[Recording]) -> None:
        """Raise `InputError`, before any work, if these options cannot serve the run's recordings.

        All of them have the same rate.
        """

    def caution(self, rate: int) -> str | None:
        """A sentence that reports put ahead of the figures, if they would mislead at this rate."""
        return None

    def note(self, rate: int) -> str | None:
        """A sentence for the report's notes, such as what `prepare` decided at this rate."""
        return None

    def bytes_per_second(self) -> float:
        """Roughly how large its frames are. The core hands a bulky system a long recording in pieces."""
        return 16_000
