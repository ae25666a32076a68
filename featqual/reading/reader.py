"""Corpus readers: files in, labelled segments out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from featqual.components.arrays import Array
from featqual.components.base import Component
from featqual.reading import audio
from featqual.reading.source import Source

TimeUnit = Literal["s", "ms", "100ns", "samples"]


class Segment(NamedTuple):
    """A label on a stretch of audio; by default, on all of it. Text that is unknown is empty."""

    audio: str
    """The audio file's absolute path, as the methods of `Source` give it."""
    label: str
    start: float = 0.0
    end: float = math.inf
    """In the reader's `time_unit`, like `start`. Infinity is the recording's end, and NaN is no time."""
    speaker: str = ""
    item: str = ""
    tier: str = ""
    channel: int = 0
    """Counted from 1; 0 is the mean of all."""


@dataclass(frozen=True)
class CorpusReader(Component, ABC):
    """Reads one corpus layout or annotation format.

    A reader only reports what its files say, in any order. The core chooses the tier, applies `--pattern`
    and `--map`, leaves out silence, and checks times and audio.
    """

    time_unit: ClassVar[TimeUnit] = "s"
    speaker_source: ClassVar[str] = "the annotations"
    """Where its speakers' names come from, for reports."""
    speakers_from_folders: ClassVar[bool] = True
    """Whether a segment without a speaker takes one from the layout `{speaker}/FILE`."""
    synthetic: ClassVar[bool] = False
    """True if the audio is not real speech, which every report then says."""

    def recognises(self, source: Source) -> bool:
        """Whether the source holds this format. Every reader is asked, so look at little."""
        return False

    @abstractmethod
    def read(self, source: Source) -> Iterable[Segment]:
        """Every segment of every tier. Raise `InputError`, with file and line, for what cannot be read."""

    def header(self, path: str) -> audio.Header:
        """Override this and `decode` if the audio is not in files that soundfile reads."""
        return audio.header(path)

    def decode(self, path: str) -> Array:
        """(samples, channels) float32 at the header's rate. Raise `InputError` if it cannot be read."""
        return audio.decode(path)
