"""Gets every instance's frames for several front ends, from the cache or the executor, into a spool."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from featqual.cache.entries import Cache
from featqual.cache.keys import Key, Keys, combine
from featqual.cache.spool import Spool, SpooledSequences
from featqual.components.arrays import Array, Sequences, offsets_of
from featqual.components.errors import PluginError
from featqual.components.frontend import FrontEnd
from featqual.corpus.sample import Sample
from featqual.execution.pool import Pool
from featqual.extraction.cmvn import Standardiser
from featqual.extraction.noise import Condition
from featqual.extraction.shards import Cuts, Shard, ShardTask, affordable_groups, goes_by_spans, shards_of


class Collector:
    """Gathers one front end's shards."""

    def __init__(self, front_end: FrontEnd, key: Key, sequences: SpooledSequences) -> None:
        self.front_end = front_end
        self.key = key
        self.sequences = sequences
        self.moments: dict[str, Array] = {}

    def add(self, shard: Shard, cuts: Cuts) -> None:
        values = cuts["values"]
        if self.sequences.width not in (0, values.shape[1]):
            raise PluginError(
                f"{self.front_end.notation(defaults=False)} returned {values.shape[1]} dimensions, "
                f"after {self.sequences.width} for other recordings, for {shard.pieces[0].name}."
            )
        self.sequences.put(shard.indices, Sequences(values, offsets_of(cuts["lengths"])))
        if self.front_end.standardised:
            self.moments.update(
                zip((piece.recording.id for piece in shard.pieces), cuts["moments"], strict=True)
            )


@dataclass(frozen=True)
class Extraction:
    sample: Sample
    pool: Pool
    cache: Cache
    keys: Keys
    spool: Spool

    def features(self, front_ends: Sequence[FrontEnd], condition: Condition) -> list[SpooledSequences]:
        collectors = [
            Collector(
                front_end,
                combine("features", self.keys.of(front_end), condition.key),
                SpooledSequences(self.spool, len(self.sample.instances)),
            )
            for front_end in front_ends
        ]
        for by_spans in (False, True):
            if alike := [each for each in collectors if goes_by_spans(each.front_end) == by_spans]:
                self._collect(shards_of(self.sample, by_spans=by_spans), alike, condition)
        for each in collectors:
            if each.front_end.standardised:
                each.sequences.rewrite(
                    Standardiser(each.front_end, self.sample.instances, each.moments).apply_to_batch
                )
        return [each.sequences for each in collectors]

    def _collect(self, shards: list[Shard], collectors: list[Collector], condition: Condition) -> None:
        awaited: deque[tuple[Shard, list[Collector]]] = deque()

        def tasks() -> Iterator[ShardTask]:
            for shard in shards:
                missing = [each for each in collectors if not self._from_cache(shard, each)]
                advance(len(collectors) - len(missing))
                seconds = sum(piece.seconds for piece in shard.pieces)
                for group in affordable_groups([each.front_end for each in missing], seconds):
                    awaited.append((shard, [missing[index] for index in group]))
                    yield ShardTask(shard.pieces, [missing[index].front_end for index in group], condition)

        with self.pool.display.bar("Extracting features", len(shards) * len(collectors)) as advance:
            for answers in self.pool.stream(ShardTask.run, tasks(), ahead=2):
                shard, waiting = awaited.popleft()
                for collector, cuts in zip(waiting, answers, strict=True):
                    collector.add(shard, cuts)
                    self.cache.put(combine(collector.key, shard.key), cuts)
                advance(len(waiting))

    def _from_cache(self, shard: Shard, collector: Collector) -> bool:
        if cuts := self.cache.get(combine(collector.key, shard.key)):
            collector.add(shard, cuts)
        return bool(cuts)
