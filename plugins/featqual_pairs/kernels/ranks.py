"""Counting along ranked distances, for abx and ap, with every jackknife replicate in the same pass."""

from typing import NamedTuple

import numpy as np

from featqual import Array
from featqual_pairs.kernels.lanes import compiled, helper

GROUP = 2**15 - 1


class Codes(NamedTuple):
    """One of each for every instance."""

    labels: Array
    speakers: Array
    sets: Array
    """A set is one speaker's instances of one class."""
    absent: Array
    """The variant in which the instance is dropped, or -1. Triplets are counted in every variant."""
    slots: Array
    """Where in `errors` the variants start, with this instance as X."""


class Triplets(NamedTuple):
    """Counts in each variant. The last two run on through a set of Xs."""

    farther: Array
    """Per speaker: the As that lie beyond the present distance from X."""
    a_sets: Array
    """Per speaker: the set of those As."""
    passed: Array
    """Per set: the Bs that this X has met."""
    wrong: Array
    total: Array


@helper
def _add_half(counts: Triplets, codes: Codes, label: int, tied: Array) -> None:
    for a in tied:
        if codes.labels[a] == label:
            counts.a_sets[codes.speakers[a]] = codes.sets[a]
            for variant in range(counts.total.shape[1]):
                counts.farther[codes.speakers[a], variant] += 0.5 * (codes.absent[a] != variant)


@compiled
def count_triplets(
    distances: Array,
    ranked: Array,
    xs: Array,
    ends: Array,
    firsts: Array,
    codes: Codes,
    counts: Triplets,
    errors: Array,
    first_set: int,
) -> None:
    """Walk each X's row from far to near: a B is wrong against every A passed, half so on a tie.

    `ranked` and `distances` have a sorted row for each X, and `firsts` has one instance of each set in them.
    Where a set of Xs `ends`, each cell adds (its error, 1) to `errors[set of A - first_set, class of B]`.
    """
    variants = counts.total.shape[1]
    for row, x in enumerate(xs):
        label, end = codes.labels[x], ranked.shape[1]
        for start in range(end - 1, -1, -1):
            if start and distances[row, start - 1] == distances[row, start]:
                continue
            tied, end = ranked[row, start:end], start
            if distances[row, start] == np.inf:  # not to be compared
                continue
            _add_half(counts, codes, label, tied)
            for b in tied:
                if codes.labels[b] != label:
                    for variant in range(variants):
                        kept = codes.absent[b] != variant and codes.absent[x] != variant
                        counts.wrong[codes.sets[b], variant] += (
                            kept * counts.farther[codes.speakers[b], variant]
                        )
                        counts.passed[codes.sets[b], variant] += kept
            _add_half(counts, codes, label, tied)
        for b in firsts:
            bs, speaker = codes.sets[b], codes.speakers[b]
            for variant in range(variants):
                counts.total[bs, variant] += counts.passed[bs, variant] * counts.farther[speaker, variant]
                counts.passed[bs, variant] = 0
                if ends[row] and counts.total[bs, variant]:
                    cell = errors[
                        counts.a_sets[speaker] - first_set, codes.labels[b], codes.slots[x] + variant
                    ]
                    cell[0] += counts.wrong[bs, variant] / counts.total[bs, variant]
                    cell[1] += 1
                    counts.wrong[bs, variant] = counts.total[bs, variant] = 0
        for b in firsts:
            for variant in range(variants):
                counts.farther[codes.speakers[b], variant] = 0


def pack_pairs(
    distances: Array, same: Array, sought: Array, first_groups: Array, second_groups: Array
) -> Array:
    """Each pair as one integer that sorts by distance. Precision counts `same` pairs, and recall `sought`."""
    bits = distances.astype(np.float32).view(np.int32).astype(np.int64)
    first, second = (groups.astype(np.int64) + 1 for groups in (first_groups, second_groups))
    keys: Array = bits << 32 | first << 17 | second << 2 | sought << 1 | same
    return keys


def average_precisions(keys: Array, group_count: int) -> tuple[Array, float]:
    """From `pack_pairs`: the value without each group's pairs, then with all; and the share of same pairs."""
    keys.sort()
    sums, found, *lost = np.zeros((5, group_count + 2))
    same_pairs = _sum_precisions(keys, sums, found, *lost)
    return (sums / np.where(found > 0, found, np.nan))[1:], same_pairs / (len(keys) or np.nan)


@compiled
def _sum_precisions(
    keys: Array, sums: Array, found: Array, lost: Array, lost_same: Array, lost_sought: Array
) -> int:
    same_pairs = sought_pairs = counted = 0
    for index, key in enumerate(keys):
        same, sought, first, second = key & 1, key >> 1 & 1, key >> 17 & GROUP, key >> 2 & GROUP
        same_pairs += same
        sought_pairs += sought
        for group, weight in ((first, 1), (second, int(second != first))):
            lost[group] += weight
            lost_same[group] += weight * same
            lost_sought[group] += weight * sought
        # Equal distances share one precision, as in scikit-learn.
        if sought_pairs > counted and (index + 1 == len(keys) or keys[index + 1] >> 32 != key >> 32):
            counted = sought_pairs
            for group in range(len(sums)):
                precision = (same_pairs - lost_same[group]) / max(index + 1 - lost[group], 1.0)
                sums[group] += (counted - lost_sought[group] - found[group]) * precision
                found[group] = counted - lost_sought[group]
    return same_pairs
