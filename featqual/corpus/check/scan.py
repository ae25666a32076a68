"""One pass over a whole recording, a block at a time: its length, padding, traits and a hash."""

import hashlib
import math
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.corpus.check.track import Track
from featqual.reading import audio
from featqual.reading.decoders import LOSSLESS, AudioError, opened

LEAST_PADDING = 0.05
"""Seconds of digital silence at a recording's edge that are cut."""
NEAR_PEAK = 0.999
MOST_KEPT = 1 << 24
"""A recording of up to this many samples is decoded only once."""
ZERO = 1e-10
"""Far below one bit of any file."""
CODED_ZERO = 1.5 / 32768
"""After a lossy codec, silence may still change by a step of 16 bits."""


class Traits(NamedTuple):
    """Of a recording and not of an instance, since level is a real cue between phones."""

    codec: str
    rate: int
    level: float
    """In dB of full scale, without the padding."""
    offset: float
    """The mean, as a share of the RMS."""
    clipping: float
    """The percentage of samples at the peak."""
    padding: float


class Scan(NamedTuple):
    track: Track
    """Without its padding, and with one channel chosen if the channels cancel."""
    cancels: bool
    length: int
    """The file's, in samples."""
    traits: Traits
    digest: bytes
    """Of all its samples, at the file's rate."""


def scan(track: Track, cut_padding: bool) -> tuple[Scan, Array | None]:
    """Also gives what `read(0, length)` would, unless that is too long to keep."""
    if track.in_a_file:
        with opened(track.path) as decoder:
            tally = _Tally(track, decoder.codec)
            for block in decoder.blocks():
                tally.add(block)
    else:
        tally = _Tally(track, LOSSLESS)
        tally.add(track.reader.decode(track.path))
    first, last = tally.without_padding() if cut_padding else (0, tally.length)
    alone = audio.channel_to_keep(np.sum(tally.covariances, axis=0)) if tally.covariances else None
    track = track._replace(channel=track.channel or alone, first=first, last=last)
    found = Scan(track, bool(alone), tally.length, tally.traits(last - first), tally.hash.digest()[:16])
    return found, audio.mono(audio.joined(tally.blocks), alone) if tally.blocks else None


class _Tally:
    """What the blocks so far add up to. Sums are averaged over the channels."""

    def __init__(self, track: Track, codec: str) -> None:
        self.track, self.codec, self.hash = track, codec, hashlib.sha256()
        self.length = self.first_sound = self.after_sound = self.at_peak = 0
        self.sum = self.energy = self.peak = 0.0
        self.covariances: list[Array] = []
        self.blocks: list[Array] = []

    def add(self, block: Array) -> None:
        if self.track.channel:
            block = audio.mono(block, self.track.channel)[:, None]
        samples, channels = np.ascontiguousarray(block, np.float32).ravel(), block.shape[1]
        if not len(samples):
            return
        sizes = np.abs(samples)
        if not math.isfinite(peak := float(sizes.max())):
            raise AudioError(self.track.path, "has NaN or infinite samples")
        self.hash.update(samples.data)
        self.sum += float(samples.sum()) / channels
        self.energy += float(samples @ samples) / channels
        if peak > self.peak:
            self.peak, self.at_peak = peak, self.at_peak * (self.peak >= NEAR_PEAK * peak)
        if peak:
            self.at_peak += int(np.count_nonzero(sizes >= NEAR_PEAK * self.peak)) // channels
        if channels > 1:
            self.covariances.append(audio.covariance(block))
        if self.codec == LOSSLESS:
            self._find_sound(sizes, ZERO, channels)
        else:  # A codec's filters ring on smoothly into silence, so it is the changes that must stop.
            self._find_sound(np.abs(np.diff(block, axis=0, prepend=block[:1])).ravel(), CODED_ZERO, channels)
        keep = not self.length or (self.length + len(block)) * channels <= MOST_KEPT
        self.blocks = [*self.blocks, block] if keep else []
        self.length += len(block)

    def _find_sound(self, sizes: Array, zero: float, channels: int) -> None:
        if sizes[0] > zero or sizes.max() > zero:
            before, after = (
                0 if each[0] > zero else int((each > zero).argmax()) for each in (sizes, sizes[::-1])
            )
            if not self.after_sound:
                self.first_sound = self.length + before // channels
            self.after_sound = self.length + len(sizes) // channels - after // channels

    def without_padding(self) -> tuple[int, int]:
        least = round(LEAST_PADDING * self.track.file_rate)
        first = self.first_sound if self.first_sound >= least else 0
        return first, self.after_sound if 0 < self.after_sound <= self.length - least else self.length

    def traits(self, unpadded: int) -> Traits:
        rate, count = self.track.file_rate, max(unpadded, 1)
        mean = self.sum / count
        rms = math.sqrt(max(self.energy / count - mean**2, ZERO**2))
        clipping, padding = 100 * max(self.at_peak - 1, 0) / count, (self.length - unpadded) / rate
        return Traits(self.codec, rate, 20 * math.log10(rms), mean / rms, clipping, padding)
