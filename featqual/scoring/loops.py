"""The compiled loops that shrink tiles and count errors. They share helpers, so they share a file."""

import numpy as np

from featqual.components.arrays import Array
from featqual.components.compiler import jit
from featqual.components.vectors import helper

UNTESTED, RIGHT, TIED, WRONG = range(4)
"""The results of setting an instance's own class against one rival."""

# None of them allocates. Counting references to their arrays would take most of the time.
loop = jit(_nrt=False)


@helper
def _insert(costs: Array, groups: Array, instance: int, label: int, cost: float, group: int) -> None:
    """Keep the 2k smallest costs, at most k from one group: without any group, the best k are among them."""
    slots = costs.shape[2]
    leaving, same = slots - 1, 0
    for slot in range(slots):
        if groups[instance, label, slot] == group:
            same += 1
            if 2 * same == slots:
                leaving = slot
    if cost >= costs[instance, label, leaving]:
        return
    while leaving > 0 and costs[instance, label, leaving - 1] > cost:
        costs[instance, label, leaving] = costs[instance, label, leaving - 1]
        groups[instance, label, leaving] = groups[instance, label, leaving - 1]
        leaving -= 1
    costs[instance, label, leaving] = cost
    groups[instance, label, leaving] = group


@loop
def keep_nearest(
    matrix: Array, wanted: Array, rows: Array, columns: Array, mirrored: bool, costs: Array, groups: Array
) -> None:
    """Offer each cell to its row, and if `mirrored` to its column. See `sweep.Tally.take` for those two."""
    last = costs.shape[2] - 1
    for row in range(matrix.shape[0]):
        place, label, group = rows[0, row], rows[1, row], rows[2, row]
        for column in range(matrix.shape[1]):
            cost = matrix[row, column] if wanted[row, column] else np.inf
            if cost < costs[place, columns[1, column], last]:
                _insert(costs, groups, place, columns[1, column], cost, columns[2, column])
            if mirrored and cost < costs[columns[0, column], label, last]:
                _insert(costs, groups, columns[0, column], label, cost, group)


@loop
def merge_nearest(costs: Array, groups: Array, places: Array, new_costs: Array, new_groups: Array) -> None:
    last = costs.shape[2] - 1
    for row in range(len(places)):
        for label in range(costs.shape[1]):
            for slot in range(last + 1):
                cost = new_costs[row, label, slot]
                if cost >= costs[places[row], label, last]:
                    break
                _insert(costs, groups, places[row], label, cost, np.int64(new_groups[row, label, slot]))  # type: ignore[arg-type]


@helper
def _change(
    counts: Array, start: Array, stamp: int, before: int, after: int, multiclass: int, sums: Array
) -> None:
    """Change one result among `counts`, and move the group's `sums` by the difference that it makes.

    Counts whose first entry is another stamp are left over from earlier work, and begin again from `start`.
    """
    if counts[0] != stamp:
        counts[0] = stamp
        for result in range(1, 4):
            counts[result] = start[result]
    for sign in (-1, 1):
        tied, wrong = counts[TIED], counts[WRONG]
        tests = counts[RIGHT] + tied + wrong
        if tests:
            error = (1.0 if wrong else tied / (tied + 1)) if multiclass else (wrong + tied / 2) / tests
            sums[2 * multiclass] += sign * error
            sums[2 * multiclass + 1] += sign
        if sign < 0:
            counts[before] -= 1
            counts[after] += after != UNTESTED


@loop
def drop_groups(
    costs: Array,
    groups: Array,
    own_groups: Array,
    own: int,
    results: Array,
    counts: Array,
    room: Array,
    sums: Array,
) -> None:
    """Correct each group's `sums` for its absence. Only the results that it touches are looked at.

    `costs` and `groups` are the `Costs` of the members of class `own`, and `results` is (members, C).
    `counts` says how often each result occurs for each rival, then for each member. A group's sums are
    of the class's pair error rates, their number, its members' multi-class errors, and their number.
    `room` is (G, C + 1, 4), zero at first, and passed again for each class.
    """
    classes, slots = groups.shape[1], groups.shape[2]
    for member in range(len(costs)):
        for rival in range(classes):
            before = results[member, rival]
            # The member's own group, then those that its own cost rests on, then the rival's.
            for slot in range(-1, 2 * slots if before != UNTESTED else -1):
                group, after = own_groups[member], UNTESTED
                if slot >= 0:
                    group = groups[member, own, slot] if slot < slots else groups[member, rival, slot - slots]
                    mine, theirs = costs[member, own, 0], costs[member, rival, 0]
                    repeated = group < 0 or group == own_groups[member]
                    for each in range(slots):
                        if groups[member, own, each] == group:
                            mine = costs[member, own, 1 + each]
                            repeated |= slot >= slots
                        if groups[member, rival, each] == group:
                            theirs = costs[member, rival, 1 + each]
                    if repeated:
                        continue
                    if mine < np.inf and theirs < np.inf:
                        after = RIGHT + (theirs <= mine) + (theirs < mine)
                for multiclass in range(2 if after != before else 0):
                    place, row = (classes, classes + member) if multiclass else (rival, rival)
                    stamp = 1 + own + classes * member * multiclass
                    _change(room[group, place], counts[row], stamp, before, after, multiclass, sums[group])


@loop
def sum_tile(matrix: Array, wanted: Array, rows: Array, columns: Array, sums: Array, within: Array) -> int:
    """Add each cell to both its instances' `sums`, as [place, other's class, (sum, count)].

    A pair inside one group gives each instance half, and goes to `within` by its classes as well.
    Returns how many were undefined.
    """
    undefined = 0
    for row in range(matrix.shape[0]):
        place, label, group = rows[0, row], rows[1, row], rows[2, row]
        for column in range(matrix.shape[1]):
            if not wanted[row, column]:
                continue
            value, weight, other = matrix[row, column], 1.0, columns[1, column]
            if np.isnan(value):
                undefined += 1
                continue
            if columns[2, column] == group:
                weight = 0.5
                within[label, other, 0] += value
                within[label, other, 1] += 1
            sums[place, other, 0] += weight * value
            sums[place, other, 1] += weight
            sums[columns[0, column], label, 0] += weight * value
            sums[columns[0, column], label, 1] += weight
    return undefined


@loop
def correlate_tile(
    first: Array, second: Array, wanted: Array, rows: Array, columns: Array, sums: Array, lows: Array
) -> None:
    """Per class pair, add to the `sums` of 1, x, y, xx, yy, xy, and lower the `lows` of x, -x, y, -y."""
    for row in range(first.shape[0]):
        for column in range(first.shape[1]):
            x, y = first[row, column], second[row, column]
            if wanted[row, column] and not np.isnan(x):
                a, b = rows[1, row], columns[1, column]
                for place, term in enumerate((1.0, x, y, x * x, y * y, x * y)):
                    sums[a, b, place] += term
                for place, term in enumerate((x, -x, y, -y)):
                    lows[a, b, place] = min(lows[a, b, place], term)
