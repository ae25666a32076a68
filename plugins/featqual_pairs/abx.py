"""The ABX error: how often X is nearer to a B of another class than to an A of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featqual import Array, InputError, Score, Trial, option
from featqual_pairs.abx_pools import Part, Pools
from featqual_pairs.angular import ANGULAR_DTW, AngularMetric

MOST_MEANS = 2**24
"""Held at once: a mean for each ordered class pair and jackknife group, of one speaker or several."""


@dataclass(frozen=True)
class Abx(AngularMetric):
    """ABX error by angular dtw, as fastabx defines it with no subsampling."""

    name = "abx"
    higher_is_better = False
    is_error = True
    chance = 0.5
    speaker: Literal["across", "within"] = option("across", "whether X has another speaker than A and B")
    context: Literal["any", "within"] = option("any", "within: A, B and X share the previous and next label")

    def check(self, labels: Array, speakers: Array) -> None:
        # A set is one speaker's instances of one class. These arrays have a value for each.
        sets, sizes = np.unique(np.stack([speakers, labels]), axis=1, return_counts=True)
        speaker_of = np.unique(sets[0], return_inverse=True)[1]
        class_of = np.unique(sets[1], return_inverse=True)[1]
        has_b = np.bincount(speaker_of)[speaker_of] > 1
        has_other_speaker = np.bincount(class_of)[class_of] > 1
        if self.speaker == "across" and not (has_b & has_other_speaker).any():
            raise InputError(
                "abx needs a speaker of two classes, and another speaker of one of them. "
                "With one speaker, or none known, use abx:speaker=within."
            )
        if self.speaker == "within" and not (has_b & (sizes > 1)).any():
            raise InputError(
                "abx:speaker=within needs a speaker with two instances of one class and one of another. "
                "Raise --per-class, or use abx:speaker=across."
            )
        classes = class_of.max() + 1
        groups = max(speaker_of.max() + 1, 10)
        if classes**2 * groups > MOST_MEANS:
            raise InputError(
                f"abx takes up to {int((MOST_MEANS / groups) ** 0.5):,} classes with this many speakers, "
                f"not {classes:,}. Choose fewer with --top or --classes."
            )

    def estimate(self, trial: Trial) -> Score:
        from featqual_pairs.abx_errors import Errors

        errors = Errors(trial, MOST_MEANS)
        pools = Pools(trial, self._pool_codes(trial), errors.sets, across_speakers=self.speaker == "across")
        parts = sorted(pools.parts(trial.speakers, errors.batches), key=lambda part: part.batch)
        for part, distances in zip(parts, self._distances(trial, pools, parts), strict=True):
            errors.add(distances, part.xs, pools.ends_set[part.xs], part.columns)
        score = errors.score()
        if self.context == "within" and np.isnan(score.value) and len(trial.members) == len(trial.labels):
            raise InputError(
                "abx:context=within found no context (previous and next label) with an A, a B and an X. "
                "Use --per-class all, or abx:context=any."
            )
        return score

    def _pool_codes(self, trial: Trial) -> Array:
        """A code for each instance. A, B and X must have the same one."""
        shared = []
        if self.speaker == "within":
            shared.append(trial.speakers + 1)  # an unknown speaker is -1
        if self.context == "within":
            if not trial.instances.text("previous").known()[0]:
                raise InputError(
                    "abx:context=within needs each instance's previous and next label, and these have none. "
                    "Use abx:context=any."
                )
            shared += [trial.instances.text(name).codes for name in ("previous", "next")]
        codes = np.zeros(len(trial.labels), np.int64)
        for column in shared:
            codes = np.unique((codes << 32) | column, return_inverse=True)[1]
        return codes

    def _distances(self, trial: Trial, pools: Pools, parts: list[Part]) -> Iterator[Array]:
        """Each part's matrix, with infinity for pairs that do not count."""
        comparable = self.comparable(trial, across_speakers=self.speaker == "across")
        tiles = trial.tiles(
            ANGULAR_DTW,
            [(part.xs, part.columns) for part in parts],
            lambda rows, columns: comparable(rows, columns) & pools.needed(rows, columns),
        )
        row_of = np.empty(len(trial.labels), int)
        column_of = np.empty(len(trial.labels), int)
        tile = next(tiles, None)
        for number, part in enumerate(parts):
            matrix = np.full((len(part.xs), len(part.columns)), np.inf)
            row_of[part.xs] = np.arange(len(part.xs))
            column_of[part.columns] = np.arange(len(part.columns))
            while tile is not None and tile.part == number:
                cells = row_of[tile.rows, None], column_of[tile.columns]
                matrix[cells] = np.where(tile.wanted, tile.values, np.inf)
                tile = next(tiles, None)
            if part.xs is part.columns:  # each pair came once
                matrix = np.minimum(matrix, matrix.T)
            yield matrix
