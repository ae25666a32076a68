"""`score`, `wrap` and `out=False`: featqual inside a training loop."""

import os
from pathlib import Path

import numpy as np
import pytest

import featqual
from featqual.cache import spool
from tests.engine.spies import frames_seen
from tests.engine.tones import RATE, values


def made(count=48, width=3):
    random = np.random.default_rng(0)
    labels, speakers = np.arange(count) % 3, np.arange(count) // 3 % 8
    return (
        [random.standard_normal((random.integers(1, 9), width)) + each for each in labels],
        labels,
        speakers,
    )


@pytest.mark.parametrize("source", ["mfcc", "mfcc:kmeans=8"])
def test_score_gives_the_figures_of_run(tones, source):
    featqual.extract(features=source, out="frames", **tones)
    front_end = "precomputed:path=frames"
    experiment, sequences = frames_seen(front_end, **tones)
    instances, options = experiment.instances, {"metrics": "q3,n3,abx", "classifiers": "hmm,dtw"}
    scored = featqual.score({"mine": sequences}, instances.label, speakers=instances.speaker, **options)
    ran = featqual.run(features=front_end, **options, **tones)
    assert [(each.measure, each.estimate.value, each.estimate.high) for each in scored.results] == [
        (each.measure, each.estimate.value, each.estimate.high) for each in ran.results
    ]
    assert scored.verdict.sentence == ran.verdict.sentence.replace(ran.results[0].features, "mine")


def test_score_writes_nothing_and_prints_nothing(capfd, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 10)
    monkeypatch.setattr("tempfile.TemporaryFile", None)
    monkeypatch.setattr("featqual.execution.progress.LOG_SECONDS", 0)
    sequences, labels, speakers = made()
    experiment = featqual.score(
        {"a, b: c": sequences, "Base": [each[:, :1] for each in sequences]}, labels, speakers
    )
    assert capfd.readouterr() == ("", "")
    assert experiment.path is None
    assert not [*Path().iterdir(), *Path(os.environ["FEATQUAL_CACHE"]).iterdir()]
    assert {each["features"] for each in experiment.to_dict()["results"]} == {"a, b: c", "Base"}
    assert all(
        "Base" in experiment.report(format) for format in ("table", "html", "latex", "csv", "markdown")
    )


def test_score_takes_tensors_with_gradients():
    torch = pytest.importorskip("torch")
    sequences, labels, speakers = made()
    tensors = [torch.tensor(each, dtype=torch.bfloat16, requires_grad=True) * 2 for each in sequences]
    arrays = [each.detach().float().numpy() for each in tensors]
    given = featqual.score({"mine": tensors}, torch.tensor(labels), list(torch.tensor(speakers)))
    assert values(given) == values(featqual.score({"mine": arrays}, labels, speakers))
    assert given.corpus.classes == ["0", "1", "2"]


def test_score_takes_one_vector_an_instance_and_further_columns():
    sequences, labels, speakers = made()
    vectors, sex = np.array([each.mean(axis=0) for each in sequences]), ["fm"[each % 2] for each in speakers]
    options = {"metadata": {"sex": sex}, "test": "sex=f", "metrics": []}
    flat, framed = (
        featqual.score({"x": each}, labels, speakers, **options) for each in (vectors, vectors[:, None])
    )
    assert values(flat) == values(framed)
    assert 0 < values(flat)[0] < 0.4


def test_score_never_tests_frames_against_their_own_copy():
    noise = list(np.random.default_rng(0).standard_normal((60, 5, 3)))
    twice = featqual.score({"x": noise * 2}, np.arange(120) % 2, metrics=[], classifiers="dtw")
    assert values(twice)[0] > 0.35 and "120 instances have the same frames" in twice.report()


def test_score_does_not_take_a_class_of_equal_frames_for_copies():
    one_for_each_class = list(np.random.default_rng(0).standard_normal((2, 5, 3)))
    scored = featqual.score({"x": one_for_each_class * 10}, [0, 1] * 10, metrics=[], classifiers="dtw")
    assert values(scored)[0] == 0 and "same frames" not in scored.report()


