"""What the stages work with: the workers, the cache, and the spool that holds frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from featqual.cache.entries import Cache
from featqual.cache.keys import Key, Keys
from featqual.cache.spool import Spool
from featqual.components.arrays import Array
from featqual.components.base import Component
from featqual.execution import open_workers
from featqual.execution.workers import Workers
from featqual.extraction.collection import Collector
from featqual.procedures.options import WorkOptions

Item = TypeVar("Item")
Arrays = dict[str, Array]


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

    def get_or_compute(
        self, keys: Mapping[Item, Key], compute: Callable[[list[Item]], Iterable[tuple[Item, Arrays]]]
    ) -> dict[Item, Arrays]:
        """Each item's arrays, in the order of `keys`: from the cache, or else from `compute`.

        `compute` gets all the missing items at once, so that it can share work between them. Each is stored
        as it arrives, so an interrupted run keeps what it has finished.
        """
        stored = {item: arrays for item, key in keys.items() if (arrays := self.cache.get(key))}
        missing = [item for item in keys if item not in stored]
        for item, arrays in compute(missing):
            self.cache.put(keys[item], arrays)
            stored[item] = arrays
        return {item: stored[item] for item in keys}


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
