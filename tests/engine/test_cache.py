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
from featqual.extraction.shards import ShardTask
from featqual.scoring.evaluation import Evaluation
from tests.engine.tones import RATE, figures, flags, tone
from tests.support import cli, process

PLUGIN = """
from dataclasses import dataclass
import numpy as np
import featqual

@dataclass(frozen=True)
class Mine(featqual.FeatureSystem):
    name = "mine"
    weights: str = ""

    def extract(self, audio, rate):
        from helper import WIDTH

        frames = featqual.create("features", "mfcc:order=9").extract(audio, rate)
        scale = np.loadtxt(self.weights)[:WIDTH] if self.weights else 1
        return featqual.Frames(frames.values[:, :WIDTH] * scale, frames.times)

@featqual.hookimpl
def featqual_feature_systems():
    return [Mine]
"""


@pytest.fixture
def work(monkeypatch):
    """The front ends that are extracted, and the measures that are scored."""
    done = set()
    extract, evaluate = ShardTask.run, Evaluation.outcomes

    def extracting(task):
        done.update(each.notation(defaults=False).split(":")[0] for each in task.front_ends)
        return extract(task)

    def evaluating(evaluation, components, *rest):
        done.update(each.name for each in components)
        return evaluate(evaluation, components, *rest)

    monkeypatch.setattr(ShardTask, "run", extracting)
    monkeypatch.setattr(Evaluation, "outcomes", evaluating)
    return done


def test_only_what_is_new_is_computed(tones, work):
    first = featqual.run(features="plp", **tones)
    work.clear()
    assert figures(featqual.run(features="plp", **tones)) == figures(first)
    assert work == set()
    featqual.run(features="plp", metrics="q1,q3", **tones)
    assert work == {"q1"}
    featqual.run(features="plp,mfcc", metrics="q1", classifiers=[], **tones)
    assert work == {"q1", "mfcc"}


def test_a_class_with_no_file_is_not_cached(tones, work):
    @dataclass(frozen=True)
    class Typed(featqual.PairMetric):
        name = "typed"
        higher_is_better = True

        def score(self, a, b):
            return len(a)

    featqual.run(features="plp", metrics=[Typed], **tones)
    work.clear()
    featqual.run(features="plp", metrics=[Typed], **tones)
    assert work == {"typed"}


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
def test_damaged_entries_are_recomputed(tones, work, damage):
    first = featqual.run(features="plp", **tones)
    for entry in Cache().entries():
        entry.path.write_bytes(damage(entry.path.read_bytes()))
    work.clear()
    assert figures(featqual.run(features="plp", **tones)) == figures(first)
    assert work == {"plp", "q3", "knn", "hmm", "dtw"}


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
    assert "18 entries" in cli("cache", "show").out
    assert "Removed 18 entries" in cli("cache", "clear").out
    assert "0 entries" in cli("cache").out
    assert all(path.exists() for path in bystanders)
