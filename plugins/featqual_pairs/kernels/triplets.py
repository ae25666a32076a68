"""Counts abx's triplets along each X's ranked distances, with every jackknife replicate in the same pass.

A *set* is one speaker's instances of one class.
"""

from typing import NamedTuple

import numpy as np

from featqual import Array, jit
from featqual_pairs.kernels.lanes import helper


class Codes(NamedTuple):
    """Each array has an int64 for every instance."""

    labels: Array
    speakers: Array
    sets: Array
    dropped_in: Array
    """The replicate in which the instance is dropped, or -1."""
    first_slots: Array
    """The slot of `errors` that the first replicate is added to, with this instance as X."""


class Counts(NamedTuple):
    """Running counts. `wrong` and `total` run on through a set of Xs; the others begin anew with each X."""

    farther_as: Array
    """(speakers, replicates): the As that lie beyond the present distance from X."""
    a_sets: Array
    """(speakers,): the set of those As."""
    passed_bs: Array
    """(sets, replicates): the Bs that this X has met."""
    wrong: Array
    """(sets, replicates): the triplets with a B of this set in which B is nearer to X than A is."""
    total: Array
    """(sets, replicates): all triplets with a B of this set."""


@jit()
def count_triplets(
    distances: Array,
    ranked: Array,
    xs: Array,
    ends_set: Array,
    representatives: Array,
    codes: Codes,
    counts: Counts,
    errors: Array,
    first_set: int,
) -> None:
    """Walk each X's row from far to near: a B is wrong against every A passed, half so on a tie.

    `distances` is (xs, columns), with each row sorted, and `ranked` says which instance each is to.
    `representatives` has one instance of each set among the columns. After an X that `ends_set` marks,
    each cell adds (its error, 1) to `errors[set of A - first_set, class of B, slot]`.
    """
    for row, x in enumerate(xs):
        _count_wrong(distances[row], ranked[row], x, codes, counts)
        _count_total(representatives, codes, counts)
        if ends_set[row]:
            _close_cells(representatives, x, codes, counts, errors, first_set)


@helper
def _count_wrong(distances: Array, ranked: Array, x: int, codes: Codes, counts: Counts) -> None:
    label = codes.labels[x]
    end = len(ranked)
    for start in range(end - 1, -1, -1):
        if start > 0 and distances[start - 1] == distances[start]:
            continue
        tied = ranked[start:end]
        end = start
        if distances[start] == np.inf:  # not to be compared
            continue
        _pass_half_of_as(tied, label, codes, counts)
        for b in tied:
            if codes.labels[b] == label:
                continue
            b_set, speaker = codes.sets[b], codes.speakers[b]
            for replicate in range(counts.total.shape[1]):
                if codes.dropped_in[b] != replicate and codes.dropped_in[x] != replicate:
                    counts.wrong[b_set, replicate] += counts.farther_as[speaker, replicate]
                    counts.passed_bs[b_set, replicate] += 1
        _pass_half_of_as(tied, label, codes, counts)


@helper
def _pass_half_of_as(tied: Array, label: int, codes: Codes, counts: Counts) -> None:
    for a in tied:
        if codes.labels[a] == label:
            speaker = codes.speakers[a]
            counts.a_sets[speaker] = codes.sets[a]
            for replicate in range(counts.total.shape[1]):
                counts.farther_as[speaker, replicate] += 0.0 if codes.dropped_in[a] == replicate else 0.5


@helper
def _count_total(representatives: Array, codes: Codes, counts: Counts) -> None:
    """Add the triplets of the X just walked to `total`, and clear its own counts."""
    replicates = counts.total.shape[1]
    for b in representatives:
        b_set, speaker = codes.sets[b], codes.speakers[b]
        for replicate in range(replicates):
            triplets = counts.passed_bs[b_set, replicate] * counts.farther_as[speaker, replicate]
            counts.total[b_set, replicate] += triplets
            counts.passed_bs[b_set, replicate] = 0
    for b in representatives:
        for replicate in range(replicates):
            counts.farther_as[codes.speakers[b], replicate] = 0


@helper
def _close_cells(
    representatives: Array, x: int, codes: Codes, counts: Counts, errors: Array, first_set: int
) -> None:
    for b in representatives:
        b_set = codes.sets[b]
        a_place = counts.a_sets[codes.speakers[b]] - first_set
        for replicate in range(counts.total.shape[1]):
            if counts.total[b_set, replicate]:
                cell = errors[a_place, codes.labels[b], codes.first_slots[x] + replicate]
                cell[0] += counts.wrong[b_set, replicate] / counts.total[b_set, replicate]
                cell[1] += 1
                counts.wrong[b_set, replicate] = 0
                counts.total[b_set, replicate] = 0
