"""The cache answers for a component only where it can see all that decides what the component does."""

import importlib
import os
import sys
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import featqual
from featqual.cache.keys import Keys
from tests.engine.tones import values

MODULE = """
import os
from dataclasses import dataclass

import numpy as np

import featqual
import {name}_helper

GAIN = 1
WEIGHTS = np.ones(3)
SETTINGS = {{"gain": [1]}}


def closure(gain):
    return lambda: gain


enclosed = closure(1)


@dataclass(frozen=True)
class Mine(featqual.PairMetric):
    name = "mine"
    higher_is_better = True
    gain = 1

    def score(self, a, b):
        return {uses}
"""


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Imports a module of the user's whose metric uses an expression."""
    monkeypatch.syspath_prepend(tmp_path)
    name = f"mine_{tmp_path.name}"

    def write(uses):
        for file, text in ((name, MODULE.format(name=name, uses=uses)), (f"{name}_helper", "GAIN = 1")):
            Path(f"{file}.py").write_text(text.replace("helper.", f"{name}_helper."))
            os.utime(f"{file}.py", (0, 0))
        importlib.invalidate_caches()
        return importlib.import_module(name), sys.modules[f"{name}_helper"]

    return write


def key(component):
    return Keys(enabled=True).of(component)


@pytest.mark.parametrize(
    ("uses", "change"),
    [
        ("GAIN", lambda module, *_: setattr(module, "GAIN", 2)),
        ("WEIGHTS.sum()", lambda module, *_: module.WEIGHTS.fill(2)),
        ("SETTINGS['gain'][0]", lambda module, *_: module.SETTINGS["gain"].insert(0, 2)),
        ("enclosed()", lambda module, *_: setattr(module, "enclosed", module.closure(2))),
        ("self.gain", lambda module, *_: setattr(module.Mine, "gain", 2)),
        ("1", lambda module, *_: setattr(module.Mine, "score", lambda self, a, b: 2)),
        ("helper.GAIN", lambda _, helper, __: setattr(helper, "GAIN", 2)),
        ("float(os.environ.get('MY_GAIN', 1))", lambda _, __, patch: patch.setenv("MY_GAIN", "2")),
    ],
)
def test_what_the_users_code_uses_is_in_the_key(written, monkeypatch, uses, change):
    module, helper = written(uses)
    before = key(module.Mine())
    assert before is not None
    assert key(module.Mine()) == before
    change(module, helper, monkeypatch)
    assert key(module.Mine()) != before


def test_code_that_reads_an_undeclared_file_is_not_cached(written):
    assert key(written("np.loadtxt('weights.txt').sum()")[0].Mine()) is None


@pytest.mark.parametrize(
    "model",
    [np.random.default_rng(0), np.ones(3).dot, SimpleNamespace(weights=np.ones(3)), itemgetter(0)],
    ids=lambda model: type(model).__name__,
)
def test_code_that_uses_an_object_with_state_is_not_cached(written, model):
    module, _ = written("GAIN(a)")
    module.GAIN = model
    assert key(module.Mine()) is None


@dataclass(frozen=True)
class Constant(featqual.PairMetric):
    name = "constant"
    higher_is_better = True

    def score(self, a, b):
        return float(np.sum(self.value))


class Unfielded(Constant):
    def __init__(self, value):
        self.value = value


@pytest.mark.parametrize("wrap", [float, np.array, lambda value: [value]])
def test_objects_that_differ_in_an_attribute_have_their_own_rows_and_figures(tones, wrap):
    def run(*amounts):
        metrics = [Unfielded(wrap(each)) for each in amounts]
        return values(featqual.run(features="mfcc", metrics=metrics, classifiers=[], per_class=5, **tones))

    assert run(1, 2) == [1, 2]
    assert run(3) == [3]
