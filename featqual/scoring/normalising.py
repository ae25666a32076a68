"""The frames that measures see: as extracted, or after a normaliser, which may be trained for each split."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from featqual.cache.spool import Spool, SpooledSequences, batches
from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.classifiers import Split
from featqual.components.errors import PluginError, blame
from featqual.components.normalisers import Normaliser
from featqual.components.tiles import Tiler
from featqual.execution.pool import Pool
from featqual.scoring.design import Design
from featqual.scoring.training import fit_normalisers, require_finite, trainable


class Normalising:
    """One normaliser, or none, on one front end. Each split is fitted once, whatever the conditions."""

    def __init__(self, normaliser: Normaliser | None, design: Design, pool: Pool) -> None:
        self.normaliser, self.design, self.pool = normaliser, design, pool
        self.trained = normaliser is not None and normaliser.trained
        self._fitted: dict[int, list[tuple[Normaliser, Split | None]]] = {}

    def frames(
        self, tests: SequenceSource, references: SequenceSource, splits: list[Split]
    ) -> Iterator[tuple[Tiler, Split | None]]:
        """Tests as rows and references as columns, with the split that they serve, or None for all.

        `splits` are those to train on. The frames last until the next are drawn.
        """
        if self.normaliser is None:
            yield Tiler(tests, references, self.design.codes.id, self.pool), None
            return
        for fitted, split in self._fit(self.normaliser, references, splits):
            with closing(Spool()) as spool:
                heard = self._transform(fitted, tests, spool)
                clean = heard if references is tests else self._transform(fitted, references, spool)
                yield Tiler(heard, clean, self.design.codes.id, self.pool), split

    def _fit(
        self, normaliser: Normaliser, references: SequenceSource, splits: list[Split]
    ) -> list[tuple[Normaliser, Split | None]]:
        if not self.trained:
            return [(normaliser, None)]
        if id(splits) not in self._fitted:
            usable = trainable(splits, self.design)
            fitted = fit_normalisers(normaliser, references, usable, self.design, self.pool)
            self._fitted[id(splits)] = list(zip(fitted, usable, strict=True))
        return self._fitted[id(splits)]

    def _transform(self, normaliser: Normaliser, source: SequenceSource, spool: Spool) -> SequenceSource:
        ids = self.design.codes.id
        result = SpooledSequences(spool, len(ids))
        runs = list(batches(source, np.arange(len(ids))))
        tasks = ((normaliser, source.take(run), ids[run]) for run in runs)
        answers = self.pool.map(_transform, tasks, total=len(runs), description="Normalising")
        for run, values in zip(runs, answers, strict=True):
            if result.width and values.shape[1:] != (result.lengths[0], result.width):
                raise PluginError(
                    f"{normaliser.name} changed its shape to {values.shape[1:]} at {ids[run[0]]}."
                )
            result.put(run, Sequences.pack(values))
        return result


def _transform(task: tuple[Normaliser, Sequences, Array]) -> Array:
    normaliser, sequences, ids = task
    with blame(normaliser.name, f"the instances from {ids[0]} on"):
        values = np.asarray(normaliser.transform(sequences))
        if values.ndim != 3 or len(values) != len(ids) or not values.size:
            raise PluginError(
                f"{normaliser.name} returned the wrong shape, {values.shape} in place of ({len(ids)}, "
                "points, p), "
                f"for the instances from {ids[0]} on."
            )
        return require_finite(values, normaliser.name, ids)
