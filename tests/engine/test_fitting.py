"""Where and on what a front end is fitted, and `Experiment.front_end`, which hands it over."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import featqual
from featqual.extraction.collection import Collector
from tests.engine.tones import RATE, write_tones

FIXTURES = Path(__file__).with_name("formats")
MFCC = featqual.create("features", "mfcc")
AUDIO = np.random.default_rng(0).uniform(-0.5, 0.5, RATE // 4)


@dataclass(frozen=True)
class Squared(featqual.Condition):
    name = "squared"

    def apply(self, audio, rate, context):
        return audio * abs(audio)


@dataclass(frozen=True)
class Nothing(featqual.CorpusMetric):
    name = "nothing"
    higher_is_better = True

    def score(self, trial):
        return 0.0


@pytest.fixture
def few(tmp_path):
    """Eight recordings of two speakers."""
    return write_tones(tmp_path / "few", classes=2, speakers=2, takes=2) | {"jobs": 1, "progress": False}


def quick(features, **options):
    return featqual.run(features=features, metrics=[Nothing], classifiers=[], **options)


def both_sides(features, **options):
    """The run, and the frames of every recording on the test side and on the training side."""
    seen = []

    @dataclass(frozen=True)
    class Spy(Nothing):
        reads = "both"

        def score(self, trial):
            rows = np.arange(len(trial.labels))
            seen[:] = [list(side.take(rows)) for side in (trial.tests, trial.references)]
            return 0.0

    return featqual.run(features=features, metrics=[Spy], classifiers=[], out=False, **options), *seen


@pytest.mark.parametrize("matched", [False, True])
@pytest.mark.parametrize("cmvn", ["corpus", "scale"])
def test_the_shift_and_scale_are_those_of_what_training_hears(few, cmvn, matched):
    options = {"conditions": Squared, "matched": matched, **few}
    _, raw_tests, raw_training = both_sides("mfcc", **options)
    _, tests, training = both_sides(f"mfcc:cmvn={cmvn}", **options)
    heard = np.vstack(raw_training)
    shift, scale = (heard.mean(0), heard.std(0)) if cmvn == "corpus" else (0, np.sqrt(heard.var(0).mean()))
    np.testing.assert_allclose(np.vstack(tests), (np.vstack(raw_tests) - shift) / scale, atol=1e-4)
    np.testing.assert_allclose(np.vstack(training), (heard - shift) / scale, atol=1e-4)


def test_nothing_is_fitted_on_the_tested_recordings_even_from_the_cache(few):
    for tested, trained in ("s0", "s1"), ("s1", "s0"):
        experiment = quick("mfcc:cmvn=corpus", test=f"speaker={tested}", **few)
        files = sorted(Path(few["corpus"]).glob(f"*_{trained}_*"))
        frames = experiment.front_end("mfcc:cmvn=corpus").extract([soundfile.read(f)[0] for f in files], RATE)
        values = np.vstack([each.values for each in frames])
        np.testing.assert_allclose([values.mean(0), values.std(0) - 1], 0, atol=1e-4)


def test_a_matched_condition_gives_the_units_of_files_that_were_made_so(few):
    class Reversed(featqual.Condition):
        name = "reversed"

        def apply(self, audio, rate, context):
            return audio[::-1] * (-1.0) ** np.arange(len(audio))

    _, matched, _ = both_sides("mfcc:kmeans=4", conditions=Reversed, matched=True, **few)
    for file in Path(few["corpus"]).iterdir():
        soundfile.write(file, Reversed().apply(soundfile.read(file)[0], RATE, None), RATE, "FLOAT")
    _, beforehand, _ = both_sides("mfcc:kmeans=4", **few)
    assert np.mean(np.vstack(matched) == np.vstack(beforehand)) > 0.95


def test_the_cache_tells_fits_apart_by_their_condition(few):
    def shift(**options):
        return quick("mfcc:cmvn=corpus", **few, **options).front_ends["mfcc:cmvn=corpus"].fit.shift_and_scale

    clean = shift(snr="0")
    assert not np.allclose(shift(snr="0,clean", matched=True), clean, atol=0.01)
    np.testing.assert_array_equal(shift(snr="clean,0", matched=True), clean)
    np.testing.assert_array_equal(
        shift(snr="0,clean", matched=True), shift(snr="0", matched=True, cache=False)
    )


def test_a_studys_first_stage_is_not_answered_from_another_fit(few, monkeypatch):
    heard = []

    def correlations(components, normaliser, source, *_):
        heard.append(source.take(np.arange(len(source.lengths))).values)
        return np.ones((1, 2, 2))

    monkeypatch.setattr("featqual.procedures.metric_study.correlations", correlations)
    for matched in (False, True, True):
        featqual.study(features="mfcc:cmvn=corpus", metrics="q3", snr="-20", matched=matched, **few)
    unmatched, matched = (abs(values.mean(axis=0)).max() for values in heard)
    assert matched < 1e-4 < 0.1 < unmatched


@pytest.mark.parametrize("text", ["mfcc:cmvn=corpus", "mfcc:cmvn=scale", "mfcc:kmeans=4", "mfcc+lfcc"])
def test_what_must_be_fitted_is_not_fitted_on_one_recording(text):
    with pytest.raises(featqual.InputError, match=r"Experiment\.front_end"):
        featqual.create("features", text).extract(AUDIO, RATE)


def test_one_recordings_frames_are_checked_and_lose_their_padding():
    def with_deltas(values):
        return featqual.FrontEnd.of(featqual.wrap(lambda _: values, hop=0.01), deltas=1).extract(AUDIO, RATE)

    assert with_deltas(np.arange(3000.0)).values.shape == (25, 2)
    with pytest.raises(featqual.PluginError, match="NaN"):
        with_deltas(np.full(25, np.nan))


def test_a_front_end_gives_what_extract_writes_from_a_new_a_cached_and_a_loaded_run(few, monkeypatch):
    names = [
        "plp:order=6",
        "mfcc:deltas=1+lfcc:cmvn=speaker+plp:cmvn=recording:deltas=1",
        "mfcc+plp:kmeans=5",
    ]
    files = sorted(Path(few["corpus"]).glob("*_s0_*"))
    soundfile.write(files[0], np.pad(soundfile.read(files[0])[0] + 0.02, 800), RATE)
    few |= {"rate": 6000}
    for number, name in enumerate(names):
        featqual.extract(features=name, out=str(number), **few)
    options = {"features": names, "metrics": [], "classifiers": "hmm", **few}
    new = featqual.run(**options)
    monkeypatch.setattr(Collector, "collect", lambda *_: pytest.fail("extracted again"))
    cached = featqual.run(**options)
    for experiment in new, cached, featqual.load(new.path):
        for number, name in enumerate(names):
            frames = experiment.front_end(name).extract([soundfile.read(file)[0] for file in files], RATE)
            for file, own in zip(files, frames, strict=True):
                written = np.load(f"{number}/{file.stem}.npz")
                assert own.values.dtype == written["values"].dtype
                np.testing.assert_allclose(own.values, written["values"], atol=1e-5)
                np.testing.assert_allclose(own.times, written["times"])


def test_a_front_end_hears_the_runs_channel(few):
    front_end = quick("plp", channel=1, out=False, **few).front_end("plp")
    stereo, mono = (front_end.extract(audio, RATE).values for audio in (np.c_[AUDIO, AUDIO**2], AUDIO))
    np.testing.assert_array_equal(stereo, mono)


def test_an_object_is_given_back_but_never_mistaken_for_the_plugin_of_its_name(few):
    class Doubled(type(MFCC)):
        def extract(self, audio, rate):
            frames = super().extract(audio, rate)
            return featqual.Frames(2 * frames.values, frames.times)

    experiment = quick([Doubled(order=5), "mfcc:order=05"], **few)
    doubled, plain = (
        experiment.front_end(name).extract(AUDIO, RATE).values for name in experiment.front_ends
    )
    np.testing.assert_allclose(doubled, 2 * plain, atol=1e-5)
    for stored in featqual.load(experiment.path), pickle.loads(pickle.dumps(experiment)):
        with pytest.raises(featqual.InputError, match="Make it a plugin"):
            stored.front_end("mfcc:order=5")


PLUGIN = """
from dataclasses import dataclass, replace
from pathlib import Path
import featqual

