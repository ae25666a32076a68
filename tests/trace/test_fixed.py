"""pool, linear, ts and its against worked examples and plain loops."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import featqual


def loop_pool(frames, points):
    span = Fraction(len(frames), points)
    return [
        sum(
            float(max(0, min(t + 1, (m + 1) * span) - max(t, m * span)) / span) * frame
            for t, frame in enumerate(frames)
        )
        for m in range(points)
    ]


def loop_linear(frames, points):
    times = np.linspace(0, len(frames) - 1, points)
    return np.transpose([np.interp(times, range(len(frames)), track) for track in frames.T])


def loop_ts(frames, points):
    def walk(remaining):
        for start, end in pairwise(frames):
            step = math.dist(start, end)
            if remaining < step:
                return start + (end - start) * (remaining / step)
            remaining -= step
        return frames[-1]

    total = sum(math.dist(start, end) for start, end in pairwise(frames))
    return [walk(total * m / (points - 1)) for m in range(points)]


def loop_its(frames, points):
    return np.hstack([loop_ts(track[:, None], points) for track in frames.T])


LOOPS = {"pool": loop_pool, "linear": loop_linear, "ts": loop_ts, "its": loop_its}
every = pytest.mark.parametrize("name", LOOPS)


def transform(name, sequences, points=5):
    return featqual.create("normaliser", f"{name}:points={points}").transform(sequences)


@pytest.mark.parametrize(
    ("name", "frames", "expected"),
    [
        ("pool", [0, 3, 6], [[1], [5]]),
        ("pool", [0, 3, 9], [[4]]),
        ("linear", [0, 4, 2], [[0], [2], [4], [3], [2]]),
        ("ts", [[0, 0], [3, 4], [3, 9]], [[0, 0], [1.5, 2], [3, 4], [3, 6.5], [3, 9]]),
        ("its", [0, 3, 1, 2], [[0], [1.5], [3], [1.5], [2]]),
        ("its", [[0, 7], [4, 7]], [[0, 7], [2, 7], [4, 7]]),
        ("ts", [[2, 7]] * 4, [[2, 7]] * 3),
    ],
)
def test_worked_examples(name, frames, expected):
    np.testing.assert_allclose(transform(name, [np.array(frames)], len(expected))[0], expected)


@every
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 1e-6)])
@pytest.mark.parametrize("points", [2, 7, 20])
def test_agrees_with_a_plain_loop(name, dtype, tolerance, points):
    rng = np.random.default_rng(points)
    sequences = [rng.standard_normal((length, 19)).astype(dtype) for length in (2, 1, 3, 20, 2, 130, 33)]
    for frames in sequences:
        frames[:, 4] = 1.5
    sequences += [np.ones((6, 19), dtype), np.repeat(sequences[2], 3, axis=0)]
    result = transform(name, sequences, points)
    assert result.dtype == dtype
    expected = [LOOPS[name](frames.astype(float), points) for frames in sequences]
    np.testing.assert_allclose(result, expected, atol=tolerance, rtol=0)


@every
@given(
    frames=arrays(float, st.tuples(st.integers(1, 12), st.integers(1, 3)), elements=st.integers(-2, 2)),
    points=st.integers(2, 13),
)
def test_agrees_with_a_plain_loop_on_plateaus_and_exact_hits(name, frames, points):
    np.testing.assert_allclose(transform(name, [frames], points)[0], LOOPS[name](frames, points), atol=1e-12)


@pytest.mark.parametrize("name", ["ts", "its"])
@given(seed=st.integers(0, 999))
def test_traces_ignore_pauses_and_keep_both_ends(name, seed):
    rng = np.random.default_rng(seed)
    frames = rng.standard_normal((9, 3))
    plain, paused = transform(name, [frames, np.repeat(frames, rng.integers(1, 5, 9), axis=0)])
    np.testing.assert_allclose(paused, plain, atol=1e-12)
    np.testing.assert_array_equal(plain[[0, -1]], frames[[0, -1]])


@every
def test_every_form_of_input_gives_the_same(name):
    block = np.random.default_rng(0).standard_normal((3, 700, 100))
    expected = transform(name, block)
    for form in (list(block), tuple(block), [np.asfortranarray(each) for each in block]):
        np.testing.assert_array_equal(transform(name, form), expected)
    assert transform(name, [np.arange(70_000.0), np.arange(3.0)]).shape == (2, 5, 1)
    assert len(transform(name, [])) == 0


@every
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_stays_in_its_own_sequence(name, bad):
    clean = np.arange(10.0).reshape(5, 2)
    result = transform(name, [clean, np.where(clean == 4, bad, clean), clean])
    assert not np.isfinite(result[1]).all()
    np.testing.assert_array_equal(result[[0, 2]], transform(name, [clean, clean]))


@every
def test_an_empty_sequence_is_refused(name):
    with pytest.raises(featqual.InputError, match="no frames"):
        transform(name, [np.ones((3, 2)), np.ones((0, 2))])


@pytest.mark.parametrize("name", ["linear", "ts", "its", "nnts"])
def test_one_point_cannot_hold_both_ends(name):
    with pytest.raises(featqual.InputError, match="points must be a whole number from 2"):
        featqual.create("normaliser", f"{name}:points=1")


def test_pool_keeps_the_unit_at_each_centre():
    units = [np.array(each, np.int32) for each in ([7, 900, 3, 3, 50, 4], [8], [1, 2])]
    result = transform("pool", units, 2)
    assert result.dtype == np.int32
    assert result[..., 0].tolist() == [[900, 50], [8, 8], [1, 2]]


def test_integers_that_are_interpolated_are_not_rounded():
    assert transform("linear", [np.array([0, 1], np.int32)], 3).ravel().tolist() == [0, 0.5, 1]
