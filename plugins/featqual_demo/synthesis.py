"""A source-filter synthesiser: a pulse train through moving formants, in noise, into a poor microphone."""

import random
from typing import NamedTuple

import numpy as np

from featqual import Array

RATE = 16_000
TAKES = 5
SNR = (5, 20)
"""In dB. Each take has its own, from this range."""
TREBLE_HZ = (2500, 4000)
TREBLE_DB = (0, 12)
"""The microphone's unevenness at those two frequencies. It is constant below and above them."""
HOP = 256
"""The filter changes this often, in samples; frames of twice this length overlap by half."""

Formants = tuple[float, float, float]
# Round figures for a man's American English, in Hz: where the vowel starts and where it ends.
VOWELS: dict[str, tuple[Formants, Formants]] = {
    "iy": ((290, 2250, 2950), (270, 2300, 3000)),
    "ih": ((390, 2000, 2550), (420, 1900, 2550)),
    "eh": ((530, 1850, 2500), (560, 1750, 2500)),
    "ae": ((640, 1750, 2400), (690, 1650, 2400)),
    "aa": ((730, 1100, 2450), (730, 1150, 2450)),
    "uw": ((330, 950, 2250), (300, 850, 2250)),
    "ey": ((480, 1950, 2500), (330, 2200, 2700)),
    "ay": ((700, 1200, 2500), (420, 1900, 2550)),
    "aw": ((700, 1300, 2500), (450, 950, 2350)),
    "ow": ((540, 1000, 2350), (400, 850, 2300)),
}
UPPER_FORMANTS = (3500, 4500, 5500, 6500)
BANDWIDTHS = np.array([70, 100, 150, 220, 300, 400, 500], np.float32)


class Voice(NamedTuple):
    """One synthetic speaker."""

    pitch: float
    """In Hz."""
    scale: float
    """Formants rise by this factor as the vocal tract gets shorter."""
    corner: float
    """Where the glottal spectrum starts to fall, in Hz."""


VOICES = {
    "voice1": Voice(95, 0.94, 150),
    "voice2": Voice(110, 0.98, 420),
    "voice3": Voice(125, 1.02, 90),
    "voice4": Voice(140, 1.06, 600),
    "voice5": Voice(175, 1.10, 200),
    "voice6": Voice(195, 1.14, 500),
    "voice7": Voice(215, 1.18, 120),
    "voice8": Voice(240, 1.23, 320),
}


def length(voice: str, vowel: str, take: int) -> int:
    """How many samples an utterance has: 0.16 to 0.32 s."""
    return HOP * int(10 + 11 * random.Random(f"{voice} {vowel} {take} length").random())


def utterance(voice: str, vowel: str, take: int) -> Array:
    """Mono float32 samples at `RATE`, the same at every call."""
    speaker = VOICES[voice]
    size = length(voice, vowel, take)
    generator = np.random.default_rng(list(f"{voice} {vowel} {take}".encode()))
    # A voice has its own way with each vowel, and each take strays from that.
    accent = np.exp(0.02 * np.random.default_rng(list(f"{voice} {vowel}".encode())).standard_normal(3))
    start, end = np.array(VOWELS[vowel]) * accent * np.exp(0.04 * generator.standard_normal((2, 3)))
    frames = size // HOP + 1
    glide = 1 / (1 + np.exp(-8 * (np.linspace(0, 1, frames) - generator.uniform(0.35, 0.65))))
    formants = np.hstack([start + np.outer(glide, end - start), np.tile(UPPER_FORMANTS, (frames, 1))])
    # Each take has its own melody and jitter, or two of one vowel could be the very same wave.
    melody = np.interp(np.arange(size), np.linspace(0, size, 4), generator.uniform(0.85, 1.15, 4))
    jitter = np.repeat(1 + 0.02 * generator.standard_normal(size // 64), 64)
    pulses = _pulses(speaker.pitch * melody * jitter)
    voiced = _filtered(pulses, _response(speaker.scale * formants, speaker.corner))
    samples_from_edge = np.minimum(np.arange(size), np.arange(size)[::-1])
    fade = np.minimum(1, samples_from_edge / HOP)
    voiced *= fade / voiced.std()
    noise = 10 ** (-generator.uniform(*SNR) / 20) * generator.standard_normal(size, np.float32)
    heard = _through_microphone(voiced + noise, generator)
    samples: Array = (0.08 * heard / heard.std()).astype(np.float32)
    return samples


def _through_microphone(signal: Array, generator: np.random.Generator) -> Array:
    """Each take has its own peaks and dips in the treble, which says nothing about the vowel."""
    hertz = np.linspace(0, RATE / 2, 17)
    decibels = np.interp(hertz, TREBLE_HZ, TREBLE_DB) * generator.standard_normal(len(hertz))
    gain = 10 ** (np.interp(np.fft.rfftfreq(len(signal), 1 / RATE), hertz, decibels) / 20)
    return np.fft.irfft(np.fft.rfft(signal) * gain)


def _pulses(pitch: Array) -> Array:
    """One pulse a period, shared between the two samples around its true time."""
    cycles = np.cumsum(pitch) / RATE
    before = np.flatnonzero(np.diff(np.floor(cycles)))
    share = (np.ceil(cycles[before]) - cycles[before]) * RATE / pitch[before]
    pulses = np.zeros(len(pitch), np.float32)
    pulses[before] = 1 - share
    pulses[before + 1] = share
    return pulses


def _response(formants: Array, corner: float) -> Array:
    """(frames, bins): the gain of a cascade of resonators, after the glottis and the lips."""
    hertz = np.fft.rfftfreq(2 * HOP, 1 / RATE).astype(np.float32)
    squares = formants.astype(np.float32).T[:, :, None] ** 2
    losses = ((squares - hertz**2) ** 2 + (BANDWIDTHS[:, None, None] * hertz) ** 2) / squares**2
    gain: Array = 1 / np.sqrt(losses.prod(axis=0) * (1 + (hertz / corner) ** 2))
    return gain


def _filtered(signal: Array, response: Array) -> Array:
    """Overlap-add, with each frame's own response."""
    blocks = np.zeros((len(response) + 1, HOP), np.float32)
    blocks[1:-1] = signal.reshape(-1, HOP)
    window = np.sin(np.pi * (np.arange(2 * HOP, dtype=np.float32) + 0.5) / (2 * HOP))
    spectra = np.fft.rfft(np.hstack([blocks[:-1], blocks[1:]]) * window)
    frames = np.fft.irfft(spectra * response) * window
    joined: Array = (frames[:-1, HOP:] + frames[1:, :HOP]).ravel()
    return joined
