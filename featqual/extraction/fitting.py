"""The one place where a front end is fitted, and the transform that applies its fit."""

import operator
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featqual.cache.spool import Spool, SpooledSequences, batches
from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of
from featqual.components.errors import InputError
from featqual.components.fit import Fit
from featqual.components.frontend import FITTED_CMVN, FrontEnd, outside
from featqual.components.kmeans import Codebook, training_frames
from featqual.corpus.sample import Sample
from featqual.execution.workers import Workers
from featqual.extraction.cmvn import pooled
from featqual.extraction.recordings import RecordingFrames


@dataclass(frozen=True)
class FitRequest:
    """A fit that is needed, and what its front end made of the audio that training hears."""

    key: Hashable
    """The identity of the front end and of that condition."""
    front_end: FrontEnd
    moments: Mapping[str, list[Array]]
    """Those of each recording's pieces."""
    recordings: RecordingFrames | None
    """Every frame of the recordings, if it has `kmeans`."""
    tested: Array | None
    """A mask of the sample's instances whose recordings it must not be fitted on."""


class Fitter:
    """Fits front ends on one sample. Each fit is made once."""

    def __init__(self, sample: Sample, workers: Workers, seed: int) -> None:
        self._sample = sample
        self._workers = workers
        self._seed = seed
        self._fits: dict[Hashable, Fit] = {}

    def fit(self, requests: Sequence[FitRequest]) -> list[Fit]:
        """A fit for each request, on the sample's recordings that hold no tested instance.

        Where every recording holds one, it is made on all. Unknown words are never heard.
        """
        keys = []
        new = {}
        for request in requests:
            names = self._training_recordings(request.tested)
            key = request.key, names
            keys.append(key)
            if key not in self._fits:
                new[key] = request, names
        # A generator, so that only the next few fits' training frames are in memory.
        tasks = (self._task(request, names) for request, names in new.values())
        with self._workers.display.bar("Fitting front ends", len(new)) as advance:
            for key, fit in zip(new, self._workers.stream(operator.call, tasks, ahead=1), strict=True):
                self._fits[key] = fit
                advance(1)
        return [self._fits[key] for key in keys]

    def _training_recordings(self, tested: Array | None) -> frozenset[str]:
        names = frozenset(self._sample.of_classes.text("recording").counts())
        if tested is None:
            return names
        untested = names.difference(self._sample.instances.text("recording")[tested].counts())
        return untested or names

    def _task(self, request: FitRequest, names: Collection[str]) -> Callable[[], Fit]:
        front_end = request.front_end
        shift_and_scale = None
        if front_end.cmvn & FITTED_CMVN:
            statistics = pooled(request.moments, sorted(names))
            shift_and_scale = front_end.shift_and_scale(dict.fromkeys(FITTED_CMVN, statistics))
        if not front_end.kmeans or not request.recordings:
            return partial(Fit, shift_and_scale)
        if request.recordings.sequences.discrete:
            raise InputError(
                f"{front_end.notation(defaults=False)} gives discrete units already. Drop kmeans."
            )
        frames = _read_training_frames(
            request.recordings, names, self._sample.unknown_spans, front_end.kmeans
        )
        return partial(_with_codebook, shift_and_scale, frames, front_end.kmeans, self._seed)


def _with_codebook(shift_and_scale: Array | None, frames: Array, count: int, seed: int) -> Fit:
    return Fit(shift_and_scale, Codebook.fit(Fit(shift_and_scale).apply(frames), count, seed))


def _read_training_frames(
    recordings: RecordingFrames, names: Collection[str], ignored: Mapping[str, Array], count: int
) -> Array:
    """(T, p): those frames of the named recordings, outside their `ignored` spans, that `count` units get."""
    recording = recordings.pieces.text("recording")
    rows = np.flatnonzero(recording.among(names))
    if ignored:
        heard = [
            outside(recordings.times[row], ignored.get(name))
            for row, name in zip(rows.tolist(), recording[rows].texts(), strict=True)
        ]
        places = np.flatnonzero(np.concatenate(heard))
        indices = places[training_frames(len(places), count)]
    else:
        indices = training_frames(int(recordings.sequences.lengths[rows].sum()), count)
    chosen = []
    offset = 0
    for values in _batched_frames(recordings.sequences, rows):
        first, last = indices.searchsorted([offset, offset + len(values)])
        chosen.append(values[indices[first:last] - offset])
        offset += len(values)
    return np.concatenate(chosen)


def transform(source: SequenceSource, fit: Fit, workers: Workers, spool: Spool) -> SequenceSource:
    """Every sequence of the source after `fit.apply`."""
    rows = np.arange(len(source.lengths))
    if fit.codebook:  # units are slow to find, and small enough to keep in memory
        units = workers.stream(fit.apply, _batched_frames(source, rows), ahead=1)
        return Sequences(np.concatenate(list(units)), offsets_of(source.lengths))
    transformed = SpooledSequences(spool, len(rows))
    for batch in batches(source, rows):
        sequences = source.take(batch)
        transformed.put(batch, Sequences(fit.apply(sequences.values), sequences.offsets))
    return transformed


def _batched_frames(source: SequenceSource, rows: Array) -> Iterator[Array]:
    return (source.take(batch).values for batch in batches(source, rows))
