"""Same-different average precision."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featqual import Array, InputError, Score, Trial, option
from featqual_pairs.angular import ANGULAR_DTW, AngularMetric

MOST_PAIRS = 50_000_000
"""Ranking needs them all at once, at eight bytes each."""


@dataclass(frozen=True)
class AveragePrecision(AngularMetric):
    """Average precision of same-class pairs among pairs ranked by angular dtw."""

    name = "ap"
    higher_is_better = True
    pairs: Literal["across", "all", "swdp"] = option(
        "across", "pairs of different speakers; all pairs; or precision of all and recall of the former"
    )

    def check(self, labels: Array, speakers: Array) -> None:
        if self.pairs != "all" and np.unique([labels, speakers], axis=1).shape[1] == len(np.unique(labels)):
            raise InputError(
                "ap needs a class that two speakers share. With one speaker, or none known, use ap:pairs=all."
            )
        if (pairs := self._pair_count(speakers)) > MOST_PAIRS:
            raise InputError(
                f"ap ranks up to {MOST_PAIRS:,} pairs in memory, and this sample has {pairs:,}. "
                "Lower --per-class or --top."
            )

    def _pair_count(self, speakers: Array) -> int:
        sizes = np.unique(speakers, return_counts=True)[1]
        return int(len(speakers) ** 2 - (sizes @ sizes if self.pairs == "across" else len(speakers))) // 2

    def estimate(self, trial: Trial) -> Score:
        from featqual_pairs.kernels.ranks import average_precisions, pack_pairs

        rest, labels, speakers, across = trial.members, trial.labels, trial.speakers, self.pairs == "across"
        keys, count, parts = np.empty(self._pair_count(speakers[rest]), np.int64), 0, []
        # A speaker with much of the sample is set against the rest, which spares its own pairs.
        for speaker, size in zip(*np.unique(speakers[rest], return_counts=True), strict=True):
            if across and size > len(trial.members) / 16:
                own, rest = rest[speakers[rest] == speaker], rest[speakers[rest] != speaker]
                parts.append((own, rest))
        wanted = self.comparable(trial, across_speakers=across)
        for _, rows, columns, distances, mask in trial.tiles(ANGULAR_DTW, [*parts, (rest, rest)], wanted):
            down, along = mask.nonzero()
            a, b = rows[down], columns[along]
            same = labels[a] == labels[b]
            sought = same & (speakers[a] != speakers[b]) if self.pairs == "swdp" else same
            keys[count : count + len(a)] = pack_pairs(
                distances[mask], same, sought, trial.units[a], trial.units[b]
            )
            count += len(a)
        values, chance = average_precisions(keys[:count], trial.unit_count)
        return Score(float(values[-1]), values[:-1], chance=chance)
