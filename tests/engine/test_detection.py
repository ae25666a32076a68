"""The equal error rate and misses, unknown words and keywords."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtri

import featqual
from featqual.report.figures import detection as det_figure
from featqual.report.report import Report
from featqual.scoring.detection import CURVE_RATES, Detection, detect
from tests.engine.tones import flags, write_tones
from tests.support import cli, shared

WORDS = "abcdef"


def trials(costs, labels, label):
    """Whether each tested instance is a target of this class, and its score."""
    rows = []
    for row, own in zip(costs.tolist(), labels.tolist(), strict=True):
        others = min(cost for other, cost in enumerate(row) if other != label)
        if np.isfinite([row[label], others, row[own] if own >= 0 else 0]).all():
            rows.append((own == label, others - row[label]))
    return rows


def plain_curve(rows):
    targets = [score for is_target, score in rows if is_target]
    impostors = [score for is_target, score in rows if not is_target]
    points = [(0, 1)]
    for threshold in sorted({score for _, score in rows}, reverse=True):
        accepted = sum(score >= threshold for score in impostors)
        points.append((accepted / len(impostors), sum(score < threshold for score in targets) / len(targets)))
    return np.array(points).T


def sklearn_curve(rows):
    false_alarms, hits, _ = pytest.importorskip("sklearn.metrics").roc_curve(*zip(*rows, strict=True))
    return false_alarms, 1 - hits


def expected(costs, labels, rate, keywords=None, curve=plain_curve):
    """The means of the equal error rate and of the misses."""
    figures = []
    for label in keywords or range(costs.shape[1]):
        rows = trials(costs, labels, label)
        if len({is_target for is_target, _ in rows}) == 2:
            false_alarms, misses = curve(rows)
            figures.append(
                [np.interp(0, false_alarms - misses, misses), np.interp(rate, false_alarms, misses)]
            )
    return np.mean(figures, axis=0)


def words(seed=0, speakers=6, takes=4, noise=1.5):
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(size=(len(WORDS), 4, 3))
    cells = list(np.ndindex(len(WORDS), speakers, takes))
    frames = [centres[word] + noise * random.normal(size=(4, 3)) for word, _, _ in cells]
    return frames, [WORDS[word] for word, _, _ in cells], [f"s{speaker}" for _, speaker, _ in cells]


def scored(speakers=6, **options):
    frames, labels, voices = words(speakers=speakers)
    return featqual.score({"good": frames, "poor": words(1, speakers, noise=3)[0]}, labels, voices, **options)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([2, 5, 10**6]), st.sampled_from([0.01, 0.1, 0.25, 0.5]))
def test_detection_equals_a_plain_loop_with_ties_and_gaps(seed, levels, rate):
    random = np.random.default_rng(seed)
    labels = np.arange(40) % 5 - 1
    costs = random.integers(0, levels, (40, 4)).astype(np.float32)
    costs[random.random(costs.shape) < 0.1] = np.inf
    errors = detect(costs, labels, np.arange(40) % 3, 3, Detection((), rate)).errors
    assert [errors["eer"][-1], errors["misses"][-1]] == pytest.approx(expected(costs, labels, rate))


def test_a_dropped_group_moves_the_figures_about_as_finding_them_again_does():
    random = np.random.default_rng(0)
    labels, groups = np.arange(12000) % 3, np.arange(12000) // 2000
    costs = (random.normal(size=(12000, 3)) - (1 + groups[:, None] / 5) * np.eye(3)[labels]).astype(
        np.float32
    )
    detection = Detection((), 0.05)
    for kind, values in detect(costs, labels, groups, 6, detection).errors.items():
        again = [
            detect(costs[kept], labels[kept], groups[kept], 6, detection).errors[kind][-1]
            for kept in (groups != group for group in range(6))
        ]
        assert values[:-1] == pytest.approx(again, abs=0.15 * np.ptp(again))


@pytest.mark.parametrize("classifier", ["hmm", "dtw", "dtw:templates=2", "linear", "duration"])
def test_the_figures_are_those_of_scikit_learns_roc(classifier):
    experiment = scored(classifiers=classifier, unknown="e,f", keywords="a,c", false_alarms=0.05)
    result, item = experiment.results[0], experiment.to_dict()["results"][0]
    figures = expected(result.costs, experiment.instances.label, 0.05, [0, 2], sklearn_curve)
    assert [item["eer"], item["misses"]] == pytest.approx(figures)
    assert item["eer_low"] < item["eer"] < item["eer_high"] and item["misses_low"] < item["misses"]
    assert result.curve[60] == pytest.approx(
        expected(result.costs, experiment.instances.label, CURVE_RATES[60], [0, 2])[1]
    )
    assert (experiment.verdict.error, experiment.corpus.classes, item["left_out"]) == ("eer", list("abcd"), 0)


@pytest.mark.parametrize(
    "options",
    [
        {"classifiers": "hmm,dtw,dtw:templates=2,linear", "metrics": "q3,n3,abx"},
        {"classifiers": "knn", "normalisers": "nnts:points=2:hidden=4:steps=5"},
        {"split": "instance"},
        {"test": "speaker=s0,s1"},
    ],
)
def test_unknown_words_change_nothing_for_the_classes(options):
    frames, labels, voices = words()
    frames = [
        np.tile(100 * each, (5, 1)) if label > "d" else each
        for each, label in zip(frames, labels, strict=True)
    ]
    voices = [f"r{voice}" if label == "f" else voice for voice, label in zip(voices, labels, strict=True)]
    alone = featqual.score({"mine": frames}, labels, voices, classes="a,b,c,d", **options)
    among = featqual.score({"mine": frames}, labels, voices, classes="a,b,c,d", unknown="*", **options)
    known = among.instances.label >= 0
    assert not known.all() and (among.instances.fold[~known] >= 0).all()
    for first, second in zip(alone.results, among.results, strict=True):
        assert second.estimate.value == pytest.approx(first.estimate.value)
        if first.costs is not None:
            np.testing.assert_allclose(second.costs[known], first.costs, rtol=1e-3, atol=1e-4)


@dataclass(frozen=True)
class Level(featqual.FeatureSystem):
    name = "level"

    def extract(self, audio, rate):
        frames = audio[: len(audio) // 80 * 80].reshape(-1, 80)
        return featqual.Frames(frames.std(axis=1, keepdims=True), (np.arange(len(frames)) + 0.5) * 80 / rate)


@pytest.mark.parametrize("together", [False, True], ids=["a file each", "one recording"])
def test_no_fit_hears_an_unknown_word(together):
    random, rows = np.random.default_rng(0), ["path,label,speaker,start,end"]
    for speaker in range(5):
        sounds = [level * random.standard_normal(1600) for level in (0.01, 0.02, 0.03, 0.2)]
        for place, sound in enumerate(sounds):
            path, start = (f"{speaker}.wav", 0.2 * place) if together else (f"{speaker}-{place}.wav", 0)
            soundfile.write(path, np.concatenate(sounds) if together else sound, 8000)
            rows.append(f"{path},{'abcx'[place]},s{speaker},{start:.1f},{start + 0.2:.1f}")
    Path("words.csv").write_text("\n".join(rows))
    features = {
        "mean": featqual.FrontEnd.of(Level(), cmvn="corpus"),
        "units": featqual.FrontEnd.of(Level(), kmeans=4),
    }
    featqual.run("words.csv", features, "none")  # whose cached frames must not serve the next run
    fits = featqual.run("words.csv", features, "none", unknown="x", per_class=3).front_ends
    assert fits["mean"].fit.shift_and_scale[0, 0] == pytest.approx(0.02, abs=0.002)
    codebook = fits["units"].fit.to_arrays()
    assert (codebook["centres"] + codebook["origin"]).max() < 0.05


@pytest.mark.parametrize(
    ("options", "classes", "unknown"),
    [
        ({"unknown": "[e-f]"}, "abcd", "ef"),
        ({"unknown": "*", "classes": "a,b,c"}, "abc", "def"),
        ({"unknown": "*", "top": 4}, "abcd", "ef"),
        ({"unknown": "a", "top": 3}, "bcd", "a"),
        ({"unknown": "d", "classes": "a,b,c,d"}, "abc", "d"),
    ],
)
def test_which_labels_are_unknown(options, classes, unknown):
    corpus = scored(**options).to_dict()["corpus"]
    assert (corpus["classes"], corpus["unknown"]) == (list(classes), list(unknown))


def test_an_unknown_word_may_occur_once():
    frames, labels, voices = words()
    assert featqual.score({"mine": frames}, ["x", *labels[1:]], voices, unknown="x").corpus.unknown == ["x"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"unknown": "c,d,e,f"}, "at least three trained classes"),
        ({"unknown": "*"}, "--classes or --top"),
        ({"unknown": "*", "classes": "a,b,c,d,e,f"}, "no instance to test as an impostor"),
        ({"unknown": "g*"}, "has no label 'g"),
        ({"keywords": "g"}, "no class 'g'"),
        ({"keywords": "a", "unknown": "a"}, "must be trained"),
        ({"false_alarms": 1}, "0.01 is for 1 %"),
        ({"false_alarms": 0}, "above 0"),
        ({"by": "eer", "classifiers": "none"}, "needs a classifier"),
    ],
)
def test_what_cannot_be_detected_is_refused(options, cause):
    with pytest.raises(featqual.InputError, match=cause):
        scored(**options)


def test_too_few_impostors_get_a_caution():
    assert "Too few impostors for 1 % false alarms: a class has 120" in scored(by="misses").cautions[0]
    assert scored(by="misses", false_alarms=0.05).cautions == []


@pytest.mark.parametrize("speakers", [3, 6])
@pytest.mark.parametrize("by", ["eer", "misses"])
def test_the_verdict_versus_and_per_rest_on_it(by, speakers):
    experiment = scored(speakers, by=by, unknown="f", false_alarms=0.1)
    document = experiment.to_dict(versus="good", per="speaker")
    good, poor = document["results"]
    assert document["verdict"]["error"] == by and experiment.verdict.ranking == [0, 1]
    assert document["versus"][0]["difference"] == pytest.approx(poor[by] - good[by])
    own = experiment.instances.speaker == 0
    figures = expected(experiment.results[0].costs[own], experiment.instances.label[own], 0.1)
    assert [document["per"][0]["eer"], document["per"][0]["misses"]] == pytest.approx(figures)
    assert f"{100 * document['per'][0][by]:.1f} [" in experiment.report(per="speaker").split("Per speaker")[1]


def test_a_stored_run_keeps_all_of_it(monkeypatch):
    monkeypatch.setattr("featqual.record.layout.SMALL_MATRIX", 20)
    monkeypatch.setattr("featqual.scoring.error_rates.MOST_COSTS_KEPT", 20)
    tones = write_tones(Path("tones"), classes=4)
    arguments = [
        "--features",
        "mfcc,plp",
        "--unknown",
        "c3",
        "--keywords",
        "c0",
        "--by",
        "misses",
        "--snr",
        "clean,0",
    ]
    printed = json.loads(cli("run", *flags(tones), *arguments, "--format", "json").out)
    experiment = featqual.load(printed["path"])
    assert experiment.to_dict() == printed and printed["verdict"]["condition"] == "all"
    assert set(experiment.instances.unknown) == {"", "c3"}
    assert "misses at 1 % false alarms" in experiment.report(per="speaker", suspects=3, classes=True)
    assert 'alt="det"' in experiment.report("html")
    repeated = json.loads(cli(*shlex.split(experiment.provenance.command)[1:], "--format", "json").out)
    assert repeated["results"] == printed["results"]
    other = featqual.run(features="mfcc", unknown="c3", keywords="c1", snr=0, false_alarms=0.5, **tones)
    assert other.to_dict()["results"][0]["misses"] != printed["results"][2]["misses"]


def test_the_det_figure_is_on_probit_axes():
    experiment = scored()
    (chart,) = det_figure.det(Report(experiment))
    x, y = chart.figure.axes[0].lines[1].get_data()
    place = np.abs(x - ndtri(CURVE_RATES[60])).argmin()
    assert (x[place], y[place]) == pytest.approx(ndtri([0.1, experiment.results[0].curve[60]]))


def test_tune_searches_by_it():
    tones = write_tones(Path("tones"), classes=4, speakers=10, takes=2, spread=1.3)
    experiment = featqual.tune(features="mfcc:order=2..3", trials=1, unknown="c3", **tones)
    (trial,) = experiment.tune.trials
    again = featqual.run(
        features=trial.features, unknown="c3", speakers=experiment.tune.search_speakers, **tones
    )
    assert experiment.verdict.error == "eer" and trial.score == pytest.approx(
        again.to_dict()["results"][0]["eer"]
    )


def test_on_real_words_among_unknown_ones():
    shared("corpora", "fsdd")
    experiment = featqual.run("fsdd", "mfcc", per_class=30, unknown="7,8,9", false_alarms=0.05, out=False)
    (item,) = experiment.to_dict()["results"]
    figures = expected(experiment.results[0].costs, experiment.instances.label, 0.05, curve=sklearn_curve)
    assert [item["eer"], item["misses"]] == pytest.approx(figures)
