"""The frames that measures see: as extracted, or after a normaliser, which may be trained for each split."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

import numpy as np

from featqual.cache.spool import Spool, SpooledSequences, batches
from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.classifiers import Split
from featqual.components.errors import PluginError, blame
from featqual.components.normalisers import Normaliser, checked_frames
from featqual.components.tiles import Tiler
from featqual.execution.workers import Workers
from featqual.scoring.design import Design
from featqual.scoring.training import fit_normalisers, trainable

Sources = Sequence[tuple[SequenceSource, SequenceSource]]
"""Every instance's frames as a test and as a reference: one such pair for all folds, or one for each."""


class Normalising:
    """One normaliser, or none, on one front end. Each split is fitted once, whatever the conditions."""

    def __init__(self, normaliser: Normaliser | None, design: Design, workers: Workers) -> None:
        self.normaliser, self.design, self.workers = normaliser, design, workers
        self.trained = normaliser is not None and normaliser.trained
        self._fitted: dict[tuple[bool, int | None], list[tuple[Normaliser, Split]]] = {}

    def frames(self, sources: Sources, *, by_item: bool = False) -> Iterator[tuple[Tiler, Split | None]]:
        """Tests as rows and references as columns, with the split that they serve, or None for all.

        `by_item` keeps training from the items that are tested. The frames last until the next are drawn.
        """
        for number, (tests, references) in enumerate(sources):
            fold = number if len(sources) > 1 else None
            for fitted, split in self._fit(references, fold, by_item):
                with closing(Spool()) as spool:
                    heard = self._transform(fitted, tests, spool)
                    clean = heard if references is tests else self._transform(fitted, references, spool)
                    yield Tiler(heard, clean, self.design.codes.id, self.workers), split

    def _fit(
        self, references: SequenceSource, fold: int | None, by_item: bool
    ) -> Sequence[tuple[Normaliser | None, Split | None]]:
        design = self.design
        if not (self.normaliser and self.trained):
            return [(self.normaliser, None if fold is None else design.fold_splits[fold])]
        if (by_item, fold) not in self._fitted:
            splits = design.fold_splits if fold is None else [design.fold_splits[fold]]
            splits = trainable(
                chain.from_iterable(map(design.by_item, splits)) if by_item else splits, design
            )
            fitted = fit_normalisers(self.normaliser, references, splits, design, self.workers)
            self._fitted[by_item, fold] = list(zip(fitted, splits, strict=True))
        return self._fitted[by_item, fold]

    def _transform(
        self, normaliser: Normaliser | None, source: SequenceSource, spool: Spool
    ) -> SequenceSource:
        if normaliser is None:
            return source
        ids = self.design.codes.id
        result = SpooledSequences(spool, len(ids))
        runs = list(batches(source, np.arange(len(ids))))
        tasks = ((normaliser, source.take(run), ids[run]) for run in runs)
        answers = self.workers.map(_transform, tasks, total=len(runs), description="Normalising")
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
        return checked_frames(normaliser, normaliser.transform(sequences), ids)
