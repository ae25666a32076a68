"""Conditions applied one after another."""

from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.conditions import Condition, ConditionContext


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
            changed = np.asarray(step.apply(audio.copy(), rate, context), np.float32)
            if changed.shape != audio.shape:
                raise ValueError(f"{step.name} returned the shape {changed.shape} in place of {audio.shape}")
            if not np.isfinite(changed).all():
                raise ValueError(f"{step.name} returned NaN or infinity")
            audio = changed
        return audio


CLEAN = Chain()
