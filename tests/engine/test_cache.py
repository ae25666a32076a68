"""The cache saves work, and never gives what an empty one would not."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile

import featqual
from featqual.cache.entries import Cache
from tests.engine.tones import RATE, figures, flags, tone
from tests.support import cli, process

PLUGIN = """
from dataclasses import dataclass
import numpy as np
import featqual

MFCC = featqual.create("features", "mfcc:order=9")

@dataclass(frozen=True)
class Mine(featqual.FeatureSystem):
    name = "mine"
    weights: str = ""

    def fingerprint(self):
        return ""

    def extract(self, audio, rate):
        from helper import WIDTH

        frames = MFCC.extract(audio, rate)
        scale = np.loadtxt(self.weights)[:WIDTH] if self.weights else 1
        return featqual.Frames(frames.values[:, :WIDTH] * scale, frames.times)

@featqual.hookimpl
def featqual_feature_systems():
    return [Mine]
"""


COUNTING = """
from dataclasses import dataclass
import featqual

class Logged:
    def fingerprint(self):
        return ""

    def log(self):
        with open("calls.txt", "a") as file:
            print(self.notation(), file=file)

@dataclass(frozen=True)
class Front(Logged, featqual.FeatureSystem):
    name = "front"
    order: int = 4

    def extract(self, audio, rate):
        self.log()
        return featqual.create("features", f"mfcc:order={self.order}").extract(audio, rate)

@dataclass(frozen=True)
class Gap(Logged, featqual.PairMetric):
    name = "gap"
    higher_is_better = True
    power: int = 1

    def score(self, a, b):
        self.log()
        return abs(a.mean() - b.mean()) ** self.power

@dataclass(frozen=True)
class Near(Logged, featqual.DistanceClassifier):
    name = "near"

    def distance(self, a, b):
        self.log()
        return abs(a.mean() - b.mean())

@featqual.hookimpl
def featqual_feature_systems():
    return [Front]

@featqual.hookimpl
def featqual_metrics():
    return [Gap]

@featqual.hookimpl
def featqual_classifiers():
    return [Near]
"""


@pytest.fixture
def counted(tones):
    """Runs components that log their calls. Gives the figures, and those that were called."""
    Path("counting.py").write_text(COUNTING)

    def run(features="front", metrics="gap"):
        Path("calls.txt").write_text("")
        experiment = featqual.run(
            features=features,
            metrics=metrics,
            classifiers="near",
            plugins="counting.py",
            per_class=10,
            **tones,
        )
        return figures(experiment), set(Path("calls.txt").read_text().split())

    return run


def test_only_what_is_new_is_computed(counted):
    first, calls = counted()
    assert calls == {"front:order=4", "gap:power=1", "near:k=1:templates=all"}
    assert counted() == (first, set())
    assert counted(metrics="gap:power=2,gap")[1] == {"gap:power=2"}
    assert counted(features="front,front:order=5")[1] == {
        "front:order=5",
        "gap:power=1",
        "near:k=1:templates=all",
    }


def test_a_second_run_of_built_ins_writes_nothing(tones):
    def files():
        return {(entry.path, entry.path.stat().st_ino) for entry in Cache().entries()}

    first, written = figures(featqual.run(features="plp", **tones)), files()
    assert len(written) == 4  # the frames, their profile, the judge and the neighbours
    assert figures(featqual.run(features="plp", **tones)) == first
    assert files() == written


def test_a_class_made_in_a_function_is_not_cached(tones):
    calls = []

    @dataclass(frozen=True)
    class Typed(featqual.PairMetric):
        name = "typed"
        higher_is_better = True

        def fingerprint(self):
            return ""

        def score(self, a, b):
            calls.append(1)
            return len(a)

    featqual.run(features="plp", metrics=[Typed], **tones)
    calls.clear()
    featqual.run(features="plp", metrics=[Typed], **tones)
    assert calls


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"folds": 2},
        {"split": "instance"},
        {"rate": 6000},
        {"per_class": 10},
        {"snr": 3},
        {"matched": True},
        {"normalisers": "ts"},
    ],
    ids=str,
)
def test_every_option_is_in_the_key(tones, change):
    options = {"features": "mfcc:cmvn=speaker", "snr": 0, **tones}
    before = figures(featqual.run(**options))
    assert (
        before
        != figures(featqual.run(**options | change))
        == figures(featqual.run(**options | change, cache=False))
    )


def rewrite(path, write):
    """Change a file's content, and neither its size nor its modification time."""
    before = Path(path).stat()
    write(Path(path))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Path(path).stat().st_size == before.st_size


def replacing(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new, 1))


