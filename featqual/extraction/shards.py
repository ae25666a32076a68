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
from featqual.components.frontend import Assembly, FrontEnd
from featqual.components.recording import Recording
from featqual.extraction.frames import cut, extract
from featqual.extraction.pieces import Piece

SHARD_SECONDS = 60.0
CALL_BYTES = 256 << 20
"""A task takes as many front ends as give about this many bytes of frames."""

Member = TypeVar("Member")
Cuts = dict[str, Array]
"""One front end's part of a shard: `values`, each sequence's `firsts` and `lengths` in them, each piece's
`moments` and the `extents` of its parts, and the `times` of pieces that keep all their frames."""


def groups_within(limit: float, sized: Iterable[tuple[Member, float]]) -> Iterator[list[Member]]:
    """Consecutive members whose sizes add up to no more than the limit, or else one alone."""
    group: list[Member] = []
    total = 0.0
    for member, size in sized:
        if group and total + size > limit:
            yield group
            group = []
            total = 0.0
        group.append(member)
        total += size
    if group:
        yield group


def recordings_key(recordings: Collection[Recording], digests: Mapping[str, str]) -> str:
    """A hash of all that a front end or a condition can learn of the recordings.

    `digests` holds a hash of each one's samples, by its id.
    """
    facts = [
        (
            recording.id,
            digests[recording.id],
            recording.rate,
            recording.start,
            recording.stop,
            recording.offset,
            recording.speech_rate,
            recording.names,
            len(recording.speech),
        )
        for recording in recordings
    ]
    return digest(facts, np.concatenate([recording.speech for recording in recordings]))


def shard_key(pieces: Sequence[Piece], digests: Mapping[str, str]) -> str:
    """A hash of the pieces' recordings, and of what is kept of their frames."""
    return digest(
        recordings_key([piece.recording for piece in pieces], digests),
        [(piece.bounds, len(piece.rows)) for piece in pieces],
        *(piece.spans for piece in pieces),
        [(place, piece.ignored.tolist()) for place, piece in enumerate(pieces) if piece.ignored is not None],
    )


@dataclass(frozen=True)
class ShardTask:
    """The extraction of one shard, for some front ends in one condition."""

    pieces: list[Piece]
    front_ends: list[FrontEnd]
    condition: Chain
    seed: int
    fewest_frames: int

    def run(self) -> list[Cuts]:
        """Each front end's frames of the pieces, before `cmvn`."""
        recordings = [self._in_condition(piece) for piece in self.pieces]
        names = [piece.name for piece in self.pieces]
        by_front_end: list[list[Cuts]] = [[] for _ in self.front_ends]
        for piece, extracted in zip(self.pieces, extract(self.front_ends, recordings, names), strict=True):
            for cuts, front_end, parts in zip(by_front_end, self.front_ends, extracted, strict=True):
                assembly = front_end.assemble([part.frames for part in parts], piece.bounds, piece.ignored)
                extents = np.array([[part.extent for part in parts]], np.float64)
                cuts.append(self._cut(piece, assembly) | {"extents": extents})
        return [_concatenate(cuts) for cuts in by_front_end]

    def _in_condition(self, piece: Piece) -> Recording:
        """Random numbers depend on the seed and the recording alone, so every front end hears the same."""
        recording = replace(piece.recording)  # a copy, so that audio decoded for one task does not outlive it
        if not self.condition.steps:
            return recording
        seeds = [self.seed, int(digest(recording.id), 16)]
        if piece.excerpt:
            seeds.append(piece.excerpt)
        context = ConditionContext(
            np.random.default_rng(seeds), recording.speech - recording.start, recording.speech_rate
        )
        with blame(self.condition.notation(defaults=False), recording.id):
            recording.held = self.condition.apply(recording.audio, recording.rate, context)
        return recording

    def _cut(self, piece: Piece, assembly: Assembly) -> Cuts:
        frames = assembly.frames
        if piece.spans is None:
            first, last = frames.times.searchsorted(piece.bounds)
            values = frames.values[first:last]
            times = frames.times[first:last]
            firsts = np.zeros(1, int)
            lengths = np.array([len(values)])
        else:
            values, firsts, lengths = cut(frames, piece.spans, self.fewest_frames)
            times = np.empty(0)
        moments = assembly.moments[None]
        return {"values": values, "firsts": firsts, "lengths": lengths, "times": times, "moments": moments}


def _concatenate(pieces: list[Cuts]) -> Cuts:
    cuts = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    # Each piece counted `firsts` from the start of its own values.
    starts = offsets_of(np.array([len(piece["values"]) for piece in pieces]))[:-1]
    cuts["firsts"] += starts.repeat([len(piece["firsts"]) for piece in pieces])
    return cuts
