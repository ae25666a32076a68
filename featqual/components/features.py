"""Feature systems: audio in, frames out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.base import Component
from featqual.components.gate.arrays import as_rows
from featqual.components.gate.extents import Extent, extent_of, most_overrun, most_shortfall
from featqual.components.gate.timing import FrameGate
from featqual.components.recording import Recording

Cmvn = Literal["none", "recording", "speaker", "corpus", "scale"]
TOLERANCE_SECONDS = 1e-6
"""A frame that is centred this near to a boundary counts as on it."""


@dataclass(frozen=True)
class Frames:
    """`values` is (T, p); `times` is (T,), each frame's centre in seconds, increasing.

    Non-negative integers in at most 32 columns are discrete units, one stream a column.
    """

    values: Array
    times: Array
    hop: float | None = None
    """The hop that the times were made from, if they were: see `at_hop`."""

    @classmethod
    def at_hop(cls, values: Any, hop: float, offset: float | None = None) -> "Frames":
        """An array or a tensor with a frame every `hop` seconds. The first is centred at `offset`.

        By default that is half a hop. A run refuses a hop that does not fit, and gives the one that does.
        """
        rows = as_rows(values)
        first = hop / 2 if offset is None else offset
        return cls(rows, first + hop * np.arange(len(rows) if rows.ndim else 0), hop)

    def extent(self, seconds: float) -> Extent:
        """What a `FrameGate` needs to know of frames that were made from audio of this length."""
        return extent_of(self.values, self.times, self.hop, seconds)

    def extent_in_file(self, recording: Recording) -> Extent:
        """`extent` for stored frames, which were made from the recording's whole file."""
        extent = self.extent(recording.duration)
        if recording.duration == np.inf:
            ends = recording.speech[:, 1]
            extent = extent._replace(labelled=ends[np.isfinite(ends)].max(initial=0))
        if self.hop is not None:
            return extent
        if any(start > 0 or end < recording.duration for _, start, end in recording.names):
            return extent._replace(even=False)  # they may be those of its utterances alone
        if extent.last < (recording.end + recording.duration) / 2:
            return extent._replace(seconds=recording.end)  # as from `extract`, without the digital silence
        return extent

    def without_padding(self, seconds: float) -> "Frames":
        """If they run well past the end of audio of this length, only those that are centred within it."""
        if len(self.times) < 2:
            return self
        step = self.times[-1] - self.times[-2]
        if self.times[-1] + step / 2 - seconds <= most_overrun(step):
            return self
        count = max(1, int(self.times.searchsorted(seconds + TOLERANCE_SECONDS, "right")))
        # A window loses the last few frames of the audio, so filler may start before its end.
        unfilled = self.extent(seconds).unfilled
        if unfilled > 1 and 0 < (count - unfilled) * step <= most_shortfall(step):
            count = unfilled
        return Frames(self.values[:count], self.times[:count], self.hop)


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

    def frame_gate(self) -> FrameGate:
        """What judges its frames. Override it to pass on what the user said of their padding or axes."""
        return FrameGate(self.notation(defaults=False), stored=not self.reads_audio)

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