def other_audio(path):
    samples = np.resize(tone(np.random.default_rng(9), 7, 0), soundfile.info(path).frames)
    soundfile.write(path, samples, RATE)


def other_frames(path):
    with np.load(path) as stored:
        arrays = {"values": stored["values"] * 3, "times": stored["times"]}
    np.savez(path, **arrays)


@pytest.mark.parametrize(
    ("arguments", "path", "write"),
    [
        ("--features mfcc", "tones/c0_s0_0.wav", other_audio),
        ("--features mfcc", "m.csv", replacing(",0.11", ",0.05")),
        ("--features mfcc", "m.csv", replacing(",c0,", ",c1,")),
        ("--features mfcc", "m.csv", replacing(",s0,", ",s1,")),
        ("--features mfcc --snr 0 --noise noise.wav", "noise.wav", other_audio),
        ("--features precomputed:path=frames", "frames/tones/c0_s0_0.npz", other_frames),
        ("--features mine --plugin mine.py", "mine.py", replacing("[:, :WIDTH]", "[:, WIDTH:]")),
        ("--features mine --plugin mine.py", "helper.py", replacing("4", "7")),
        ("--features mine:weights=w.txt --plugin mine.py", "w.txt", replacing("1", "9")),
    ],
)
def test_a_changed_input_gives_what_an_empty_cache_gives(tones, arguments, path, write, monkeypatch):
    rows = [f"{file},{file.name[:2]},{file.name[3:5]},0,0.11" for file in sorted(Path("tones").iterdir())]
    Path("m.csv").write_text("\n".join(["path,label,speaker,start,end", *rows]))
    Path("mine.py").write_text(PLUGIN)
    Path("helper.py").write_text("WIDTH = 4")
    os.utime("helper.py", (0, 0))
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setitem(sys.modules, "helper", None)
    del sys.modules["helper"]
    Path("w.txt").write_text("1 1 1 1")
    soundfile.write("noise.wav", tone(np.random.default_rng(0), 0, 0), RATE)
    featqual.extract("m.csv", features="mfcc", out="frames")

    def run(*more):
        words = f"run --corpus m.csv --metric q3 --classifier none --format json {arguments}".split()
        # Only a fresh process imports a plugin's neighbour again.
        done = (
            process(*words, *more, PYTHONDONTWRITEBYTECODE="1") if path == "helper.py" else cli(*words, *more)
        )
        assert done.status == 0, done.err
        return figures(json.loads(done.out))

    before = run()
    assert len(Cache().entries()) >= 2
    rewrite(path, write)
    assert before != run() == run("--no-cache")


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[:300] + b"\x7f" + data[301:]],
)
def test_damaged_entries_are_recomputed(counted, damage):
    first = counted()
    for entry in Cache().entries():
        entry.path.write_bytes(damage(entry.path.read_bytes()))
    assert counted() == first
    assert counted() == (first[0], set())


def test_no_damaged_byte_changes_what_an_entry_gives():
    cache, key = Cache(), "0" * 64
    arrays = {"first": np.arange(3.0), "long": np.arange(9000, dtype=np.uint8), "last": np.arange(2)}
    cache.put(key, arrays)
    path = cache.entries()[0].path
    whole = path.read_bytes()
    np.testing.assert_equal(cache.get(key), arrays)
    # Flipping bit 3 shortens the long array's shape, and 54 is the length of its line in the zip's list.
    for place in [*range(500), *range(len(whole) - 800, len(whole))]:
        for mask in (8, 54):
            path.write_bytes(whole[:place] + bytes([whole[place] ^ mask]) + whole[place + 1 :])
            if (found := cache.get(key)) is not None:
                np.testing.assert_equal(found, arrays)


def test_the_least_recently_used_go_at_the_limit(monkeypatch):
    monkeypatch.setenv("FEATQUAL_CACHE_LIMIT", "0.00003")
    cache, keys = Cache(), [f"{number:064}" for number in range(4)]
    for age, key in enumerate(keys[:3]):
        cache.put(key, {"values": np.zeros(1000)})
        os.utime(cache.folder / f"{key}.entry", (age, age))
    assert cache.get(keys[0])
    cache.put(keys[3], {"values": np.zeros(1000)})
    assert [bool(cache.get(key)) for key in keys] == [True, False, True, True]


def test_clear_removes_the_caches_own_files_alone(tones):
    cli("run", *flags(tones))
    bystanders = [Cache().root / "thesis.tex", Cache().folder / "notes.entry"]
    for path in bystanders:
        path.write_text("mine")
    assert "10 entries" in cli("cache", "show").out
    assert "Removed 10 entries" in cli("cache", "clear").out
    assert " 0 entries" in cli("cache").out
    assert all(path.exists() for path in bystanders)
