"""Which frequencies a sample's sound lies in."""

from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.components.recording import Recording
from featqual.components.table import Column
from featqual.corpus.check.track import Track

SPEECH_RATE = 16_000
"""The sample rate that holds speech."""
LOWEST_HZ = 25
"""Spectra have bins about this far apart, and their first does not count, since nobody hears it."""
LOWER_RATES = (8000, 11_025)
"""The usual rates under that of speech."""
EMPTY_SHARE = 10 ** (-25 / 10)
"""A band with under this share of the power just below it is empty. Speech seldom falls so steeply."""
MOST_PROBED = 12
PROBE_SECONDS = 10
PROBE_FRAME = 0.032
"""In seconds."""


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


def high_classes(labels: Column, high_shares: Array) -> list[str]:
    """The classes with over half their energy above speech. Loud and quiet instances count alike."""
    return [label for label, rows in labels.groups().items() if high_shares[rows].mean() > 0.5]


def empty_band_cautions(recordings: Sequence[Recording]) -> list[str]:
    """A caution if the recordings were all brought up from a lower rate, as far as a few of them show."""
    rates = [rate for rate in LOWER_RATES if 1.2 * rate < recordings[0].rate]
    for recording in recordings[:: len(recordings) // MOST_PROBED + 1]:
        if rates:  # the first recording usually rules them all out
            audio = recording.excerpt(recording.start, recording.start + PROBE_SECONDS).audio
            rates = _rates_that_hold(audio, recording.rate, rates)
    return [
        f"The recordings hold nothing above {rate / 2000:.2g} kHz, and front ends that spend values on that "
        f"empty band do worse than they could. Add --rate {rate}."
        for rate in rates[:1]
    ]


def _rates_that_hold(audio: Array, rate: int, lower_rates: list[int]) -> list[int]:
    """Those of the lower rates at half of which the audio's spectrum drops to nothing."""
    size = round(PROBE_FRAME * rate)
    frames = audio[: len(audio) // size * size].reshape(-1, size)
    if not len(frames):
        return []
    power = (np.abs(np.fft.rfft(frames * np.hanning(size))) ** 2).sum(axis=0)
    hertz = np.fft.rfftfreq(size, 1 / rate)
    holding = []
    for lower in lower_rates:
        # A resampler's filter, or a telephone's, is on its way down between these two bands.
        below = np.median(power[(hertz > 0.75 * lower / 2) & (hertz < 0.85 * lower / 2)])
        above = power[(hertz > 1.1 * lower / 2) & (hertz < SPEECH_RATE / 2)].mean()
        if above < EMPTY_SHARE * below:
            holding.append(lower)
    return holding
