"""`tune` finds what there is to find, on speakers that it then leaves out of the result."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import featqual
from featqual.procedures.search import RANDOM_TRIALS
from featqual.procedures.space import parse_families
from featqual.registry import Registry
from tests.engine.tones import figures, flags, write_tones
from tests.support import cli

PLUGIN = """
from dataclasses import dataclass
from pathlib import Path
import numpy as np
import featqual

MFCC = featqual.create("features", "mfcc:order=3")

@dataclass(frozen=True)
class Blurred(featqual.FeatureSystem):
    '''Logs what it hears, and is interrupted after as many extractions as `patience` says.'''

    name = "blurred"
    blur: float = 30.0
    unused: int = 0

    def __post_init__(self):
        if self.unused > 6:
            raise featqual.InputError("unused is too large.")

    def fingerprint(self):
        return "1"

    @classmethod
    def extract_all(cls, systems, recording):
        with open("heard", "a") as log:
            log.writelines(f"{system.notation()} {recording.id}\\n" for system in systems)
        patience = Path("patience")
        if patience.exists() and Path("heard").read_text().count("\\n") > int(patience.read_text()):
            raise KeyboardInterrupt
        return [system.extract(recording.audio, recording.rate) for system in systems]

    def extract(self, audio, rate):
        frames = MFCC.extract(audio, rate)
        noise = np.random.default_rng(len(audio)).standard_normal(3)
        return featqual.Frames(frames.values + self.blur * noise, frames.times)

@featqual.hookimpl
def featqual_feature_systems():
    return [Blurred]
