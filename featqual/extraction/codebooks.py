"""Fits the codebooks of `kmeans`, and turns frames into their units."""

import operator
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featqual.cache.spool import batches
from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of
from featqual.components.errors import InputError
from featqual.components.frontend import FrontEnd
from featqual.components.kmeans import Codebook, training_frames
from featqual.corpus.sample import Sample
from featqual.execution.workers import Workers
from featqual.extraction.recordings import RecordingFrames


@dataclass(frozen=True)
class CodebookRequest:
    """A codebook that is needed for a front end with `kmeans`."""

    front_end: FrontEnd
    clean: RecordingFrames
    """Its frames of clean audio, before `kmeans`."""
    tested: Array | None
    """A mask of the sample's instances whose recordings the codebook must not be fitted on."""


class Codebooks:
    """The codebooks of one sample. Each is fitted once."""

    def __init__(self, sample: Sample, workers: Workers, seed: int) -> None:
        self._sample = sample
        self._workers = workers
        self._seed = seed
        self._fitted: dict[Hashable, Codebook] = {}

    def fit(self, requests: Sequence[CodebookRequest]) -> list[Codebook]:
        """A codebook for each request, fitted on the sample's recordings that hold no tested instance.

        Where every recording holds one, it is fitted on all.
        """
        keys = []
        unfitted = {}
        for request in requests:
            names = self._training_recordings(request.tested)
            key = request.clean, request.front_end.kmeans, names
            keys.append(key)
            if key not in self._fitted:
                unfitted[key] = request, names
        # A generator, so that only the next few codebooks' training frames are in memory.
        tasks = (self._task(request, names) for request, names in unfitted.values())
        with self._workers.display.bar("Fitting units", len(unfitted)) as advance:
            codebooks = self._workers.stream(operator.call, tasks, ahead=1)
            for key, codebook in zip(unfitted, codebooks, strict=True):
                self._fitted[key] = codebook
                advance(1)
        return [self._fitted[key] for key in keys]

    def _training_recordings(self, tested: Array | None) -> frozenset[str]:
        names = frozenset(self._sample.recordings)
        if tested is None:
            return names
        untested = names.difference(self._sample.instances.text("recording")[tested].counts())
        return untested or names

    def _task(self, request: CodebookRequest, names: Collection[str]) -> Callable[[], Codebook]:
        if request.clean.sequences.discrete:
            name = request.front_end.notation(defaults=False)
            raise InputError(f"{name} gives discrete units already. Drop kmeans.")
        count = request.front_end.kmeans or 0
        return partial(Codebook.fit, _read_training_frames(request.clean, names, count), count, self._seed)


def _read_training_frames(recordings: RecordingFrames, names: Collection[str], count: int) -> Array:
    """(T, p): those frames of the named recordings that `count` units are fitted on."""
    rows = np.flatnonzero(recordings.pieces.text("recording").among(names))
    indices = training_frames(int(recordings.sequences.lengths[rows].sum()), count)
    chosen = []
    offset = 0
    for values in _batched_frames(recordings.sequences, rows):
        first, last = indices.searchsorted([offset, offset + len(values)])
        chosen.append(values[indices[first:last] - offset])
        offset += len(values)
    return np.concatenate(chosen)


def quantise(source: SequenceSource, codebook: Codebook, workers: Workers) -> Sequences:
    """Each (T, p) sequence of the source as (T, 1) units."""
    frames = _batched_frames(source, np.arange(len(source.lengths)))
    units = np.concatenate(list(workers.stream(codebook.units, frames, ahead=1)))
    return Sequences(units, offsets_of(source.lengths))


def _batched_frames(source: SequenceSource, rows: Array) -> Iterator[Array]:
    return (source.take(batch).values for batch in batches(source, rows))
