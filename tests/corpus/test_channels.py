"""Whose sound an instance is: speakers on channels of their own, and the speakers of a CTM."""

import json

import numpy as np
import pytest

from tests.corpus.helpers import RATE, inventory, noise, refusal, rows, sample, sound, textgrid, texts, write

TURNS = {"ann": [(0.1, 0.4, "a"), (0.5, 0.7, "i")], "bob": [(0.3, 0.6, "a"), (0.7, 0.9, "i")]}


def voice(name, turns):
    times = np.arange(RATE) / RATE
    speaks = np.any([(start <= times) & (times < end) for start, end, _ in turns], axis=0)
    return noise(name, 1) * np.where(speaks, 1, 0.01)


def call(mixing, turns=TURNS, tier="{} - phones"):
    sound("c/call.wav", np.column_stack([voice(*each) for each in turns.items()]) @ np.array(mixing))
    textgrid("c/call.TextGrid", {tier.format(name): marks for name, marks in turns.items()})


def heard(corpus="c", **options):
    found = inventory(corpus, **options)
    return dict(zip(texts(found, "speaker"), texts(found, "recording"), strict=True))


@pytest.mark.parametrize(
    ("mixing", "ann", "bob"),
    [
        ([[1, 0], [0, 1]], "call#1.wav", "call#2.wav"),
        ([[0, 1], [1, 0]], "call#2.wav", "call#1.wav"),
        ([[1, 0.3], [0.3, 1]], "call#1.wav", "call#2.wav"),
        ([[0, 0, 1], [0.1, 1, 0]], "call#3.wav", "call#2.wav"),
        ([[1, 0.8], [0.8, 1]], "call.wav", "call.wav"),
        ([[1, 1], [1, 1]], "call.wav", "call.wav"),
        ([[1, 0], [1, 0]], "call.wav", "call.wav"),
    ],
)
def test_a_speaker_is_heard_on_the_channel_that_is_theirs(mixing, ann, bob):
    call(mixing)
    assert heard() == {"ann": ann, "bob": bob}


@pytest.mark.parametrize("options", [{"speakers": "bob"}, {"tier": "bob - phones"}, {"where": "speaker=bob"}])
def test_that_holds_whoever_else_is_chosen(options):
    call([[1, 0], [0, 1]])
    assert heard(**options) == {"bob": "call#2.wav"}


def test_front_ends_hear_that_speaker_alone():
    call([[1, 0], [0, 1]], tier="{}")
    recording = sample(corpus="c", tier="*").recordings["call#2.wav"]
    np.testing.assert_allclose(recording.audio + recording.offset, voice("bob", TURNS["bob"]), atol=1e-4)
    np.testing.assert_allclose(recording.speech, [turn[:2] for turn in TURNS["bob"]])


def test_a_table_of_turns_is_heard_so_too_and_a_typed_channel_wins():
    call([[0, 1], [1, 0]])
    lines = [f"call.wav,{x},{name},{a},{b}\n" for name, turns in TURNS.items() for a, b, x in turns]
    table = write("c/all.csv", "path,label,speaker,start,end\n" + "".join(lines))
    assert heard(table) == {"ann": "call#2.wav", "bob": "call#1.wav"}
    assert heard(table, channel="tiers") == {"ann": "call#1.wav", "bob": "call#2.wav"}
    assert heard(table, channel="mean") == heard(table, channel=1) == {"ann": "call.wav", "bob": "call.wav"}


def test_speakers_who_never_speak_alone_need_the_flag():
    call([[1, 0], [0, 1]], dict.fromkeys(("zoe", "bob"), TURNS["ann"]))
    assert "--channel tiers" in refusal(heard)
    assert heard(channel="tiers") == {"zoe": "call#1.wav", "bob": "call#2.wav"}


@pytest.mark.parametrize(
    ("suffix", "line"), [("csv", "start,end,label,channel\n0.1,0.3,a,{1}\n"), ("ctm", "{0} {1} 0.1 0.2 a\n")]
)
def test_the_whole_corpus_says_whether_channels_count_from_zero(suffix, line):
    for name, channel in (("x", 0), ("y", 1)):
        sound(f"c/{name}.wav", np.column_stack([noise(1, 1), noise(2, 1)]))
        write(f"c/{name}.{suffix}", line.format(name, channel))
    assert texts(inventory("c"), "recording") == ["x#1.wav", "y#2.wav"]


def test_the_last_of_a_ctms_eight_fields_is_its_speaker():
    for name in "12":
        sound(f"c/dir/{name}.wav", seconds=1)

    def speakers(one, other):
        write("c/a.ctm", f"1 1 0 0.2 a 0.9 lex {one}\n2 1 0 0.2 a NA lex {other}\n")
        return [row[3] for row in rows("c")]

    assert speakers("ann", "bob") == ["ann", "bob"]
    assert speakers("speaker_1", "speaker_2") == ["speaker_1", "speaker_2"]
    assert speakers("NA", "null") == speakers("speaker_0", "speaker_0") == ["dir", "dir"]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_the_speakers_of_whisper_cpp_are_channels(form):
    call([[1, 0], [0, 1]])
    phrases = [(100, 400, "0"), (400, 600, "?"), (700, 900, "1")]
    records = [{"offsets": {"from": a, "to": b}, "text": " a", "speaker": who} for a, b, who in phrases]
    table = "start,end,speaker,text\n" + "".join(f'{a},{b},{who}," a"\n' for a, b, who in phrases)
    path = write(f"c/call.wav.{form}", table if form == "csv" else json.dumps({"transcription": records}))
    assert rows(path) == [("a", 0.4, 0.6, ""), ("a", 0.1, 0.4, ""), ("a", 0.7, 0.9, "")]
    assert texts(inventory(path), "recording") == ["call.wav", "call#1.wav", "call#2.wav"]
