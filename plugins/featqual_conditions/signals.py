"""Levels, filters and channels, as several conditions need them."""

import math
from collections.abc import Callable

import numpy as np

from featqual import Array
from featqual.reading import resample

NOMINAL_LEVEL = 10 ** (-26 / 20)
"""The RMS at which speech enters a channel: 26 dB below full scale, as is usual in tests of codecs."""
HIGHEST_PEAK = 0.9
"""Speech enters lower than that if its peak would pass this share of full scale."""
MARGIN = 0.03
"""Seconds of silence after the audio, for a channel to finish in."""


def rms(samples: Array) -> float:
    """The root mean square of mono samples; 0 of none."""
    return math.sqrt(np.einsum("i,i", samples, samples, dtype=np.float64) / max(len(samples), 1))


def speech_level(audio: Array, rate: int, speech: Array) -> float:
    """The RMS of the labelled (n, 2) spans of seconds; of all the audio, if they are silent or absent."""
    labelled = np.zeros(len(audio), bool)
    bounds = np.clip(np.reshape(speech, (-1, 2)) * rate, 0, len(audio)).round().astype(int)
    for first, last in bounds[bounds[:, 0] < bounds[:, 1]].tolist():
        labelled[first:last] = True
    return rms(audio[labelled]) or rms(audio)


def convolve(audio: Array, response: Array, delay: int) -> Array:
    """By overlap-add. The result is as long as the audio, with the response's sample `delay` as time zero."""
    size = 1 << (min(len(audio), 8 * len(response)) + len(response)).bit_length()
    step = size - len(response) + 1
    spectrum = np.fft.rfft(response.astype(np.float32), size)
    summed = np.zeros(len(audio) + size, np.float32)
    for first in range(0, len(audio), step):
        block = np.fft.rfft(audio[first : first + step], size)
        summed[first : first + size] += np.fft.irfft(block * spectrum, size)
    return summed[delay : delay + len(audio)]


def transmit(
    audio: Array, rate: int, speech: Array, channel_rate: int, channel: Callable[[Array], tuple[Array, int]]
) -> Array:
    """Audio through a channel at its own rate and the nominal level, so that a file's gain does not matter.

    `channel` takes samples at `channel_rate`, and returns what comes out, in time with them, and its rate.
    """
    level = speech_level(audio, rate, speech)
    if not level:
        return audio.copy()
    gain = np.float32(min(NOMINAL_LEVEL / level, HIGHEST_PEAK / np.abs(audio).max()))
    sent = np.concatenate([audio * gain, np.zeros(round(MARGIN * rate), np.float32)], dtype=np.float32)
    received, received_rate = channel(resample(sent, rate, channel_rate))
    return resample(received, received_rate, rate)[: len(audio)] / gain
