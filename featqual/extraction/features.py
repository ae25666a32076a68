"""A sample's frames, for any front end in any condition. Each is extracted once."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, starmap

import numpy as np

from featqual.cache.identity import identity
from featqual.cache.keys import Key, digest
from featqual.cache.spool import Spool
from featqual.components.arrays import Array, SequenceSource
from featqual.components.chain import CLEAN, Chain
from featqual.components.errors import InputError
from featqual.components.frontend import FrontEnd
from featqual.components.kmeans import Codebook
from featqual.components.measures import Cover
from featqual.components.table import Column, Table
from featqual.corpus.sample import Sample
from featqual.extraction.cmvn import standardise
from featqual.extraction.collection import Collector
from featqual.extraction.frames import TOLERANCE_SECONDS
from featqual.extraction.pieces import Division, Piece
from featqual.extraction.recordings import RecordingFrames, quantised
from featqual.extraction.shards import recordings_key

Wanted = tuple[FrontEnd, Chain, Cover]


class Extraction:
    def __init__(self, sample: Sample, labelled: Sample, collector: Collector) -> None:
        """`labelled` holds the instances beyond the sample that a measure covers; else it is the sample."""
        self.sample, self.labelled, self.collector = sample, labelled, collector
        self._fewest_frames = 1 if sample.as_published else 2
        self._identity = partial(identity, memo={})
        self._instances: dict[object, SequenceSource] = {}
        self._recordings: dict[object, RecordingFrames] = {}
        self._codebooks: dict[object, Codebook] = {}

    def key(self, cover: Cover) -> Key:
        """Covers all that the rows and their frames depend on, but for the components."""
        return self._sample_key if cover == "sample" else self._labelled_key

    @cached_property
    def _sample_key(self) -> Key:
        return _sample_key(self.sample)

    @cached_property
    def _labelled_key(self) -> Key:
        return _sample_key(self.labelled)

    def load(self, wanted: Iterable[Wanted]) -> None:
        """Extract all of these together, so that the layers of a model share one pass."""
        whole: defaultdict[object, dict[object, tuple[FrontEnd, Chain]]] = defaultdict(dict)
        cut: defaultdict[object, dict[object, tuple[FrontEnd, Chain]]] = defaultdict(dict)
        coded: dict[object, tuple[FrontEnd, Chain]] = {}
        for front_end, condition, cover in sorted(wanted, key=lambda each: not _needs_recordings(*each)):
            if front_end.kmeans:
                coded[self._key(front_end, condition)] = front_end, condition
            plain = front_end.before_kmeans
            for heard in [CLEAN, condition] if front_end.kmeans else [condition]:
                key, division = self._key(plain, heard), Division.of(plain)
                group = self._identity(heard), division.in_excerpts
                if key in self._recordings or key in whole.get(group, ()):
                    continue
                if _needs_recordings(front_end, condition, cover):
                    whole[group][key] = plain, heard
                elif key not in self._instances:
                    cut[self._identity(heard), division][key] = plain, heard
        for together in whole.values():
            self._load_recordings(together)
        for together in cut.values():
            self._load_instances(together)
        self._quantise({key: each for key, each in coded.items() if key not in self._recordings})

    def frames(self, front_end: FrontEnd, condition: Chain, cover: Cover) -> tuple[Table, SequenceSource]:
        """The rows that `cover` names, and their frames, which `load` has been asked for."""
        key = self._key(front_end, condition)
        if cover == "recordings":
            return self._recordings[key].pieces, self._recordings[key].sequences
        table, spool = self.sample.instances, self.collector.spool
        if cover == "sample":
            return table, self._instances.get(key) or self._recordings[key].cut(
                table, self._fewest_frames, spool
            )
        # Frames are counted here, so one that is centred on a boundary goes to the later label alone.
        table = self.labelled.instances
        half_open = table.with_columns(end=table.numbers("end") - 2 * TOLERANCE_SECONDS)
        return table, self._recordings[key].cut(half_open, 1, spool)

    def frames_by_fold(self, front_end: FrontEnd, condition: Chain, folds: Array) -> list[SequenceSource]:
        """The sample's units as each fold's own k-means codes them.

        A codebook that had heard the test speakers would give them units that training seldom sees.
        """
        whole = self._recordings[self._key(front_end.before_kmeans, condition)]
        codebooks = self._fitted([(front_end, folds == fold) for fold in range(folds.max() + 1)])
        with closing(Spool()) as spool:
            values = whole.cut(self.sample.instances, self._fewest_frames, spool)
            return [quantised(values, codebook, self.collector.workers) for codebook in codebooks]

    def recordings(self, front_end: FrontEnd) -> RecordingFrames:
        self.load([(front_end, CLEAN, "recordings")])
        return self._recordings[self._key(front_end, CLEAN)]

    def _key(self, front_end: FrontEnd, condition: Chain) -> object:
        return self._identity(front_end), self._identity(condition)

    def _load_instances(self, wanted: Mapping[object, tuple[FrontEnd, Chain]]) -> None:
        sample, (front_ends, conditions) = self.sample, zip(*wanted.values(), strict=True)
        pieces = Division.of(front_ends[0]).of_instances(sample.instances, sample.recordings)
        if not any(each.standardised for each in front_ends):
            pieces = (piece for piece in pieces if len(piece.rows))
        collected = self.collector.collect(
            pieces, sample.digests, front_ends, conditions[0], self._fewest_frames
        )
        for key, each in zip(wanted, collected, strict=True):
            if each.front_end.standardised:
                standardise(each.sequences, sample.instances, each.front_end, each.moments, sample.instances)
            self._instances[key] = each.sequences

    def _load_recordings(self, wanted: Mapping[object, tuple[FrontEnd, Chain]]) -> None:
        sample, labelled = self.sample, self.labelled
        front_ends, conditions = zip(*wanted.values(), strict=True)
        recordings = dict(sorted((labelled.recordings | sample.recordings).items()))
        pieces = list(Division.of(front_ends[0]).of_recordings(recordings.values()))
        collected = self.collector.collect(
            pieces, labelled.digests | sample.digests, front_ends, conditions[0], 1
        )
        for key, each in zip(wanted, collected, strict=True):
            times = [each.times[row] for row in range(len(pieces))]
            table = _table_of(pieces, times, self._speakers(each.front_end))
            if each.front_end.standardised:
                standardise(each.sequences, table, each.front_end, each.moments, sample.instances)
            self._recordings[key] = RecordingFrames(table, each.sequences, times)

    def _speakers(self, front_end: FrontEnd) -> dict[str, str]:
        """Each recording's speaker; unknown where it has several."""
        found: dict[str, str] = {}
        by_speaker = any(part.processing.cmvn == "speaker" for part in front_end.parts)
        for table in (self.labelled.instances, self.sample.instances):
            for name, speaker in zip(
                table.text("recording").texts(), table.text("speaker").texts(), strict=True
            ):
                if found.setdefault(name, speaker) != speaker:
                    found[name] = ""
                    if by_speaker:
                        raise InputError(
                            f"{name} has several speakers, so cmvn=speaker cannot apply to all of its "
                            "frames, which kmeans and extract need. Use cmvn=recording or cmvn=none."
                        )
        return found

    def _quantise(self, wanted: Mapping[object, tuple[FrontEnd, Chain]]) -> None:
        """Whole recordings, with the one codebook that metrics and `extract` use."""
        workers, tested = self.collector.workers, self.sample.tested
        codebooks = self._fitted([(front_end, tested) for front_end, _ in wanted.values()])
        with workers.display.bar("Coding frames", len(wanted)) as advance:
            for (key, (front_end, condition)), codebook in zip(wanted.items(), codebooks, strict=True):
                values = self._recordings[self._key(front_end.before_kmeans, condition)]
                self._recordings[key] = replace(
                    values, sequences=quantised(values.sequences, codebook, workers)
                )
                advance(1)

    def _fitted(self, wanted: Sequence[tuple[FrontEnd, Array | None]]) -> list[Codebook]:
        """Each front end's units, fitted on the sample's clean recordings that hold no tested instance.

        Where every recording holds one, they are fitted on all.
        """
        recording, every = self.sample.instances.text("recording"), frozenset(self.sample.recordings)
        keys, unfitted = [], {}
        for front_end, tested in wanted:
            names = every.difference(() if tested is None else recording[tested].counts()) or every
            keys.append(key := (self._identity(front_end), names))
            if key not in self._codebooks:
                unfitted[key] = front_end, names

        def task(front_end: FrontEnd, names: frozenset[str]) -> partial[Codebook]:
            clean, count = self._recordings[self._key(front_end.before_kmeans, CLEAN)], front_end.kmeans or 0
            if clean.sequences.discrete:
                raise InputError(
                    f"{front_end.notation(defaults=False)} gives discrete units already. Drop kmeans."
                )
            return partial(Codebook.fit, clean.training_frames(names, count), count, self.collector.seed)

        workers = self.collector.workers
        with workers.display.bar("Fitting units", len(unfitted)) as advance:
            fitted = workers.stream(operator.call, starmap(task, unfitted.values()), ahead=1)
            for key, codebook in zip(unfitted, fitted, strict=True):
                self._codebooks[key] = codebook
                advance(1)
        return [self._codebooks[key] for key in keys]


