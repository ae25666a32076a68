"""Shards: about a minute of audio, the unit of extraction and of its cache."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from featqual.cache.keys import digest
from featqual.components.arrays import Array, offsets_of
from featqual.components.chain import Chain
from featqual.components.conditions import ConditionContext
from featqual.components.errors import blame
from featqual.components.frontend import FrontEnd
from featqual.components.recording import Recording
from featqual.extraction.frames import cut, extract
from featqual.extraction.pieces import Piece

SHARD_SECONDS = 60.0
CALL_BYTES = 256 << 20

Member = TypeVar("Member")
Cuts = dict[str, Array]
"""One front end's part of a shard: `values`, each sequence's `firsts` and `lengths` in them, each piece's
`moments`, and the `times` of pieces that keep all their frames."""


def groups_within(limit: float, sized: Iterable[tuple[Member, float]]) -> Iterator[list[Member]]:
    """Consecutive members whose sizes add up to no more than the limit, or else one alone."""
    group: list[Member] = []
    total = 0.0
    for member, size in sized:
        if group and total + size > limit:
            yield group
            group, total = [], 0
        group.append(member)
        total += size
    if group:
        yield group


def recordings_key(recordings: Collection[Recording], digests: Mapping[str, str]) -> str:
    facts = [
        (each.id, digests[each.id], each.rate, each.start, each.stop, each.names, len(each.speech))
        for each in recordings
    ]
    return digest(facts, np.concatenate([each.speech for each in recordings]))


def shard_key(pieces: Sequence[Piece], digests: Mapping[str, str]) -> str:
    return digest(
        recordings_key([piece.recording for piece in pieces], digests),
        [(piece.own, len(piece.rows)) for piece in pieces],
        *(piece.spans for piece in pieces),
    )


def _joined(pieces: list[tuple[Array, ...]]) -> Cuts:
    keys = "values", "firsts", "lengths", "times", "moments"
    parts = dict(zip(keys, zip(*pieces, strict=True), strict=True))
    cuts = {key: np.concatenate(arrays) for key, arrays in parts.items()}
    starts = offsets_of(np.array([len(values) for values in parts["values"]]))
    cuts["firsts"] += starts[:-1].repeat([len(firsts) for firsts in parts["firsts"]])
    return cuts


@dataclass(frozen=True)
class ShardTask:
    pieces: list[Piece]
    front_ends: list[FrontEnd]
    condition: Chain
    seed: int
    fewest_frames: int

    def run(self) -> list[Cuts]:
        recordings, names = [*map(self._in_condition, self.pieces)], [piece.name for piece in self.pieces]
        found: list[list[tuple[Array, ...]]] = [[] for _ in self.front_ends]
        for piece, extracted in zip(self.pieces, extract(self.front_ends, recordings, names), strict=True):
            for rows, front_end, parts in zip(found, self.front_ends, extracted, strict=True):
                assembly = front_end.assemble(parts, piece.own)
                frames = assembly.frames
                if piece.spans is None:
                    own = slice(*frames.times.searchsorted(piece.own))
                    values = frames.values[own]
                    kept = values, np.zeros(1, int), np.array([len(values)]), frames.times[own]
                else:
                    kept = *cut(frames, piece.spans, self.fewest_frames), frames.times[:0]
                rows.append((*kept, assembly.moments[None]))
        return [_joined(rows) for rows in found]

    def _in_condition(self, piece: Piece) -> Recording:
        """Random numbers depend on the seed and the recording alone, so every front end hears the same."""
        recording = replace(piece.recording)  # a copy, so that audio decoded for one task does not outlive it
        if self.condition.steps:
            seeds = [self.seed, int(digest(recording.id), 16), *([piece.excerpt] if piece.excerpt else [])]
            context = ConditionContext(np.random.default_rng(seeds), recording.speech - recording.start)
            with blame(self.condition.notation(defaults=False), recording.id):
                recording.held = self.condition.apply(recording.audio, recording.rate, context)
        return recording
