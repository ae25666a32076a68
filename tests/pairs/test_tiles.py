"""How the shared kernel takes its input, and what it refuses."""

import dataclasses
import os
import pickle
import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import featqual
from tests.pairs import plain
from tests.pairs.made import EVERY, create, tile, trial_of, walks
from tests.support import ROOT

LENGTHS = np.random.default_rng(0).integers(2, 25, 37)


@pytest.mark.parametrize("width", [7, 256])
def test_a_value_does_not_depend_on_what_it_is_computed_with(width):
    rows, columns = walks(LENGTHS[:9], width), walks(LENGTHS, width, seed=1)
    for spelling, matrix in zip(EVERY, tile(EVERY, rows, columns), strict=True):
        np.testing.assert_array_equal(matrix, create(spelling).pairwise(rows, columns))
        np.testing.assert_array_equal(matrix[:, 3:5], create(spelling).pairwise(rows, columns[3:5]))


@pytest.mark.parametrize("width", [4, 300])
def test_each_component_gets_the_cells_that_it_wants(width):
    instances, spellings = walks(LENGTHS, width), [*EVERY, "dtw:k=3", "q3"]
    rng = np.random.default_rng(0)
    wanted = [rng.random((37, 37)) < 0.03 for _ in spellings]
    sparse, full = tile(spellings, instances, instances, wanted), tile(spellings, instances, instances)
    for mask, some, every in zip(wanted, sparse, full, strict=True):
        np.testing.assert_array_equal(some[mask], every[mask])
    assert not np.shares_memory(full[0], full[-2])


@pytest.mark.parametrize("spelling", EVERY)
@pytest.mark.parametrize(("repeats", "width"), [(5, 3), (1, 256)])
def test_a_list_against_itself_is_the_whole_matrix(spelling, repeats, width):
    instances = walks(np.tile(LENGTHS, repeats), width)
    component = create(spelling)
    np.testing.assert_array_equal(
        component.pairwise(instances, instances), component.pairwise(instances, list(instances))
    )


def test_input_of_any_layout_is_read_and_left_alone():
    a, b = (each.round() for each in walks([8, 11], 6))
    expected = plain.dtw(a, b)
    for convert in (np.float32, np.int16, np.asfortranarray, lambda x: x.repeat(2, axis=1)[:, ::2]):
        first, second = convert(a), convert(b)
        first.flags.writeable = second.flags.writeable = False
        assert create("dtw").distance(first, second) == pytest.approx(expected, rel=1e-6)


def test_one_frame_has_no_nearest_neighbour_of_its_own():
    values = [create(name).score([1.0], [0.0, 3.0]) for name in ("q1", "q2", "q3", "q4", "q5")]
    np.testing.assert_equal(values, [2 / 3, 1, np.nan, 1 / 3, 1])


@pytest.mark.parametrize("name", ["dtw", "q3", "knn", "duration"])
def test_no_instances_give_an_empty_matrix(name):
    assert create(name).pairwise([], walks([3, 3], 2)).shape == (0, 2)
    assert create(name).pairwise(walks([3, 3], 2), []).shape == (2, 0)


@pytest.mark.parametrize("name", ["dtw", "dtw:distance=angular", "q1", "q3"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.ones((3, 5)), "dimensions"),
        (np.ones((0, 2)), "empty"),
        (np.array([[1, np.nan], [0, 0]]), "NaN"),
        (np.array([[1, -np.inf], [0, 0]]), "infinite"),
        (np.full((2, 2), 1e20), "Scale them"),
        (np.ones((2, 2, 2)), "arrays of numbers"),
        (np.array([["a", "b"]]), "arrays of numbers"),
        (np.ones((70_000, 2)), "65,536 frames"),
    ],
)
def test_bad_input(name, bad, message):
    good = np.arange(6.0).reshape(3, 2)
    for rows, columns in [([good], [bad]), ([bad], [good]), ([good, bad], [good])]:
        with pytest.raises(featqual.InputError, match=message):
            create(name).pairwise(rows, columns)


def test_values_too_small_to_square_are_refused():
    with pytest.raises(featqual.InputError, match="Scale them"):
        create("dtw").distance(*(1e-30 * each for each in walks([4, 5], 2)))


def test_a_radius_needs_its_band():
    with pytest.raises(featqual.InputError, match="band=sakoe"):
        create("dtw:radius=0.3")


def test_distance_is_both_an_option_and_a_method():
    a, b = walks([5, 8], 3)
    angular = pickle.loads(pickle.dumps(create("dtw:distance=angular")))
    assert angular.distance == "angular"
    assert angular == create("dtw:distance=angular")
    assert angular.distance(a, b) == pytest.approx(plain.dtw(a, b, "angular"))
    banded = dataclasses.replace(angular, band="sakoe", radius=0)
    assert banded.distance(a, b) == pytest.approx(plain.dtw(a, b, "angular", "sakoe", 0))


@pytest.mark.parametrize(("name", "method"), [("dtw", "distance"), ("q3", "score"), ("knn", "distance")])
def test_a_subclass_that_overrides_the_pair_is_used_and_can_call_the_original(name, method):
    original = create(name)

    def doubled(self, a, b):
        return 2 * getattr(super(subclass, self), method)(a, b)

    subclass = dataclasses.dataclass(frozen=True)(type("Doubled", (type(original),), {method: doubled}))
    instances = walks([4] * 3, 2)
    trial, part = trial_of(instances, [0, 1, 0], [0, 0, 1]), (np.array([0]), np.array([1]))
    trial = dataclasses.replace(
        trial, executor=SimpleNamespace(map=lambda work, tasks, **_: map(work, tasks))
    )
    (found,) = trial.tiles(subclass(), [part], lambda rows, columns: np.ones((1, 1), bool))
    assert found.values[0, 0] == pytest.approx(2 * original.pair(*instances[:2]))


@pytest.mark.parametrize("lengths", [[90] * 7, [1, 2, 300, 300, 41, 150, 7, 299, 64, 65]])
def test_a_few_long_instances_give_what_each_gives_alone(lengths):
    rows, columns, dtw = walks(lengths, 3), walks([*lengths, 120], 3, seed=1), create("dtw")
    for others in (rows, columns):
        alone = np.hstack([dtw.pairwise(rows, [each]) for each in others])
        np.testing.assert_array_equal(dtw.pairwise(rows, others), alone)


@pytest.mark.parametrize("name", ["dtw", "q2"])
def test_memory_is_linear_in_the_length(name):
    a, b = walks([6000, 6000], 39)
    create(name).pair(a[:9], b[:9])
    tracemalloc.start()
    create(name).pair(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_a_cpu_without_wide_vectors_gives_the_same():
    code = (
        "import numpy as np; from made import *; some = walks(range(2, 22), 5); "
        "wide = walks(range(2, 22), 256); angles = tile(['dtw:distance=angular'], wide, wide); "
        "np.save('out.npy', tile(['dtw', 'q3'], some, some) + angles)"
    )
    settings = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "PYTHONPATH": os.pathsep.join([str(ROOT / "tests/pairs"), *sys.path]),
    }
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | settings)
    some, wide = walks(range(2, 22), 5), walks(range(2, 22), 256)
    expected = tile(["dtw", "q3"], some, some) + tile(["dtw:distance=angular"], wide, wide)
    np.testing.assert_allclose(np.load("out.npy"), expected, rtol=1e-5)