def _sample_key(sample: Sample) -> Key:
    # Any column can matter, since a corpus metric sees them all.
    columns = (
        (name, *vars(each).values()) if isinstance(each, Column) else (name, each)
        for name, each in sample.instances.columns.items()
    )
    return digest(
        sample.as_published, recordings_key(sample.recordings.values(), sample.digests), *chain(*columns)
    )


def _needs_recordings(front_end: FrontEnd, condition: Chain, cover: Cover) -> bool:
    return cover != "sample" or front_end.kmeans is not None


def _table_of(pieces: list[Piece], times: list[Array], speakers: Mapping[str, str]) -> Table:
    names = [piece.recording.id for piece in pieces]
    starts = np.array([max(piece.recording.start, piece.own[0]) for piece in pieces])
    ends = np.array([min(piece.recording.end, piece.own[1]) for piece in pieces])
    # With no audio, a recording ends as far after its last frame as it starts before its first.
    ends = np.array(
        [each[0] + each[-1] if math.isinf(end) else end for end, each in zip(ends, times, strict=True)]
    )
    recording = Column.of(names)
    speaker = Column.of(map(speakers.__getitem__, names))
    return Table(
        {
            "id": recording,
            "recording": recording,
            "speaker": speaker,
            "start": starts,
            "end": ends,
            "duration": ends - starts,
        }
    )
