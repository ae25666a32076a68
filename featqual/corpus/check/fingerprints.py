"""Tells the same audio, at any gain, rate, codec or delay, from another take of the same word.

A fingerprint is the spectrum of a whole stretch at steps of 5 Hz. At that resolution two takes have
nothing in common but their outline, while copies agree even in phase.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from featqual.components.arrays import Array

PERIOD = 0.2
"""In seconds. It is a whole number of samples at every usual rate, so all rates share their frequencies."""
FIRST_BIN = 60
BINS = 512
"""From 300 to 2,860 Hz, which telephones and codecs keep best."""
CONTEXT = 0.8
"""A shorter instance is widened to this many seconds, since a few pitch periods are much like any others."""
FADE = 0.05
"""Seconds over which a stretch is faded in and out."""
SCALE = 1000
"""A fingerprint's largest value. A bin under 1 is then mostly rounding, or leakage from a pure tone."""

# Thresholds of `likeness`.
# Two people reach 0.9, two takes by one person 1.35, and a copy at another gain about 2.
ONE_VOICE = 1.0
LIKELY = 1.55
CERTAIN = 1.78
LEAST_COHERENCE = 0.62
"""With less, the likeness is held under `LIKELY`, whatever the correlation."""

# The search for candidates.
BITS = 256
MOST_DIFFERENT_BITS = 90
SORTINGS = 48
BITS_PER_SORTING = 24
NEIGHBOURS = 3
"""How many of the following rows in a sorting each row is compared with."""
MOST_CANDIDATES = 4

# How many are worked on at a time.
FFT_BATCH = 16
PAIR_BATCH = 512
ROW_BATCH = 4096


