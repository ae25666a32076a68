"""Subtitles, STM, CHAT, Gentle, whisper.cpp's tokens, audformat and Praat's binary files."""

import io
import json
from pathlib import Path

import av
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.corpus.helpers import inventory, refusal, rows, sound, texts, write

WORDS = [("a", 0.1, 0.3), ("i", 0.5, 0.9)]
SRT = "1\n00:00:00,100 --> 00:00:00,300\na\n\n2\n00:00:00,500 --> 00:00:00,900\ni\n"


@pytest.fixture(autouse=True)
def audio(fresh_folders):
    sound("c/1.wav", seconds=1)


def found(name, text, **options):
    write(f"c/{name}", text)
    return [row[:3] for row in rows("c", **options)]


VTT = """WEBVTT

NOTE 1

x
00:00.100 --> 00:00.300 line:0
&#97;

NOTE
y

2
00:00.5 --> 00:00.9
<c.red>i"""
STM = """;; LABEL "O" "All"
1 A gap 0 0.1 IGNORE_TIME_SEGMENT_IN_SCORING
1 A s 0.1 0.3 <o,f0> a(2)
1\tA\ts\t0.5\t0.9\t{ i / e }
"""
CHAT = """@UTF8
@Begin
*CHI:\ta &=laughs . \x15100_300\x15
%com:\tx
@Comment:\ty
*CHI:\txxx b . \x15300_500\x15
*CHI:\t&-i \x15500_600\x15
\t+... \x15600_900\x15
@End"""
AUDFORMAT = """file,start,end,emotion
1.wav,0 days 00:00:00.100000,0 days 00:00:00.300000,a
1.wav,0 days 00:00:00.500000,0 days 00:00:00.900000,i
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("1.srt", SRT),
        ("1.SRT", "\ufeffMy film\n\n" + SRT.replace("\n", "\r\n\r\n")),
        ("1.en.srt", SRT.replace("\n\n", "\n").replace(",100", ".1").replace("00:00:00,9", "00:00,9")),
        ("1.srt", SRT.replace("\na", " X1:40 X2:600\n{\\an8}<font color='red'><i>a</i></font>")),
        ("1.vtt", VTT),
        ("1.stm", STM),
        ("1.cha", CHAT),
        ("1.csv", 'start,end,text\n100,300," a"\n500,900," i"\n'),
        ("db.x.csv", AUDFORMAT),
    ],
    ids=lambda value: value[:10],
)
def test_each_format_gives_the_same_words(name, text):
    assert found(name, text) == WORDS


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(st.sampled_from(["a", "b c", "é", "7 up"]), min_size=1, max_size=2), min_size=1, max_size=8
    )
)
def test_cues_are_those_that_ffmpeg_finds(cues):
    for kind, suffix, mark, head in (("srt", "srt", ",", ""), ("webvtt", "vtt", ".", "WEBVTT\n\n")):
        text = head + "".join(
            f"{n + 1}\n00:00:00{mark}{n}10 --> 00:00:00{mark}{n}90\n" + "\n".join(lines) + "\n\n"
            for n, lines in enumerate(cues)
        )
        with av.open(io.BytesIO(text.encode()), format=kind) as file:
            packets = [each for each in file.demux() if each.size]
        expected = [
            (" ".join(bytes(p).decode().split()), p.pts / 1000, (p.pts + p.duration) / 1000) for p in packets
        ]
        assert [row[:3] for row in rows(write(f"c/1.{suffix}", text))] == expected


def test_a_cue_with_damaged_times_is_refused_with_its_line():
    assert "1.srt, line 6: expected START --> END" in refusal(
        found, "1.srt", SRT.replace("500 -->", "500 ->")
    )
    assert "1.srt, line 6: '00:00:0x,900' is not a time" in refusal(found, "1.srt", SRT.replace("0,9", "x,9"))


def test_a_cues_voice_is_its_speaker_and_a_vtt_wins():
    write("c/1.srt", SRT)
    write(
        "c/1.vtt",
        "WEBVTT\n\n00:00.100 --> 00:00.300\n<v.loud Ann Lee>a</v>\n\n00:00.500 --> 00:00.900\n<v Bob>i",
    )
    assert [row[3] for row in rows("c")] == ["Ann Lee", "Bob"]


def test_the_lines_that_automatic_captions_repeat_are_read_once():
    cues = [
        "0.100 --> 00:00.300\n \nso<00:00:00.200><c> it</c>",
        "0.300 --> 00:00.310\nso it\n ",
        "0.310 --> 00:00.900\nso it\ngoes",
    ]
    text = "WEBVTT\nKind: captions\n\n" + "\n\n".join(f"00:0{cue}" for cue in cues)
    assert found("1.en.vtt", text) == [("so it", 0.1, 0.3), ("goes", 0.31, 0.9)]


def test_subtitles_give_way_to_the_json_and_the_tables_beside_them():
    write("c/1.srt", SRT.replace("\na", "\nx"))
    write("c/1.txt", "a i")
    words = [{"word": word, "start": start, "end": end} for word, start, end in WORDS]
    assert found("1.json", json.dumps({"segments": [{"words": words}]})) == WORDS
    Path("c/1.json").unlink()
    assert found("all.csv", "file,word\n1.wav,y\n") == [("y", 0, 1)]


def test_each_role_in_chat_is_a_tier_and_names_nobody():
    text = "@Begin\n*PAR:\t<I go> [/] I gonna [: going to] (.) (be)cause . \x15100_300\x15\n"
    text += "*INV:\tmhm . \x15500_900\x15\n"
    assert "--tier from: 'INV' and 'PAR'" in refusal(found, "1.cha", text)
    assert rows("c", tier="PAR") == [("I go I gonna cause", 0.1, 0.3, "")]


def test_gentle_gives_phones_and_words():
    def word(text, start, *phones):
        timed = [{"duration": 0.1, "phone": phone} for phone in phones]
        return {
            "case": "success",
            "word": text,
            "start": start,
            "end": start + len(phones) / 10,
            "phones": timed,
        }

    words = [
        word("To", 0.1, "t_B", "uw_E"),
        {"case": "not-found-in-audio", "word": "be"},
        word("Qz", 0.5, "oov_S"),
    ]
    text = json.dumps({"transcript": "To be Qz " * 1000, "words": words})
    assert found("1.json", text) == [("t", 0.1, 0.2), ("uw", 0.2, 0.3)]
    assert found("1.json", text, tier="words") == [("to", 0.1, 0.3), ("qz", 0.5, 0.6)]


def test_the_tokens_of_whisper_cpp_are_joined_into_words():
    pieces = [
        ("[_BEG_]", 0, 0),
        (" A", 100, 200),
        ("nd", 200, 300),
        (",", 300, 500),
        (" so", 500, 900),
        ("[_TT_5]", 900, 900),
    ]
    tokens = [{"text": text, "offsets": {"from": start, "to": end}} for text, start, end in pieces]
    phrase = {"text": " And, so", "offsets": {"from": 0, "to": 900}, "tokens": tokens}
    assert found("1.wav.json", json.dumps({"transcription": [phrase]})) == [
        ("and", 0.1, 0.3),
        ("so", 0.5, 0.9),
    ]


def test_a_table_in_whole_seconds_is_not_taken_for_that_of_whisper_cpp():
    sound("c/1.wav", seconds=20)
    assert found("1.csv", "start,end,text\n0,10,a\n10,20,i\n") == [("a", 0, 10), ("i", 10, 20)]


def test_audformat_has_open_ends_and_its_speakers_in_another_table():
    write("c/db.yaml", "name: x")
    write("c/db.files.csv", "file,speaker\n1.wav,ann\n")
    write("c/db.emotion.csv", "file,start,end,emotion\n1.wav,0 days,NaT,a\n")
    assert rows("c") == rows("c/db.emotion.csv") == [("a", 0, 1, "ann")]


def test_a_binary_textgrid_that_praat_wrote():
    data = bytes.fromhex(
        "6f6f42696e61727946696c650854657874477269643fe0000000000000400000000000000001000000030c496e74657276616c"
        "54696572000670686f6e65733fe00000000000004000000000000000000000023fe00000000000003ff0000000000000ffff00"
        "03006102d0d835dc1a3ff00000000000004000000000000000ffff000100e9085465787454696572000462656c6c3fe0000000"
        "0000004000000000000000000000013ff33333333333330002482a0c496e74657276616c546965720001773fe0000000000000"
        "4000000000000000000000013fe000000000000040000000000000000000"
    )
    sound("c/1.wav", seconds=2)
    Path("c/1.TextGrid").write_bytes(data)
    assert [row[:3] for row in rows("c")] == [("aː𝐚", 0.5, 1), ("é", 1, 2)]
    for size in range(21, len(data), 9):
        Path("c/1.TextGrid").write_bytes(data[:size])
        assert "no whole TextGrid" in refusal(rows, "c")


SENTENCES = [f"{'ab' * (n % 7 + 1)} ba \\ep{'a' * (n // 7)}" for n in range(60)]


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("1.srt", "", "{0}\n00:00:{0:02d},000 --> 00:00:{0:02d},900\n{1}\n\n"),
        ("1.stm", "", "{2} 1 ann {0}.0 {0}.9 {1}\n"),
        ("1.cha", "@Begin\n", "*PAR:\t{1} . \x15{0}000_{0}900\x15\n"),
    ],
)
def test_sentences_are_transcripts(name, head, line):
    sentences = [text.replace("\\ep", "ε") if name == "1.cha" else text for text in SENTENCES]
    for number in "1234":
        sound(f"c/{number}.wav", seconds=60, rate=1000)
        lines = (line.format(*each, number) for each in enumerate(sentences))
        write(
            f"c/{name.replace('1', number)}", head + "".join(lines).replace(" ba ", f" {'b' * int(number)} ")
        )
    corpus = inventory("c", top=9)
    assert corpus.aligned.utterances == 240 and set(texts(corpus, "label")) == {"a", "b", "ε"}
