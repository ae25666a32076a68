"""`--pattern`."""

import itertools

import pytest

from featqual.corpus.pattern import Pattern
from tests.corpus.helpers import inventory, reasons, refusal, sound, texts, words


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        (
            "{label}_{speaker}_{take}.wav",
            "deep/er/7_theo_1.WAV",
            {"label": "7", "speaker": "theo", "take": "1"},
        ),
        ("{speaker}/{item}.flac", "x/slt/a.b.flac", {"speaker": "slt", "item": "a.b"}),
        ("{speaker}/{item}", "slt/a1.flac", {"speaker": "slt", "item": "a1"}),
        ("{speaker}\\*\\{label}.wav", "ann/day1/[a].wav", {"speaker": "ann", "label": "[a]"}),
        ("{speaker}/{speaker}_{label}.wav", "a_b/a_b_c.wav", {"speaker": "a_b", "label": "c"}),
        ("_spk{speaker}.wav", "one_spk3.wav", {"speaker": "3"}),
        ("{label}_{speaker}.wav", "a_b/c.wav", None),
        ("{speaker}/{label}.wav", "a.wav", None),
        ("{label}.wav", "a.flac", None),
        ("{speaker:2}{item:3}{label:1}*", "wav/03a01Fa.wav", {"speaker": "03", "item": "a01", "label": "F"}),
        ("{label}{take:2}.wav", "yes07.wav", {"label": "yes", "take": "07"}),
        ("{speaker:2}_{label}", "103_a.wav", None),
        ("{x}/{label}_{x}_{}.wav", "1/a_2_3.wav", {"x": "1", "label": "a"}),
        ("{speaker}_{item}.wav", "ann_1.(audio)", {"speaker": "ann", "item": "1"}),
    ],
)
def test_patterns(pattern, path, expected):
    assert Pattern(pattern).match(path) == expected


@pytest.mark.parametrize(
    "pattern",
    ["{label", "{label}{speaker}.wav", "{label}{x:1}*", "*.wav", "{label:0}", "{label}_{speakers}.wav"],
)
def test_unusable_patterns(pattern):
    assert pattern in refusal(Pattern, pattern)


@pytest.mark.parametrize("extension", [".wav", ""])
def test_a_name_that_fits_in_two_ways_is_read_as_the_others_suggest(extension):
    words()
    for name in ("noise", "thank_you_ann_1", "a_mary_jo_1"):
        sound(f"c/{name}.wav")
    found = inventory("c", pattern="{label}_{speaker}_{take}" + extension)
    assert reasons(found) == {"noise.wav": "does not match the pattern"}
    pairs = set(zip(texts(found, "label"), texts(found, "speaker"), strict=True))
    assert pairs == {*itertools.product("ab", ["ann", "bob"]), ("thank_you", "ann"), ("a", "mary_jo")}
    assert "a_mary_jo_1.wav in more than one way, as it does 1 more" in found.cautions[0]


def test_a_pattern_that_matches_nothing_shows_the_paths():
    words()
    assert "a_ann_0.wav" in refusal(inventory, "c", pattern="{label}-{speaker}.wav")


def test_every_field_is_a_column_but_takes_no_reserved_name():
    sound("c/a-x-7-home.wav")
    found = inventory("c", pattern="{label:1}-{Day}-{start}-{origin}.wav")
    assert [texts(found, name) for name in ("day", "start", "start_2", "origin", "origin_2")] == [
        ["x"],
        ["0"],
        ["7"],
        [""],
        ["home"],
    ]
