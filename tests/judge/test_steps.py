"""`featqual.Steps` against counting ticks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import featqual
from tests.judge import plain

SHAPES = st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=4)


def sequences_of(lengths, dtype=np.float64):
    random = np.random.default_rng(0)
    return featqual.Sequences.pack([random.standard_normal((length, 3)).astype(dtype) for length in lengths])


@given(SHAPES)
def test_means_and_shares_equal_a_plain_count(shapes):
    lengths, counts = np.array(shapes).T
    sequences = sequences_of(lengths)
    steps = featqual.Steps(sequences, counts)
    means, rows = steps.means(sequences.values)
    expected = [plain.stepped(sequence, count) for sequence, count in zip(sequences, counts, strict=True)]
    np.testing.assert_allclose(means[rows], np.concatenate(expected), atol=1e-12)
    shares = [step for length, count in shapes for step in plain.shares(length, count)]
    assert np.diff(steps.offsets).tolist() == list(map(len, shares))
    assert steps.shares.tolist() == [share for step in shares for share in step.values()]


@given(SHAPES, st.integers(2, 8))
def test_repeated_frames_give_the_very_same_steps(shapes, copies):
    lengths, counts = np.array(shapes).T
    sequences = sequences_of(lengths, np.float32)
    repeated = featqual.Sequences.pack([sequence.repeat(copies, axis=0) for sequence in sequences])
    once, again = (featqual.Steps(each, counts).means(each.values) for each in (sequences, repeated))
    np.testing.assert_equal(again, once)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_equal_steps_share_a_row_within_a_sequence_only(dtype):
    sequences = featqual.Sequences.pack([np.full((7, 2), 0.1, dtype), np.full((50, 2), 0.1, dtype)])
    means, rows = featqual.Steps(sequences, 12).means(sequences.values)
    assert (means.dtype, len(means), rows.tolist()) == (dtype, 2, [0] * 12 + [1] * 12)


def test_members_choose_and_order_the_sequences():
    sequences, members = sequences_of([3, 9, 5]), np.array([2, 0])
    taken = sequences.take(members)
    np.testing.assert_equal(
        featqual.Steps(sequences, 4, members).means(sequences.values),
        featqual.Steps(taken, 4).means(taken.values),
    )


def test_what_the_compiled_loops_could_not_survive_is_refused():
    with pytest.raises(featqual.InputError, match="no frames"):
        featqual.Steps(sequences_of([3, 0]), 4)
    with pytest.raises(ValueError, match="at least one step"):
        featqual.Steps(sequences_of([3, 2]), np.array([4, 0]))
    with pytest.raises(ValueError, match="have 5 frames, and the values 4"):
        featqual.Steps(sequences_of([3, 2]), 4).means(np.ones((4, 3)))
