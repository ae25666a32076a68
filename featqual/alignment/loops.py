"""Compiled loops: the moves that a chain allows, the best path through it, and sums by context."""

import numpy as np

from featqual.alignment.vocabulary import CONTEXT, PAUSE, PLACE, REMAINING
from featqual.components.arrays import Array
from featqual.components.compiler import jit

SKIP_COST = 12.0
"""For leaving out one state, which lets a symbol be shorter than three frames."""
PAUSE_COST = 15.0
"""For starting a pause, so that a stop's closure is not taken for one."""
FAST = {"reassoc", "contract"}


@jit()
def _moves(chain: Array) -> tuple[Array, Array, Array, Array]:
    """The moves into row r come from `sources[starts[r] : starts[r + 1]]`, at these `costs`.

    Also `reach`: for each row, the furthest that one move leads from it or from any before it.
    """
    starts = np.zeros(len(chain) + 1, np.int64)
    reach = np.arange(len(chain))
    sources, costs = [0], [0.0]
    starts[:2] = 1
    last_pause = pause_before = 0
    for row in range(1, len(chain)):
        place, is_pause = chain[row, PLACE], chain[row, CONTEXT] == PAUSE
        if is_pause:
            pause_before, last_pause = last_pause, row
        for back in range(1, min(place, 2) + 1):
            sources.append(row - back)
            costs.append(SKIP_COST * (back - 1))
        if place < 2:
            # From the end of any spelling of the word before, or from the pause after that.
            for source in range(min(pause_before + 1, last_pause), min(last_pause + 1, row)):
                skipped = place + chain[source, REMAINING]
                if skipped < 2:
                    sources.append(source)
                    costs.append(SKIP_COST * skipped + (PAUSE_COST if is_pause else 0.0))
        starts[row + 1] = len(sources)
        for move in range(starts[row], starts[row + 1]):
            reach[sources[move]] = row
    for row in range(1, len(chain)):
        reach[row] = max(reach[row], reach[row - 1])
    return starts, np.array(sources), np.array(costs, np.float32), reach


@jit(fastmath=FAST)
def best_path(
    frames: Array, weights: Array, chain: Array, guide: Array, width: int, beam: float, path: Array
) -> float:
    """Fill `path` with each frame's row of the chain, and return its cost; infinity if there is no path.

    A frame costs its product with its context's `weights`. The search keeps within `width` rows of
    `guide`, and drops rows at either end of that band which cost `beam` more than the best.
    """
    starts, sources, costs, reach = _moves(chain)
    band = min(2 * width + 1, len(chain))
    steps_back = np.empty((len(frames), band), np.uint16)
    lows = np.empty(len(frames), np.int64)
    old, new = np.full(len(chain), np.inf, np.float32), np.full(len(chain), np.inf, np.float32)
    old[0] = 0
    low = high = 0
    total = 0.0
    lowest = np.float32(0)
    for time in range(len(frames)):
        old_low, old_high = low, high
        low, high = max(low, guide[time] - width), min(reach[high], guide[time] + width)
        lows[time] = low
        # Totals are kept near zero, where float32 is precise.
        shift, lowest = lowest, np.float32(np.inf)
        total += float(shift)
        for row in range(low, high + 1):
            arrival, origin = old[row], row
            for move in range(starts[row], starts[row + 1]):
                by_move = old[sources[move]] + costs[move]
                if by_move < arrival:
                    arrival, origin = by_move, sources[move]
            cost = -shift
            for column in range(frames.shape[1]):
                cost += frames[time, column] * weights[chain[row, CONTEXT], column]
            new[row] = arrival + cost
            steps_back[time, row - low] = row - origin
            lowest = min(lowest, new[row])
        if lowest == np.inf:
            return np.inf
        while new[low] > lowest + beam:
            new[low] = np.inf
            low += 1
        while new[high] > lowest + beam:
            new[high] = np.inf
            high -= 1
        old[old_low : old_high + 1] = np.inf
        old, new = new, old

    # The path ends in the last pause, or in a state that leads to it.
    row = last = len(chain) - 1
    lowest = old[last]
    for move in range(starts[last], starts[last + 1]):
        if old[sources[move]] + costs[move] - PAUSE_COST < lowest:
            lowest, row = np.float32(old[sources[move]] + costs[move] - PAUSE_COST), sources[move]
    if lowest == np.inf:
        return np.inf
    for time in range(len(frames) - 1, -1, -1):
        path[time] = row
        row -= steps_back[time, row - lows[time]]
    return total + float(lowest)


@jit()
def add_by_context(frames: Array, contexts: Array, sums: Array) -> None:
    """Add each frame to its context's row of `sums`."""
    for time in range(len(frames)):
        for column in range(frames.shape[1]):
            sums[contexts[time], column] += frames[time, column]
