"""The seeded sample, balanced over speakers."""

import hashlib
from collections.abc import Callable

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Table


def queues(table: Table, seed: int) -> list[Array]:
    """Each class's rows in the order that samples take them: speakers take turns, each shuffled.

    A class has a generator of its own, so its order does not depend on which other classes there are.
    """
    found = []
    for label, rows in table.text("label").groups().items():
        generator = np.random.default_rng([seed, int.from_bytes(hashlib.sha256(label.encode()).digest()[:8])])
        shuffled = generator.permutation(rows)
        speakers, speaker, counts = np.unique(
            table.text("speaker").codes[shuffled], return_inverse=True, return_counts=True
        )
        turn = np.empty(len(rows), int)
        turn[np.argsort(speaker, kind="stable")] = np.arange(len(rows)) - np.repeat(
            np.cumsum(counts) - counts, counts
        )
        found.append(shuffled[np.lexsort([generator.permutation(len(speakers))[speaker], turn])])
    return found


def take(queued: list[Array], quota: int, check: Callable[[Array], Array]) -> list[Array]:
    """The first `quota` usable rows of each queue. `check` takes more rows, and masks the usable."""
    reach = [0] * len(queued)
    taken = [queue[:0] for queue in queued]
    boldness = 1
    while True:
        fresh = []
        for index, queue in enumerate(queued):
            fresh.append(queue[reach[index] : reach[index] + boldness * (quota - len(taken[index]))])
            reach[index] += len(fresh[-1])
        if not any(map(len, fresh)):
            return taken
        usable = check(np.sort(np.concatenate(fresh)))
        taken = [queue[:end][usable[queue[:end]]][:quota] for queue, end in zip(queued, reach, strict=True)]
        # One replacement at a time would take a round for each of a long run of faults.
        boldness *= 2


def deal(table: Table, rows: Array, sets: int) -> list[Array]:
    """Share one class's rows out, so that each set gets as much of each speaker as the others."""
    by_speaker = rows[np.argsort(table.text("speaker").codes[rows], kind="stable")]
    return [by_speaker[first::sets] for first in range(sets)]
