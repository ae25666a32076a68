"""A landline."""

import io
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from featqual import Array, Condition, ConditionContext, option
from featqual_conditions.signals import convolve, transmit

RATE = 8000
LOW_HZ = 300
HIGH_HZ = 3400
HALF_LENGTH = 80
"""Taps either side of the filter's centre. It is 60 dB down within 100 Hz of each edge."""


@cache
def _band_pass() -> Array:
    taps = np.arange(-HALF_LENGTH, HALF_LENGTH + 1)
    # The difference of two low-pass filters.
    high, low = (2 * edge / RATE * np.sinc(2 * edge / RATE * taps) for edge in (HIGH_HZ, LOW_HZ))
    response: Array = (high - low) * np.kaiser(len(taps), 6)
    return response


@dataclass(frozen=True)
class Telephone(Condition):
    """The band from 300 to 3,400 Hz, coded with G.711."""

    name = "telephone"
    law: Literal["mu", "a"] = option("mu", "G.711's µ-law, or its A-law")

    def apply(self, audio: Array, rate: int, context: ConditionContext) -> Array:
        return transmit(audio, rate, context.speech, RATE, self._line)

    def _line(self, samples: Array) -> tuple[Array, int]:
        import soundfile

        file = io.BytesIO()
        filtered = convolve(samples, _band_pass(), HALF_LENGTH).clip(-0.999, 0.999)
        soundfile.write(file, filtered, RATE, {"mu": "ULAW", "a": "ALAW"}[self.law], format="AU")
        file.seek(0)
        return soundfile.read(file, dtype="float32")[0], RATE
