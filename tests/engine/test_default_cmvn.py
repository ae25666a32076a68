"""A default `cmvn` never erases the label, a typed one that does is warned of, and `none` is obeyed."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest
import soundfile

import featqual
from featqual.components.options import validate_options
from featqual.procedures.default_cmvn import cmvn_cautions, cmvn_notes, settle_cmvn
from featqual.registry import Named, Registry, resolve
from tests.engine.tones import RATE
from tests.features.material import voice
from tests.support import cli

REGISTRY = Registry()


def settled(features, speakers, *, named=True, one_file=False, sampled=None):
    """The `cmvn` of each part, the notes and the cautions. Each of `speakers` is a text of their classes."""
    rows = [
        (label, f"s{speaker}" if named else "", f"{speaker}-{0 if one_file else take}")
        for speaker, labels in enumerate(speakers)
        for take, label in enumerate(labels)
    ]
    columns = map(featqual.Column.of, zip(*rows, strict=True))
    population = featqual.Table(dict(zip(("label", "speaker", "recording"), columns, strict=True)))
    recordings = sampled or population.text("recording").names
    sample = SimpleNamespace(
        population=population, has_speakers=named, recordings=recordings, speaker_is_label=False
    )
    (chosen,) = resolve("features", features, REGISTRY)
    prepared = [Named(chosen.label, settle_cmvn(chosen.component, [sample]), chosen.specs)]
    scopes = [part.processing.cmvn for part in prepared[0].component.parts]
    return scopes, list(cmvn_notes(prepared, sample)), list(cmvn_cautions(prepared, sample))


@pytest.mark.parametrize(
    ("speakers", "belongs"),
    [
        (["aaaa", "bbbb"] * 3, True),
        (["a", "b"] * 3, True),
        (["aaaa", "bbbb", "aaaa", "bbbb", "abab", "ab" * 50], True),
        (["aaaaaaaaab", "bbbbbbbbba"] * 3, True),
        (["aaaa", "bbbb", "abab", "abab", "abab", "abab"], False),
        (["abcd"] * 6, False),
        (["aaaaaaaaab"] * 4 + ["aaaaaaaaaa"] * 2, False),
        (["aabb"], False),
    ],
)
def test_where_the_label_belongs_to_the_speaker(speakers, belongs):
    scopes, notes, cautions = settled("mfcc+pitch", speakers)
    assert (scopes, bool(notes), cautions) == (["scale", "corpus" if belongs else "speaker"], belongs, [])
    for cmvn in ("speaker", "recording"):
        scopes, notes, cautions = settled(f"pitch:cmvn={cmvn}", speakers)
        assert (scopes, notes, bool(cautions)) == ([cmvn], [], belongs)


def test_what_counts_is_the_audio_that_a_speakers_mean_is_taken_over():
    one_each = [f"{speaker}-{speaker % 3}" for speaker in range(6)]
    assert settled("pitch", ["abc"] * 6, sampled=one_each)[0] == ["corpus"]
    assert settled("pitch", ["abc"] * 6, one_file=True)[0] == ["speaker"]


def test_without_speakers_only_recordings_of_several_instances_own_a_label():
    def cautions(speakers, **options):
        return settled("mfcc:cmvn=recording", speakers, named=False, **options)[2]

    assert "Most recordings have one class" in cautions(["aaaa", "bbbb"] * 3, one_file=True)[0]
    assert not cautions(["aaaa", "bbbb"] * 3)
    assert not cautions(["aa", "ab", "ba", "bb", "aa"], one_file=True)
    assert "speakers are unknown" in settled("pitch", ["ab"] * 3, named=False)[1][0]


def test_pitch_tells_low_voices_from_high_ones_by_default():
    random = np.random.default_rng(0)
    Path("voices").mkdir()
    for speaker, take in np.ndindex(4, 2):
        f0 = (
            (110, 220)[speaker % 2]
            * random.uniform(0.9, 1.1)
            * np.linspace(1, random.uniform(0.9, 1.1), 1600)
        )
        soundfile.write(f"voices/{'mf'[speaker % 2]}_s{speaker}_{take}.wav", voice(f0, RATE), RATE)
    pattern = "{label}_{speaker}_{take}.wav"
    experiment = featqual.run(
        "voices", "pitch,pitch:cmvn=speaker", [], "dtw", pattern=pattern, out=False, jobs=1
    )
    default, typed = (result.estimate.value for result in experiment.results)
    assert default < 0.1 < 0.3 < typed
    assert any("In pitch, the default cmvn=speaker gave way" in note for note in experiment.notes)
    assert any("errors of pitch:cmvn=speaker may be" in caution for caution in experiment.cautions)


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("pitch:cmvn=none", ["none"]),
        ("mfcc:CMVN=None+pitch", ["none", "speaker"]),
        (featqual.create("features", "pitch:cmvn=none"), ["none"]),
        (featqual.FrontEnd.of(featqual.create("features", "pitch"), cmvn="none"), ["none"]),
        (featqual.FrontEnd.of(featqual.create("features", "pitch:cmvn=none"), deltas=1), ["none"]),
    ],
)
def test_a_typed_none_is_obeyed_and_kept_in_the_label(features, expected):
    (chosen,) = resolve("features", features, REGISTRY)
    assert settled(features, ["ab"] * 3)[0] == settled(chosen.label, ["ab"] * 3)[0] == expected
    assert "cmvn" in map(str.lower, chosen.specs[0].options)


def test_none_is_a_choice_where_an_option_lists_it():
    @dataclass
    class Options:
        window: Literal["none", "hann"] | None = None

    assert validate_options(Options, {"window": "none"}) == {"window": "none"}


def test_plugins_show_gives_the_true_default():
    assert "cmvn=speaker" in cli("plugins", "show", "pitch").out
