"""Gets the frames of some pieces for several front ends, from the cache or the workers, into a spool."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from featqual.cache.entries import Cache
from featqual.cache.keys import Key, Keys, combine
from featqual.cache.spool import Spool, SpooledSequences
from featqual.components.arrays import Array, offsets_of
from featqual.components.chain import Chain
from featqual.components.frontend import FrontEnd
from featqual.components.gate.extents import Extent
from featqual.execution.workers import Workers
from featqual.extraction import shards
from featqual.extraction.pieces import Piece
from featqual.extraction.shards import Cuts, ShardTask, groups_within, shard_key

FIRST_JUDGED = 4
"""The gate judges so many shards, then twice as many, and so on, and at last all. So it refuses early."""


class Collected:
    """One front end's frames before `cmvn`."""

    def __init__(
        self, front_end: FrontEnd, key: Key, sequences: SpooledSequences, shards: Sequence[Sequence[Piece]]
    ) -> None:
        self.front_end = front_end
        self.key = key
        """Combined with a shard's key, it names that shard's entry in the cache."""
        self.sequences = sequences
        self.times: dict[int, Array] = {}
        """By row, for pieces that keep all their frames."""
        self._moments: defaultdict[str, dict[int, Array]] = defaultdict(dict)  # by recording and excerpt
        self._shards = shards
        self._extents: dict[int, Array] = {}  # by shard: (pieces, parts, fields of Extent)
        self._arrived = 0  # all shards before this one have
        self._next_judged = FIRST_JUDGED

    def add(self, number: int, cuts: Cuts) -> None:
        """Store the frames of the shard with this number. Raises if the gate refuses the frames so far."""
        shard = self._shards[number]
        self._extents[number] = cuts["extents"]
        self._pass_gate(cuts["values"])
        rows = np.concatenate([piece.rows for piece in shard])
        self.sequences.put_runs(rows, cuts["values"], cuts["firsts"], cuts["lengths"])
        if shard[0].spans is None:
            times = np.split(cuts["times"], offsets_of(cuts["lengths"])[1:-1])
            self.times.update(zip(rows.tolist(), times, strict=True))
        if cuts["moments"].size:
            for piece, moments in zip(shard, cuts["moments"], strict=True):
                self._moments[piece.recording.id][piece.excerpt] = moments

    def _pass_gate(self, values: Array) -> None:
        """Shards are judged in their own order, so it does not matter which of them came from the cache."""
        stored = self.sequences
        if stored.width and (stored.width, stored.discrete) != (values.shape[1], values.dtype.kind == "i"):
            self._judge(sorted(self._extents))
        while self._arrived in self._extents:
            self._arrived += 1
            if self._arrived in (self._next_judged, len(self._shards)):
                self._judge(range(self._arrived))
                self._next_judged *= 2

    def _judge(self, numbers: Sequence[int]) -> None:
        extents = np.concatenate([self._extents[number] for number in numbers])
        names = [piece.recording.id for number in numbers for piece in self._shards[number]]
        for index, part in enumerate(self.front_end.parts):
            part.system.frame_gate().check(extents[:, index], names)

    @property
    def frame_rate(self) -> float:
        """One over the median step between frames; NaN if no piece has two. A join has its first part's."""
        extents = np.concatenate(list(self._extents.values()))[:, 0]
        steps = extents[:, Extent._fields.index("step")]
        step_counts = extents[:, Extent._fields.index("length")] - 1
        if not step_counts.any():
            return math.nan
        median = np.quantile(steps, 0.5, weights=step_counts, method="inverted_cdf")
        return float(f"{1 / median:.9g}")  # without the rounding of the frames' times

    @property
    def moments(self) -> dict[str, list[Array]]:
        """By recording, in the order of time: shards arrive in another order where some are cached."""
        return {
            name: [by_excerpt[excerpt] for excerpt in sorted(by_excerpt)]
            for name, by_excerpt in self._moments.items()
        }


@dataclass(frozen=True)
class Collector:
    """What a run extracts with: its workers, cache, spool and seed."""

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
        """Each front end's frames of the pieces. `digests` holds a hash of each recording's samples."""
        all_shards = list(groups_within(shards.SHARD_SECONDS, ((piece, piece.seconds) for piece in pieces)))
        all_shards = _extremes_first(all_shards)
        count = sum(len(piece.rows) for shard in all_shards for piece in shard)
        outputs = []
        for front_end in front_ends:
            key = self._key(front_end, condition, fewest_frames)
            outputs.append(Collected(front_end, key, SpooledSequences(self.spool, count), all_shards))
        # For each task under way: its shard's number, the shard's key, and where its answers go.
        running: deque[tuple[int, str, list[Collected]]] = deque()

        def tasks(advance: Callable[[int], object]) -> Iterator[ShardTask]:
            """Reads the cache as it goes, so that the workers need not wait for all of it."""
            for number, shard in enumerate(all_shards):
                key = shard_key(shard, digests)
                missing = self._fill_from_cache(outputs, number, key)
                advance(len(outputs) - len(missing))
                seconds = sum(piece.seconds for piece in shard)
                sizes = ((output, output.front_end.bytes_per_second() * seconds) for output in missing)
                for group in groups_within(shards.CALL_BYTES, sizes):
                    running.append((number, key, group))
                    together = [output.front_end for output in group]
                    yield ShardTask(shard, together, condition, self.seed, fewest_frames)

        with self.workers.display.bar("Extracting features", len(all_shards) * len(outputs)) as advance:
            for answers in self.workers.stream(ShardTask.run, tasks(advance), ahead=2):
                number, key, group = running.popleft()
                for output, cuts in zip(group, answers, strict=True):
                    output.add(number, cuts)
                    self.cache.put(combine(output.key, key), cuts)
                advance(len(group))
        return outputs

    def _key(self, front_end: FrontEnd, condition: Chain, fewest_frames: int) -> Key:
        if not front_end.hears_audio:
            return None  # frames that come from files are on disk already
        seed = self.seed if condition.steps else None  # clean frames serve every seed
        settings = str([seed, fewest_frames])
        return combine("features", self.keys.of(front_end), self.keys.of(condition), settings)

    def _fill_from_cache(self, outputs: list[Collected], number: int, key: str) -> list[Collected]:
        """Add the shard to each output for which the cache has it, and return the other outputs."""
        missing = []
        for output in outputs:
            cuts = self.cache.get(combine(output.key, key))
            if cuts is None:
                missing.append(output)
            else:
                output.add(number, cuts)
        return missing


def _extremes_first(all_shards: list[list[Piece]]) -> list[list[Piece]]:
    """The shards with the shortest and the longest audio go first: those tell the gate the most."""
    if not all_shards:
        return []
    seconds = [[piece.recording.end - piece.recording.start for piece in shard] for shard in all_shards]
    numbers = range(len(all_shards))
    shortest = min(numbers, key=lambda number: min(seconds[number]))
    longest = max(numbers, key=lambda number: max(seconds[number]))
    return [all_shards[number] for number in dict.fromkeys([shortest, longest, *numbers])]
