"""Which frequencies a sample's sound lies in."""

import numpy as np

from featqual.components.arrays import Array
from featqual.corpus.check.track import Track

SPEECH_RATE = 16_000
"""The sample rate that holds speech."""
LOWEST_HZ = 25
"""Spectra have bins about this far apart, and their first does not count, since nobody hears it."""


def high_share(samples: Array, track: Track) -> float:
    """Of the energy that the run hears in these mono samples of a file, the share above speech."""
    if min(track.rate, track.file_rate) <= SPEECH_RATE:
        return 0.0
    size = min(1 << (track.file_rate // (2 * LOWEST_HZ)).bit_length(), len(samples))
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    parts = np.fft.rfft(frames).astype(np.complex64, copy=False).view(np.float32)
    energies = np.einsum("tp,tp->p", parts, parts).reshape(-1, 2).sum(axis=1)
    heard = energies[: size * track.rate // (2 * track.file_rate) + 1]
    high = heard[size * SPEECH_RATE // (2 * track.file_rate) + 1 :]
    return float(high.sum() / (heard[1:].sum() or 1))
