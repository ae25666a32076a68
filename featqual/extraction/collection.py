"""Gets the frames of some pieces for several front ends, from the cache or the executor, into a spool."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from featqual.cache.entries import Cache
from featqual.cache.keys import Key, Keys, combine
from featqual.cache.spool import Spool, SpooledSequences
from featqual.components.arrays import Array, offsets_of
from featqual.components.chain import Chain
from featqual.components.errors import PluginError
from featqual.components.frontend import FrontEnd
from featqual.execution.workers import Workers
from featqual.extraction import shards
from featqual.extraction.frames import mismatch
from featqual.extraction.pieces import Piece
from featqual.extraction.shards import Cuts, ShardTask, groups_within, shard_key


class Collected:
    """One front end's frames before `cmvn`."""

    def __init__(self, front_end: FrontEnd, key: Key, sequences: SpooledSequences) -> None:
        self.front_end, self.key, self.sequences = front_end, key, sequences
        self.times: dict[int, Array] = {}
        """By row, for pieces that keep all their frames."""
        self._moments: defaultdict[str, dict[int, Array]] = defaultdict(dict)

    def add(self, pieces: Sequence[Piece], cuts: Cuts) -> None:
        rows, values, offsets = (
            np.concatenate([each.rows for each in pieces]),
            cuts["values"],
            offsets_of(cuts["lengths"]),
        )
        if self.sequences.width and (flaw := mismatch(values, self.sequences.take(rows[:0]).values)):
            raise PluginError(
                f"{self.front_end.notation(defaults=False)} returned {flaw} for {pieces[0].name}."
            )
        self.sequences.put_runs(rows, values, cuts["firsts"], cuts["lengths"])
        if pieces[0].spans is None:
            self.times.update(zip(rows.tolist(), np.split(cuts["times"], offsets[1:-1]), strict=True))
        for piece, moments in zip(pieces, cuts["moments"], strict=True) if cuts["moments"].size else ():
            self._moments[piece.recording.id][piece.excerpt] = moments

    @property
    def moments(self) -> dict[str, list[Array]]:
        """By recording, in the order of time: shards arrive in another order where some are cached."""
        return {name: [found[each] for each in sorted(found)] for name, found in self._moments.items()}


@dataclass(frozen=True)
class Collector:
    workers: Workers
    cache: Cache
    keys: Keys
    spool: Spool
    seed: int

    def collect(
        self,
        pieces: Iterable[Piece],
        digests: Mapping[str, str],
        front_ends: Sequence[FrontEnd],
        condition: Chain,
        fewest_frames: int,
    ) -> list[Collected]:
        groups = list(groups_within(shards.SHARD_SECONDS, ((piece, piece.seconds) for piece in pieces)))
        count = sum(len(piece.rows) for group in groups for piece in group)
        setting = self.keys.of(condition), str([self.seed if condition.steps else None, fewest_frames])
        # Frames that come from files are on disk already.
        keys = (self.keys.of(each) if each.hears_audio else None for each in front_ends)
        collected = [
            Collected(each, combine("features", key, *setting), SpooledSequences(self.spool, count))
            for each, key in zip(front_ends, keys, strict=True)
        ]
        awaited: deque[tuple[list[Piece], str, list[Collected]]] = deque()

        def tasks() -> Iterator[ShardTask]:
            for group in groups:
                key, seconds = shard_key(group, digests), sum(piece.seconds for piece in group)
                missing = [each for each in collected if not self._from_cache(group, key, each)]
                advance(len(collected) - len(missing))
                sized = ((each, each.front_end.bytes_per_second() * seconds) for each in missing)
                for together in groups_within(shards.CALL_BYTES, sized):
                    awaited.append((group, key, together))
                    yield ShardTask(
                        group, [each.front_end for each in together], condition, self.seed, fewest_frames
                    )

        with self.workers.display.bar("Extracting features", len(groups) * len(collected)) as advance:
            for answers in self.workers.stream(ShardTask.run, tasks(), ahead=2):
                group, key, together = awaited.popleft()
                for each, cuts in zip(together, answers, strict=True):
                    each.add(group, cuts)
                    self.cache.put(combine(each.key, key), cuts)
                advance(len(together))
        return collected

    def _from_cache(self, pieces: Sequence[Piece], key: str, collected: Collected) -> bool:
        if cuts := self.cache.get(combine(collected.key, key)):
            collected.add(pieces, cuts)
        return bool(cuts)
