"""Changes of timing that keep a front end's information, in whole runs."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import featqual
from benchmarks import validity
from tests.judge.test_hmm import as_units, words
from tests.support import shared


def interpolated(frames, times):
    return np.column_stack([np.interp(times, np.arange(len(frames)), column) for column in frames.T])


CHANGES = {
    "half a frame late": lambda frames: np.vstack([frames[:1], frames.repeat(2, axis=0)[:-1]]),
    "half a frame late, interpolated": lambda frames: interpolated(frames, np.arange(len(frames)) - 0.5),
    "four times as many, interpolated": lambda frames: interpolated(
        frames, np.arange(4 * len(frames)) / 4 - 0.375
    ),
    "repeated two and three times in turn": lambda frames: frames.repeat(
        2 + np.arange(len(frames)) % 2, axis=0
    ),
    "backwards": lambda frames: frames[::-1],
}


def judged(features, labels, speakers, **options):
    return featqual.score(features, labels, speakers, **{"metrics": "none", "classifiers": "hmm"} | options)


def errors_of(experiment):
    return np.array([result.multiclass.value for result in experiment.results if result.measure == "hmm"])


@pytest.mark.parametrize("discrete", [False, True])
def test_repeated_frames_tie_exactly_in_score(discrete):
    sequences, labels = words(2, [30] * 4, noise=2)
    sequences = as_units(sequences) if discrete else sequences
    features = {
        f"x{copies}": [frames.repeat(copies, axis=0) for frames in sequences] for copies in (1, 2, 5, 8)
    }
    experiment = judged(features, labels, np.arange(120) % 10)
    assert errors_of(experiment) == pytest.approx(errors_of(experiment)[0])
    assert errors_of(experiment)[0] > 0.05
    assert len(experiment.verdict.best) == 4


MFCC = featqual.create("features", "mfcc:order=2")


@dataclass(frozen=True)
class Repeated(featqual.FeatureSystem):
    """Two cepstral coefficients, or their units, with each frame several times over."""

    name = "repeated"
    copies: int = 1
    units: bool = False

    def extract(self, audio, rate):
        frames = MFCC.extract(audio, rate)
        values = np.floor(frames.values / 3 + 99).astype(int) if self.units else frames.values
        within = 0.01 * ((np.arange(self.copies) + 0.5) / self.copies - 0.5)
        return featqual.Frames(values.repeat(self.copies, axis=0), (frames.times[:, None] + within).ravel())


@pytest.mark.parametrize("units", [False, True])
def test_repeated_frames_tie_in_a_run(units):
    features = [Repeated(copies, units) for copies in (1, 4)]
    experiment = featqual.run("demo", features, "none", "hmm", out=False)
    once, repeated = errors_of(experiment)
    assert repeated == pytest.approx(once, rel=0.03)
    assert once > 0.05
    assert len(experiment.verdict.best) == 2


def smooth_words():
    """With noise that lasts some frames, as in speech."""
    tracks, labels = words(4, [500] * 4, lengths=(30, 50), noise=0)
    random = np.random.default_rng(0)
    noises = (random.standard_normal((len(track) + 3, 4)) for track in tracks)
    smoothed = (sliding_window_view(noise, 4, axis=0).sum(axis=2) for noise in noises)
    return [track + noise for track, noise in zip(tracks, smoothed, strict=True)], labels


@pytest.mark.parametrize("corpus", ["synthetic", "an4"])
def test_other_changes_of_timing_tie(corpus):
    if corpus == "an4":
        shared("corpora/an4")
        sequences, labels, speakers = validity.frames("mfcc", **validity.TASKS["an4"])
    else:
        sequences, labels = smooth_words()
        speakers = np.arange(len(labels)) % 20
    features = {"plain": sequences} | {name: list(map(change, sequences)) for name, change in CHANGES.items()}
    experiment = judged(features, labels, speakers)
    plain, *changed = errors_of(experiment)
    assert changed == pytest.approx([plain] * len(CHANGES), rel=0.06)
    assert len(experiment.verdict.best) == len(features)


@pytest.mark.parametrize("corpus", ["an4", "arabic-digits"])
def test_hops_up_to_20_ms_are_alike_and_80_ms_is_worse(corpus):
    shared("corpora", corpus)
    experiment = featqual.run(
        corpus, "mfcc:hop=0.005|0.01|0.02|0.08", "none", "hmm", per_class="all", out=False
    )
    *short, long = errors_of(experiment)
    assert max(short) < 1.06 * min(short)
    assert long > 1.1 * max(short)


@pytest.mark.parametrize(
    ("measure", "noted"),
    [
        ({"classifiers": "dtw"}, True),
        ({"classifiers": "none", "metrics": "abx"}, True),
        ({"classifiers": "linear", "normalisers": "ts"}, True),
        ({"classifiers": "linear"}, False),
        ({"classifiers": "hmm,dtw"}, False),
    ],
)
def test_a_verdict_across_frame_rates_says_so_unless_its_measure_works_on_steps(measure, noted):
    sequences, labels = words()
    features = {"slow": sequences, "fast": [frames.repeat(4, axis=0) for frames in sequences]}
    experiment = judged(features, labels, np.arange(30) % 5, **measure)
    assert ("Frame rates differ: fast has about 4.0 times" in " ".join(experiment.notes)) == noted
    if not noted:
        slow, fast = (result.estimate.value for result in experiment.results if result.measure != "dtw")
        assert fast == pytest.approx(slow)


def test_a_longer_window_is_no_other_frame_rate():
    notes = [
        featqual.run("demo", f"mfcc,mfcc:{option}", "none", "dtw", per_class=8, out=False).notes
        for option in ("window=0.05", "hop=0.02")
    ]
    assert ["Frame rates differ" in " ".join(its) for its in notes] == [False, True]
