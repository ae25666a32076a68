"""Shards: about a minute of a sample's audio, the unit of extraction and of its cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from featqual.cache.keys import digest
from featqual.components.arrays import Array
from featqual.components.features import Recording
from featqual.components.frontend import FrontEnd
from featqual.corpus.sample import Sample
from featqual.extraction.frames import Extractor, cut
from featqual.extraction.noise import Condition

SHARD_SECONDS = 60.0
BULKY_BYTES_PER_SECOND = 50_000
CALL_BYTES = 256 << 20
SPAN_MARGIN_SECONDS = 0.1

Cuts = dict[str, Array]
"""One front end's part of a shard: `values`, each instance's `lengths`, and each piece's `moments`."""


@dataclass(frozen=True)
class Piece:
    """Consecutive instances of one recording."""

    recording: Recording
    first: int
    """The first one's index in the sample."""
    spans: Array
    name: str
    """What a failure calls it."""
    seconds: float
    """How much audio its frames will cover."""


@dataclass(frozen=True)
class Shard:
    pieces: list[Piece]
    key: str

    @property
    def indices(self) -> Array:
        return np.arange(self.pieces[0].first, self.pieces[-1].first + len(self.pieces[-1].spans))


def bytes_per_second(front_end: FrontEnd) -> float:
    return sum(part.system.bytes_per_second() * (1 + part.processing.deltas) for part in front_end.parts)


def goes_by_spans(front_end: FrontEnd) -> bool:
    """True if its frames are bulky, and none but the instances' own are needed."""
    plain = (
        len(front_end.parts) == 1 and not front_end.parts[0].processing.deltas and not front_end.standardised
    )
    return plain and bytes_per_second(front_end) > BULKY_BYTES_PER_SECOND


def shards_of(sample: Sample, *, by_spans: bool) -> list[Shard]:
    groups: list[list[Piece]] = []
    seconds = SHARD_SECONDS
    for piece in _pieces(sample, by_spans):
        if seconds + piece.seconds > SHARD_SECONDS:
            groups.append([])
            seconds = 0
        groups[-1].append(piece)
        seconds += piece.seconds
    return [
        Shard(
            pieces,
            digest(
                sample.rate,
                [(each.recording.id, sample.digests[each.recording.id], len(each.spans)) for each in pieces],
                np.concatenate([each.spans for each in pieces]),
            ),
        )
        for pieces in groups
    ]


def _pieces(sample: Sample, by_spans: bool) -> Iterator[Piece]:
    table = sample.instances
    spans, ids = np.column_stack([table.numbers("start"), table.numbers("end")]), table.text("id").texts()
    first = 0
    for name, run in groupby(table.text("recording").texts()):
        recording, count = sample.recordings[name], len(list(run))
        parts = [spans[first : first + count]]
        in_parts = by_spans and recording.duration > SHARD_SECONDS
        if in_parts:
            covered = np.cumsum(np.diff(parts[0]) + SPAN_MARGIN_SECONDS)
            parts = np.split(parts[0], np.flatnonzero(np.diff(covered // SHARD_SECONDS)) + 1)
        for part in parts:
            where = ids[first] if len(part) == 1 else f"{name} (instance {ids[first]} on)"
            heard = replace(recording, spans=part) if by_spans else recording
            yield Piece(heard, first, part, where, SHARD_SECONDS if in_parts else recording.duration)
            first += len(part)


def affordable_groups(front_ends: Sequence[FrontEnd], seconds: float) -> list[list[int]]:
    """Indices of front ends whose frames for this much audio can be held at once."""
    groups: list[list[int]] = []
    held = float("inf")
    for index, front_end in enumerate(front_ends):
        size = bytes_per_second(front_end) * seconds
        if held + size > CALL_BYTES:
            groups.append([])
            held = 0
        groups[-1].append(index)
        held += size
    return groups


@dataclass(frozen=True)
class ShardTask:
    pieces: list[Piece]
    front_ends: list[FrontEnd]
    condition: Condition

    def run(self) -> list[Cuts]:
        extractor = Extractor(self.front_ends)
        found: list[list[tuple[Array, ...]]] = [[] for _ in self.front_ends]
        for piece in self.pieces:
            assemblies = extractor(self.condition.heard(piece.recording), piece.name)
            for rows, assembly in zip(found, assemblies, strict=True):
                rows.append((*cut(assembly.frames, piece.spans), assembly.moments))
        return [
            {
                "values": np.concatenate([values for values, _, _ in rows]),
                "lengths": np.concatenate([lengths for _, lengths, _ in rows]),
                "moments": np.array([moments for _, _, moments in rows]),
            }
            for rows in found
        ]
