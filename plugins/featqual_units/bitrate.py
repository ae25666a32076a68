"""The bit rate of discrete units, as in ZeroSpeech 2019."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

import featqual
from featqual import Array, InputError, Score, Trial, option
from featqual_units.counts import Groups, ratios, renumbered


@dataclass(frozen=True)
class Bitrate(featqual.CorpusMetric):
    """Bits a second: frames a second times the entropy of a frame, over whole recordings."""

    name = "bitrate"
    reads = "units"
    covers = "recordings"
    higher_is_better = False
    is_bit_rate = True
    streams: Literal["joint", "separate"] = option(
        "joint", "a frame's units are one symbol, as in ZeroSpeech; or each stream's bits are added up"
    )

    def score(self, trial: Trial) -> float:
        return self.estimate(trial).value

    def estimate(self, trial: Trial) -> Score:
        durations = _durations(trial)
        streams = trial.tests.take(trial.members).values.T
        frames = Groups.of_frames(trial)
        if self.streams == "joint":
            bits_per_frame = frames.entropies(renumbered(*streams))
        else:
            bits_per_frame = np.asarray(sum(frames.entropies(renumbered(stream)) for stream in streams))
        seconds = Groups(trial.units[trial.members], trial.unit_count).totals(durations)
        rates = ratios(frames.totals() * bits_per_frame, seconds)
        return Score(float(rates[-1]), rates[:-1])


def _durations(trial: Trial) -> Array:
    """Of the trial's members, in seconds."""
    if "duration" in trial.instances.columns:
        durations = trial.instances.numbers("duration")[trial.members]
        if np.isfinite(durations).all():
            return durations
    raise InputError("bitrate needs each recording's duration, and these frames come with none.")