def test_score_keeps_the_users_columns_and_invents_none():
    sequences, labels, speakers = made()
    plain = featqual.score({"x": sequences}, labels, speakers)
    assert not {"recording", "start", "end", "duration"} & set(plain.instances.table)
    assert plain.results[0].components["features"] == []

    names = ("id", "recording", "start", "end", "duration")
    metadata = {name: [f"{name}{row % 6}" for row in range(len(labels))] for name in names}
    scored = featqual.score({"x": sequences}, labels, speakers, metadata=metadata)
    assert {name: getattr(scored.instances, name) for name in names} == metadata
    assert values(scored) == values(plain)
    assert "duration5" in scored.report(per="duration")
    assert all(scored.report(format, suspects=3) for format in ("table", "html", "latex", "json", "markdown"))
    by_recording = featqual.score({"x": sequences}, labels, metadata=metadata, split="recording", folds=6)
    assert len(set(zip(by_recording.instances.recording, by_recording.instances.fold, strict=True))) == 6


def test_score_takes_speakers_from_the_metadata_unless_they_are_given():
    sequences, labels, speakers = made()
    given = featqual.score({"x": sequences}, labels, speakers)
    assert values(featqual.score({"x": sequences}, labels, metadata={"speaker": speakers})) == values(given)
    both = featqual.score({"x": sequences}, labels, speakers, metadata={"speaker": speakers % 2})
    assert values(both) == values(given)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frames: [np.full((3, 1), 2**40)] * 48, "mine: units must be"),
        (lambda frames: frames[1:], "47 sequences for 48 labels"),
        (lambda frames: [*frames[:-1], np.ones((3, 9))], r"mine\[47\] has the shape \(3, 9\)"),
        (lambda frames: [np.ones((0, 3)), *frames[1:]], r"mine\[0\]"),
        (lambda frames: [frames[0], np.nan * frames[1], *frames[2:]], r"mine\[1\] holds NaN"),
    ],
)
def test_score_names_the_sequence_that_is_wrong(change, cause):
    sequences, labels, _ = made()
    with pytest.raises(featqual.InputError, match=cause):
        featqual.score({"mine": change(sequences)}, labels)


def test_a_run_without_a_file_writes_nothing(tones):
    before = set(Path().rglob("*"))
    assert featqual.run(features="mfcc", out=False, **tones).path is None
    assert set(Path().rglob("*")) == before
    assert not list(Path(os.environ["FEATQUAL_CACHE"]).iterdir())


def test_a_wrapped_function_scores_as_its_front_end_does(tones):
    mfcc = featqual.create("features", "mfcc")
    mine = featqual.wrap(
        lambda audio: mfcc.extract(audio, RATE).values, hop=0.01, offset=0.0125, name="My MFCC"
    )
    experiment = featqual.run(features=[mine, "mfcc"], metrics="q3,n3", classifiers="hmm,dtw", **tones)
    assert values(experiment)[:4] == pytest.approx(values(experiment)[4:])
    assert experiment.results[0].features == "My MFCC"


def test_a_wrapped_function_hears_its_own_rate():
    frames = featqual.wrap(lambda audio: audio.reshape(-1, 320), hop=0.02, rate=16000).extract(
        np.ones(RATE), RATE
    )
    assert frames.values.shape == (50, 320)
    np.testing.assert_allclose(frames.times, 0.01 + 0.02 * np.arange(50))


def test_a_function_that_puts_time_last_is_caught(tones):
    with pytest.raises(featqual.InputError, match="Put time first"):
        featqual.run(features=featqual.wrap(lambda audio: np.ones((80, len(audio) // 80)), hop=0.01), **tones)


@pytest.mark.parametrize("through_a_function", [False, True])
def test_a_module_is_left_as_it_was_and_is_never_cached(tones, through_a_function):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)

    class Encoder(torch.nn.Sequential):
        def forward(self, audio):
            assert not torch.is_grad_enabled()
            return super().forward(audio.unfold(0, 80, 80)).abs()

    model = Encoder(torch.nn.Linear(80, 6), torch.nn.BatchNorm1d(6), torch.nn.Dropout(0.5), torch.nn.Tanh())
    model[3].eval()
    mine = featqual.wrap(
        (lambda audio: model(torch.tensor(audio))) if through_a_function else model, hop=0.01
    )

    def q3():
        return values(featqual.run(features=mine, metrics="q3", classifiers=[], **tones))

    first = q3()
    assert [each.training for each in model.modules()] == [True, True, True, True, False]
    assert model[1].num_batches_tracked == 0
    assert q3() == first
    torch.nn.init.normal_(model[0].weight)
    assert q3() != first
