"""Same-different average precision."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featqual import Array, InputError, Score, Trial, option
from featqual_pairs.angular import ANGULAR_DTW, AngularMetric

MOST_PAIRS = 50_000_000
"""Ranking needs them all at once, at eight bytes each."""
LARGE_SHARE = 1 / 16
"""A speaker with more of the sample than this is set against the rest, which spares its own pairs."""


@dataclass(frozen=True)
class AveragePrecision(AngularMetric):
    """Average precision of same-class pairs among pairs ranked by angular dtw."""

    name = "ap"
    higher_is_better = True
    pairs: Literal["across", "all", "swdp"] = option(
        "across", "pairs of different speakers; all pairs; or precision of all and recall of the former"
    )

    def check(self, labels: Array, speakers: Array) -> None:
        class_speaker_pairs = np.unique([labels, speakers], axis=1).shape[1]
        if self.pairs != "all" and class_speaker_pairs == len(np.unique(labels)):
            raise InputError(
                "ap needs a class that two speakers share. With one speaker, or none known, use ap:pairs=all."
            )
        if (pairs := self._pair_count(speakers)) > MOST_PAIRS:
            raise InputError(
                f"ap ranks up to {MOST_PAIRS:,} pairs in memory, and this sample has {pairs:,}. "
                "Lower --per-class or --top."
            )

    def _pair_count(self, speakers: Array) -> int:
        """How many pairs are ranked, at most, among instances with these speakers."""
        if self.pairs != "across":
            return len(speakers) * (len(speakers) - 1) // 2
        sizes = np.unique(speakers, return_counts=True)[1]
        return int(len(speakers) ** 2 - sizes @ sizes) // 2

    def estimate(self, trial: Trial) -> Score:
        from featqual_pairs.kernels.precision import average_precisions, pack_pairs

        pairs = np.empty(self._pair_count(trial.speakers[trial.members]), np.int64)
        count = 0
        comparable = self.comparable(trial, across_speakers=self.pairs == "across")
        for tile in trial.tiles(ANGULAR_DTW, self._parts(trial), comparable):
            rows, columns = tile.wanted.nonzero()
            a, b = tile.rows[rows], tile.columns[columns]
            same = trial.labels[a] == trial.labels[b]
            sought = same & (trial.speakers[a] != trial.speakers[b]) if self.pairs == "swdp" else same
            distances = tile.values[tile.wanted]
            pairs[count : count + len(a)] = pack_pairs(
                distances, same, sought, trial.units[a], trial.units[b]
            )
            count += len(a)
        values, chance = average_precisions(pairs[:count], trial.unit_count)
        return Score(float(values[-1]), values[:-1], chance=chance)

    def _parts(self, trial: Trial) -> list[tuple[Array, Array]]:
        """Rows and columns for `Trial.tiles`, which hold every pair that counts once."""
        parts = []
        rest = trial.members
        if self.pairs == "across":
            speakers, sizes = np.unique(trial.speakers[trial.members], return_counts=True)
            for speaker in speakers[sizes > LARGE_SHARE * len(trial.members)]:
                of_speaker = trial.speakers[rest] == speaker
                parts.append((rest[of_speaker], rest[~of_speaker]))
                rest = rest[~of_speaker]
        return [*parts, (rest, rest)]
