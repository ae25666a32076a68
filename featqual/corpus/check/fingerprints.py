"""Tells the same audio, at any gain, rate, codec or delay, from another take of the same word.

A fingerprint is the spectrum of a whole stretch at steps of 5 Hz. At that resolution two takes have
nothing in common but their outline, while copies agree even in phase.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from featqual.components.arrays import Array

PERIOD = 0.2
"""In seconds. It is a whole number of samples at every usual rate, so all rates share their frequencies."""
FIRST_BIN, BINS = 60, 512
"""From 300 to 2,860 Hz, which telephones and codecs keep best."""
CONTEXT = 0.8
"""A shorter instance is widened to this many seconds, since a few pitch periods are much like any others."""
FADE = 0.05
SCALE = 1000
"""A fingerprint's largest value. A bin under 1 is then mostly rounding, or leakage from a pure tone."""
BATCH = 16
ONE_VOICE, LIKELY, CERTAIN = 1.0, 1.55, 1.78
"""Of `likeness`. Two people reach 0.9, two takes by one person 1.35, and a copy at another gain about 2."""
LEAST_COHERENCE = 0.62
"""With less, no correlation makes a copy likely."""
BITS, MOST_DIFFERENT_BITS = 256, 90
ORDERS, WINDOW, MOST_CANDIDATES = 48, 3, 4


class Fingerprints:
    """Makes fingerprints in batches, in which each takes a fraction of the time."""

    def __init__(self) -> None:
        self._sums = np.empty((0, 0), np.float32)
        self._made = np.empty((0, 2 * BINS), np.float16)
        self._count = 0

    def add(self, samples: Array, rate: int) -> Array:
        """Its real and imaginary parts, alternating. They are not filled in until `finish`."""
        period = round(PERIOD * rate)
        if self._count == len(self._sums) or period != self._sums.shape[1]:
            self.finish()
            self._sums, self._made = (
                np.empty((BATCH, period), np.float32),
                np.zeros((BATCH, 2 * BINS), np.float16),
            )
        padded = np.zeros(-(-len(samples) // period) * period, np.float32)
        padded[: len(samples)] = samples
        fade = _fade(min(round(FADE * rate), len(samples) // 2))
        padded[: len(fade)] *= fade
        padded[len(samples) - len(fade) : len(samples)] *= fade[::-1]
        # The sum of the periods has the whole signal's spectrum, at every multiple of 1 / PERIOD.
        np.add.reduce(padded.reshape(-1, period), out=self._sums[self._count])
        self._count += 1
        made: Array = self._made[self._count - 1]
        return made

    def finish(self) -> None:
        if self._count:
            parts = np.fft.rfft(self._sums[: self._count])[:, FIRST_BIN : FIRST_BIN + BINS].view(np.float32)
            largest = np.abs(parts).max(axis=1, keepdims=True, initial=1e-30)
            self._made[: self._count, : parts.shape[1]] = parts * (SCALE / largest)
        self._sums, self._count = self._sums[:0], 0


@lru_cache(maxsize=64)
def _fade(length: int) -> Array:
    return np.sin(np.linspace(0, np.pi / 2, length, dtype=np.float32)) ** 2


def _spectra(fingerprints: Array) -> Array:
    return fingerprints.astype(np.float32).view(np.complex64)


def likeness(fingerprints: Array, pairs: Array) -> Array:
    """For (m, 2) rows, at their best delay: correlation plus the coherence of phase over all bins, 0 to 2.

    It takes both. Takes of one steady sound correlate, and words in the same noise are coherent.
    """
    scores = np.zeros(len(pairs))
    for first in range(0, len(pairs), 512):
        one, other = _spectra(fingerprints[pairs[first : first + 512].T])
        cross = one * other.conj()
        energy = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
        correlation = _peak(cross) / np.maximum(energy, 1)
        close = np.flatnonzero(correlation > ONE_VOICE / 2)
        coherence = _peak(cross[close] / np.maximum(np.abs(cross[close]), 1)) / BINS
        scores[first + close] = np.minimum(
            correlation[close] + coherence, np.where(coherence > LEAST_COHERENCE, 2, 1.5)
        )
    return scores


def _peak(cross: Array) -> Array:
    peak: Array = np.abs(np.fft.ifft(cross, 4 * BINS, norm="forward")).max(axis=1)
    return peak


def candidates(fingerprints: Array, eligible: Callable[[Array, Array], Array]) -> Array:
    """(m, 2) rows that may be copies, the earlier first, and a few for each row at most.

    Each bit says whether the spectrum rises at one frequency. Rows that share most bits lie side by side
    when they are sorted by some of them, so several such orders take the place of comparing all pairs.
    """
    count = len(fingerprints)
    bits = np.empty((BITS, count), bool)
    for first in range(0, count, 4096):
        sizes = np.abs(_spectra(fingerprints[first : first + 4096]))
        bits[:, first : first + 4096] = (sizes[:, 2 : BITS + 2] > sizes[:, :BITS]).T
    words = np.ascontiguousarray(np.packbits(bits, axis=0).T).view(np.uint64).T
    generator, found = np.random.default_rng(0), [np.empty((3, 0), int)]
    for _ in range(ORDERS):
        order = np.argsort(2.0 ** np.arange(24) @ bits[generator.permutation(BITS)[:24]], kind="stable")
        ordered = np.take(words, order, axis=1)
        for step in range(1, min(WINDOW + 1, count)):
            different = np.bitwise_count(ordered[:, step:] ^ ordered[:, :-step]).sum(axis=0, dtype=np.int16)
            near = np.flatnonzero(different <= MOST_DIFFERENT_BITS)
            found.append(np.array([order[near], order[near + step], different[near]]))
    one, other, different = np.concatenate(found, axis=1)
    earlier, later = np.minimum(one, other), np.maximum(one, other)
    _, ranked = np.unique((later * BITS + different) * count + earlier, return_index=True)
    ranked = ranked[eligible(earlier[ranked], later[ranked])]
    earlier, later = earlier[ranked], later[ranked]
    nearest: Array = np.c_[earlier, later][
        np.arange(len(later)) - later.searchsorted(later) < MOST_CANDIDATES
    ]
    return nearest
