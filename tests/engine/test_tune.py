"""`tune` finds what there is to find, on speakers that it then leaves out of the result."""

import json

import numpy as np
import pytest

import featqual
from featqual.extraction.shards import ShardTask
from featqual.procedures.space import families
from featqual.procedures.tuning import Search
from featqual.registry import Registry
from tests.engine.tones import figures, flags, write_tones
from tests.support import cli

PLUGIN = """
from dataclasses import dataclass
import numpy as np
import featqual

@dataclass(frozen=True)
class Blurred(featqual.FeatureSystem):
    name = "blurred"
    blur: float = 30.0
    unused: int = 0

    def extract(self, audio, rate):
        frames = featqual.create("features", "mfcc:order=3").extract(audio, rate)
        noise = np.random.default_rng(len(audio)).standard_normal(3)
        return featqual.Frames(frames.values + self.blur * noise, frames.times)

@featqual.hookimpl
def featqual_feature_systems():
    return [Blurred]
"""


@pytest.fixture
def voices(tmp_path):
    return write_tones(tmp_path / "tones", speakers=10, takes=2, spread=1.01)


def test_it_finds_the_option_that_matters(voices, tmp_path):
    (tmp_path / "blurred.py").write_text(PLUGIN)
    space = "blurred:blur=0.1..30:unused=1|2|3"
    experiment = featqual.tune(features=space, trials=12, plugins="blurred.py", **voices)
    best = experiment.tune.best
    assert [each.features for each in experiment.results] == [best, "blurred"]
    assert experiment.verdict.best == [0]
    assert max(experiment.tune.importance, key=experiment.tune.importance.get) == "blurred:blur"
    assert best in experiment.report().replace("\n", "")


def test_the_search_never_hears_a_confirming_speaker_and_the_result_tests_no_other(voices, monkeypatch):
    heard, search = set(), Search.run

    def listening(self, count):
        with monkeypatch.context() as patch:
            extract = ShardTask.run
            patch.setattr(
                ShardTask,
                "run",
                lambda task: heard.update(p.recording.id for p in task.pieces) or extract(task),
            )
            return search(self, count)

    monkeypatch.setattr(Search, "run", listening)
    done = cli(
        "tune",
        *flags(voices),
        "--features",
        "mfcc:order=2..9:cmvn=corpus",
        "--trials",
        3,
        "--out",
        "t.h5",
        "--format",
        "json",
    )
    tune, stored = json.loads(done.out)["tune"], featqual.load("t.h5")
    assert {name.split("_")[1] for name in heard} == set(tune["search_speakers"])
    tested = stored.instances.speaker[np.isfinite(stored.results[0].costs).any(axis=1)]
    assert {stored.corpus.speakers[each] for each in tested} == set(tune["confirm_speakers"])
    assert len({*tune["search_speakers"], *tune["confirm_speakers"]}) == 10
    assert tune["trials"] == 3


def test_an_interrupted_search_resumes_and_jobs_change_nothing(voices, monkeypatch):
    options, score = {"features": "mfcc:order=2..30:window=0.01..0.04", "trials": 12, **voices}, Search._score
    whole = featqual.tune(**options, cache=False, jobs=2)

    def interrupted(self, notations):
        if self.losses:
            raise KeyboardInterrupt
        score(self, notations)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Search, "_score", interrupted)
        featqual.tune(**options, jobs=1)
    extracted, extract = set(), ShardTask.run
    monkeypatch.setattr(ShardTask, "run", lambda task: extracted.update(task.front_ends) or extract(task))
    resumed = featqual.tune(**options, jobs=1)
    assert (resumed.tune.trials, figures(resumed)) == (whole.tune.trials, figures(whole))
    assert len(whole.tune.trials) < 12  # some have more coefficients than bands
    assert len(extracted) <= 6 + 2


def test_a_family_keeps_its_fixed_options_and_a_required_one():
    space = families(("mfcc:c0=true:order=4..9+pitch:deltas=0|1,hf:model=a|b:layer=0..3",), Registry())
    assert [each.defaults for each in space] == ["mfcc:c0=true+pitch", "hf:model=a"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"speakers": "s0,s1,s2"}, "at least 10 speakers.*has 3 speakers"),
        ({"features": "mfcc"}, "nothing to search"),
        ({"features": "mfcc:window=0.04..0.01"}, "0.01..0.04"),
        ({"features": "mfcc:order=0..9"}, "order must be"),
        ({"features": "mfcc:order=30..40"}, "order"),
        ({"metrics": "pnmi", "classifiers": "none"}, "pnmi counts every speaker"),
        ({"split": "instance"}, "divides the speakers itself"),
    ],
)
def test_refusals(voices, options, cause):
    with pytest.raises(featqual.InputError, match=cause):
        featqual.tune(trials=2, **voices | options)