"""


@pytest.fixture
def voices(tmp_path):
    (tmp_path / "blurred.py").write_text(PLUGIN)
    return write_tones(tmp_path / "tones", speakers=10, takes=2, spread=1.01) | {"plugin": "blurred.py"}


def heard():
    """The (front end, recording) of each extraction since the last call."""
    lines = Path("heard").read_text().splitlines()
    Path("heard").unlink()
    return [tuple(line.split()) for line in lines]


def test_it_finds_the_option_that_matters(voices):
    experiment = featqual.tune(features="blurred:blur=0.1..30:unused=1|2|3", trials=12, **voices)
    best = experiment.tune.best
    assert [each.features for each in experiment.results] == [best, "blurred"]
    assert experiment.verdict.best == [0]
    assert max(experiment.tune.importance, key=experiment.tune.importance.get) == "blurred:blur"
    assert best in experiment.report().replace("\n", "")


@pytest.mark.parametrize(
    ("measure", "choose"),
    [({}, min), ({"metrics": "ap", "classifiers": "none"}, max)],
    ids=["error", "merit"],
)
def test_after_its_random_trials_the_search_moves_toward_better_scores(voices, measure, choose):
    trials = RANDOM_TRIALS + 18
    tune = featqual.tune(features="blurred:blur=0.3..100", trials=trials, **measure, **voices).tune
    blurs = [trial.options["blurred:blur"] for trial in tune.trials]
    # Random draws have a median of 5.5, and less blur is better.
    assert np.median(blurs[RANDOM_TRIALS:]) < 2 < np.median(blurs[:RANDOM_TRIALS])
    assert tune.best == choose(tune.trials, key=lambda trial: trial.score).features


def test_a_trials_score_is_the_verdicts_error_on_the_search_speakers_averaged_over_the_conditions(voices):
    options = {"snr": "clean,-5", **voices}
    tune = featqual.tune(features="blurred:blur=2|4|6", trials=6, **options).tune
    assert len({trial.score for trial in tune.trials}) > 1
    for trial in tune.trials:
        run = featqual.run(
            features=trial.features, metrics=[], classifiers="hmm", speakers=tune.search_speakers, **options
        )
        assert trial.score == pytest.approx(np.mean([result.multiclass.value for result in run.results]))


def test_importance_is_of_the_winners_family_alone(voices):
    space = "blurred:blur=20..30,mfcc:order=1..6"
    tune = featqual.tune(features=space, trials=18, **voices).tune
    assert {trial.features.partition(":")[0] for trial in tune.trials} == {"blurred", "mfcc"}
    assert tune.importance == {"mfcc:order": 1}


def test_the_search_never_hears_a_confirming_speaker_and_the_result_tests_no_other(voices):
    space = ["--features", "blurred:blur=1..9:cmvn=corpus", "--trials", 3]
    done = cli("tune", *flags(voices), *space, "--out", "t.h5", "--format", "json")
    tune, stored = json.loads(done.out)["tune"], featqual.load("t.h5")
    confirmed = {stored.provenance.components["features"][each.features] for each in stored.results}
    losers = [
        recording
        for front_end, recording in heard()
        if not any(notation.startswith(front_end) for notation in confirmed)
    ]
    assert {recording.split("_")[1] for recording in losers} == set(tune["search_speakers"])
    is_tested = np.isfinite(stored.results[0].costs).any(axis=1)
    assert {stored.corpus.speakers[each] for each in stored.instances.speaker[is_tested]} == set(
        tune["confirm_speakers"]
    )
    assert len(np.unique(stored.instances.fold[is_tested])) == 5
    assert len({*tune["search_speakers"], *tune["confirm_speakers"]}) == 10
    assert tune["trials"] == 3


def test_the_stored_command_repeats_the_search(voices):
    first = featqual.tune(features="mfcc:order=2..9", trials=3, seed=4, **voices)
    again = json.loads(cli(*shlex.split(first.provenance.command)[1:], "--format", "json").out)
    assert (again["tune"], figures(again)) == (first.to_dict()["tune"], figures(first))


def test_the_seed_decides_who_confirms(voices):
    halves = [
        featqual.tune(features="mfcc:order=2..9", trials=1, seed=seed, **voices).tune.confirm_speakers
        for seed in (0, 0, 1)
    ]
    assert halves[0] == halves[1] != halves[2]


def test_an_interrupted_search_resumes_and_jobs_change_nothing(voices):
    options = {"features": "blurred:blur=0.1..30:unused=1..9", "trials": 18, **voices}
    whole = featqual.tune(**options, cache=False, jobs=2)
    assert len(whole.tune.trials) < 18  # some were refused
    everything = heard()

    Path("patience").write_text(str(len(everything) // 2))
    with pytest.raises(KeyboardInterrupt):
        featqual.tune(**options, jobs=1)
    Path("patience").unlink()
    heard()

    resumed = featqual.tune(**options, jobs=1)
    assert (resumed.tune.trials, figures(resumed)) == (whole.tune.trials, figures(whole))
    assert len(heard()) < 0.8 * len(everything)


def test_a_range_of_whole_numbers_includes_both_ends(voices):
    tune = featqual.tune(features="mfcc:order=2..4", trials=18, **voices).tune
    assert {trial.features for trial in tune.trials} == {"mfcc:order=2", "mfcc:order=3", "mfcc:order=4"}


def test_a_family_keeps_its_fixed_options_and_a_required_one():
    space = parse_families(("mfcc:c0=true:order=4..9+pitch:deltas=0|1,hf:model=a|b:layer=0..3",), Registry())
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


def test_a_budget_holds_for_the_trials_and_for_the_defaults(voices):
    experiment = featqual.tune(features="mfcc:order=2..12:deltas=0..2", trials=8, max_size=600, **voices)
    tried = [trial.options for trial in experiment.tune.trials]
    assert len(tried) == 8 and max(each["mfcc:order"] * (1 + each["mfcc:deltas"]) for each in tried) <= 6
    assert [result.size <= 600 for result in experiment.results] == [True]
    assert "--max-size 600" in experiment.provenance.command
    with pytest.raises(featqual.InputError, match="gives 200 values a second"):
        featqual.tune(features="mfcc:order=2..4", trials=2, max_size=150, **voices)


def test_a_named_search_names_its_rows(voices):
    experiment = featqual.tune(features="mine=mfcc:c0=true:order=2..4", trials=2, **voices)
    assert [re.sub(r"\d", "N", result.features) for result in experiment.results] == ["mine:order=N", "mine"]
