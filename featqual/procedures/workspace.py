"""What the stages work with: the workers, the cache, and the spool that holds frames."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from featqual.cache.entries import Cache
from featqual.cache.keys import Key, Keys
from featqual.cache.spool import Spool
from featqual.components.arrays import Array
from featqual.components.base import Component
from featqual.corpus.transcripts.aligner import Aligner
from featqual.execution import open_workers
from featqual.execution.workers import Workers
from featqual.extraction.collection import Collector
from featqual.procedures import defaults
from featqual.procedures.options import WorkOptions
from featqual.registry import Registry, create

Item = TypeVar("Item")


@dataclass(frozen=True)
class Workspace:
    """Open for the length of one command. Nothing in it changes a figure."""

    workers: Workers
    cache: Cache
    keys: Keys
    spool: Spool

    def collector(self, seed: int) -> Collector:
        """What an extraction fetches its frames with. `seed` is for the conditions and for k-means."""
        return Collector(self.workers, self.cache, self.keys, self.spool, seed)

    def aligner(self, registry: Registry) -> Aligner:
        """What aligns transcripts."""
        front_end = create("features", defaults.ALIGNER_FEATURES, registry)
        return Aligner(front_end, self.cache, self.keys.of(front_end))


class CacheLookup(Generic[Item]):
    """The arrays of some items, each under its own key: from the cache, or `missing` until they are `put`."""

    def __init__(self, cache: Cache, keys: Mapping[Item, Key]) -> None:
        self._cache = cache
        self._keys = keys
        self._arrays = {item: arrays for item, key in keys.items() if (arrays := cache.get(key))}
        self.missing = [item for item in keys if item not in self._arrays]

    def put(self, item: Item, arrays: dict[str, Array]) -> None:
        """Keep an item's arrays. They go to the cache at once, so an interrupted run loses none."""
        self._cache.put(self._keys[item], arrays)
        self._arrays[item] = arrays

    def __getitem__(self, item: Item) -> dict[str, Array]:
        return self._arrays[item]


@contextmanager
def open_workspace(work: WorkOptions, components: Sequence[Component], *, cache: bool) -> Iterator[Workspace]:
    """Start workers that can run these components. On leaving, the cache is trimmed to its limit."""
    entries = Cache()
    keys = Keys(enabled=cache)
    try:
        with (
            open_workers(work.jobs, work.scheduler, components, progress=work.progress) as workers,
            closing(Spool()) as spool,
        ):
            yield Workspace(workers, entries, keys, spool)
    finally:
        entries.trim()
