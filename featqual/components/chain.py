"""Conditions applied one after another."""

from dataclasses import dataclass

from featqual.components.arrays import Array
from featqual.components.conditions import Condition, ConditionContext, checked_audio


@dataclass(frozen=True)
class Chain(Condition):
    """`reverb+noise:snr=10`. With no step, it is clean audio."""

    name = "chain"
    steps: tuple[Condition, ...] = ()

    def notation(self, *, defaults: bool = True) -> str:
        return "+".join(step.notation(defaults=defaults) for step in self.steps) or "clean"

    def signal_to_noise(self) -> float | None:
        return self.steps[0].signal_to_noise() if len(self.steps) == 1 else None

    def apply(self, audio: Array, rate: int, context: ConditionContext) -> Array:
        for step in self.steps:
            audio = checked_audio(step.apply(audio.copy(), rate, context), audio, step)
        return audio


CLEAN = Chain()
