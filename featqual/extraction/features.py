"""A sample's frames, for any front end in any condition. Each is extracted once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from featqual.cache.identity import IdentityMemo, identity
from featqual.cache.keys import Key, digest
from featqual.cache.spool import Spool
from featqual.components.arrays import Array, SequenceSource
from featqual.components.chain import CLEAN, Chain
from featqual.components.errors import InputError
from featqual.components.frontend import FrontEnd
from featqual.components.measures import Cover
from featqual.components.table import Column, Table
from featqual.corpus.sample import Sample
from featqual.extraction.cmvn import standardise
from featqual.extraction.codebooks import CodebookRequest, Codebooks, quantise
from featqual.extraction.collection import Collector
from featqual.extraction.frames import TOLERANCE_SECONDS
from featqual.extraction.pieces import Division
from featqual.extraction.recordings import RecordingFrames, table_of_pieces
from featqual.extraction.shards import recordings_key

Wanted = tuple[FrontEnd, Chain, Cover]
"""A request for frames: of which front end, in which condition, and for which rows."""
Pair = tuple[FrontEnd, Chain]


class Extraction:
    """Holds a sample's frames: `load` extracts them, and `frames` gives them.

    `labelled` holds the instances beyond the sample that a measure covers; else it is the sample.
    """

    def __init__(self, sample: Sample, labelled: Sample, collector: Collector) -> None:
        self.sample = sample
        self.labelled = labelled
        self.collector = collector
        self._fewest_frames = 1 if sample.as_published else 2
        self._codebooks = Codebooks(sample, collector.workers, collector.seed)
        self._memo: IdentityMemo = {}
        # Both are by the identity of a front end and a condition.
        self._instances: dict[Hashable, SequenceSource] = {}
        self._recordings: dict[Hashable, RecordingFrames] = {}

    def key(self, cover: Cover) -> Key:
        """A cache key for all that the rows and their frames depend on, but for the components."""
        return self._sample_key if cover == "sample" else self._labelled_key

    @cached_property
    def _sample_key(self) -> Key:
        return _key_of_sample(self.sample)

    @cached_property
    def _labelled_key(self) -> Key:
        return _key_of_sample(self.labelled)

    def load(self, wanted: Iterable[Wanted]) -> None:
        """Extract whichever of these are new, all together, so that the layers of a model share one pass."""
        whole: list[Pair] = []  # every frame of the recordings is needed
        cut: list[Pair] = []  # only the instances' frames are
        coded: list[Pair] = []
        for front_end, condition, cover in wanted:
            if front_end.kmeans:
                # The codebook is fitted on clean audio, whatever the condition.
                whole += [(front_end.before_kmeans, CLEAN), (front_end.before_kmeans, condition)]
                coded.append((front_end, condition))
            elif cover == "sample":
                cut.append((front_end, condition))
            else:
                whole.append((front_end, condition))

        for group in self._groups(self._missing(whole, self._recordings), whole=True):
            self._load_recordings(group)
        # Instances can be cut from whole recordings, so those need no second extraction.
        for group in self._groups(self._missing(cut, self._recordings | self._instances), whole=False):
            self._load_instances(group)
        self._load_units(self._missing(coded, self._recordings))

    def frames(self, front_end: FrontEnd, condition: Chain, cover: Cover) -> tuple[Table, SequenceSource]:
        """The rows that `cover` names, and their frames, which `load` has been asked for."""
        key = self._identity(front_end, condition)
        spool = self.collector.spool
        if cover == "recordings":
            return self._recordings[key].pieces, self._recordings[key].sequences
        if cover == "sample":
            table = self.sample.instances
            if key in self._instances:
                return table, self._instances[key]
            return table, self._recordings[key].cut(table, self._fewest_frames, spool)
        # Frames are counted here, so one that is centred on a boundary goes to the later label alone.
        table = self.labelled.instances
        half_open = table.with_columns(end=table.numbers("end") - 2 * TOLERANCE_SECONDS)
        return table, self._recordings[key].cut(half_open, 1, spool)

    def frames_by_fold(self, front_end: FrontEnd, condition: Chain, folds: Array) -> list[SequenceSource]:
        """For each fold, the whole sample's units by a codebook of its own. `folds` has one per instance.

        A codebook that was fitted on the test speakers would give them units that training seldom sees.
        """
        clean = self._before_kmeans(front_end, CLEAN)
        requests = [CodebookRequest(front_end, clean, folds == fold) for fold in range(folds.max() + 1)]
        codebooks = self._codebooks.fit(requests)
        recordings = self._before_kmeans(front_end, condition)
        with closing(Spool()) as spool:
            values = recordings.cut(self.sample.instances, self._fewest_frames, spool)
            return [quantise(values, codebook, self.collector.workers) for codebook in codebooks]

    def recordings(self, front_end: FrontEnd) -> RecordingFrames:
        """Every frame of the recordings, from clean audio. Extracts them if need be."""
        self.load([(front_end, CLEAN, "recordings")])
        return self._recordings[self._identity(front_end, CLEAN)]

    def _identity(self, front_end: FrontEnd, condition: Chain) -> Hashable:
        return identity(front_end, self._memo), identity(condition, self._memo)

    def _before_kmeans(self, front_end: FrontEnd, condition: Chain) -> RecordingFrames:
        return self._recordings[self._identity(front_end.before_kmeans, condition)]

    def _missing(self, pairs: Iterable[Pair], loaded: Mapping[Hashable, object]) -> list[Pair]:
        """The pairs that are not loaded, once each."""
        unique = {self._identity(*pair): pair for pair in pairs}
        return [pair for key, pair in unique.items() if key not in loaded]

    def _groups(self, pairs: Iterable[Pair], *, whole: bool) -> Iterable[list[Pair]]:
        """Pairs can share a pass over the audio if they have one condition and divide the audio alike."""
        groups: defaultdict[Hashable, list[Pair]] = defaultdict(list)
        for front_end, condition in pairs:
            division = Division.of(front_end)
            if whole:
                division = replace(division, by_spans=False)
            groups[identity(condition, self._memo), division].append((front_end, condition))
        return groups.values()

    def _load_instances(self, group: Sequence[Pair]) -> None:
        front_ends = [front_end for front_end, _ in group]
        _, condition = group[0]
        instances = self.sample.instances
        pieces = Division.of(front_ends[0]).of_instances(instances, self.sample.recordings)
        if not any(front_end.standardised for front_end in front_ends):
            # Only `cmvn` needs an excerpt that holds no instance.
            pieces = (piece for piece in pieces if len(piece.rows))
        collected = self.collector.collect(
            pieces, self.sample.digests, front_ends, condition, self._fewest_frames
        )
        for front_end, frames in zip(front_ends, collected, strict=True):
            if front_end.standardised:
                standardise(frames.sequences, instances, front_end, frames.moments, instances)
            self._instances[self._identity(front_end, condition)] = frames.sequences

    def _load_recordings(self, group: Sequence[Pair]) -> None:
        front_ends = [front_end for front_end, _ in group]
        _, condition = group[0]
        recordings = self.labelled.recordings | self.sample.recordings
        digests = self.labelled.digests | self.sample.digests
        pieces = Division.of(front_ends[0]).of_recordings(recordings[name] for name in sorted(recordings))
        collected = self.collector.collect(pieces, digests, front_ends, condition, 1)
        for front_end, frames in zip(front_ends, collected, strict=True):
            times = [frames.times[row] for row in range(len(pieces))]
            table = table_of_pieces(pieces, times, self._speakers(front_end))
            if front_end.standardised:
                standardise(frames.sequences, table, front_end, frames.moments, self.sample.instances)
            key = self._identity(front_end, condition)
            self._recordings[key] = RecordingFrames(table, frames.sequences, times)

    def _load_units(self, pairs: Sequence[Pair]) -> None:
        """Quantise whole recordings, with the one codebook that metrics and `extract` use."""
        workers = self.collector.workers
        requests = [
            CodebookRequest(front_end, self._before_kmeans(front_end, CLEAN), self.sample.tested)
            for front_end, _ in pairs
        ]
        codebooks = self._codebooks.fit(requests)
        with workers.display.bar("Coding frames", len(pairs)) as advance:
            for (front_end, condition), codebook in zip(pairs, codebooks, strict=True):
                values = self._before_kmeans(front_end, condition)
                units = quantise(values.sequences, codebook, workers)
                self._recordings[self._identity(front_end, condition)] = replace(values, sequences=units)
                advance(1)

    def _speakers(self, front_end: FrontEnd) -> dict[str, str]:
        """Each recording's speaker; "" where it has several."""
        speakers: dict[str, str] = {}
        by_speaker = any(part.processing.cmvn == "speaker" for part in front_end.parts)
        for table in (self.labelled.instances, self.sample.instances):
            names = table.text("recording").texts()
            for name, speaker in zip(names, table.text("speaker").texts(), strict=True):
                if speakers.setdefault(name, speaker) == speaker:
                    continue
                if by_speaker:
                    raise InputError(
                        f"{name} has several speakers, so cmvn=speaker cannot apply to all of its "
                        "frames, which kmeans and extract need. Use cmvn=recording or cmvn=none."
                    )
                speakers[name] = ""
        return speakers


def _key_of_sample(sample: Sample) -> Key:
    parts: list[object] = [sample.as_published, recordings_key(sample.recordings.values(), sample.digests)]
    # Any column can matter, since a corpus metric sees them all.
    for name, column in sample.instances.columns.items():
        if isinstance(column, Column):
            parts += [name, column.names, column.codes]
        else:
            parts += [name, column]
    return digest(*parts)
