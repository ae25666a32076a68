"""Compares the waveforms of two instances, to tell a copy from two sounds with a part in common.

A codec or added noise harms a copy everywhere, and its quiet parts most. A shared prompt or background
matches far better in some places than in others that are no quieter.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from featqual.components.arrays import Array
from featqual.corpus.check.fingerprints import CONTEXT
from featqual.corpus.check.track import Track
from featqual.reading import audio

FRAME = 0.032
"""In seconds. Frames overlap by half."""
BAND_BINS = 8
PATCH_FRAMES = 3
"""Two sounds are compared in patches of 250 Hz by this many frames."""
SPEECH_BANDS = 11
"""Every codec keeps the bands up to here, about 2,800 Hz."""
PASSBAND = 0.45
"""Of the rate. Resamplers differ above it."""
LEAST_COVERED = 0.99
"""The share of each instance's energy that the other's recording must reach over."""
CODEC_BLOCK = 0.1
"""Up to so many seconds at the end of a lossy file may only fill its last block."""

# Limits to the energy of the difference, as a share of both sounds' energy, and to `_unevenness`.
EXACT_DIFFERENCE, EXACT_UNEVENNESS = 3e-4, 10
CLOSE_DIFFERENCE, CLOSE_UNEVENNESS = 0.1, 250
NEGLIGIBLE = 1e-5
"""A smaller difference, or a smaller share of the loudest patch, counts as this."""
SIMILAR_PATCHES = 15
"""How many patches, the nearest in loudness, give the usual difference at that loudness."""


class Agreement(IntEnum):
    """How two instances with like fingerprints agree."""

    PARTIAL = 0
    """One has sound that the other lacks."""
    CLOSE = 1
    """Throughout, as after a codec."""
    EXACT = 2
    """But for gain, offset, polarity, delay, rate and rounding."""


class Clip(NamedTuple):
    """Where an instance's audio is. Its times are in seconds."""

    track: Track
    start: float
    end: float
    lossy: bool

    def with_context(self, rate: int) -> tuple[Array, Array]:
        """Samples at `rate` Hz from some way around it, and the places of its start and end in them."""
        track = self.track
        first = max(round((self.start - CONTEXT / 2) * track.file_rate), track.first)
        last = min(round((self.end + CONTEXT / 2) * track.file_rate), track.last)
        samples = track.read(first, last)
        end = self.end
        if self.lossy and end - self.start > 2 * CODEC_BLOCK:
            end = min(end, track.last / track.file_rate - CODEC_BLOCK)
        span = (np.array([self.start, end]) - first / track.file_rate) * rate
        return audio.resample(samples - samples.mean(), track.file_rate, rate), span.round().astype(int)


def agreement(one: Clip, other: Clip) -> Agreement:
    """How the two agree at their best delay and gain."""
    rate = min(one.track.file_rate, other.track.file_rate)
    aligned = _aligned(*one.with_context(rate), *other.with_context(rate), round(CONTEXT * rate))
    if aligned is None:
        return Agreement.PARTIAL
    energy, difference = _patches(aligned, rate)

    # The lowest band holds hum and what a codec's high-pass filter changes. A codec also cuts the top ones.
    kept = np.flatnonzero(difference.sum(axis=0) < CLOSE_DIFFERENCE * energy.sum(axis=0))
    bands = np.s_[:, 1 : kept.max(initial=SPEECH_BANDS)]
    if difference[bands].sum() >= CLOSE_DIFFERENCE * energy[bands].sum():
        return Agreement.PARTIAL
    unevenness = _unevenness(energy[bands].ravel(), difference[bands].ravel())
    if unevenness < EXACT_UNEVENNESS and difference.sum() < EXACT_DIFFERENCE * energy.sum():
        return Agreement.EXACT
    return Agreement.CLOSE if unevenness < CLOSE_UNEVENNESS else Agreement.PARTIAL


def _aligned(one: Array, one_span: Array, other: Array, other_span: Array, context: int) -> Array | None:
    """(2, samples) in step, over both spans widened to `context`. None if either lacks the other's span."""
    size = 1 << (len(one) + len(other)).bit_length()
    cross = np.fft.rfft(one, size) * np.fft.rfft(other, size).conj()
    # Partly whitened, so that neither hum nor the pitch sets the delay.
    peak = int(np.abs(np.fft.irfft(cross / np.sqrt(np.abs(cross) + 1e-30))).argmax())
    delay = (peak + len(other)) % size - len(other)

    first, last = max(delay, 0), min(len(one), len(other) + delay)
    for samples, (start, end), shift in ((one, one_span, 0), (other, other_span, delay)):
        covered = samples[max(start, first - shift) : min(end, last - shift)]
        if covered @ covered <= LEAST_COVERED * (samples[start:end] @ samples[start:end]):
            return None
    start, end = min(one_span[0], other_span[0] + delay), max(one_span[1], other_span[1] + delay)
    margin = max(context - (end - start), 0) // 2
    first, last = max(first, start - margin), min(last, end + margin)
    return np.array([one[first:last], other[first - delay : last - delay]])


def _patches(aligned: Array, rate: int) -> Array:
    """(2, times, bands): the energy of both sounds, and of their difference at the best gain and delay."""
    hop = round(FRAME * rate / 2)
    # The zeros let frames reach both ends, and give even the shortest sound a patch.
    padded = np.pad(aligned / np.linalg.norm(aligned, axis=1, keepdims=True), [(0, 0), (2 * hop, 2 * hop)])
    frames = sliding_window_view(padded, 2 * hop, axis=1)[:, ::hop] * np.hanning(2 * hop).astype(np.float32)
    bins = int(2 * hop * PASSBAND) // BAND_BINS * BAND_BINS
    one, other = np.fft.rfft(frames)[..., :bins]

    # What is left of the delay is under a sample.
    turns = np.exp(1j * np.pi * np.outer(np.linspace(-1, 1, 201), np.arange(bins)) / hop)
    products = turns @ (one * other.conj()).sum(axis=0)
    best = np.abs(products).argmax()
    gain = np.exp(1j * np.angle(products[best])) * np.linalg.norm(one) / np.linalg.norm(other)
    other = other * (gain * turns[best].conj()).astype(np.complex64)

    cells = np.array([np.abs(one) ** 2 + np.abs(other) ** 2, np.abs(one - other) ** 2])
    bands = cells.reshape(2, len(one), -1, BAND_BINS).sum(axis=3)
    patches: Array = sliding_window_view(bands, PATCH_FRAMES, axis=1).sum(axis=3)
    return patches


def _unevenness(energy: Array, difference: Array) -> float:
    """The most that a patch differs, over what is usual in louder ones or, as a share, in quieter ones."""
    order = energy.argsort()
    energy = energy[order] + NEGLIGIBLE * energy.max()
    difference = difference[order] + NEGLIGIBLE * (energy + energy.max() / 100)
    return max(_greatest_rise(difference[::-1]), _greatest_rise(difference / energy))


def _greatest_rise(values: Array) -> float:
    """The largest ratio of a value to the running median anywhere before it."""
    windows = sliding_window_view(np.pad(values, SIMILAR_PATCHES // 2, "reflect"), SIMILAR_PATCHES)
    medians = np.sort(windows)[:, SIMILAR_PATCHES // 2]
    return float((values / np.minimum.accumulate(medians)).max())
