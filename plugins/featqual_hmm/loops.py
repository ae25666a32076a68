"""Compiled loops. A path stays in its state or moves to the next for free; any other move costs `jump`.

Starting after the first state is a jump, and so is ending before the last.
"""

import numpy as np

from featqual import Array, jit


@jit(fastmath={"nnan"})
def align(costs: Array, rows: Array, jump: float, totals: Array, paths: Array) -> None:
    """Fill (sequences, steps) `paths` with each step's state on its sequence's best path.

    A step's costs, one for each state, are `costs[rows[sequence, step]]`. `totals` is room: (steps, states).
    """
    steps, last = rows.shape[1], costs.shape[1] - 1
    for index in range(len(rows)):
        # Going forwards, `totals` holds the best total so far, and `paths` the state that has the lowest.
        leap = jump
        for step in range(steps):
            row = rows[index, step]
            lowest, best, before = np.inf, 0, leap if step else 0.0
            for state in range(last + 1):
                stay = totals[step - 1, state] if step else leap
                reached = stay if stay < leap else leap
                total = costs[row, state] + (before if before < reached else reached)
                totals[step, state], before = total, stay
                if total < lowest:
                    lowest, best = total, state
            paths[index, step], leap = best, lowest + jump
        state = last
        for step in range(steps - 1, -1, -1):
            if state and step < steps - 1 and totals[step, state - 1] < totals[step, state]:
                state -= 1
            if totals[step, paths[index, step]] + jump < totals[step, state]:
                state = paths[index, step]
            paths[index, step] = state


@jit(fastmath={"nnan"})
def best_paths(costs: Array, rows: Array, jump: float, totals: Array, out: Array) -> None:
    """Fill (sequences, classes) `out` with the mean cost of a step on each class's best path.

    A step's (states, classes) costs are `costs[rows[sequence, step]]`.
    `totals` is room: (states + 3, classes).
    """
    _, states, classes = costs.shape
    leap, lowest = totals[states + 1], totals[states + 2]
    for index in range(len(out)):
        for label in range(classes):
            for state in range(states + 2):
                totals[state, label] = jump if state else 0.0
        for step in range(rows.shape[1]):
            row = rows[index, step]
            for label in range(classes):
                lowest[label] = np.inf
            for state in range(states - 1, -1, -1):
                for label in range(classes):
                    reached = min(totals[state, label], totals[state + 1, label], leap[label])
                    totals[state + 1, label] = total = reached + costs[row, state, label]
                    lowest[label] = min(lowest[label], total)
            for label in range(classes):
                leap[label] = totals[0, label] = lowest[label] + jump
        for label in range(classes):
            out[index, label] = min(totals[states, label], leap[label]) / rows.shape[1]


@jit()
def rescale(values: Array, centre: Array, scale: Array, out: Array) -> None:
    """Put the values in `out`, whose one further column becomes 1."""
    for row in range(len(values)):
        for column in range(len(centre)):
            out[row, column] = (values[row, column] - centre[column]) * scale[column]
        out[row, len(centre)] = 1


@jit()
def add_by_state(values: Array, rows: Array, firsts: Array, paths: Array, sums: Array) -> None:
    """Add each step to the row of `sums` that is its sequence's first plus its state, if there is one."""
    steps = rows.shape[1]
    for index in range(len(firsts)):
        if firsts[index] >= len(sums):
            continue
        # Neighbours with one row and one state are added together.
        repeats = 0.0
        for step in range(steps):
            row, state = rows[index, step], paths[index, step]
            repeats += 1
            if step == steps - 1 or rows[index, step + 1] != row or paths[index, step + 1] != state:
                target = firsts[index] + state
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