Path("loaded").touch()

@dataclass(frozen=True)
class Loud(featqual.FeatureSystem):
    name = "loud"
    gain: float = 1.0

    def prepare(self, recordings):
        return replace(self, gain=float(len(recordings)))

    def extract(self, audio, rate):
        frames = featqual.create("features", "mfcc").extract(audio, rate)
        return featqual.Frames(self.gain * frames.values, frames.times)

@dataclass(frozen=True)
class Secret(Loud):
    name = "secret"

    def prepare(self, recordings):
        object.__setattr__(self, "learnt", len(recordings))
        return self

@featqual.hookimpl
def featqual_feature_systems():
    return [Loud, Secret]
"""


def test_a_plugin_file_is_loaded_only_when_the_caller_names_it(few):
    Path("mine.py").write_text(PLUGIN)
    experiment = quick("loud,secret,mfcc", plugins=["mine.py"], **few)
    Path("loaded").unlink()
    loaded = featqual.load(experiment.path)
    with pytest.raises(featqual.InputError, match="plugins="):
        loaded.front_end("loud")
    assert not Path("loaded").exists()
    plain = loaded.front_end("mfcc").extract(AUDIO, RATE).values
    for front_end in experiment.front_end("loud"), loaded.front_end("loud", plugins="mine.py"):
        np.testing.assert_allclose(front_end.extract(AUDIO, RATE).values, 8 * plain, atol=1e-4)
    with pytest.raises(featqual.InputError, match="does not keep"):
        loaded.front_end("secret", plugins="mine.py")


def test_what_has_no_frames_for_other_audio_is_refused(few):
    featqual.extract(features="mfcc", out="frames", **few)
    wrapped = featqual.wrap(lambda audio: audio[::80], hop=0.01, name="mfcc")
    experiment = quick([wrapped, "precomputed:path=frames", "plp"], out=False, **few)
    causes = {"mfcc": "wrapped function", "precomputed:path=frames": "stored frames", "pl": "plp"}
    for name, cause in causes.items():
        with pytest.raises(featqual.InputError, match=cause):
            experiment.front_end(name)
    bad_audio = [
        (np.zeros((2, 800)), "shape"),
        ([], "shape"),
        (np.ones(800, np.int16), "floats"),
        ([np.nan], "NaN"),
    ]
    for audio, cause in bad_audio:
        with pytest.raises(featqual.InputError, match=cause):
            experiment.front_end("plp").extract(np.array(audio), RATE)


@pytest.mark.parametrize(
    ("file", "unfitted", "fitted"),
    [("v1-sweep", "mfcc:order=8", "mfcc:deltas=1+pitch"), ("v2-units", "plp", "mfcc:kmeans=8")],
)
def test_an_earlier_format_gives_what_needs_no_fit(file, unfitted, fitted):
    experiment = featqual.load(FIXTURES / f"{file}.h5")
    audio, rate = AUDIO - AUDIO.mean(), experiment.corpus.rate
    expected = featqual.create("features", unfitted).extract(audio, rate).values
    np.testing.assert_allclose(
        experiment.front_end(unfitted).extract(audio, rate).values, expected, atol=1e-4
    )
    with pytest.raises(featqual.InputError, match="Repeat the run"):
        experiment.front_end(fitted)


def test_a_front_end_keeps_the_band_that_its_run_heard(few):
    old = featqual.load(FIXTURES / "v2-units.h5")
    old = replace(old, corpus=replace(old.corpus, rate=48000))
    new = featqual.load(quick("plp", rate=48000, **few).path)
    audio = AUDIO - AUDIO.mean()
    whole_band = featqual.create("features", "plp:max_rate=48000").extract(audio, 48000).values
    for experiment in old, new:
        frames = experiment.front_end("plp").extract(audio, 48000)
        np.testing.assert_allclose(frames.values, whole_band, atol=1e-4)
