from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featqual.scoring.clustering import pick_templates


def line(points):
    return np.abs(np.subtract.outer(points, points)).astype(float)


def plain_loop(d, count):
    def centre(members):
        return min(members, key=lambda c: max(d[m][c] for m in members))

    def assign(centres):
        nearest = [i if i in centres else min(centres, key=lambda c: d[i][c]) for i in range(len(d))]
        return {c: [i for i, owner in enumerate(nearest) if owner == c] for c in centres}

    centres = [centre(range(len(d)))]
    while len(centres) < min(count, len(d)):
        clusters = {c: members for c, members in assign(centres).items() if len(members) > 1}
        widest = max(clusters, key=lambda c: sum(d[m][c] for m in clusters[c]) / len(clusters[c]))
        ends = max(combinations(clusters[widest], 2), key=lambda pair: d[pair[0]][pair[1]])
        centres = sorted({*centres} - {widest} | {*ends})
        for _ in range(20):
            centres = sorted(map(centre, assign(centres).values()))
    return centres


@pytest.mark.parametrize(
    ("points", "count", "expected"),
    [
        ([0, 1, 2, 3, 10], 1, [3]),  # the minimax centre, where the medoid is 2
        ([0, 1, 2, 20, 21, 22, 50, 51, 52], 3, [1, 4, 7]),
        ([5, 5, 5, 5], 2, [0, 1]),
        ([0, 1, 2], 10, [0, 1, 2]),
    ],
)
def test_worked_examples(points, count, expected):
    assert pick_templates(line(points), count).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=25), st.integers(1, 10))
def test_agrees_with_a_plain_loop_amid_ties_and_duplicates(points, count):
    distances = sum(map(line, zip(*points, strict=True)))
    assert pick_templates(distances, count).tolist() == plain_loop(distances.tolist(), count)


def test_the_diagonal_is_neither_read_nor_changed():
    distances = line([0, 1, 2, 20, 21, 22])
    np.fill_diagonal(distances, np.inf)
    assert pick_templates(distances, 2).tolist() == [1, 4]
    assert np.isinf(distances.diagonal()).all()
