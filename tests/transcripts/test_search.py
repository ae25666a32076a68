"""The aligner's fast paths against plain loops."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featqual.alignment import loops
from featqual.alignment.model import CONTEXT_WEIGHT, RIDGE, Model
from featqual.alignment.search import Utterance
from featqual.alignment.vocabulary import CONTEXT, Vocabulary

SPELLING = st.lists(st.integers(0, 2), min_size=1, max_size=2)
WORDS = st.lists(st.lists(SPELLING, min_size=1, max_size=2), min_size=1, max_size=3)


def plain_cost(costs, words):
    """The lowest over every choice of spellings and pauses. `costs` is (frames, states), and 0 the pause."""
    best = math.inf
    for spellings, pauses in product(product(*words), product([False, True], repeat=len(words) + 1)):
        states = [0] if pauses[0] else []
        for spelling, pause in zip(spellings, pauses[1:], strict=True):
            states += [3 * symbol + part for symbol in spelling for part in (1, 2, 3)] + [0] * pause
        totals = {-1: 0.0}
        for frame in costs:
            reached = {}
            for (place, total), step in product(totals.items(), (0, 1, 2)):
                target = place + step
                if 0 <= target < len(states) and not (step == 2 and states[place + 1] == 0):
                    starts_pause = step > 0 and target > 0 and states[target] == 0
                    extra = (loops.SKIP_COST if step == 2 else 0) + (loops.PAUSE_COST if starts_pause else 0)
                    reached[target] = min(
                        reached.get(target, math.inf), total + extra + frame[states[target]]
                    )
            totals = reached
        best = min(best, totals.get(len(states) - 1, math.inf))
        if states[-1] != 0:
            best = min(best, totals.get(len(states) - 2, math.inf) + loops.SKIP_COST)
    return best


def searched(words, length, seed):
    vocabulary = Vocabulary.of(words)
    random = np.random.default_rng(seed)
    frames, by_state = (4 * random.standard_normal((size, 5), np.float32) for size in (length, 10))
    model = Model(by_state[vocabulary.state_of_context], by_state)
    return Utterance(frames, vocabulary.chain(range(len(words)))), model


@given(WORDS, st.integers(1, 25), st.integers(0, 99))
def test_the_best_path_is_that_of_a_plain_search(words, length, seed):
    utterance, model = searched(words, length, seed)
    path, cost = utterance.best_path(model, np.zeros(length, int), 1000)
    assert cost == pytest.approx(plain_cost(utterance.frames @ model.by_state.T, words), abs=1e-2)
    if cost < math.inf:
        moves = cost - np.sum(utterance.frames * model.by_context[utterance.chain[path, CONTEXT]])
        payable = [skips * loops.SKIP_COST + pauses * loops.PAUSE_COST for skips, pauses in np.ndindex(12, 4)]
        assert np.abs(np.array(payable) - moves).min() < 1e-2 and (np.diff(path) >= 0).all()


@given(WORDS, st.integers(20, 40), st.integers(0, 99), st.integers(0, 3))
def test_a_band_around_the_best_path_finds_it_and_any_band_finds_some(words, length, seed, width):
    utterance, model = searched(words, length, seed)
    best, cost = utterance.best_path(model, np.zeros(length, int), 1000)
    assert utterance.best_path(model, best, width)[1] == pytest.approx(cost, abs=1e-2)
    assert cost - 1e-2 <= utterance.best_path(model, np.zeros(length, int), width, beam=1.0)[1] < math.inf


def test_costs_are_those_of_gaussians_with_shrunk_means():
    random = np.random.default_rng(0)
    state_of_context, context = np.array([0, 1, 1, 2]), random.integers(4, size=200, dtype=np.int32)
    values = random.standard_normal((200, 3)) @ random.standard_normal((3, 3)) + context[:, None]
    frames, sums = np.c_[values, np.ones(200)].astype(np.float32), np.zeros((4, 4))
    loops.add_by_context(frames, context, sums)
    model = Model.estimate(sums, frames.T @ frames, state_of_context, in_context=True)

    means = []
    for number, state in enumerate(state_of_context):
        of_state, own = values[state_of_context[context] == state], values[context == number]
        prior = CONTEXT_WEIGHT * of_state.sum(axis=0) / (len(of_state) + 1)
        means.append((own.sum(axis=0) + prior) / (len(own) + CONTEXT_WEIGHT))
    residuals = values - np.array(means)[context]
    precision = np.linalg.inv(residuals.T @ residuals / 200 + RIDGE * np.eye(3))
    costs = np.array([[(row - mean) @ precision @ (row - mean) / 2 for mean in means] for row in values])
    found = frames @ model.by_context.T
    assert found - found[:, :1] == pytest.approx(costs - costs[:, :1], abs=1e-2)
