"""The seeded sample, balanced over speakers."""

import hashlib

import numpy as np

from featqual.components.arrays import Array
from featqual.corpus.check.decoding import Listener
from featqual.corpus.table import Table


def queues(table: Table, seed: int) -> list[Array]:
    """Each class's rows in the order that samples take them: speakers take turns, each shuffled.

    A class has a generator of its own, so its order does not depend on which other classes there are.
    """
    by_label = np.argsort(table.label.codes, kind="stable")
    bounds = np.flatnonzero(np.diff(table.label.codes[by_label])) + 1
    found = []
    for rows in np.split(by_label, bounds) if len(table) else []:
        label = table.label.names[table.label.codes[rows[0]]]
        generator = np.random.default_rng([seed, int.from_bytes(hashlib.sha256(label.encode()).digest()[:8])])
        shuffled = generator.permutation(rows)
        speakers, speaker, counts = np.unique(
            table.speaker.codes[shuffled], return_inverse=True, return_counts=True
        )
        turn = np.empty(len(rows), int)
        turn[np.argsort(speaker, kind="stable")] = np.arange(len(rows)) - np.repeat(
            np.cumsum(counts) - counts, counts
        )
        found.append(shuffled[np.lexsort([generator.permutation(len(speakers))[speaker], turn])])
    return found


def take(queued: list[Array], quota: int, listener: Listener) -> tuple[list[Array], dict[int, int]]:
    """The first `quota` sound rows of each queue; and for each duplicate that was met, its original."""
    reach = [0] * len(queued)
    taken = [queue[:0] for queue in queued]
    duplicates: dict[int, int] = {}
    boldness = 1
    while True:
        fresh = []
        for index, queue in enumerate(queued):
            fresh.append(queue[reach[index] : reach[index] + boldness * (quota - len(taken[index]))])
            reach[index] += len(fresh[-1])
        if not any(map(len, fresh)):
            return taken, duplicates
        listener.hear(np.sort(np.concatenate(fresh)))
        originals: dict[bytes, int] = {}
        first = {row: originals.setdefault(digest, row) for row, digest in sorted(listener.hashes.items())}
        duplicates = {row: original for row, original in first.items() if row != original}
        sound = np.zeros(len(listener.ends), bool)
        sound[list(originals.values())] = True
        taken = [queue[:end][sound[queue[:end]]][:quota] for queue, end in zip(queued, reach, strict=True)]
        # One replacement at a time would take a round for each of a long run of faults.
        boldness *= 2


def deal(table: Table, rows: Array, sets: int) -> list[Array]:
    """Share one class's rows out, so that each set gets as much of each speaker as the others."""
    by_speaker = rows[np.argsort(table.speaker.codes[rows], kind="stable")]
    return [by_speaker[first::sets] for first in range(sets)]
