"""The compiled loops that shrink tiles and count errors. `TileValues` says what a tile's arrays hold.

The inner loops index whole arrays and take no slices: numba would count references to each slice, and that
would take most of the time.
"""

import numpy as np

from featqual.components.arrays import Array
from featqual.components.compiler import jit
from featqual.components.vectors import helper

UNTESTED, RIGHT, TIED, WRONG = range(4)
"""The results of setting an instance's own class against one rival."""
PLACE, LABEL, GROUP = range(3)
"""What a tile's `rows` and `columns` hold, along their first axis."""
COPIED_FOR = UNTESTED
"""Scratch counts need no count of `UNTESTED`, so that entry says what they were copied for."""


@helper
def _insert(distances: Array, groups: Array, place: int, label: int, distance: float, group: int) -> None:
    """Keep an instance's 2k smallest distances to a class in order, with at most k from one group."""
    slots = distances.shape[2]
    leaving = slots - 1
    same_group = 0
    for slot in range(slots):
        if groups[place, label, slot] == group:
            same_group += 1
            if 2 * same_group == slots:  # the group has its k, so its largest must leave
                leaving = slot
    if distance >= distances[place, label, leaving]:
        # Put back what is there. With an early return, numba would count references to the arrays.
        distance, group = distances[place, label, leaving], groups[place, label, leaving]
    while leaving > 0 and distances[place, label, leaving - 1] > distance:
        distances[place, label, leaving] = distances[place, label, leaving - 1]
        groups[place, label, leaving] = groups[place, label, leaving - 1]
        leaving -= 1
    distances[place, label, leaving] = distance
    groups[place, label, leaving] = group


@jit()
def keep_nearest(
    matrix: Array, wanted: Array, rows: Array, columns: Array, mirrored: bool, distances: Array, groups: Array
) -> None:
    """Offer each wanted cell to its row's nearest references, and if `mirrored` to its column's.

    `distances` and `groups` are (instances, C, 2k), as in `NearestReferences`.
    """
    last = distances.shape[2] - 1
    for row in range(matrix.shape[0]):
        row_place, row_label, row_group = rows[PLACE, row], rows[LABEL, row], rows[GROUP, row]
        for column in range(matrix.shape[1]):
            column_place, column_label = columns[PLACE, column], columns[LABEL, column]
            distance = matrix[row, column] if wanted[row, column] else np.inf
            if distance < distances[row_place, column_label, last]:
                _insert(distances, groups, row_place, column_label, distance, columns[GROUP, column])
            if mirrored and distance < distances[column_place, row_label, last]:
                _insert(distances, groups, column_place, row_label, distance, row_group)


@jit()
def merge_nearest(
    distances: Array, groups: Array, places: Array, new_distances: Array, new_groups: Array
) -> None:
    """Offer the nearest references of another tally, whose instances have these `places` in this one."""
    last = distances.shape[2] - 1
    for row in range(len(places)):
        for label in range(distances.shape[1]):
            for slot in range(last + 1):
                distance = new_distances[row, label, slot]
                if distance >= distances[places[row], label, last]:
                    break
                # As int64, like the groups of a tile, so that `_insert` is compiled once.
                group = np.int64(new_groups[row, label, slot])
                _insert(distances, groups, places[row], label, distance, group)  # type: ignore[arg-type]


@helper
def _result_of(own_cost: float, rival_cost: float) -> int:
    if not (own_cost < np.inf and rival_cost < np.inf):
        return UNTESTED
    if rival_cost < own_cost:
        return WRONG
    return TIED if rival_cost == own_cost else RIGHT


@helper
def _slot_of(group: int, groups: Array, member: int, label: int) -> int:
    """Which of the groups that a member's cost for a class rests on is this one; -1 if none is."""
    found = -1
    for slot in range(groups.shape[2]):
        if groups[member, label, slot] == group:
            found = slot
    return found


@helper
def _add_pair_error(counts: Array, rival: int, sign: int, sums: Array, group: int) -> None:
    """Add the error in a group's `counts` against `rival` to its sum and count; a `sign` of -1 removes it."""
    tied, wrong = counts[group, rival, TIED], counts[group, rival, WRONG]
    tests = counts[group, rival, RIGHT] + tied + wrong
    if tests > 0:
        sums[group, 0] += sign * ((wrong + tied / 2) / tests)
        sums[group, 1] += sign


@helper
def _add_multiclass_error(counts: Array, sign: int, sums: Array, group: int) -> None:
    """The same for the multi-class error in a group's `counts` of one member's results."""
    tied, wrong = counts[group, TIED], counts[group, WRONG]
    if counts[group, RIGHT] + tied + wrong > 0:
        sums[group, 0] += sign * (1.0 if wrong > 0 else tied / (tied + 1))
        sums[group, 1] += sign


@helper
def _change_for_rival(
    group: int, label: int, rival: int, before: int, after: int, counts: Array, scratch: Array, sums: Array
) -> None:
    """Without `group`, one result of class `label` against `rival` changes. Correct the group's `sums`."""
    if scratch[group, rival, COPIED_FOR] != label + 1:  # the first change for this class
        scratch[group, rival, COPIED_FOR] = label + 1
        for result in range(RIGHT, WRONG + 1):
            scratch[group, rival, result] = counts[rival, result]
    _add_pair_error(scratch, rival, -1, sums, group)
    scratch[group, rival, before] -= 1
    if after != UNTESTED:
        scratch[group, rival, after] += 1
    _add_pair_error(scratch, rival, 1, sums, group)


