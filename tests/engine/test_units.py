"""Discrete units, from `kmeans` and from plugins."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.cluster import KMeans

import featqual
from featqual.components.kmeans import Codebook
from tests.engine.spies import Clock, frames_seen
from tests.engine.tones import figures, values


def test_kmeans_is_as_tight_as_scikit_learns_and_gives_the_nearest_centre():
    frames = (1000 + np.random.default_rng(0).standard_normal((3000, 5)) * [3, 2, 1, 1, 1]).astype(np.float32)
    codebook = Codebook.fit(frames, 40, 0)
    squares = ((frames[:, None] - codebook.origin - codebook.centres) ** 2).sum(axis=2)
    np.testing.assert_allclose(
        np.take_along_axis(squares, codebook.units(frames), 1)[:, 0], squares.min(1), atol=1e-3
    )
    assert squares.min(axis=1).sum() < 1.05 * KMeans(40, n_init=1, random_state=0).fit(frames).inertia_


def test_repeated_frames_waste_no_unit():
    frames = np.vstack([np.zeros((5000, 2)), np.random.default_rng(0).standard_normal((100, 2))])
    assert len(np.unique(Codebook.fit(frames, 20, 0).units(frames))) == 20


@dataclass(frozen=True)
class Counted(featqual.FeatureSystem):
    name = "counted"
    calls: object = None

    def extract(self, audio, rate):
        self.calls.append(len(audio))
        return featqual.create("features", "mfcc").extract(audio, rate)


def test_every_size_and_every_default_metric_share_one_pass(tones):
    system = Counted(type("Calls", (list,), {})())
    experiment = featqual.run(
        features=[featqual.FrontEnd.of(system, kmeans=size) for size in (None, 4, 16)], **tones
    )
    assert len(system.calls) == 60
    rates = [each.estimate.value for each in experiment.results if each.measure == "bitrate"]
    assert len(rates) == 2
    assert rates[0] <= 100 * 2 < rates[1] <= 100 * 4


def test_units_are_fitted_on_clean_audio_and_serve_every_condition(tones):
    class Silent(featqual.Condition):
        name = "silent"

        def apply(self, audio, rate, context):
            return 0 * audio

    assert len(np.unique(np.vstack(frames_seen("mfcc:kmeans=8", conditions=Silent, **tones)[1]))) == 1


@pytest.mark.parametrize("front_end", ["mfcc:kmeans=8", "mfcc+plp:cmvn=speaker:kmeans=8"])
def test_metrics_beyond_the_sample_leave_its_figures_alone(tones, front_end):
    alone, beside = (
        featqual.run(features=front_end, metrics=each, per_class=6, **tones) for each in ([], None)
    )
    assert figures(alone) == [each for each in figures(beside) if each["kind"] == "classifier"]


def test_pnmi_counts_every_labelled_frame_whatever_the_sample(tones):
    few, every = (
        featqual.run(features=Coded(), metrics="pnmi", classifiers=[], per_class=n, **tones)
        for n in (5, "all")
    )
    assert 0 < values(few)[0] == pytest.approx(values(every)[0])


@dataclass(frozen=True)
class Coded(featqual.FeatureSystem):
    name = "coded"
    step: int = 1

    def extract(self, audio, rate):
        frames = featqual.create("features", "fbank").extract(audio, rate)
        return featqual.Frames(frames.values.argmax(axis=1)[:, None] * self.step % 101, frames.times)


def test_a_plugins_integers_are_categories_and_a_measure_that_cannot_take_them_says_so(tones):
    first, renumbered = (
        featqual.run(features=Coded(step), metrics="q3,n3", classifiers="hmm,dtw", **tones)
        for step in (1, 37)
    )
    assert values(first) == pytest.approx(values(renumbered), abs=1e-12)
    assert "q3" not in {each.measure for each in first.results}
    assert any(note.startswith("Not measured for coded: q3") for note in first.notes)


@pytest.mark.parametrize(
    ("front_end", "cause"),
    [
        (featqual.FrontEnd.of(Coded(), deltas=1), "no cmvn, deltas or kmeans"),
        (featqual.FrontEnd.of(Coded(), cmvn="speaker"), "no cmvn, deltas or kmeans"),
        (featqual.FrontEnd.of(Coded(), kmeans=4), "units already"),
        (featqual.FrontEnd.of(Coded(), Clock()), "joins discrete units with values"),
    ],
)
def test_units_are_never_treated_as_magnitudes(tones, front_end, cause):
    with pytest.raises(featqual.InputError, match=cause):
        featqual.run(features=front_end, **tones)


def test_a_frame_on_a_boundary_counts_under_one_label():
    soundfile.write("a.wav", np.random.default_rng(0).uniform(-0.5, 0.5, 8000), 8000)
    rows = [f"a.wav,{'ab'[each % 2]},{0.01 + each / 10:.2f},{0.11 + each / 10:.2f}" for each in range(9)]
    Path("m.csv").write_text("\n".join(["path,label,start,end", *rows]))
    perfect = featqual.wrap(lambda audio: np.arange(50) // 5 % 2, hop=0.02)
    assert values(featqual.run("m.csv", perfect, "pnmi,purity", [])) == pytest.approx([1, 1])


def test_kmeans_scores_as_its_units_do_from_files(tones):
    options = {"test": "speaker=s0,s1", **tones}
    featqual.extract(features="mfcc:kmeans=12", out="units", **options)
    direct, stored = (
        featqual.run(features=each, **options) for each in ("mfcc:kmeans=12", "precomputed:path=units")
    )
    assert values(stored) == pytest.approx(values(direct), rel=1e-12)


def test_a_folds_units_owe_nothing_to_its_test_speaker(tones):
    def costs():
        experiment = featqual.run(features="mfcc:kmeans=12", metrics=[], **tones)
        names = experiment.instances.recording
        others = [row for row, name in enumerate(names) if "_s0_" in name and not name.startswith("c0")]
        return np.array([each.costs[others] for each in experiment.results])

    before = costs()
    for take in range(4):
        noise = np.random.default_rng(take).uniform(-0.9, 0.9, 4000).cumsum() / 99
        soundfile.write(f"tones/c0_s0_{take}.wav", noise, 8000)
    np.testing.assert_allclose(costs(), before, rtol=1e-5)


def test_units_are_fitted_on_frames_from_the_whole_of_a_long_recording():
    """With 30,000 frames only some are fitted on, and the second half has values of its own."""
    soundfile.write("ramp.wav", np.linspace(-1, 1, 30_000), 8000)
    Path("m.csv").write_text("path,label\nramp.wav,a")
    ramp = featqual.wrap(lambda audio: audio[:, None], hop=1 / 8000)
    (path,) = featqual.extract("m.csv", features=featqual.FrontEnd.of(ramp, kmeans=4), out="units")
    units = np.load(path)["values"]
    assert np.bincount(units[:, 0]).max() < 0.35 * 30_000


def test_the_seed_starts_kmeans(tones):
    def units(seed):
        return np.vstack(frames_seen("mfcc:kmeans=8", seed=seed, per_class="all", cache=False, **tones)[1])

    assert np.array_equal(units(0), units(0))
    assert not np.array_equal(units(0), units(1))


def test_the_bit_rate_is_not_held_against_the_verdict(tones):
    experiment = featqual.run(features="mfcc:kmeans=2|6|24", **tones)
    assert {each.metric for each in experiment.agreement} == {"pnmi", "purity"}
    assert not [note for note in experiment.notes if "bitrate" in note]


def test_a_classifier_is_tested_on_the_units_of_the_noisy_audio(tones):
    clean, noisy = values(
        featqual.run(features="mfcc:kmeans=8", metrics=[], classifiers="dtw", snr="clean,-30", **tones)
    )
    assert clean < 0.25 < 0.4 < noisy
