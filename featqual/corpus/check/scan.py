"""One pass over a whole recording, a block at a time: its length, padding, traits and a hash."""

import hashlib
import math
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.corpus.check.silence import NEAR_PEAK, SilenceFinder, Sounding, step_of
from featqual.corpus.check.track import Track
from featqual.reading import audio
from featqual.reading.decoders import LOSSLESS, AudioError, opened

MOST_KEPT = 1 << 24
"""A recording of up to this many samples is decoded only once."""
LEAST_RMS = 1e-10
"""Keeps the level of silence finite."""


class Traits(NamedTuple):
    """How a recording was made. They are not measured on instances, since level is a real cue to a phone."""

    codec: str
    rate: int
    level: float
    """In dB of full scale, without digital silence."""
    offset: float
    """The mean, as a share of the RMS; 0 if it is taken off."""
    clipping: float
    """The percentage of samples at the peak."""
    padding: float
    """Seconds of digital silence that were cut."""


class Scan(NamedTuple):
    """What one pass over a recording found."""

    track: Track
    """Without its padding and its mean, and with one channel chosen if the channels cancel."""
    cancels: bool
    """Whether its channels would cancel in their mean."""
    length: int
    """The file's, in samples."""
    traits: Traits
    digest: bytes
    """Of all its samples, at the file's rate."""
    rounding: float
    """How far apart the samples of a constant may lie."""

    def has_sound(self, samples: Array) -> bool:
        """Whether these of its mono samples hold more than digital silence."""
        if not len(samples):
            return False
        # The middle sample nearly always answers, which saves a pass over the rest.
        differs = abs(samples[len(samples) // 2] - samples[0]) > self.rounding
        return bool(differs or np.ptp(samples) > self.rounding)


def scan_track(track: Track, cut_padding: bool) -> tuple[Scan, Array | None]:
    """The scan, and all the mono samples as the file has them, unless they are too many to keep.

    Without `cut_padding`, the track keeps its mean too.
    """
    totals = _add_up(track)
    if (full_scale := audio.full_scale(totals.peak)) != 1:
        track = track._replace(full_scale=full_scale)
        totals = _add_up(track)
    lone_channel = audio.channel_to_keep(np.sum(totals.covariances, axis=0)) if totals.covariances else None
    sounding = totals.silence.sounding() if cut_padding else totals.silence.everything()
    means = sounding.means.tolist()
    mean = means[lone_channel - 1] if lone_channel else sum(means) / len(means)
    scan = Scan(
        track=track._replace(
            channel=track.channel or lone_channel,
            first=sounding.first,
            last=sounding.last,
            offset=mean if cut_padding else 0.0,
            gaps=sounding.gaps,
        ),
        cancels=lone_channel is not None,
        length=totals.length,
        traits=totals.traits(sounding, 0.0 if cut_padding else mean),
        digest=totals.hash.digest()[:16],
        rounding=totals.silence.rounding,
    )
    samples = audio.mono(audio.join_blocks(totals.blocks), lone_channel) if totals.blocks else None
    return scan, samples


def _add_up(track: Track) -> "_Totals":
    if track.reader.decodes_files():
        with opened(track.path) as decoder:
            totals = _Totals(track, decoder.codec, decoder.step)
            for block in decoder.blocks():
                totals.add(block)
    else:
        decoded = track.reader.decode(track.path)
        totals = _Totals(track, LOSSLESS, step_of(decoded))
        totals.add(decoded)
    return totals


class _Totals:
    """What the blocks so far add up to. `step` is that of `Decoder`."""

    def __init__(self, track: Track, codec: str, step: float) -> None:
        self.track = track
        self.codec = codec
        self.hash = hashlib.sha256()
        self.length = 0
        self.silence = SilenceFinder(track.file_rate, step, coded=codec != LOSSLESS and not step)
        self.peak = 0.0
        self.samples_at_peak = 0
        self.covariances: list[Array] = []
        self.blocks: list[Array] = []
        """All of them, or none once they are too many to keep."""

    def add(self, block: Array) -> None:
        """Take in the next (samples, channels) block."""
        if self.track.full_scale != 1:
            block = block / self.track.full_scale
        if self.track.channel:
            block = audio.mono(block, self.track.channel)[:, None]
        channels = block.shape[1]
        samples = np.ascontiguousarray(block, np.float32).ravel()
        if not len(samples):
            return
        self._update_peak(np.abs(samples), channels)
        self.hash.update(samples.data)
        self.silence.add(samples.reshape(-1, channels), self.peak)
        if channels > 1:
            self.covariances.append(audio.covariance(block))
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

    def traits(self, sounding: Sounding, offset: float) -> Traits:
        """`offset` is the mean that front ends will hear."""
        unpadded_length = sounding.last - sounding.first
        rms = math.sqrt(max(sounding.variance, LEAST_RMS**2))
        return Traits(
            codec=self.codec,
            rate=self.track.file_rate,
            level=20 * math.log10(rms),
            offset=offset / rms,
            # One sample is always at the peak.
            clipping=100 * max(self.samples_at_peak - 1, 0) / max(unpadded_length, 1),
            padding=(self.length - unpadded_length) / self.track.file_rate,
        )