@helper
def _change_for_member(
    group: int, member: int, before: int, after: int, counts: Array, scratch: Array, sums: Array
) -> None:
    """Without `group`, one result of `member` changes. Correct the group's `sums`."""
    if scratch[group, COPIED_FOR] != member + 1:  # the first change for this member
        scratch[group, COPIED_FOR] = member + 1
        for result in range(RIGHT, WRONG + 1):
            scratch[group, result] = counts[member, result]
    _add_multiclass_error(scratch, -1, sums, group)
    scratch[group, before] -= 1
    if after != UNTESTED:
        scratch[group, after] += 1
    _add_multiclass_error(scratch, 1, sums, group)


@jit()
def drop_groups(
    costs: Array,
    groups: Array,
    member_groups: Array,
    label: int,
    results: Array,
    by_rival: Array,
    by_member: Array,
    rival_scratch: Array,
    member_scratch: Array,
    pair_sums: Array,
    member_sums: Array,
) -> None:
    """Correct one class's sums of errors for the absence of each group, visiting only the results it touches.

    `costs` and `groups` are the `Costs` of the members of class `label`, and `results` is (members, C).
    `by_rival` (C, 4) and `by_member` (members, 4) count each result. A group's changes go to its own copy of
    those counts, which is made on first use: in `rival_scratch` (G, C, 4), which is zero before the first
    class, and in `member_scratch` (G, 4), which is zero on entry. Row g of `pair_sums` is the sum and the
    count of the class's pair errors without group g, and that of `member_sums` of its multi-class errors.
    """
    for member in range(len(costs)):
        own_group = member_groups[member]
        for rival in range(groups.shape[1]):
            before = results[member, rival]
            if before == UNTESTED:
                continue
            # Without its own group, the member is not tested.
            _change_for_rival(own_group, label, rival, before, UNTESTED, by_rival, rival_scratch, pair_sums)
            _change_for_member(own_group, member, before, UNTESTED, by_member, member_scratch, member_sums)
            # Without a group that either of the two costs rests on, the result may be another.
            for side in (label, rival):
                for slot in range(groups.shape[2]):
                    group = groups[member, side, slot]
                    if group < 0 or group == own_group:
                        continue
                    own_slot = _slot_of(group, groups, member, label)
                    if side == rival and own_slot >= 0:  # already seen on the member's own side
                        continue
                    rival_slot = _slot_of(group, groups, member, rival)
                    # A slot of -1 gives the cost with every group.
                    after = _result_of(
                        costs[member, label, 1 + own_slot], costs[member, rival, 1 + rival_slot]
                    )
                    if after != before:
                        _change_for_rival(
                            group, label, rival, before, after, by_rival, rival_scratch, pair_sums
                        )
                        _change_for_member(
                            group, member, before, after, by_member, member_scratch, member_sums
                        )


@jit()
def sum_tile(
    matrix: Array, wanted: Array, rows: Array, columns: Array, by_instance: Array, within_groups: Array
) -> int:
    """Add each wanted cell to both its instances, as `by_instance[place, the other's class, (sum, count)]`.

    A pair inside one group gives each instance half, so that dropping the group removes it once. It also goes
    to `within_groups[class, class, (sum, count)]`. Returns how many cells were undefined.
    """
    undefined = 0
    for row in range(matrix.shape[0]):
        row_place, row_label, row_group = rows[PLACE, row], rows[LABEL, row], rows[GROUP, row]
        for column in range(matrix.shape[1]):
            if not wanted[row, column]:
                continue
            value = matrix[row, column]
            if np.isnan(value):
                undefined += 1
                continue
            column_place, column_label = columns[PLACE, column], columns[LABEL, column]
            weight = 1.0
            if columns[GROUP, column] == row_group:
                weight = 0.5
                within_groups[row_label, column_label, 0] += value
                within_groups[row_label, column_label, 1] += 1
            by_instance[row_place, column_label, 0] += weight * value
            by_instance[row_place, column_label, 1] += weight
            by_instance[column_place, row_label, 0] += weight * value
            by_instance[column_place, row_label, 1] += weight
    return undefined


@jit()
def correlate_tile(
    first: Array, second: Array, wanted: Array, rows: Array, columns: Array, sums: Array, lows: Array
) -> None:
    """Per class pair, add to the `sums` of 1, x, y, xx, yy, xy, and lower the `lows` of x, -x, y, -y.

    x and y are the wanted cells of `first` and `second`. A cell whose x is NaN is left out.
    """
    for row in range(first.shape[0]):
        for column in range(first.shape[1]):
            x, y = first[row, column], second[row, column]
            if wanted[row, column] and not np.isnan(x):
                a, b = rows[LABEL, row], columns[LABEL, column]
                for number, term in enumerate((1.0, x, y, x * x, y * y, x * y)):
                    sums[a, b, number] += term
                for number, term in enumerate((x, -x, y, -y)):
                    lows[a, b, number] = min(lows[a, b, number], term)
