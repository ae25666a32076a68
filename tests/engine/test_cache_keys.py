"""The cache answers for a component only where it knows all that decides what the component does."""

import linecache
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

import featqual
from featqual.cache.keys import Keys
from featqual.registry import Registry
from tests.engine.tones import values

PLUGIN = """
import os
from dataclasses import dataclass
import numpy as np
import featqual

NAME = "MY_" + "GAIN"

@dataclass(frozen=True)
class Mine(featqual.PairMetric):
    name = "mine"
    higher_is_better = True

    def score(self, a, b):
        return float({gain})
{more}
@featqual.hookimpl
def featqual_metrics():
    return [Mine]
"""
FINGERPRINT = """
    def fingerprint(self):
        return str({})
"""


def key(component):
    return Keys(enabled=True).of(component)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("gain", ['np.loadtxt("gain.txt")', 'next(open("gain.txt"))', "os.environ[NAME]"])
def test_a_plugin_file_gives_the_figures_of_what_it_reads_now(tones, monkeypatch, gain, declared):
    Path("mine.py").write_text(PLUGIN.format(gain=gain, more=FINGERPRINT.format(gain) if declared else ""))
    for amount in (1, 2):
        Path("gain.txt").write_text(str(amount))
        monkeypatch.setenv("MY_GAIN", str(amount))
        options = {"features": "mfcc", "metrics": "mine", "classifiers": [], "per_class": 5}
        assert values(featqual.run(plugins="mine.py", **options, **tones)) == [amount]


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell as IPython does, and gives the class that it defines."""
    main = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)

    def run(cell):
        name = f"<cell {hash(cell)}>"
        monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
        exec(compile(cell, name, "exec"), vars(main))
        return main.Mine

    return run


def test_a_notebooks_class_is_cached_by_its_fingerprint_and_its_source(notebook):
    def defined(gain, fingerprint):
        return notebook(PLUGIN.format(gain=gain, more=FINGERPRINT.format(fingerprint)))()

    assert key(notebook(PLUGIN.format(gain=1, more=""))()) is None
    first = key(defined(1, 0))
    assert first == key(defined(1, 0))
    assert len({None, first, key(defined(2, 0)), key(defined(1, 5))}) == 4
    replaced = defined(1, 0)
    defined(2, 0)
    assert key(replaced) is None


def test_a_scripts_class_is_cached_by_the_whole_script():
    def key_with(constant):
        body = PLUGIN.format(gain="GAIN", more=FINGERPRINT.format(0))
        end = "from featqual.cache.keys import Keys\nprint(Keys(enabled=True).of(Mine()))"
        Path("script.py").write_text(f"GAIN = {constant}\n{body}\n{end}")
        os.utime("script.py", (0, 0))
        return subprocess.check_output([sys.executable, "script.py"], text=True).strip()

    first = key_with(1)
    assert "None" != first == key_with(1) != key_with(2)


def test_a_subclass_does_not_inherit_a_built_ins_place_in_the_cache(notebook):
    cell = "import featqual\nclass Mine(type(featqual.create('condition', 'noise'))):\n    pass\n"
    assert key(featqual.create("condition", "noise")) is not None
    assert key(notebook(cell)()) is None
    assert key(notebook(cell + FINGERPRINT.format(0))()) is not None


def test_every_built_in_that_needs_no_option_has_a_key_of_its_own():
    kinds = ("features", "metric", "classifier", "normaliser")
    keys = {
        (kind, name): key(featqual.create(kind, name))
        for kind in kinds
        for name in Registry().components[kind].keys() - {"hf", "precomputed"}
    }
    assert [name for name, found in keys.items() if found is None] == []
    assert len(set(keys.values())) == len(keys)


def test_a_built_ins_class_attribute_is_in_its_key(monkeypatch):
    before = key(featqual.create("metric", "q3"))
    monkeypatch.setattr(type(featqual.create("metric", "q3")), "higher_is_better", None)
    assert key(featqual.create("metric", "q3")) not in (None, before)


@pytest.mark.parametrize(
    "held",
    [lambda: 1, [len], {"model": SimpleNamespace()}, np.array([None]), np.random.default_rng(0)],
    ids=lambda held: type(held).__name__,
)
def test_a_built_in_that_holds_code_or_an_object_is_not_cached(held):
    component = replace(featqual.create("metric", "q3"))
    object.__setattr__(component, "held", held)
    assert key(component) is None


@dataclass(frozen=True)
class Constant(featqual.PairMetric):
    name = "constant"
    higher_is_better = True

    def score(self, a, b):
        return float(np.sum(self.value))


class Unfielded(Constant):
    def __init__(self, value):
        self.value = value


@pytest.mark.parametrize("wrap", [float, np.array, lambda value: [value], Decimal])
def test_objects_that_differ_in_an_attribute_have_their_own_rows_and_figures(tones, wrap):
    def run(*amounts):
        metrics = [Unfielded(wrap(each)) for each in amounts]
        return values(featqual.run(features="mfcc", metrics=metrics, classifiers=[], per_class=5, **tones))

    assert run(1, 2) == [1, 2]
    assert run(3) == [3]
