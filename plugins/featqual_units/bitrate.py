"""The bit rate of discrete units, as in ZeroSpeech 2019."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

import featqual
from featqual import InputError, Score, Trial, option
from featqual_units.counts import Groups, renumbered


@dataclass(frozen=True)
class Bitrate(featqual.CorpusMetric):
    """Bits a second: frames a second times the entropy of a frame, over whole recordings."""

    name = "bitrate"
    reads = "units"
    covers = "recordings"
    higher_is_better = False
    streams: Literal["joint", "separate"] = option(
        "joint", "a frame's units are one symbol, as in ZeroSpeech; or each stream's bits are added up"
    )

    def score(self, trial: Trial) -> float:
        return self.estimate(trial).value

    def estimate(self, trial: Trial) -> Score:
        timed = "duration" in trial.instances.columns
        if (
            not timed
            or not np.isfinite(durations := trial.instances.numbers("duration")[trial.members]).all()
        ):
            raise InputError("bitrate needs each recording's duration, and these frames come with none.")
        groups, streams = Groups.of_frames(trial), trial.tests.take(trial.members).values.T
        codes = [renumbered(*streams)] if self.streams == "joint" else map(renumbered, streams)
        seconds = Groups(trial.units[trial.members], trial.unit_count).totals(durations)
        rates = groups.totals() * sum(map(groups.entropies, codes)) / np.where(seconds > 0, seconds, np.nan)
        return Score(float(rates[-1]), rates[:-1])
