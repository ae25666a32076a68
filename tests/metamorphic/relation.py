"""What must hold between a corpus's experiment and that of any other form of it."""

import re
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import featqual
from tests.metamorphic import changes, ways
from tests.metamorphic.corpus import vowels


class Setting(NamedTuple):
    """Options of a run, and the ways in that can take them."""

    options: dict
    ways: list
    is_drawn: bool = False
    """True if random draws follow the files' names or order, as those of noise and k-means do."""


HEARING = [*ways.OF_AUDIO, ways.wrap]
SETTINGS = {
    "plain": Setting({}, ways.ALL),
    "split": Setting({"split": "session"}, ways.ALL),
    "test": Setting({"test": "session=0,1"}, ways.ALL),
    "noise": Setting({"conditions": "noise:snr=20"}, HEARING, is_drawn=True),
    "matched": Setting({"conditions": "telephone", "matched": True}, HEARING),
    "kmeans": Setting({"kmeans": 12}, [*HEARING, ways.precomputed], is_drawn=True),
}

REFUSALS = {changes.transposed: "Put time first|frames=columns", changes.fixed_point: "units=False"}
"""The changes after which a run may refuse, with the advice that it must then give."""


class Case(NamedTuple):
    way: object
    changes: tuple
    setting: str

    def __str__(self):
        return "-".join([self.way.__name__, *(change.__name__ for change in self.changes), self.setting])

    @property
    def is_possible(self):
        has_arrays = self.way in ways.OF_ARRAYS or not set(self.changes) & set(changes.OF_ARRAYS)
        return has_arrays and self.way in SETTINGS[self.setting].ways


def experiment(case, seed=0):
    corpus = vowels()
    for change in case.changes:
        corpus = change(corpus)
    with tempfile.TemporaryDirectory() as folder:
        options = {"metrics": "none", "classifiers": "hmm,dtw", "jobs": 1, **SETTINGS[case.setting].options}
        return case.way(corpus, Path(folder), seed=seed, **options)


@cache
def original(setting, seed=0):
    return experiment(Case(ways.folder, (), setting), seed)


def margin(result):
    """How much less instances cost in their own class than in the best other, as a share of both costs.

    An error moves in steps of a whole instance, and this shows the smallest change.
    """
    tested = np.isfinite(result.scores.own)
    own, rival = result.scores.own[tested], result.scores.rival_cost[tested]
    return np.sum(rival - own) / np.sum(np.abs(rival) + np.abs(own))


def differences(case):
    """The largest change in the leader's errors, and in its margins; None for a refusal that is allowed.

    It asserts that the sample, the split, the number of cautions and the verdict are the original's.
    """
    expected = original(case.setting)
    try:
        found = experiment(case)
    except featqual.InputError as refusal:
        if any(re.search(REFUSALS.get(change, "$^"), str(refusal)) for change in case.changes):
            return None
        raise
    assert outline(found) == outline(expected), found.cautions
    return distance(found, expected)


def distance(found, expected):
    pairs = list(zip(found.results[:2], expected.results[:2], strict=True))
    errors = [abs(one.multiclass.value - other.multiclass.value) for one, other in pairs]
    return np.array([max(errors), max(abs(margin(one) / margin(other) - 1) for one, other in pairs)])


@cache
def tolerance(setting):
    """Of `differences`: two instances and 8 %; with random draws, also what another seed changes."""
    seeds = range(5 if SETTINGS[setting].is_drawn else 1)
    spread = [distance(original(setting, seed), original(setting)) for seed in seeds]
    return np.array([0.04, 0.08]) + np.max(spread, axis=0)


def outline(experiment):
    corpus = experiment.corpus
    counts = map(len, (experiment.instances.id, corpus.classes, corpus.speakers, experiment.cautions))
    return (*counts, corpus.split, corpus.folds, experiment.verdict.best)
