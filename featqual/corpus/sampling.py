"""The seeded sample, balanced over speakers."""

import hashlib
from collections.abc import Callable

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Table
from featqual.corpus.split import tested_rows


def class_queues(table: Table, seed: int) -> list[Array]:
    """Each class's rows in the order that samples take them: speakers take turns, each shuffled.

    The two sides of `--train` and `--test` take turns too. A class has a generator of its own, so its order
    does not depend on which other classes there are.
    """
    queues = []
    for label, rows in table.text("label").groups().items():
        label_seed = int.from_bytes(hashlib.sha256(label.encode()).digest()[:8])
        generator = np.random.default_rng([seed, label_seed])
        rows = generator.permutation(rows)
        speakers, speaker = np.unique(table.text("speaker").codes[rows], return_inverse=True)
        speaker_rank = generator.permutation(len(speakers))[speaker]
        side = _sides(table, rows)
        by_speaker_turn = np.lexsort([speaker_rank, rank_in_group(2 * speaker + side)])
        rows, side = rows[by_speaker_turn], side[by_speaker_turn]
        queues.append(rows[np.lexsort([side, rank_in_group(side)])])
    return queues


def _sides(table: Table, rows: Array) -> Array:
    """1 for the rows that `--test` takes, and 0 for the others."""
    tested = tested_rows(table)
    return np.zeros_like(rows) if tested is None else tested[rows].astype(int)


def rank_in_group(groups: Array) -> Array:
    """For each row's group number: how many earlier rows are in the same group."""
    sizes = np.bincount(groups)
    group_starts = np.cumsum(sizes) - sizes
    sorted_place = np.argsort(np.argsort(groups, kind="stable"))
    return np.asarray(sorted_place - group_starts[groups])


def take_usable(queues: list[Array], quota: int, check: Callable[[Array], Array]) -> list[Array]:
    """The first `quota` usable rows of each queue, with as few rows checked as is practical.

    `check` takes more rows to examine, and returns a mask over the table of all that are usable so far.
    """
    checked = [queue[:0] for queue in queues]
    taken = [queue[:0] for queue in queues]
    checks_per_gap = 1
    while True:
        new_rows = []
        for index, queue in enumerate(queues):
            first = len(checked[index])
            last = first + checks_per_gap * (quota - len(taken[index]))
            new_rows.append(queue[first:last])
            checked[index] = queue[:last]
        if not any(map(len, new_rows)):
            return taken
        usable = check(np.sort(np.concatenate(new_rows)))
        taken = [rows[usable[rows]][:quota] for rows in checked]
        # One replacement at a time would take a round for each of a long run of faults.
        checks_per_gap *= 2


def divide_into_sets(table: Table, rows: Array, sets: int) -> list[Array]:
    """One class's rows in disjoint sets, each with as much of each speaker as the others."""
    by_speaker = rows[np.lexsort([table.text("speaker").codes[rows], _sides(table, rows)])]
    return [by_speaker[first::sets] for first in range(sets)]
