"""Compiled loops. A path stays in its state or moves to the next for free; any other move costs `jump`.

Starting after the first state is a jump, and so is ending before the last.
"""

import numpy as np

from featqual import Array, jit


@jit(fastmath={"nnan"})
def align(costs: Array, offsets: Array, jump: float, path: Array) -> None:
    """Fill `path` with each frame's state on its sequence's best path. (frames, states) `costs` is spent.

    A sequence with fewer frames than there are states is left as it is.
    """
    last = costs.shape[1] - 1
    for index in range(len(offsets) - 1):
        start, stop = offsets[index], offsets[index + 1]
        if stop - start <= last:
            continue
        # Going forwards, `costs` becomes the best total so far, and `path` the state that has the lowest.
        for frame in range(start, stop):
            leap = jump if frame == start else costs[frame - 1, path[frame - 1]] + jump
            lowest, best, before = np.inf, 0, 0.0 if frame == start else leap
            for state in range(last + 1):
                stay = leap if frame == start else costs[frame - 1, state]
                reached = stay if stay < leap else leap
                total = costs[frame, state] + (before if before < reached else reached)
                costs[frame, state], before = total, stay
                if total < lowest:
                    lowest, best = total, state
            path[frame] = best
        state = last
        for frame in range(stop - 1, start - 1, -1):
            if state and frame < stop - 1 and costs[frame, state - 1] < costs[frame, state]:
                state -= 1
            if costs[frame, path[frame]] + jump < costs[frame, state]:
                state = path[frame]
            path[frame] = state


@jit(fastmath={"nnan"})
def best_paths(costs: Array, offsets: Array, jump: float, totals: Array, out: Array) -> None:
    """Fill (sequences, classes) `out` with the best paths' means of (frames, states, classes) `costs`.

    A sequence with fewer frames than there are states is stretched. `totals` is room: (states + 3, classes).
    """
    _, states, classes = costs.shape
    leap, lowest = totals[states + 1], totals[states + 2]
    for index in range(len(out)):
        for label in range(classes):
            for state in range(states + 2):
                totals[state, label] = jump if state else 0.0
        length = offsets[index + 1] - offsets[index]
        steps = max(length, states)
        for step in range(steps):
            frame = offsets[index] + (step if steps == length else step * length // steps)
            for label in range(classes):
                lowest[label] = np.inf
            for state in range(states - 1, -1, -1):
                for label in range(classes):
                    reached = min(totals[state, label], totals[state + 1, label], leap[label])
                    totals[state + 1, label] = total = reached + costs[frame, state, label]
                    lowest[label] = min(lowest[label], total)
            for label in range(classes):
                leap[label] = totals[0, label] = lowest[label] + jump
        for label in range(classes):
            out[index, label] = min(totals[states, label], leap[label]) / steps


@jit()
def rescale(values: Array, rows: Array, centre: Array, scale: Array, out: Array) -> None:
    """Put these rows in `out`, whose one further column becomes 1."""
    for frame in range(len(rows)):
        row = values[rows[frame]]
        for column in range(len(centre)):
            out[frame, column] = (row[column] - centre[column]) * scale[column]
        out[frame, len(centre)] = 1


@jit()
def add_by_state(values: Array, offsets: Array, firsts: Array, path: Array, sums: Array) -> None:
    """Add each frame to the row of `sums` that is its sequence's first plus its state, if there is one."""
    for index in range(len(firsts)):
        if firsts[index] < len(sums):
            for frame in range(offsets[index], offsets[index + 1]):
                row, total = values[frame], sums[firsts[index] + path[frame]]
                for column in range(len(row)):
                    total[column] += row[column]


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
