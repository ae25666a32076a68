"""Every way in, under every change that keeps the information, gives the same verdict and figure."""

import random
from dataclasses import replace
from itertools import combinations, product

import pytest

from tests.metamorphic import changes, ways
from tests.metamorphic.relation import SETTINGS, Case, differences, tolerance


def covering(cases, facets):
    """A seeded choice of the possible cases, in which every facet that some case has appears."""
    cases = [case for case in cases if case.is_possible]
    random.Random(0).shuffle(cases)
    seen = set()
    for fewest_new in (3, 2, 1):
        for case in cases:
            if len(facets(case) - seen) >= fewest_new:
                seen |= facets(case)
                yield case


def cases(count):
    return map(Case._make, product(ways.ALL, combinations(changes.ALL, count), SETTINGS))


# Each change meets each way in and each setting, and those meet each other. So does each pair of changes.
ALONE = covering(cases(1), lambda case: set(combinations(case, 2)))
IN_PAIRS = covering(cases(2), lambda case: {case.changes})


@pytest.mark.parametrize("case", [*ALONE, *IN_PAIRS], ids=str)
def test_the_same_information_gives_the_same_figure(case):
    found = differences(case)
    assert found is None or (found <= tolerance(case.setting)).all()


def test_a_change_that_loses_information_is_noticed():
    @changes.of_clips
    def half_of_each_word(clip, random):
        return replace(clip, samples=clip.samples[: len(clip.samples) // 2])

    assert (differences(Case(ways.table, (half_of_each_word,), "plain")) > tolerance("plain")).any()
