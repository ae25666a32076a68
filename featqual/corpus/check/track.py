"""Decodes one recording, or any part of it, as a run hears it."""

import math
from typing import NamedTuple

from featqual.components.arrays import Array
from featqual.reading import audio
from featqual.reading.decoders import ENDLESS
from featqual.reading.reader import CorpusReader

RESAMPLING_MARGIN = 0.1


class Track(NamedTuple):
    """All that any process needs to decode one recording. `first` and `last` count the file's samples."""

    reader: CorpusReader
    path: str
    channel: int | None
    file_rate: int
    rate: int
    first: int = 0
    last: int = ENDLESS

    @property
    def in_a_file(self) -> bool:
        """False if the reader decodes it, which it does all at once."""
        return type(self.reader).decode is CorpusReader.decode

    def read(self, first: int, last: int) -> Array:
        """Mono samples at the file's rate."""
        if self.in_a_file:
            return audio.mono(audio.decode(self.path, first, last), self.channel)
        return audio.mono(self.reader.decode(self.path)[first:last], self.channel)

    def load(self) -> Array:
        return audio.resample(self.read(self.first, self.last), self.file_rate, self.rate)

    def load_part(self, first: int, last: int) -> Array:
        """`load()[first:last]`. Resampling starts where the two rates share a sample, so that it agrees."""
        shared = math.gcd(self.rate, self.file_rate)
        step, file_step = self.rate // shared, self.file_rate // shared
        margin = round(RESAMPLING_MARGIN * self.rate) * (self.rate != self.file_rate)
        before, after = max(first - margin, 0) // step, -(-(last + margin) // step)
        samples = self.read(self.first + before * file_step, min(self.first + after * file_step, self.last))
        return audio.resample(samples, self.file_rate, self.rate)[
            first - before * step : last - before * step
        ]
