"""Bad usage gives status 2, one message with the cause, and leaves nothing behind."""

from pathlib import Path

import h5py
import pytest

import featqual
from featqual.procedures import limits
from tests.engine.tones import PATTERN, flags, write_tones
from tests.support import cli


def assert_refused(arguments, *causes):
    before = set(Path().rglob("*"))
    done = cli("run", *arguments)
    assert (done.status, done.out) == (2, "")
    assert done.err.startswith("Error: ")
    assert done.err.count("\nError: ") == 0
    assert all(cause in done.err for cause in causes), done.err
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--features mfc", "Did you mean mfcc?"),
        ("--metric q33", "Did you mean q3?"),
        ("--classifier dwt", "dtw"),
        ("--normalizer itz", "Did you mean its?"),
        ("--features mfcc:ordr=8", "Did you mean order?"),
        ("--features mfcc:delta=1", "Did you mean deltas?"),
        ("--features mfcc:order=0", "from 1"),
        ("--features mfcc:order=many", "whole number"),
        ("--features mfcc:hop=nan", "a number"),
        ("--features mfcc:deltas=3", "0 or 1 or 2"),
        ("--features mfcc:8", "key=value"),
        ("--features mfcc:order=13..8", "8..13"),
        ("--features mfcc:order=1..99999999", "limit"),
        ("--features mfcc:order=8:order=9", "twice"),
        ('--features mfcc:order="8', "quote"),
        ("--features mfcc:bands=200", "bands"),
        ("--features precomputed", "path"),
        ("--features precomputed:path=. --snr 10", "--snr"),
        ("--metric none --classifier none", "nothing to measure"),
        ("--classifier none --by multiclass", "needs a classifier"),
        ("--classifier dtw:k=3:templates=2", "Lower k"),
        ("--by best", "pair or multiclass"),
        ("--folds 1", "at least 2"),
        ("--jobs 0", "from 1"),
        ("--condition telefone", "Did you mean telephone?"),
        ("--matched", "--condition"),
        ("--features precomputed:path=. --condition telephone", "reads no audio"),
        ("--features mfcc:kmeans=8+plp:kmeans=9", "once"),
        ("--features mfcc:kmeans=4000", "distinct frames"),
        ("--features mfcc --metric pnmi --classifier none", "discrete units"),
        ("--features mfcc:kmeans=8 --metric q3 --classifier none", "cannot be scored: q3"),
        ("--snr loud", "--snr"),
        ("--snr 10 --noise absent.wav", "absent.wav"),
        ("--noise tones", "--snr"),
        ("--plugin absent.py", "absent.py"),
        ("--classes c0", "only one class"),
        ("--out tones", "folder"),
        ("--out tones/c0_s0_0.wav", "not an experiment file"),
        ("--out tones/c0_s0_0.wav --force", "not an experiment file"),
        ("--out tones/c0_s0_0.wav/run.h5", "Cannot write"),
    ],
)
def test_bad_options(tones, arguments, cause):
    assert_refused([*flags(tones), *arguments.split()], cause)


def test_force_replaces_an_experiment_or_an_empty_file_and_nothing_else(tones):
    options = {"features": "mfcc", "metrics": "none", "classifiers": "hmm", "force": True, **tones}
    with h5py.File("features.h5", "w") as file:
        file["frames"] = [1.0]
    before = Path("features.h5").read_bytes()
    with pytest.raises(featqual.InputError, match="not an experiment file"):
        featqual.run(out="features.h5", **options)
    assert Path("features.h5").read_bytes() == before

    Path("made.h5").touch()
    for seed in (1, 2):
        featqual.run(out="made.h5", seed=seed, **options)
        assert featqual.load("made.h5").provenance.options["seed"] == seed


def test_missing_empty_and_corrupt_corpora(tones):
    Path("empty").mkdir()
    assert_refused(["--corpus", "absent"], "absent")
    assert_refused(["--corpus", "empty"], "empty")
    Path("tones/c1_s2_0.wav").write_bytes(b"RIFF nonsense")
    assert_refused(flags(tones), "c1_s2_0.wav", "--skip-bad")


def test_cmvn_by_speaker_needs_speakers(tones):
    assert_refused(
        ["--corpus", "tones", "--pattern", "{label}_{rest}.wav", "--features", "mfcc:cmvn=speaker"],
        "--pattern",
    )


def test_classes_with_no_reference_across_folds(tmp_path):
    write_tones(tmp_path / "tones", classes=2, speakers=4)
    for file in Path("tones").iterdir():
        if int(file.name[1]) != int(file.name[4]) % 2:  # with two folds, each class lies inside one
            file.unlink()
    arguments = ["--corpus", "tones", "--pattern", PATTERN, "--folds", 2]
    assert_refused(arguments, "16 instances of 2 classes in 2 folds", "--split instance")
    assert cli("run", *arguments, "--split", "instance").status == 0


def test_a_job_that_cannot_fit(tones, monkeypatch):
    monkeypatch.setattr(limits, "memory_available", lambda: 10_000)
    assert_refused(flags(tones), "60 instances of 3 classes need about", "--per-class")


def test_templates_past_their_limit(tones, monkeypatch):
    monkeypatch.setattr("featqual.components.classifiers.MOST_FOR_TEMPLATES", 19)
    assert_refused([*flags(tones), "--classifier", "dtw:templates=2"], "one has 20", "--per-class")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metric": "q3"}, "Did you mean metrics?"),
        ({"split": "speakers"}, "speaker"),
        ({"features": [3]}, "not a subclass"),
    ],
)
def test_bad_keywords(options, cause):
    with pytest.raises(featqual.InputError, match=cause):
        featqual.run(**options)


def test_debug_shows_the_traceback():
    with pytest.raises(featqual.InputError):
        cli("run", "--features", "mfc", "--debug")


def test_a_message_cannot_drive_the_terminal():
    assert "\x1b" not in cli("run", "--features", "\x1b[2Jx").err
