"""The seeded sample, balanced over speakers."""

import hashlib
from collections.abc import Callable

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Table


def queues(table: Table, seed: int) -> list[Array]:
    """Each class's rows in the order that samples take them: speakers take turns, each shuffled.

    The two sides of `--train` and `--test` take turns too. A class has a generator of its own, so its order
    does not depend on which other classes there are.
    """
    found = []
    for label, rows in table.text("label").groups().items():
        generator = np.random.default_rng([seed, int.from_bytes(hashlib.sha256(label.encode()).digest()[:8])])
        rows = generator.permutation(rows)
        speakers, speaker = np.unique(table.text("speaker").codes[rows], return_inverse=True)
        side = _tested(table, rows)
        order = np.lexsort([generator.permutation(len(speakers))[speaker], turns(2 * speaker + side)])
        found.append(rows[order][np.lexsort([side[order], turns(side[order])])])
    return found


def _tested(table: Table, rows: Array) -> Array:
    return table.numbers("_tested")[rows].astype(int) if "_tested" in table.columns else np.zeros_like(rows)


def turns(groups: Array) -> Array:
    """How many of its group come before each."""
    counts, places = np.bincount(groups), np.argsort(np.argsort(groups, kind="stable"))
    return np.asarray(places - (np.cumsum(counts) - counts)[groups])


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
    by_speaker = rows[np.lexsort([table.text("speaker").codes[rows], _tested(table, rows)])]
    return [by_speaker[first::sets] for first in range(sets)]
