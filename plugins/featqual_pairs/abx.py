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
        held, sizes = np.unique(np.stack([speakers, labels]), axis=1, return_counts=True)
        speaker_of, class_of = (np.unique(row, return_inverse=True)[1] for row in held)
        has_b = np.bincount(speaker_of)[speaker_of] > 1
        if self.speaker == "across" and not (has_b & (np.bincount(class_of)[class_of] > 1)).any():
            raise InputError(
                "abx needs a speaker of two classes, and another speaker of one of them. "
                "With one speaker, or none known, use abx:speaker=within."
            )
        if self.speaker == "within" and not (has_b & (sizes > 1)).any():
            raise InputError(
                "abx:speaker=within needs a speaker with two instances of one class and one of another. "
                "Raise --per-class, or use abx:speaker=across."
            )
        classes, groups = class_of.max() + 1, max(speaker_of.max() + 1, 10)
        if classes**2 * groups > MOST_MEANS:
            raise InputError(
                f"abx takes up to {int((MOST_MEANS / groups) ** 0.5):,} classes with this many speakers, "
                f"not {classes:,}. Choose fewer with --top or --classes."
            )

    def estimate(self, trial: Trial) -> Score:
        from featqual_pairs.abx_errors import Errors

        errors = Errors(trial, MOST_MEANS)
        pools = Pools(
            trial, self._pool_codes(trial), errors.codes.sets, across_speakers=self.speaker == "across"
        )
        parts = sorted(pools.parts(trial.speakers, errors.batches), key=lambda part: part.batch)
        for part, distances in zip(parts, self._distances(trial, pools, parts), strict=True):
            errors.add(distances, part.xs, pools.ends[part.xs], part.columns)
        score = errors.score()
        if self.context == "within" and np.isnan(score.value) and len(trial.members) == len(trial.labels):
            raise InputError(
                "abx:context=within found no context (previous and next label) with an A, a B and an X. "
                "Use --per-class all, or abx:context=any."
            )
        return score

    def _pool_codes(self, trial: Trial) -> Array:
        shared = [trial.speakers + 1] if self.speaker == "within" else []
        if self.context == "within":
            if not trial.instances.text("previous").known()[0]:
                raise InputError(
                    "abx:context=within needs each instance's previous and next label, and these have none. "
                    "Use abx:context=any."
                )
            shared += [trial.instances.text(name).codes for name in ("previous", "next")]
        codes = np.zeros(len(trial.labels), np.int64)
        for column in shared:
            codes = np.unique(codes << 32 | column, return_inverse=True)[1]
        return codes

    def _distances(self, trial: Trial, pools: Pools, parts: list[Part]) -> Iterator[Array]:
        """Each part's matrix, with infinity for pairs that do not count."""
        comparable = self.comparable(trial, across_speakers=self.speaker == "across")
        tiles = trial.tiles(
            ANGULAR_DTW,
            [(part.xs, part.columns) for part in parts],
            lambda rows, columns: comparable(rows, columns) & pools.needed(rows, columns),
        )
        tile, (down, across) = next(tiles, None), np.empty((2, len(trial.labels)), int)
        for number, (_, xs, columns) in enumerate(parts):
            matrix = np.full((len(xs), len(columns)), np.inf)
            down[xs], across[columns] = np.arange(len(xs)), np.arange(len(columns))
            while tile and tile[0] == number:
                _, rows, others, distances, mask = tile
                matrix[down[rows, None], across[others]] = np.where(mask, distances, np.inf)
                tile = next(tiles, None)
            yield np.minimum(matrix, matrix.T) if xs is columns else matrix
