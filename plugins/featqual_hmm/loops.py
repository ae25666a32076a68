"""Compiled loops. A path stays in its state or moves to the next for free; any other move costs `jump`.

Starting after the first state is a jump, and so is ending before the last.
"""

import numpy as np

from featqual import Array, jit


@jit(fastmath={"nnan"})
def align(costs: Array, rows: Array, jump: float, totals: Array, paths: Array) -> None:
    """Fill (sequences, steps) `paths` with each step's state on its sequence's best path.

    A step's costs, one for each state, are `costs[rows[sequence, step]]`.
    `totals` is (steps, states) scratch memory.
    """
    steps = rows.shape[1]
    states = costs.shape[1]
    for sequence in range(len(rows)):
        # Going forwards, `totals` holds the best total so far, and `paths` the state that has the lowest.
        by_jump = jump
        for step in range(steps):
            row = rows[sequence, step]
            lowest = np.inf
            best_state = 0
            by_advance = by_jump if step > 0 else 0.0  # into the first state, only the start is free
            for state in range(states):
                by_stay = totals[step - 1, state] if step > 0 else by_jump
                arrival = by_stay if by_stay < by_jump else by_jump
                arrival = by_advance if by_advance < arrival else arrival
                total = costs[row, state] + arrival
                totals[step, state] = total
                by_advance = by_stay
                if total < lowest:
                    lowest = total
                    best_state = state
            paths[sequence, step] = best_state
            by_jump = lowest + jump

        # Going backwards, each step takes the cheapest way into the state after it.
        state = states - 1
        for step in range(steps - 1, -1, -1):
            if state > 0 and step < steps - 1 and totals[step, state - 1] < totals[step, state]:
                state -= 1
            if totals[step, paths[sequence, step]] + jump < totals[step, state]:
                state = paths[sequence, step]
            paths[sequence, step] = state


@jit(fastmath={"nnan"})
def best_paths(costs: Array, rows: Array, jump: float, totals: Array, out: Array) -> None:
    """Fill (sequences, classes) `out` with the mean cost of a step on each class's best path.

    A step's (states, classes) costs are `costs[rows[sequence, step]]`.
    `totals` is (states + 3, classes) scratch memory. Its row s + 1 holds the best total that ends in state
    s, and row 0 stands for a state before the first. Classes are innermost, so that the loops vectorise.
    """
    _, states, classes = costs.shape
    by_jump = totals[states + 1]
    lowest = totals[states + 2]
    for sequence in range(len(out)):
        for label in range(classes):
            totals[0, label] = 0.0
            for state in range(states):
                totals[state + 1, label] = jump
            by_jump[label] = jump
        for step in range(rows.shape[1]):
            row = rows[sequence, step]
            for label in range(classes):
                lowest[label] = np.inf
            for state in range(states - 1, -1, -1):  # backwards, so that the state before is not yet updated
                for label in range(classes):
                    arrival = min(totals[state, label], totals[state + 1, label], by_jump[label])
                    total = arrival + costs[row, state, label]
                    totals[state + 1, label] = total
                    lowest[label] = min(lowest[label], total)
            for label in range(classes):
                by_jump[label] = totals[0, label] = lowest[label] + jump
        for label in range(classes):
            out[sequence, label] = min(totals[states, label], by_jump[label]) / rows.shape[1]


@jit()
def rescale(values: Array, centre: Array, scale: Array, out: Array) -> None:
    """Fill (n, p + 1) `out` with the (n, p) values, centred and scaled, and a last column of ones."""
    for row in range(len(values)):
        for column in range(len(centre)):
            out[row, column] = (values[row, column] - centre[column]) * scale[column]
        out[row, len(centre)] = 1


@jit()
def add_by_state(values: Array, rows: Array, first_targets: Array, paths: Array, sums: Array) -> None:
    """Add each step's values to `sums[first_targets[sequence] + state]`, unless that lies past the end."""
    steps = rows.shape[1]
    for sequence in range(len(first_targets)):
        if first_targets[sequence] >= len(sums):
            continue
        # Neighbours with one row and one state are added together.
        repeats = 0.0
        for step in range(steps):
            row, state = rows[sequence, step], paths[sequence, step]
            repeats += 1
            if step == steps - 1 or rows[sequence, step + 1] != row or paths[sequence, step + 1] != state:
                target = first_targets[sequence] + state
                for column in range(values.shape[1]):
                    sums[target, column] += repeats * values[row, column]
                repeats = 0.0


@jit()
def add_entries(units: Array, starts: Array, labels: Array, entries: Array, out: Array) -> None:
    """Add the (entries, states) costs of each frame's units to (frames, states, classes) `out`.

    A unit's entries begin at `starts[unit]`, one for each class in `labels`. A negative unit has none.
    """
    for frame in range(len(units)):
        for unit in units[frame]:
            if unit >= 0:
                for entry in range(starts[unit], starts[unit + 1]):
                    for state in range(entries.shape[1]):
                        out[frame, state, labels[entry]] += entries[entry, state]
