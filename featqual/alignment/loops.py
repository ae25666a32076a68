"""Compiled loops: the moves that a chain allows, the best path through it, and sums by context."""

import numpy as np

from featqual.alignment.vocabulary import CONTEXT, PAUSE, PLACE, REMAINING
from featqual.components.arrays import Array
from featqual.components.compiler import jit

SKIP_COST = 12.0
"""For leaving out one state, which lets a symbol be shorter than three frames."""
PAUSE_COST = 15.0
"""For starting a pause, so that a stop's closure is not taken for one."""
NEAR = 3
"""Only a move past another spelling of a word spans more rows."""

Moves = tuple[Array, Array, Array]


@jit()
def _moves(chain: Array) -> Moves:
    """The target, source and cost of every move from one row to a later one, ordered by target."""
    moves = []
    last_pause = pause_before = 0
    for row in range(1, len(chain)):
        place, is_pause = chain[row, PLACE], chain[row, CONTEXT] == PAUSE
        if is_pause:
            pause_before, last_pause = last_pause, row
        for back in range(1, min(place, 2) + 1):
            moves.append((row, row - back, SKIP_COST * (back - 1)))
        if place < 2:
            # From the end of any spelling of the word before, or from the pause after that.
            for source in range(min(pause_before + 1, last_pause), min(last_pause + 1, row)):
                skipped = place + chain[source, REMAINING]
                if skipped < 2:
                    moves.append((row, source, SKIP_COST * skipped + (PAUSE_COST if is_pause else 0.0)))
    targets, sources, costs = np.array(moves).T.copy()
    return targets.astype(np.int64), sources.astype(np.int64), costs.astype(np.float32)


@jit()
def _moves_ahead(moves: Moves, rows: int) -> tuple[Array, Array]:
    """(`NEAR`, rows) costs of the moves from so many rows back; and how far one move leads from each row."""
    targets, sources, costs = moves
    near, reach = np.full((NEAR, rows), np.inf, np.float32), np.arange(rows)
    for move in range(len(targets)):
        reach[sources[move] : targets[move]] = targets[move]
        if targets[move] - sources[move] <= NEAR:
            near[targets[move] - sources[move] - 1, targets[move]] = costs[move]
    return near, reach


@jit(fastmath={"reassoc", "contract", "nnan", "nsz"})
def best_path(
    frames: Array, weights: Array, chain: Array, guide: Array, width: int, beam: float, path: Array
) -> float:
    """Fill `path` with each frame's row of the chain, and return its cost; infinity if there is no path.

    A frame costs its product with its context's `weights`. The search keeps within `width` rows of
    `guide`, and drops rows at either end of that band which cost `beam` more than the best.
    """
    targets, sources, costs = moves = _moves(chain)
    near, reach = _moves_ahead(moves, len(chain))
    far = np.flatnonzero(targets - sources > NEAR)
    first_far = np.searchsorted(targets[far], np.arange(len(chain) + 1))
    # Each frame's totals are those of the rows from `lows[time]` on, and begin at `starts[time]`.
    totals = np.empty(len(frames) * min(2 * width + 1, len(chain)), np.float32)
    lows, starts = np.zeros(len(frames), np.int64), np.zeros(len(frames) + 1, np.int64)
    old = np.full(NEAR + len(chain), np.inf, np.float32)  # the last frame's, by row + NEAR
    old[NEAR] = 0
    low = high = 0
    taken_off = 0.0
    for time in range(len(frames)):
        old_low, old_high = low, high
        low, high = max(low, guide[time] - width), min(reach[high], guide[time] + width)
        lows[time], starts[time + 1] = low, starts[time] + max(high + 1 - low, 0)
        new, before, contexts = totals[starts[time] : starts[time + 1]], old[low:], chain[low:, CONTEXT]
        one, two, three = near[0, low:], near[1, low:], near[2, low:]
        for place in range(len(new)):
            by_moving = min(before[place + 2] + one[place], before[place + 1] + two[place])
            new[place] = min(before[place + 3], by_moving, before[place] + three[place])
        for move in far[first_far[low] : first_far[high + 1]]:
            new[targets[move] - low] = min(new[targets[move] - low], old[NEAR + sources[move]] + costs[move])
        lowest = np.float32(np.inf)
        for place in range(len(new)):
            context, cost = np.uint32(contexts[place]), np.float32(0)  # an unsigned index is quicker
            for column in range(frames.shape[1]):
                cost += frames[time, column] * weights[context, column]
            new[place] += cost
            lowest = min(lowest, new[place])
        if lowest == np.inf:
            return np.inf
        # Totals are kept near zero, where float32 is precise.
        taken_off += float(lowest)
        for place in range(len(new)):
            new[place] -= lowest
        while new[low - lows[time]] > beam:
            low += 1
        while new[high - lows[time]] > beam:
            high -= 1
        old[NEAR + old_low : NEAR + old_high + 1] = np.inf
        staying, into = new[low - lows[time] :], old[NEAR + low :]
        for place in range(high + 1 - low):
            into[place] = staying[place]
    return taken_off + _trace_back(totals, lows, starts, moves, path)


@jit()
def _trace_back(totals: Array, lows: Array, starts: Array, moves: Moves, path: Array) -> float:
    """Fill `path`, and return the total at its end. The last pause need not be heard, and is then free."""
    targets, sources, costs = moves
    first_move = np.searchsorted(targets, np.arange(targets[-1] + 2))
    row, refund, at_end = targets[-1], PAUSE_COST, np.inf
    for time in range(len(path) - 1, -1, -1):
        band, low = totals[starts[time] : starts[time + 1]], lows[time]
        best = band[row - low] if 0 <= row - low < len(band) else np.inf
        for move in range(first_move[row], first_move[row + 1]):
            place = sources[move] - low
            if 0 <= place < len(band) and band[place] + costs[move] - refund < best:
                best, row = band[place] + costs[move] - refund, sources[move]
        if time == len(path) - 1:
            at_end, refund = best, 0.0
        if at_end < np.inf:
            path[time] = row
    return at_end


@jit()
def add_by_context(frames: Array, contexts: Array, sums: Array) -> None:
    """Add each frame to its context's row of `sums`."""
    for time in range(len(frames)):
        context = np.uint32(contexts[time])
        for column in range(frames.shape[1]):
            sums[context, column] += frames[time, column]
