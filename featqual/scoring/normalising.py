"""The frames that measures see: as extracted, or after a normaliser, which may be trained for each split."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from featqual.cache.spool import Spool, SpooledSequences, batches
from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.base import Context
from featqual.components.classifiers import Split
from featqual.components.errors import PluginError, blame
from featqual.components.normalisers import Normaliser, checked_frames, checked_normaliser
from featqual.execution.workers import Workers
from featqual.scoring.design import Design
from featqual.scoring.scorer import SplitFrames
from featqual.scoring.training import run_trainings

FramesByFold = Sequence[tuple[SequenceSource, SequenceSource]]
"""Every instance's frames as a test and as a reference: one such pair for all folds, or one for each."""


class Normalising:
    """One normaliser, or none, on one front end. Each split is fitted once, whatever the conditions."""

    def __init__(self, normaliser: Normaliser | None, design: Design, workers: Workers) -> None:
        self.normaliser = normaliser
        self.design = design
        self.workers = workers
        self.trained = normaliser is not None and normaliser.trained
        self._fitted: dict[tuple[bool, int | None], list[tuple[Normaliser, Split]]] = {}

    def frames(self, sources: FramesByFold, *, by_item: bool = False) -> Iterator[SplitFrames]:
        """The normalised frames for all folds, or for each split in turn. They last until the next are drawn.

        `by_item` divides the folds so that the normaliser is not trained on an item that is tested.
        """
        for number, (tests, references) in enumerate(sources):
            fold = number if len(sources) > 1 else None
            for normaliser, split in self._normalisers(references, fold, by_item):
                if normaliser is None:
                    yield SplitFrames(tests, references, split)
                    continue
                with closing(Spool()) as spool:
                    normalised = self._transform(normaliser, tests, spool)
                    if references is tests:
                        yield SplitFrames(normalised, normalised, split)
                    else:
                        yield SplitFrames(normalised, self._transform(normaliser, references, spool), split)

    def _normalisers(
        self, references: SequenceSource, fold: int | None, by_item: bool
    ) -> Sequence[tuple[Normaliser | None, Split | None]]:
        """For one fold, or for all if it is None: each normaliser to apply, and the split that it serves."""
        design = self.design
        if self.normaliser is None or not self.trained:
            return [(self.normaliser, None if fold is None else design.fold_splits[fold])]
        if (by_item, fold) not in self._fitted:
            splits = design.fold_splits if fold is None else [design.fold_splits[fold]]
            if by_item:
                splits = [item_split for split in splits for item_split in design.by_item(split)]
            splits = design.trainable(splits)
            trainings = self._trainings(self.normaliser, references, splits)
            fitted = run_trainings(self.normaliser.name, trainings, len(splits), self.workers)
            self._fitted[by_item, fold] = list(zip(fitted, splits, strict=True))
        return self._fitted[by_item, fold]

    def _trainings(
        self, normaliser: Normaliser, references: SequenceSource, splits: Sequence[Split]
    ) -> Iterator[tuple[Callable[[Context], Normaliser], Context]]:
        """A generator, so that only a few splits' frames are in memory at once."""
        codes = self.design.codes
        for split in splits:
            _, labels = np.unique(codes.label[split.training], return_inverse=True)
            context = Context(codes.speaker[split.training], self.design.seed)
            yield partial(_fit, normaliser, references.take(split.training), labels), context

    def _transform(self, normaliser: Normaliser, source: SequenceSource, spool: Spool) -> SequenceSource:
        ids = self.design.codes.id
        normalised = SpooledSequences(spool, len(ids))
        all_batches = list(batches(source, np.arange(len(ids))))
        tasks = ((normaliser, source.take(batch), ids[batch]) for batch in all_batches)
        answers = self.workers.map(_transform_batch, tasks, total=len(all_batches), description="Normalising")
        shapes = set()
        for batch, frames in zip(all_batches, answers, strict=True):
            shapes.add(frames.shape[1:])
            if len(shapes) > 1:
                raise PluginError(
                    f"{normaliser.name} changed its shape to {frames.shape[1:]} at {ids[batch[0]]}."
                )
            normalised.put(batch, Sequences.pack(frames))
        return normalised


def _fit(normaliser: Normaliser, sequences: Sequences, labels: Array, context: Context) -> Normaliser:
    with blame(normaliser.name, "its training"):
        # A copy, since a `fit` that keeps what it learns on `self` would leak it between splits.
        return checked_normaliser(normaliser, copy.deepcopy(normaliser).fit(sequences, labels, context))


def _transform_batch(task: tuple[Normaliser, Sequences, Array]) -> Array:
    normaliser, sequences, ids = task
    with blame(normaliser.name, f"the instances from {ids[0]} on"):
        return checked_frames(normaliser, normaliser.transform(sequences), ids)