class Fingerprints:
    """Makes fingerprints in batches, in which each takes a fraction of the time."""

    def __init__(self) -> None:
        self._folded = np.empty((0, 0), np.float32)
        self._fingerprints = np.empty((0, 2 * BINS), np.float16)
        self._count = 0

    def add(self, samples: Array, rate: int) -> Array:
        """The fingerprint of mono samples, as 2 × `BINS` float16: real and imaginary parts, alternating.

        It is not filled in until `finish`.
        """
        period = round(PERIOD * rate)
        if self._count == len(self._folded) or period != self._folded.shape[1]:
            self.finish()
            self._folded = np.empty((FFT_BATCH, period), np.float32)
            self._fingerprints = np.zeros((FFT_BATCH, 2 * BINS), np.float16)
        padded = np.zeros(math.ceil(len(samples) / period) * period, np.float32)
        np.subtract(samples, samples.mean(), out=padded[: len(samples)])
        fade = _fade(min(round(FADE * rate), len(samples) // 2))
        padded[: len(fade)] *= fade
        padded[len(samples) - len(fade) : len(samples)] *= fade[::-1]
        # The sum of the periods has the whole signal's spectrum, at every multiple of 1 / PERIOD.
        np.add.reduce(padded.reshape(-1, period), out=self._folded[self._count])
        fingerprint: Array = self._fingerprints[self._count]
        self._count += 1
        return fingerprint

    def finish(self) -> None:
        """Fill in every fingerprint that `add` has returned."""
        if self._count:
            spectra = np.fft.rfft(self._folded[: self._count])[:, FIRST_BIN : FIRST_BIN + BINS]
            parts = spectra.view(np.float32)
            largest = np.abs(parts).max(axis=1, keepdims=True, initial=1e-30)
            self._fingerprints[: self._count, : parts.shape[1]] = parts * (SCALE / largest)
        self._folded = self._folded[:0]
        self._count = 0


@lru_cache(maxsize=64)
def _fade(length: int) -> Array:
    return np.sin(np.linspace(0, np.pi / 2, length, dtype=np.float32)) ** 2


def _spectra(fingerprints: Array) -> Array:
    return fingerprints.astype(np.float32).view(np.complex64)


def likeness(fingerprints: Array, pairs: Array) -> Array:
    """For (m, 2) rows, at their best delay: correlation plus the coherence of phase over all bins, 0 to 2.

    Neither is enough alone: takes of one steady sound correlate, and words in the same noise are coherent.
    """
    scores = np.zeros(len(pairs))
    for first in range(0, len(pairs), PAIR_BATCH):
        one, other = _spectra(fingerprints[pairs[first : first + PAIR_BATCH].T])
        cross = one * other.conj()
        energy = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
        correlation = _peak_over_delays(cross) / np.maximum(energy, 1)
        close = np.flatnonzero(correlation > ONE_VOICE / 2)  # the others score 0, which saves their FFTs
        phases = cross[close] / np.maximum(np.abs(cross[close]), 1)
        coherence = _peak_over_delays(phases) / BINS
        ceiling = np.where(coherence > LEAST_COHERENCE, 2, 1.5)
        scores[first + close] = np.minimum(correlation[close] + coherence, ceiling)
    return scores


def _peak_over_delays(cross_spectra: Array) -> Array:
    peak: Array = np.abs(np.fft.ifft(cross_spectra, 4 * BINS, norm="forward")).max(axis=1)
    return peak


def candidates(fingerprints: Array, eligible: Callable[[Array, Array], Array]) -> Array:
    """(m, 2) rows that may be copies, the earlier first, and up to `MOST_CANDIDATES` for each later row.

    `eligible` takes the earlier and the later rows of some pairs, and returns a mask of those to consider.
    """
    return nearest_pairs(_slope_bits(fingerprints), eligible, MOST_DIFFERENT_BITS, MOST_CANDIDATES)


def nearest_pairs(
    bits: Array, eligible: Callable[[Array, Array], Array], most_different: int, most_kept: int
) -> Array:
    """`candidates` for rows that are described by (`BITS`, rows), and differ in up to `most_different`."""
    one, other, distance = _near_pairs(bits, most_different)
    earlier, later = np.minimum(one, other), np.maximum(one, other)
    # Each pair once, sorted by its later row and then from the nearest on.
    _, order = np.unique((later * BITS + distance) * bits.shape[1] + earlier, return_index=True)
    order = order[eligible(earlier[order], later[order])]
    earlier, later = earlier[order], later[order]
    rank = np.arange(len(later)) - later.searchsorted(later)
    nearest: Array = np.column_stack([earlier, later])[rank < most_kept]
    return nearest


def _slope_bits(fingerprints: Array) -> Array:
    """(`BITS`, rows): whether each spectrum rises at each of its lowest frequencies."""
    bits = np.empty((BITS, len(fingerprints)), bool)
    for first in range(0, len(fingerprints), ROW_BATCH):
        magnitudes = np.abs(_spectra(fingerprints[first : first + ROW_BATCH]))
        bits[:, first : first + ROW_BATCH] = (magnitudes[:, 2 : BITS + 2] > magnitudes[:, :BITS]).T
    return bits


def _near_pairs(bits: Array, most_different: int) -> Array:
    """(3, m): two rows that share most bits, and in how many they differ. A pair may be found again.

    Such rows lie side by side when all are sorted by a few of the bits, so several sortings by random bits
    take the place of comparing all pairs.
    """
    count = bits.shape[1]
    words = np.ascontiguousarray(np.packbits(bits, axis=0).T).view(np.uint64).T
    generator = np.random.default_rng(0)
    pairs = [np.empty((3, 0), int)]
    for _ in range(SORTINGS):
        chosen_bits = bits[generator.permutation(BITS)[:BITS_PER_SORTING]]
        order = np.argsort(2.0 ** np.arange(BITS_PER_SORTING) @ chosen_bits, kind="stable")
        ordered = np.take(words, order, axis=1)
        for step in range(1, min(NEIGHBOURS + 1, count)):
            distance = np.bitwise_count(ordered[:, step:] ^ ordered[:, :-step]).sum(axis=0, dtype=np.int16)
            near = np.flatnonzero(distance <= most_different)
            pairs.append(np.array([order[near], order[near + step], distance[near]]))
    return np.concatenate(pairs, axis=1)
