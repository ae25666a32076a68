"""One recording's audio: a pass over all of it, and any part of it afterwards."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from featqual.components.arrays import Array
from featqual.reading import audio
from featqual.reading.decoders import ENDLESS, LOSSLESS, AudioError, opened
from featqual.reading.reader import CorpusReader

LEAST_PADDING = 0.05
"""Seconds of digital silence at a recording's edge that are cut."""
ZERO = 1e-10
"""Far below one bit of any file. Opus decodes zeros to about 1e-34."""
RESAMPLING_MARGIN = 0.1


@dataclass(frozen=True)
class Track:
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


@dataclass(frozen=True)
class Scan:
    track: Track
    """Without its padding, and with one channel chosen if the channels cancel."""
    length: int
    """The file's, in samples."""
    codec: str
    cancels: bool
    digest: bytes
    samples: Array | None
    """What `track.read(0, length)` gives, if that came in one block."""


def scan(track: Track, cut_padding: bool) -> Scan:
    """Decode the whole file once, a block at a time."""
    if not track.in_a_file:
        return _scan(track, [track.reader.decode(track.path)], LOSSLESS, cut_padding)
    with opened(track.path) as decoder:
        return _scan(track, decoder.blocks(), decoder.codec, cut_padding)


def _scan(track: Track, blocks: Iterable[Array], codec: str, cut_padding: bool) -> Scan:
    digest, covariances = hashlib.sha256(), []
    block, length, first, last = np.empty((0, 1), np.float32), 0, ENDLESS, 0
    for block in blocks:
        if track.channel:
            block = audio.mono(block, track.channel)[:, None]
        block = np.ascontiguousarray(block, np.float32)
        if not np.isfinite(block).all():
            raise AudioError(track.path, "has NaN or infinite samples")
        digest.update(block.data)
        if block.shape[1] > 1:
            covariances.append(audio.covariance(block))
        if sound := _sounding(block):
            first, last = min(first, length + sound[0]), length + sound[1]
        length += len(block)
    least = round(LEAST_PADDING * track.file_rate) if cut_padding and last else ENDLESS
    first, last = first * (least <= first < ENDLESS), last if length - last >= least else length
    kept = audio.channel_to_keep(np.sum(covariances, axis=0)) if covariances else None
    digest.update(b"%d %d %d" % (track.file_rate, first, last))
    samples = audio.mono(block, kept) if len(block) == length else None
    track = replace(track, channel=track.channel or kept, first=first, last=last)
    return Scan(track, length, codec, bool(kept), digest.digest()[:16], samples)


def _sounding(block: Array) -> tuple[int, int] | None:
    """From the first sample at which any channel is not zero, to after the last."""
    sound = np.abs(block.ravel()) > ZERO
    if not sound.any():
        return None
    return int(sound.argmax()) // block.shape[1], len(block) - int(sound[::-1].argmax()) // block.shape[1]
