"""Feature systems: audio in, frames out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, Literal, Self

from featqual.components.arrays import Array
from featqual.components.base import Component

Cmvn = Literal["none", "recording", "speaker", "corpus", "scale"]


@dataclass(frozen=True)
class Frames:
    """`values` is (T, p); `times` is (T,), each frame's centre in seconds, increasing.

    Non-negative integers in at most 32 columns are discrete units, one stream a column.
    """

    values: Array
    times: Array


@dataclass(eq=False)
class Recording:
    """One audio file of a corpus, decoded on demand."""

    id: str
    """Its path below the corpus folder, with `/` and its extension."""
    path: Path
    rate: int
    """The rate of `audio`, which is the run's common rate."""
    duration: float
    load: Callable[[], Array]
    """Decodes it afresh. Picklable."""
    held: Array | None = None
    """The samples, if they are already decoded."""
    spans: Array | None = None
    """(m, 2) start and end times that will be cut, or None if every frame is needed.

    A costly system may leave out the frames that are more than two frames away from all of them.
    """

    @property
    def audio(self) -> Array:
        """Mono float32 samples in [-1, 1]. Treat them as read-only: other systems hear the same array."""
        if self.held is None:
            self.held = self.load()
        return self.held

    @property
    def relative_path(self) -> PurePosixPath:
        """`id` as a path that stays inside any folder, even if a manifest named audio outside its own."""
        parts = PurePosixPath(self.id).parts
        return PurePosixPath(*(part for part in parts if part not in ("/", "..") and part[-1] != ":"))

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "held": None}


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

    def bytes_per_second(self) -> float:
        """Roughly how large its frames are. The core hands a bulky system a long recording in pieces."""
        return 16_000
