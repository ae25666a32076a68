"""The ABX error: how often X is nearer to a B of another class than to an A of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from featqual import Array, InputError, Score, Trial, option
from featqual_pairs.angular import ANGULAR_DTW, AngularMetric

MOST_MEANS = 2**24
"""Held at once: a mean for each ordered class pair and jackknife group, of one speaker or several."""
SIDE = 4096
"""A part has up to this many distances, squared."""


class Part(NamedTuple):
    """Some Xs of one context, against the As and Bs of some speakers in it."""

    batch: int
    xs: Array
    ends: Array
    """True for a speaker's last X of a class."""
    columns: Array


def _runs(indices: Array, keys: Array) -> list[Array]:
    return np.split(indices, np.flatnonzero(np.diff(keys)) + 1)


def _gathered(voices: list[Array], batches: Array) -> Iterator[tuple[int, Array]]:
    """Speakers' instances joined into columns of one batch, and of about `SIDE` at most."""
    starts = np.cumsum([0, *map(len, voices)])
    keyed = ((batches[own[0]], start // SIDE, own) for own, start in zip(voices, starts, strict=False))
    for (batch, _), run in groupby(keyed, lambda each: each[:2]):
        yield batch, np.concatenate([own for _, _, own in run])


@dataclass(frozen=True)
class Abx(AngularMetric):
    """ABX error by angular dtw, as fastabx defines it with no subsampling."""

    name = "abx"
    higher_is_better = False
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
        parts = sorted(self._parts(trial, errors.codes.sets, errors.batches), key=lambda part: part.batch)
        for part, distances in zip(parts, self._distances(trial, parts), strict=True):
            errors.add(distances, part.xs, part.ends, part.columns)
        score = errors.score()
        if self.context == "within" and np.isnan(score.value) and len(trial.members) == len(trial.labels):
            raise InputError(
                "abx:context=within found no context (previous and next label) with an A, a B and an X. "
                "Use --per-class all, or abx:context=any."
            )
        return score

    def _parts(self, trial: Trial, sets: Array, batches: Array) -> Iterator[Part]:
        shared = [trial.speakers] if self.speaker == "within" else []
        if self.context == "within":
            if not trial.instances.text("previous").known()[0]:
                raise InputError(
                    "abx:context=within needs each instance's previous and next label, and these have none. "
                    "Use abx:context=any."
                )
            shared += [trial.instances.text(name).codes for name in ("previous", "next")]
        pools = np.unique(shared or [np.zeros_like(sets)], axis=1, return_inverse=True)[1]
        members = trial.members[np.lexsort((sets[trial.members], pools[trial.members]))]
        for pool in _runs(members, pools[members]):
            if len(pool) < 3:
                continue
            # As and Bs come from speakers with two classes here, and Xs from the classes that those have.
            voices = [own for own in _runs(pool, trial.speakers[pool]) if sets[own[0]] != sets[own[-1]]]
            for batch, columns in _gathered(voices, batches):
                xs = pool[np.isin(trial.labels[pool], trial.labels[columns])]
                ends, step = np.diff(sets[xs], append=-1) != 0, max(SIDE**2 // len(columns), 1)
                if len(xs) <= min(SIDE, 2 * len(columns)) and (batches[xs] == batch).all():
                    yield Part(batch, xs, ends, xs)  # symmetric, so half of it gives the rest
                    continue
                for top in range(0, len(xs), step):
                    yield Part(batch, xs[top : top + step], ends[top : top + step], columns)

    def _distances(self, trial: Trial, parts: list[Part]) -> Iterator[Array]:
        """Each part's matrix, with infinity for pairs that do not count."""
        wanted = self.comparable(trial, across_speakers=self.speaker == "across")
        tiles = trial.tiles(ANGULAR_DTW, [(part.xs, part.columns) for part in parts], wanted)
        tile, (down, across) = next(tiles, None), np.empty((2, len(trial.labels)), int)
        for number, (_, xs, _, columns) in enumerate(parts):
            matrix = np.full((len(xs), len(columns)), np.inf)
            down[xs], across[columns] = np.arange(len(xs)), np.arange(len(columns))
            while tile and tile[0] == number:
                _, rows, others, distances, mask = tile
                matrix[down[rows, None], across[others]] = np.where(mask, distances, np.inf)
                tile = next(tiles, None)
            yield np.minimum(matrix, matrix.T) if xs is columns else matrix
