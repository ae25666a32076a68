"""The compiled loops that shrink tiles and count errors. They share helpers, so they share a file."""

import numpy as np

from featqual.components.arrays import Array
from featqual.components.compiler import jit

NO_UNIT = -1

# None of them allocates. Counting references to their arrays would take most of the time.
loop = jit(_nrt=False)


@jit(_nrt=False, forceinline=True)
def _offer(costs: Array, holders: Array, instance: int, label: int, cost: float, unit: int) -> None:
    """Keep the 2k smallest costs, at most k from one unit: without any unit, the best k are among them."""
    slots = costs.shape[2]
    leaving, same = slots - 1, 0
    for slot in range(slots):
        if holders[instance, label, slot] == unit:
            same += 1
            if 2 * same == slots:
                leaving = slot
    if cost >= costs[instance, label, leaving]:
        return
    while leaving > 0 and costs[instance, label, leaving - 1] > cost:
        costs[instance, label, leaving] = costs[instance, label, leaving - 1]
        holders[instance, label, leaving] = holders[instance, label, leaving - 1]
        leaving -= 1
    costs[instance, label, leaving] = cost
    holders[instance, label, leaving] = unit


@loop
def offer_tile(
    matrix: Array,
    wanted: Array,
    row_places: Array,
    column_places: Array,
    row_costs: Array,
    row_holders: Array,
    column_costs: Array,
    column_holders: Array,
) -> None:
    """Offer each cell to its row, and to its column unless that side is empty. See `Codes.places`."""
    last, mirrored = row_costs.shape[2] - 1, len(column_costs) > 0
    for row in range(matrix.shape[0]):
        row_label, row_unit = row_places[0, row], row_places[1, row]
        for column in range(matrix.shape[1]):
            cost = matrix[row, column] if wanted[row, column] else np.inf
            label = column_places[0, column]
            if cost < row_costs[row, label, last]:
                _offer(row_costs, row_holders, row, label, cost, column_places[1, column])
            if mirrored and cost < column_costs[column, row_label, last]:
                _offer(column_costs, column_holders, column, row_label, cost, row_unit)


@loop
def merge_offers(costs: Array, holders: Array, indices: Array, new_costs: Array, new_holders: Array) -> None:
    last = costs.shape[2] - 1
    for row in range(len(new_costs)):
        for label in range(costs.shape[1]):
            for slot in range(last + 1):
                if new_costs[row, label, slot] >= costs[indices[row], label, last]:
                    break
                _offer(
                    costs,
                    holders,
                    indices[row],
                    label,
                    new_costs[row, label, slot],
                    new_holders[row, label, slot],
                )


@loop
def _class_costs(costs: Array, holders: Array, instance: int, dropped: int, out: Array) -> None:
    """The mean of each class's k smallest costs, or of as many as there are, without one unit's."""
    for label in range(costs.shape[1]):
        total, count = 0.0, 0
        for slot in range(costs.shape[2]):
            cost = costs[instance, label, slot]
            if 2 * count < costs.shape[2] and cost < np.inf and holders[instance, label, slot] != dropped:
                total += cost
                count += 1
        out[label] = total / count if count else np.inf


@loop
def _judge(cost: Array, own: int, weight: float, tallies: Array, row: int) -> None:
    """Add one instance to (errors, tests) against each other class; multi-class goes in its own place."""
    if cost[own] == np.inf:
        return
    rivals, ties, beaten = 0, 1, False
    for label in range(len(cost)):
        if label != own and cost[label] < np.inf:
            rivals += 1
            ties += cost[label] == cost[own]
            beaten |= cost[label] < cost[own]
            tallies[row, 0, label] += weight * ((cost[label] < cost[own]) + 0.5 * (cost[label] == cost[own]))
            tallies[row, 1, label] += weight
    if rivals:
        tallies[row, 0, own] += weight * (1.0 if beaten else 1.0 - 1.0 / ties)
        tallies[row, 1, own] += weight


@loop
def count_errors(
    costs: Array,
    holders: Array,
    members: Array,
    own: int,
    units: Array,
    class_costs: Array,
    by_unit: Array,
    changes: Array,
    without: Array,
    last_seen_by: Array,
) -> None:
    """For one class's members: their `class_costs`, their errors `by_unit`, and the `changes` in those
    of other units when a unit's references are dropped. Those two are (U, 2, C), as in `_judge`.

    `without` (C,) and `last_seen_by` (U,), which starts as -1, are room to work in.
    """
    for instance in members:
        cost = class_costs[instance]
        _class_costs(costs, holders, instance, np.int32(len(by_unit)), cost)  # type: ignore[arg-type]
        _judge(cost, own, 1.0, by_unit, units[instance])
        last_seen_by[units[instance]] = instance
        for label in range(costs.shape[1]):
            for slot in range(costs.shape[2] // 2):
                unit = holders[instance, label, slot]
                if unit != NO_UNIT and last_seen_by[unit] != instance:
                    last_seen_by[unit] = instance
                    _class_costs(costs, holders, instance, unit, without)
                    _judge(without, own, 1.0, changes, unit)
                    _judge(cost, own, -1.0, changes, unit)


@loop
def sum_tile(
    matrix: Array, wanted: Array, row_places: Array, column_places: Array, row_sums: Array, column_sums: Array
) -> int:
    """Add each cell to both its instances, as [instance, other's class, same unit?, (sum, count)].

    Returns how many were undefined.
    """
    undefined = 0
    for row in range(matrix.shape[0]):
        row_label, row_unit = row_places[0, row], row_places[1, row]
        for column in range(matrix.shape[1]):
            if not wanted[row, column]:
                continue
            value = matrix[row, column]
            if np.isnan(value):
                undefined += 1
                continue
            label, same = column_places[0, column], int(column_places[1, column] == row_unit)
            row_sums[row, label, same, 0] += value
            row_sums[row, label, same, 1] += 1
            column_sums[column, row_label, same, 0] += value
            column_sums[column, row_label, same, 1] += 1
    return undefined


@loop
def correlate_tile(
    first: Array,
    second: Array,
    wanted: Array,
    row_labels: Array,
    column_labels: Array,
    sums: Array,
    lows: Array,
) -> None:
    """Per class pair, add to the `sums` of 1, x, y, xx, yy, xy, and lower the `lows` of x, -x, y, -y."""
    for row in range(first.shape[0]):
        for column in range(first.shape[1]):
            x, y = first[row, column], second[row, column]
            if wanted[row, column] and not np.isnan(x):
                a, b = row_labels[row], column_labels[column]
                for place, term in enumerate((1.0, x, y, x * x, y * y, x * y)):
                    sums[a, b, place] += term
                for place, term in enumerate((x, -x, y, -y)):
                    lows[a, b, place] = min(lows[a, b, place], term)
