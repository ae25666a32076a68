"""Viterbi's recursion, given the cost of each frame in each state."""

import numpy as np

from featqual import Array, jit


@jit()
def align(costs: Array, offsets: Array, firsts: Array, states: int, out: Array) -> None:
    for index in range(len(firsts)):
        start, length = offsets[index], offsets[index + 1] - offsets[index]
        total = np.full((length + 1, states + 1), np.inf)
        total[0, 0] = 0
        for frame in range(length):
            for state in range(states):
                before = min(total[frame, state], total[frame, state + 1])
                total[frame + 1, state + 1] = before + costs[start + frame, firsts[index] + state]
        state = states - 1
        for frame in range(length - 1, -1, -1):
            out[start + frame] = state
            state -= total[frame, state] < total[frame, state + 1]


@jit()
def best(costs: Array, offsets: Array, states: int, out: Array) -> None:
    for index in range(len(out)):
        for label in range(out.shape[1]):
            total = np.full(states + 1, np.inf)
            total[0] = 0
            for frame in range(offsets[index], offsets[index + 1]):
                for state in range(states - 1, -1, -1):
                    total[state + 1] = (
                        min(total[state], total[state + 1]) + costs[frame, label * states + state]
                    )
                total[0] = np.inf
            out[index, label] = total[states] / (offsets[index + 1] - offsets[index])
