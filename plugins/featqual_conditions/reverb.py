"""A room."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featqual import Array, ConditionContext, InputError, option
from featqual_conditions.files import FileCondition
from featqual_conditions.signals import convolve, rms, speech_level

USUAL_RT60 = 0.5
USUAL_DISTANCE = 0.5
VOLUME = 100
"""The synthetic room's, in cubic metres."""
FIRST_REFLECTION = 0.003
"""Seconds after the direct sound."""


@dataclass(frozen=True)
class Reverb(FileCondition):
    """A synthetic room, or measured impulse responses. Each recording gets a response of its own."""

    name = "reverb"
    rt60: float = option(
        USUAL_RT60, "seconds in which the room's sound falls by 60 dB", minimum=0.01, maximum=10
    )
    distance: float = option(USUAL_DISTANCE, "metres from mouth to microphone", minimum=0.05, maximum=10)
    path: Path | None = option(
        None, "an impulse response, or a folder of them, in place of the synthetic room"
    )

    def __post_init__(self) -> None:
        if self.path is not None and (self.rt60, self.distance) != (USUAL_RT60, USUAL_DISTANCE):
            raise InputError("reverb: measured responses have their own rt60 and distance. Give path alone.")
        self.find_files(self.path)

    def apply(self, audio: Array, rate: int, context: ConditionContext) -> Array:
        if self.files:
            response = self.draw(context.rng, rate, channel=1)
            delay = _direct_sound(response, rate)
        else:
            response = self._synthetic(context.rng, rate)
            delay = 0
        heard = convolve(audio, response[: delay + len(audio) + 1], delay)
        level_before = speech_level(audio, rate, context.speech)
        level_after = speech_level(heard, rate, context.speech)
        return heard * np.float32(level_before / (level_after or 1))

    def _synthetic(self, rng: np.random.Generator, rate: int) -> Array:
        """The direct sound, and then noise that decays exponentially."""
        times = np.arange(round((FIRST_REFLECTION + self.rt60) * rate)) / rate
        response: Array = rng.standard_normal(len(times)) * np.exp(-math.log(1000) * times / self.rt60)
        response[times < FIRST_REFLECTION] = 0
        # By Sabine's formula, the direct sound and the rest have equal energy at this distance.
        critical_distance = 0.057 * math.sqrt(VOLUME / self.rt60)
        response *= self.distance / critical_distance / (rms(response) * math.sqrt(len(response)))
        response[0] = 1
        return response


def _direct_sound(response: Array, rate: int) -> int:
    """The sample of the first strong peak. It need not be the highest: a reflection may be louder."""
    magnitudes = np.abs(response)
    onset = int((magnitudes >= magnitudes.max() / 2).argmax())
    half_a_millisecond = rate // 2000
    return onset + int(magnitudes[onset : onset + 1 + half_a_millisecond].argmax())
