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
"""A sample counts as clipped from this share of the peak."""
MOST_KEPT = 1 << 24
"""A recording of up to this many samples is decoded only once."""
ZERO = 1e-10
"""Far below one bit of any file."""
CODED_ZERO = 1.5 / 32768
"""After a lossy codec, silence may still change by a step of 16 bits."""


class Traits(NamedTuple):
    """How a recording was made. They are not measured on instances, since level is a real cue to a phone."""

    codec: str
    rate: int
    level: float
    """In dB of full scale, without the padding."""
    offset: float
    """The mean, as a share of the RMS."""
    clipping: float
    """The percentage of samples at the peak."""
    padding: float
    """Seconds of digital silence that were cut."""


class Scan(NamedTuple):
    """What one pass over a recording found."""

    track: Track
    """Without its padding, and with one channel chosen if the channels cancel."""
    cancels: bool
    """Whether its channels would cancel in their mean."""
    length: int
    """The file's, in samples."""
    traits: Traits
    digest: bytes
    """Of all its samples, at the file's rate."""

    def has_sound(self, samples: Array) -> bool:
        """Whether these of its mono samples hold more than digital silence."""
        if not len(samples):
            return False
        # The middle sample nearly always answers, which saves a pass over the rest.
        return bool(abs(samples[len(samples) // 2]) > ZERO or np.abs(samples).max() > ZERO)


def scan_track(track: Track, cut_padding: bool) -> tuple[Scan, Array | None]:
    """The scan, and all the mono samples at the file's rate, unless they are too many to keep."""
    if track.reader.decodes_files():
        with opened(track.path) as decoder:
            totals = _Totals(track, decoder.codec)
            for block in decoder.blocks():
                totals.add(block)
    else:
        totals = _Totals(track, LOSSLESS)
        totals.add(track.reader.decode(track.path))
    first, last = totals.unpadded_range() if cut_padding else (0, totals.length)
    lone_channel = audio.channel_to_keep(np.sum(totals.covariances, axis=0)) if totals.covariances else None
    scan = Scan(
        track=track._replace(channel=track.channel or lone_channel, first=first, last=last),
        cancels=lone_channel is not None,
        length=totals.length,
        traits=totals.traits(last - first),
        digest=totals.hash.digest()[:16],
    )
    samples = audio.mono(audio.join_blocks(totals.blocks), lone_channel) if totals.blocks else None
    return scan, samples


class _Totals:
    """What the blocks so far add up to. Sums are averaged over the channels."""

    def __init__(self, track: Track, codec: str) -> None:
        self.track = track
        self.codec = codec
        self.hash = hashlib.sha256()
        self.length = 0
        self.sound_start = 0
        self.sound_end = 0
        """0 until a block has held some sound."""
        self.sum = 0.0
        self.energy = 0.0
        self.peak = 0.0
        self.samples_at_peak = 0
        self.covariances: list[Array] = []
        self.blocks: list[Array] = []
        """All of them, or none once they are too many to keep."""

    def add(self, block: Array) -> None:
        """Take in the next (samples, channels) block."""
        if self.track.channel:
            block = audio.mono(block, self.track.channel)[:, None]
        channels = block.shape[1]
        samples = np.ascontiguousarray(block, np.float32).ravel()
        if not len(samples):
            return
        magnitudes = np.abs(samples)
        self._update_peak(magnitudes, channels)
        self.hash.update(samples.data)
        self.sum += float(samples.sum()) / channels
        self.energy += float(samples @ samples) / channels
        if channels > 1:
            self.covariances.append(audio.covariance(block))
        if self.codec == LOSSLESS:
            self._update_sound_range(magnitudes, ZERO, channels)
        else:  # A codec's filters ring on smoothly into silence, so it is the changes that must stop.
            changes = np.abs(np.diff(block, axis=0, prepend=block[:1])).ravel()
            self._update_sound_range(changes, CODED_ZERO, channels)
        if self.length == 0 or (self.length + len(block)) * channels <= MOST_KEPT:
            self.blocks.append(block)
        else:
            self.blocks = []
        self.length += len(block)

    def _update_peak(self, magnitudes: Array, channels: int) -> None:
        peak = float(magnitudes.max())
        if not math.isfinite(peak):
            raise AudioError(self.track.path, "has NaN or infinite samples")
        if self.peak < NEAR_PEAK * peak:  # what was counted so far is no longer at the peak
            self.samples_at_peak = 0
        self.peak = max(self.peak, peak)
        if peak:
            self.samples_at_peak += int(np.count_nonzero(magnitudes >= NEAR_PEAK * self.peak)) // channels

    def _update_sound_range(self, magnitudes: Array, zero: float, channels: int) -> None:
        leading = _leading_silence(magnitudes, zero)
        if leading == len(magnitudes):
            return
        trailing = _leading_silence(magnitudes[::-1], zero)
        if not self.sound_end:
            self.sound_start = self.length + leading // channels
        self.sound_end = self.length + len(magnitudes) // channels - trailing // channels

    def unpadded_range(self) -> tuple[int, int]:
        """The first sample and the one after the last, without digital silence of `LEAST_PADDING` or more."""
        least = round(LEAST_PADDING * self.track.file_rate)
        first = self.sound_start if self.sound_start >= least else 0
        last = self.sound_end if 0 < self.sound_end <= self.length - least else self.length
        return first, last

    def traits(self, unpadded_length: int) -> Traits:
        """Levels are taken over `unpadded_length` samples."""
        count = max(unpadded_length, 1)
        mean = self.sum / count
        rms = math.sqrt(max(self.energy / count - mean**2, ZERO**2))
        return Traits(
            codec=self.codec,
            rate=self.track.file_rate,
            level=20 * math.log10(rms),
            offset=mean / rms,
            clipping=100 * max(self.samples_at_peak - 1, 0) / count,  # one sample is always at the peak
            padding=(self.length - unpadded_length) / self.track.file_rate,
        )


def _leading_silence(magnitudes: Array, zero: float) -> int:
    """How many come before the first that is over `zero`."""
    if magnitudes[0] > zero:  # the usual case, which needs no pass over the rest
        return 0
    is_sound = magnitudes > zero
    return int(is_sound.argmax()) if is_sound.any() else len(magnitudes)
