"""Finds recordings that are others played at another speed, as data augmentation makes them.

Such a copy has the same outline: how its energy is spread over its time. Outlines only suggest pairs.
The proof is that short frames agree in phase all through the two, once one is stretched to the other.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.corpus.check.fingerprints import BITS, nearest_pairs
from featqual.corpus.check.track import Track

LEAST_CHANGE, MOST_CHANGE = 1.01, 1.7
"""The ratios of speed that are looked for, either way."""

BLOCKS = 1024
"""Energy is summed in at least this many blocks, if there are as many samples."""
STEPS = BITS // 4 + 4
"""The steps in an outline. All but four give four bits."""
SHARES = (np.arange(STEPS + 1) + 0.5) / (STEPS + 1)
MOST_DIFFERENT_BITS = 60
MOST_CANDIDATES = 2

FRAMES = 16
SEARCH_FRAME, PROOF_FRAME = 0.096, 0.048
"""In seconds. The longer frames find their partners, and the shorter ones are compared."""
LOWEST, HIGHEST = 300, 2860
"""In Hz."""
QUIETEST = 1e-6
"""Of a frame's strongest bin. A weaker one is rounding, or leakage from a pure tone."""
SAME_WAVEFORM = 0.6
IN_STEP = 0.01
FEWEST_AGREEING = 0.75
"""This share of the frames must have that coherence, within that share of a frame."""
STEADY = 0.6
"""A sound is steady if frames at other times keep this share of the coherence."""


class Outline(NamedTuple):
    """How a recording's energy is spread over its time."""

    times: Array
    """In the file: when each of `SHARES` of its energy has passed."""
    track: Track


class Timing(NamedTuple):
    """What is at `time` in one file is at `stretch * time + shift` in another."""

    stretch: float
    shift: float

    @classmethod
    def between(cls, times: Array, partners: Array) -> "Timing":
        """From rising times of the one and theirs in the other, of which some may be wrong."""
        half = len(times) // 2
        stretches = (partners[-half:] - partners[:half]) / np.maximum(times[-half:] - times[:half], 1e-6)
        stretch = float(np.clip(np.median(stretches), 1 / MOST_CHANGE, MOST_CHANGE))
        return cls(stretch, float(np.median(partners - stretch * times)))

    def at(self, times: Array) -> Array:
        """Times of the one file, as the other has them."""
        return self.stretch * times + self.shift


def outline_of(samples: Array, track: Track) -> Outline | None:
    """The outline of all of a track's samples, at the file's rate. None if they are too few or constant."""
    if len(samples) < BITS:
        return None
    size = max(len(samples) // BLOCKS, 1)
    blocks = samples[: len(samples) // size * size].reshape(-1, size) - np.float32(track.offset)
    total = np.einsum("ij,ij->i", blocks, blocks).cumsum(dtype=np.float64)
    if not total[-1]:
        return None
    return Outline((total.searchsorted(SHARES * total[-1]) * size + track.first) / track.file_rate, track)


def like_outlines(outlines: Sequence[Outline]) -> Array:
    """(m, 2) places of outlines that may be one recording at two speeds."""
    if len(outlines) < 2:
        return np.empty((0, 2), int)
    times = np.array([outline.times for outline in outlines]).T
    length = times[STEPS // 2 :].mean(axis=0) - times[: STEPS // 2].mean(axis=0) + 1e-6
    # Each bit says whether the steps rise at one place, or peak there.
    steps = np.log(np.diff(times, axis=0) / length + 1e-6, dtype=np.float32)
    middle, before, after = steps[2:-2], steps[1:-3], steps[3:-1]
    bits = [after > before, middle > before, 2 * middle > before + after, 2 * middle > steps[:-4] + steps[4:]]

    def differ_in_speed(one: Array, other: Array) -> Array:
        return _is_other_speed(length[one] / length[other])

    return nearest_pairs(np.vstack(bits), differ_in_speed, MOST_DIFFERENT_BITS, MOST_CANDIDATES)


def speed_change(one: Outline, other: Outline) -> Timing | None:
    """How the second recording is the first at another speed; None if it is not."""
    first, second = _Waveform(one.track), _Waveform(other.track)
    times, timing = first.spread_times(), Timing.between(one.times, other.times)
    for seconds in (SEARCH_FRAME, SEARCH_FRAME, PROOF_FRAME):
        partners, other_seconds = timing.at(times), seconds * timing.stretch
        spectra, other_spectra = first.spectra(times, seconds), second.spectra(partners, other_seconds)
        coherence, delays = _coherence(spectra, other_spectra, seconds)
        timing = Timing.between(times, partners - delays * other_seconds)
    # A prompt or a noise that both hold agrees too, but not at one other speed.
    agrees = (coherence > SAME_WAVEFORM) & (np.abs(delays) < IN_STEP)
    if agrees.mean() < FEWEST_AGREEING or not _is_other_speed(timing.stretch):
        return None
    # Hum or a held note agrees with any other part of itself.
    elsewhere, _ = _coherence(spectra, np.roll(other_spectra, FRAMES // 4, axis=0), PROOF_FRAME)
    return None if np.median(elsewhere) > STEADY * np.median(coherence) else timing


def _is_other_speed(stretch: Array | float) -> Array:
    change = np.maximum(stretch, np.reciprocal(stretch))
    mask: Array = (change > LEAST_CHANGE) & (change < MOST_CHANGE)
    return mask


class _Waveform:
    def __init__(self, track: Track) -> None:
        samples = track.read(track.first, track.last)
        self.samples = samples - samples.mean()
        self.track = track

    def spread_times(self) -> Array:
        """`FRAMES` times that divide the sound evenly. A loud part gets more of them, but not all."""
        step = max(len(self.samples) // (32 * BLOCKS), 1)
        total = np.cumsum(np.abs(self.samples[::step]) ** 0.5, dtype=np.float64)
        places = total.searchsorted(total[-1] * (np.arange(FRAMES) + 0.5) / FRAMES)
        return np.asarray((places * step + self.track.first) / self.track.file_rate)

    def spectra(self, times: Array, seconds: float) -> Array:
        """Of frames around these times. A frame that is stretched as its sound is has the same bins."""
        size = round(seconds * self.track.file_rate)
        starts = (times * self.track.file_rate - self.track.first - size / 2).round().astype(int)
        frames = self.samples.take(starts[:, None] + np.arange(size), mode="clip")
        return np.fft.rfft(frames * np.hanning(size).astype(np.float32))


def _coherence(one: Array, other: Array, seconds: float) -> tuple[Array, Array]:
    """For spectra of frames so long: how each pair's phases agree at its best delay, and that in frames."""
    bins = slice(round(LOWEST * seconds), min(round(HIGHEST * seconds), one.shape[1], other.shape[1]))
    cross = one[:, bins] * other[:, bins].conj()
    magnitudes = np.abs(cross)
    floor = QUIETEST * magnitudes.max(axis=1, keepdims=True, initial=1e-30)
    size = 4 * BITS
    by_delay = np.abs(np.fft.ifft(cross / np.maximum(magnitudes, floor), size, norm="forward"))
    return by_delay.max(axis=1) / max(cross.shape[1], 1), np.fft.fftfreq(size)[by_delay.argmax(axis=1)]
