"""Decodes one recording, or any part of it, as a run hears it."""

import math
from typing import NamedTuple

from featqual.components.arrays import Array
from featqual.components.table import Table
from featqual.corpus.check.silence import Gaps, centred
from featqual.reading import audio
from featqual.reading.decoders import ENDLESS
from featqual.reading.reader import CorpusReader

RESAMPLING_MARGIN = 0.1
"""Seconds decoded either side of a part, for the resampler to settle."""


class Track(NamedTuple):
    """All that any process needs to decode one recording. `first` and `last` count the file's samples."""

    reader: CorpusReader
    path: str
    channel: int | None
    file_rate: int
    rate: int
    first: int = 0
    last: int = ENDLESS
    offset: float = 0.0
    """The mean that is taken off."""
    gaps: Gaps = ()
    full_scale: float = 1.0
    """What its samples are divided by, where integers were saved as floats."""

    def read(self, first: int, last: int) -> Array:
        """Mono samples as the file has them, from its sample `first` up to `last`."""
        return audio.mono(self.read_channels(first, last), None)

    def read_channels(self, first: int, last: int) -> Array:
        """The same as (samples, channels), of which there is one if one is chosen."""
        if self.reader.decodes_files():
            samples = audio.decode(self.path, first, last)
        else:
            samples = self.reader.decode(self.path)[first:last]
        if self.full_scale != 1:
            samples = samples / self.full_scale
        return audio.mono(samples, self.channel)[:, None] if self.channel else samples

    def load(self) -> Array:
        """Mono samples at the run's rate, without the padding."""
        return self.heard(self.read(self.first, self.last))

    def heard(self, samples: Array, first: int | None = None) -> Array:
        """Mono samples of the file as front ends get them. They start at `first`, or after the padding."""
        # Before resampling, in which an offset would ring at both ends.
        samples = centred(samples, self.first if first is None else first, self.offset, self.gaps)
        return audio.resample(samples, self.file_rate, self.rate)

    def load_part(self, first: int, last: int) -> Array:
        """`load()[first:last]`. Resampling starts where the two rates share a sample, so that it agrees."""
        # `step` samples at the run's rate last as long as `file_step` samples of the file.
        common = math.gcd(self.rate, self.file_rate)
        step, file_step = self.rate // common, self.file_rate // common
        margin = 0 if self.rate == self.file_rate else round(RESAMPLING_MARGIN * self.rate)
        first_step = max(first - margin, 0) // step
        last_step = math.ceil((last + margin) / step)
        file_first = self.first + first_step * file_step
        file_last = min(self.first + last_step * file_step, self.last)
        resampled = self.heard(self.read(file_first, file_last), file_first)
        skipped = first_step * step
        return resampled[first - skipped : last - skipped]


def tracks_of(files: Table, reader: CorpusReader, rate: int | None = None) -> list[Track]:
    """The track of each row's recording, to be heard at `rate` or else at its own."""
    channels, file_rates = files.numbers("channel").tolist(), files.numbers("file_rate").tolist()
    return [
        Track(reader, path, channel or None, file_rate, rate or file_rate)
        for path, channel, file_rate in zip(files.text("audio").texts(), channels, file_rates, strict=True)
    ]
