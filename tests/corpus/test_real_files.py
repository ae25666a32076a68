"""Files that other people's tools wrote."""

import pytest

from featqual.reading.audio import read_audio
from tests.corpus.helpers import inventory, refusal, rows, sound
from tests.support import shared

# The file, its tier, how many instances it has, and the first as (label, start, end).
ANNOTATIONS = [
    ("audacity/audacity_labels_de.txt", None, 2, ("music", 43352.824046, 43525.837661)),
    ("audacity/audacity_labels_en.txt", None, 2, ("music", 43352.824046, 43525.837661)),
    ("audacity/audacity_labels_empty_value.txt", None, 2, ("music", 1, 4)),
    ("ctm/supervision.ctm", None, 5, ("transcript", 0.1, 0.18)),
    ("ctm/supervision_with_scores.ctm", None, 5, ("transcript", 0.1, 0.18)),
    ("htk_lab/arctic_a0009_phone.lab", None, 38, ("hh", 0.13, 0.205)),
    ("htk_lab/arctic_a0009_state.lab", None, 38, ("hh", 0.13, 0.205)),
    ("xlabel/arctic_a0001.lab", None, 33, ("ao", 0.18075, 0.34325)),
    ("xlabel/arctic_a0002.lab", None, 38, ("n", 0.19325, 0.2995)),
    ("textgrid/mary.TextGrid", "phone", 14, ("m", 0.3154201, 0.3852676)),
    ("textgrid/mary_longfile.TextGrid", "phone", 14, ("m", 0.3154201, 0.3852676)),
    ("textgrid/mary_with_negative_zero.TextGrid", "phone", 14, ("m", 0.3154201, 0.3852676)),
    ("textgrid/bobby_phones.TextGrid", None, 13, ("B", 0.0646912, 0.0843897)),
    ("textgrid/bobby_words_with_newlines.TextGrid", '"word"', 4, ('"""BOBBY"""\nNoun', 0.0646912, 0.4115646)),
    (
        "textgrid/bobby_words_with_newlines_longfile.TextGrid",
        '"word"',
        4,
        ('"""BOBBY"""\nNoun', 0.0646912, 0.4115646),
    ),
    ("textgrid/mfa_michael.TextGrid", None, 18, ("m", 0, 0.11)),
    ("textgrid/michaelandsickmichael_short_tg.TextGrid", "michael", 3, ("this is", 1.0592228, 7.541484)),
    ("textgrid/all_tiers_have_the_same_name.TextGrid", "Mary#2", 1, ("Maary", 0.193952, 0.334119)),
]


@pytest.mark.parametrize(("name", "tier", "count", "first"), ANNOTATIONS)
def test_annotations_of_one_recording(name, tier, count, first):
    sound("long.wav", seconds=44_000, rate=2)
    found = rows(shared("formats", name), audio="long.wav", tier=tier, min_duration=0)
    assert len(found) == count
    assert found[0][0].startswith(first[0])
    assert found[0][1:3] == pytest.approx(first[1:], abs=1e-7)


def test_audacity_frequency_rows_are_passed_over():
    sound("long.wav", seconds=30, rate=100)
    path = shared("formats/audacity/spinetail.txt")
    found = rows(path, audio="long.wav", classes="SP,CRER")
    assert len(found) == len(path.read_text().splitlines()) // 2
    assert found[:2] == [("SP", 0.101385, 0.36752, ""), ("CRER", 0.506924, 3.041545, "")]


def test_state_labels_give_the_phones_of_the_phone_labels():
    folder = shared("formats/htk_lab")
    assert rows(folder, tier="state") == rows(folder, tier="phone")


@pytest.mark.parametrize("name", ["dummy_item_file.item", "zerospeech_doc_excerpt.item"])
def test_item_files(name):
    path = shared("formats/abx_item", name)
    lines = [line.split() for line in path.read_text().splitlines()[1:]]
    for fields in lines:
        sound(f"audio/{fields[0]}.flac", seconds=3)
    expected = {(fields[3], float(fields[1]), float(fields[2]), fields[6]) for fields in lines}
    assert set(rows(path, audio="audio")) == expected


@pytest.mark.parametrize(
    ("name", "tier"),
    [("ctm/derived_arctic_phones.ctm", "phones"), ("mlf", "phones"), ("kaldi/derived_arctic", "words")],
)
def test_files_derived_from_arctic_give_its_intervals(name, tier):
    arctic = shared("corpora/arctic")
    original = rows(arctic, pattern="{speaker}/arctic_a0001.flac", tier=tier)
    moved = {} if name.startswith("kaldi") else {"audio": arctic}
    assert rows(shared("formats", name), pattern="{speaker}/arctic_a0001.flac", **moved) == original


def test_derived_triphones_find_their_audio_and_speakers():
    found = rows(shared("formats/abx_item/derived_arctic_triphones.item"), audio=shared("corpora/arctic"))
    assert found[0] == ("th", 0, 0.41, "bdl")


def test_timit_layout_gives_speakers_items_and_both_tiers():
    found = inventory(shared("formats/timit_layout"))
    assert found.speaker_source == "the TIMIT layout"
    assert list(found.table.text("speaker").counts()) == ["FSLT0", "MBDL0"]
    assert list(found.table.text("item").counts()) == ["A0001", "A0002"]
    assert rows(shared("formats/timit_layout"), tier="words")[0] == ("author", 0.18, 0.63, "FSLT0")


def test_commands_that_synthesise_are_refused():
    message = refusal(rows, shared("formats/kaldi/mini_librispeech"))
    assert "wav.scp, line 1" in message and "never runs commands" in message


def test_stereo_sphere():
    path = shared("formats/sphere/stereo.sph")
    left, right = (read_audio(path, 8000, channel) for channel in (1, 2))
    assert len(left) == 8000 and (left != right).any()
    assert read_audio(path, 8000) == pytest.approx((left + right) / 2)
