"""A sample's frames, for any front end in any condition. Each is extracted once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from featqual.cache.identity import IdentityMemo, identity
from featqual.cache.keys import Key, digest
from featqual.cache.spool import Spool
from featqual.components.arrays import Array, SequenceSource
from featqual.components.chain import CLEAN, Chain
from featqual.components.errors import InputError
from featqual.components.features import TOLERANCE_SECONDS
from featqual.components.fit import Fit
from featqual.components.frontend import FrontEnd
from featqual.components.measures import Cover
from featqual.components.table import Column, Table
from featqual.corpus.sample import Sample
from featqual.extraction.cmvn import standardise
from featqual.extraction.collection import Collector
from featqual.extraction.fitting import FitRequest, Fitter, transform
from featqual.extraction.pieces import Division, Piece
from featqual.extraction.recordings import RecordingFrames, table_of_pieces
from featqual.extraction.shards import recordings_key

Pair = tuple[FrontEnd, Chain]


class Wanted(NamedTuple):
    """A request for frames: of which front end, in which condition, and for which rows."""

    front_end: FrontEnd
    condition: Chain
    cover: Cover
    training: Chain
    """The condition that training hears, in which the front end is fitted."""


class Extraction:
    """Holds a sample's frames: `load` extracts them, and `frames` gives them.

    `labelled` holds the instances beyond the sample that a measure covers; else it is the sample.
    Nothing is fitted on the recordings of the sample's instances that the mask `held_out` marks.
    """

    def __init__(
        self, sample: Sample, labelled: Sample, collector: Collector, held_out: Array | None
    ) -> None:
        self.sample = sample
        self.labelled = labelled
        self.collector = collector
        self.held_out = held_out
        self._fewest_frames = 1 if sample.as_published else 2
        self._fitter = Fitter(sample, collector.workers, collector.seed)
        self._memo: IdentityMemo = {}
        # All are by `_identity`.
        self._instances: dict[Hashable, SequenceSource] = {}
        self._recordings: dict[Hashable, RecordingFrames] = {}
        self._moments: dict[Hashable, Mapping[str, list[Array]]] = {}
        self._frame_rates: dict[Hashable, float] = {}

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
        fitted: list[Wanted] = []
        for request in wanted:
            front_end = request.front_end
            pairs = whole if front_end.kmeans or request.cover != "sample" else cut
            if front_end.needs_fit:
                pairs.append((front_end.before_kmeans, request.training))
                fitted.append(request)
            pairs.append((front_end.before_kmeans, request.condition))

        for group in self._groups(self._missing(whole, self._recordings), whole=True):
            self._load_recordings(group)
        # Instances can be cut from whole recordings, so those need no second extraction.
        for group in self._groups(self._missing(cut, self._recordings | self._instances), whole=False):
            self._load_instances(group)
        self._load_fitted(fitted)

    def frames(self, wanted: Wanted) -> tuple[Table, SequenceSource]:
        """The rows that it covers, and their frames, which `load` has been asked for."""
        key, cover = self._key_of(wanted), wanted.cover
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

    def frames_by_fold(self, wanted: Wanted, folds: Array) -> list[SequenceSource]:
        """For each fold, the whole sample's units by a fit of its own. `folds` has one per instance.

        A codebook that was fitted on the test speakers would give them units that training seldom sees.
        """
        requests = [self._fit_request(wanted, folds == fold) for fold in range(folds.max() + 1)]
        fits = self._fitter.fit(requests)
        recordings = self._recordings[self._key_before_fit(wanted)]
        with closing(Spool()) as spool:
            values = recordings.cut(self.sample.instances, self._fewest_frames, spool)
            return [transform(values, fit, self.collector.workers, self.collector.spool) for fit in fits]

    def frame_rate(self, wanted: Wanted) -> float:
        """Frames a second, of a front end that `load` has been asked for."""
        return self._frame_rates[self._key_before_fit(wanted)]

    def fits(self, wanted: Sequence[Wanted]) -> list[Fit]:
        """The fit that `frames` applies for each of these, which `load` has been asked for."""
        return self._fitter.fit([self._fit_request(request, self.held_out) for request in wanted])

    def recordings(self, front_end: FrontEnd) -> RecordingFrames:
        """Every frame of the recordings, from clean audio. Extracts them if need be."""
        wanted = Wanted(front_end, CLEAN, "recordings", CLEAN)
        self.load([wanted])
        return self._recordings[self._key_of(wanted)]

    def _identity(self, front_end: FrontEnd, *conditions: Chain) -> Hashable:
        """Of frames in a condition. With a second condition, they have had the fit that was made in that."""
        return identity(front_end, self._memo), *(identity(condition, self._memo) for condition in conditions)

    def _key_of(self, wanted: Wanted) -> Hashable:
        if wanted.front_end.needs_fit:
            return self._identity(wanted.front_end, wanted.condition, wanted.training)
        return self._key_before_fit(wanted)

    def _key_before_fit(self, wanted: Wanted) -> Hashable:
        return self._identity(wanted.front_end.before_kmeans, wanted.condition)

    def _fit_request(self, wanted: Wanted, tested: Array | None) -> FitRequest:
        front_end = wanted.front_end
        heard = self._identity(front_end.before_kmeans, wanted.training)
        key = self._identity(front_end, wanted.training)
        return FitRequest(key, front_end, self._moments[heard], self._recordings.get(heard), tested)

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
            self._ignoring_unknown(pieces), self.sample.digests, front_ends, condition, self._fewest_frames
        )
        for front_end, frames in zip(front_ends, collected, strict=True):
            key = self._identity(front_end, condition)
            self._moments[key] = frames.moments
            self._frame_rates[key] = frames.frame_rate
            standardise(frames.sequences, instances, front_end, self._moments[key], self.sample)
            self._instances[key] = frames.sequences

    def _load_recordings(self, group: Sequence[Pair]) -> None:
        front_ends = [front_end for front_end, _ in group]
        _, condition = group[0]
        recordings = self.labelled.recordings | self.sample.recordings
        digests = self.labelled.digests | self.sample.digests
        pieces = Division.of(front_ends[0]).of_recordings(recordings[name] for name in sorted(recordings))
        collected = self.collector.collect(self._ignoring_unknown(pieces), digests, front_ends, condition, 1)
        for front_end, frames in zip(front_ends, collected, strict=True):
            times = [frames.times[row] for row in range(len(pieces))]
            table = table_of_pieces(pieces, times, self._speakers(front_end))
            key = self._identity(front_end, condition)
            self._moments[key] = frames.moments
            self._frame_rates[key] = frames.frame_rate
            standardise(frames.sequences, table, front_end, self._moments[key], self.sample)
            self._recordings[key] = RecordingFrames(table, frames.sequences, times)

    def _ignoring_unknown(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            spans = self.sample.unknown_spans.get(piece.recording.id)
            yield piece if spans is None else replace(piece, ignored=spans)

    def _load_fitted(self, wanted: Sequence[Wanted]) -> None:
        """Apply each front end's fit: to whole recordings where they are loaded, else to the instances."""
        workers, spool = self.collector.workers, self.collector.spool
        unique = list({self._key_of(request): request for request in wanted}.values())
        with workers.display.bar("Applying fits", len(unique)) as advance:
            for request, fit in zip(unique, self.fits(unique), strict=True):
                key, before = self._key_of(request), self._key_before_fit(request)
                if before in self._recordings and key not in self._recordings:
                    whole = self._recordings[before]
                    sequences = transform(whole.sequences, fit, workers, spool)
                    self._recordings[key] = replace(whole, sequences=sequences)
                elif key not in self._recordings and key not in self._instances:
                    self._instances[key] = transform(self._instances[before], fit, workers, spool)
                advance(1)

    def _speakers(self, front_end: FrontEnd) -> dict[str, str]:
        """Each recording's speaker; "" where it has several."""
        speakers: dict[str, str] = {}
        for table in (self.labelled.instances, self.sample.instances):
            names = table.text("recording").texts()
            for name, speaker in zip(names, table.text("speaker").texts(), strict=True):
                if speakers.setdefault(name, speaker) == speaker:
                    continue
                if "speaker" in front_end.cmvn:
                    raise InputError(
                        f"{name} has several speakers, so cmvn=speaker cannot apply to all of its "
                        "frames, which kmeans and extract need. Use cmvn=recording or cmvn=none."
                    )
                speakers[name] = ""
        return speakers


def _key_of_sample(sample: Sample) -> Key:
    parts: list[object] = [sample.as_published, recordings_key(sample.recordings.values(), sample.digests)]
    parts += [list(sample.unknown_spans), *sample.unknown_spans.values()]
    # Any column can matter, since a corpus metric sees them all.
    for name, column in sample.instances.columns.items():
        if isinstance(column, Column):
            parts += [name, column.names, column.codes]
        else:
            parts += [name, column]
    return digest(*parts)
