"""Average precision along ranked pairs, with every jackknife replicate in the same pass.

A pair is one int64, which sorts by distance. From the highest bits down, it holds the distance as a float32,
one more than each instance's jackknife group in 15 bits, a bit for *sought* and a bit for *same*.
Precision counts the same pairs, and recall the sought ones.
"""

import numpy as np

from featqual import Array, jit

DISTANCE_SHIFT = 32
FIRST_GROUP_SHIFT = 17
SECOND_GROUP_SHIFT = 2
GROUP_BITS = 2**15 - 1


def pack_pairs(
    distances: Array, same: Array, sought: Array, first_groups: Array, second_groups: Array
) -> Array:
    """An int64 for each pair, from its distance, two booleans and its two instances' groups (or -1)."""
    pairs: Array = distances.astype(np.float32).view(np.int32).astype(np.int64) << DISTANCE_SHIFT
    pairs |= (first_groups.astype(np.int64) + 1) << FIRST_GROUP_SHIFT
    pairs |= (second_groups.astype(np.int64) + 1) << SECOND_GROUP_SHIFT
    pairs |= sought.astype(np.int8) << 1
    pairs |= same
    return pairs


def average_precisions(pairs: Array, group_count: int) -> tuple[Array, float]:
    """The value without each group's pairs, then with all; and the share of same pairs. Sorts `pairs`."""
    pairs.sort()
    # Place 0 is for the instances with no group, and is not returned. No pair has the last place.
    sums, recalled, dropped, dropped_same, dropped_sought = np.zeros((5, group_count + 2))
    same_pairs = _sum_precisions(pairs, sums, recalled, dropped, dropped_same, dropped_sought)
    values = sums / np.where(recalled > 0, recalled, np.nan)
    return values[1:], same_pairs / len(pairs) if len(pairs) else np.nan


@jit()
def _sum_precisions(
    pairs: Array, sums: Array, recalled: Array, dropped: Array, dropped_same: Array, dropped_sought: Array
) -> int:
    """Without each group, fill `recalled` with the number of sought pairs, and `sums` with their precisions.

    The `dropped` arrays count the pairs so far that go with a group. Returns the number of same pairs.
    """
    same_pairs = sought_pairs = summed_pairs = 0
    for index, pair in enumerate(pairs):
        same = pair & 1
        sought = (pair >> 1) & 1
        first = (pair >> FIRST_GROUP_SHIFT) & GROUP_BITS
        second = (pair >> SECOND_GROUP_SHIFT) & GROUP_BITS
        same_pairs += same
        sought_pairs += sought
        # A pair within one group goes with it once.
        for group, weight in ((first, 1), (second, 0 if second == first else 1)):
            dropped[group] += weight
            dropped_same[group] += weight * same
            dropped_sought[group] += weight * sought
        if sought_pairs == summed_pairs:
            continue
        if index + 1 < len(pairs) and pairs[index + 1] >> DISTANCE_SHIFT == pair >> DISTANCE_SHIFT:
            continue  # equal distances share one precision, as in scikit-learn
        summed_pairs = sought_pairs
        for group in range(len(sums)):
            precision = (same_pairs - dropped_same[group]) / max(index + 1 - dropped[group], 1.0)
            now_recalled = sought_pairs - dropped_sought[group]
            sums[group] += (now_recalled - recalled[group]) * precision
            recalled[group] = now_recalled
    return same_pairs
