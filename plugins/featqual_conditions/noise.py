"""Additive noise."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featqual import Array, ConditionContext, InputError, option
from featqual.reading import resample
from featqual_conditions.files import FileCondition
from featqual_conditions.signals import rms, speech_level

MOST_TRIES = 100
"""How many stretches are drawn in search of one that is not digital silence."""


@dataclass(frozen=True)
class Noise(FileCondition):
    """White or recorded noise, at a ratio to the recording's labelled speech."""

    name = "noise"
    snr: float = option(10.0, "the signal-to-noise ratio, in dB", minimum=-100, maximum=100)
    path: Path | None = option(None, "a recording of noise, or a folder of them; white noise without it")

    def __post_init__(self) -> None:
        self.find_files(self.path)

    def signal_to_noise(self) -> float:
        return self.snr

    def apply(self, audio: Array, rate: int, context: ConditionContext) -> Array:
        # The ratio is that within the band of speech, or a higher rate would hide part of the noise.
        band_rate = context.speech_rate or rate
        level = speech_level(resample(audio, rate, band_rate), band_rate, context.speech)
        if not level:
            return audio.copy()
        noise = self._noise(context.rng, len(audio), rate)
        noise_level = rms(resample(noise, rate, band_rate))
        noisy: Array = audio + noise * np.float32(level / noise_level / 10 ** (self.snr / 20))
        return noisy

    def _noise(self, rng: np.random.Generator, length: int, rate: int) -> Array:
        if not self.files:
            return rng.standard_normal(length, np.float32)
        for _ in range(MOST_TRIES):
            source = self.draw(rng, rate)
            start = rng.integers(len(source))
            # From `start` on, and round to the beginning. Only what is needed of a long file is copied.
            rotated = np.concatenate([source[start : start + length], source[: min(start, length)]])
            stretch = np.resize(rotated, length)
            if stretch.any():
                # An offset would count as noise that nobody hears.
                return stretch - stretch.mean() if np.ptp(stretch) else stretch
        raise InputError(f"noise: {self.path} is almost all digital silence. Give a recording of noise.")
