"""What is particular to each format."""

import json
from pathlib import Path

import numpy as np
import pytest
from featqual_formats.commands import decoded_file
from featqual_formats.ctm import Ctm
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pympi import Eaf

from featqual.reading import Source
from tests.corpus.helpers import (
    inventory,
    noise,
    refusal,
    rows,
    sample,
    shown,
    sound,
    textgrid,
    texts,
    write,
)
from tests.support import ROOT

IPA = [(0.1, 0.3, "ʃ"), (0.3, 1.0, 'ə"')]
READ = [("ʃ", 0.1, 0.3, ""), ('ə"', 0.3, 1.0, "")]


@pytest.fixture(autouse=True)
def audio(fresh_folders):
    sound("c/1.wav", seconds=1)


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_textgrid_encodings(form, encoding):
    text = textgrid("c/1.TextGrid", {"phones": IPA}, form).rstrip().replace("\n", "\r\n")
    write("c/1.TextGrid", "\ufeff" * ("16" in encoding) + text, encoding)
    assert rows("c") == READ


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_textgrid_times_with_signs_and_exponents(form):
    text = textgrid("c/1.TextGrid", {"phones": [(0.125, 0.3, "a"), (0.3, 1, "b")]}, form)
    write("c/1.TextGrid", text.replace("0.125", "-0.025").replace("0.3", "3e-01"))
    assert rows("c") == [("a", 0, 0.3, ""), ("b", 0.3, 1, "")]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_that_is_cut_off_anywhere_is_refused(form):
    lines = textgrid("c/1.TextGrid", {"words": IPA, "phones": IPA}, form).splitlines(keepends=True)
    for kept in range(len(lines)):
        write("c/1.TextGrid", "".join(lines[:kept]))
        assert "1.TextGrid, line" in refusal(rows, "c", tier="words")


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_textgrids_are_read_as_praatio_reads_them(form):
    from praatio.textgrid import openTextgrid

    labels = ["1", "-2.5", "[3]", "! no", '""', '"a" "b"', "two\nlines", "x = 4", "<a>"]
    tiers = {name: [(n / 10, n / 10 + 0.05, x) for n, x in enumerate(labels)] for name in ("2 [1]", "phones")}
    textgrid("c/1.TextGrid", tiers, form)
    for name in tiers:
        entries = openTextgrid("c/1.TextGrid", includeEmptyIntervals=False).getTier(name).entries
        assert rows("c", tier=name) == [(x, round(a, 7), round(b, 7), "") for a, b, x in entries]


def test_a_textgrid_that_a_script_wrote_carelessly():
    text = textgrid("c/1.TextGrid", {"phones": [(0, 0.3, "a"), (0.3, 1, "b")]})
    write(
        "c/1.TextGrid",
        text.replace('"a"', '""a" ! stressed, 1').replace("size = 2", "size = 1").replace(" = ", "="),
    )
    assert rows("c") == [('"a', 0, 0.3, ""), ("b", 0.3, 1, "")]


def test_elan_tiers_times_and_linked_audio():
    document = Eaf()
    document.add_linked_file("file:///C:/old/1.wav", mimetype="audio/x-wav", time_origin=100)
    document.add_linguistic_type("same", "Symbolic_Association", timealignable=False)
    document.add_linguistic_type("parts", "Symbolic_Subdivision", timealignable=False)
    document.add_tier("word", part="Ann")
    document.add_tier("tone", "same", "word")
    document.add_tier("letters", "parts", "word")
    document.add_annotation("word", 200, 500, "ma")
    document.add_ref_annotation("tone", "word", 300, "high")
    for letter in "ma":
        document.add_ref_annotation("letters", "word", 300, letter)
    document.to_file("c/session.eaf")
    assert rows("c", tier="word") == [("ma", 0.3, 0.6, "Ann")]
    assert rows("c", tier="tone") == [("high", 0.3, 0.6, "Ann")]
    assert inventory("c", tier="letters").left_out == {"has no times": 2}
    write("c/session.eaf", "<ANNOTATION_DOCUMENT>\n<HEADER>\n</TIER>")
    assert "session.eaf, line 3" in refusal(rows, "c")


@pytest.mark.parametrize(
    "text",
    [
        "0 2000000 ay -1.5 ice\n2000000 3000000 s -2.5\n3000000 5000000 k -9 cream\n///\n0 5000000 no\n",
        "0 2000000 sil-ay+s ice\n2000000 3000000 ay-s+k\n3000000 5000000 s-k+r cream\n",
        "0 1000000 s2 -1.5 ay -3.0 ice\n1000000 2000000 s3 -1.5\n2000000 3000000 s2 -1.0 s -1.0\n"
        "3000000 4000000 s2 -1.0 k -2.0 cream\n4000000 5000000 s4 -1.0\n",
    ],
)
def test_htk_levels_contexts_and_states(text):
    write("c/1.lab", text)
    assert rows("c") == [("ay", 0, 0.2, ""), ("s", 0.2, 0.3, ""), ("k", 0.3, 0.5, "")]
    assert rows("c", tier="words") == [("ice", 0, 0.3, ""), ("cream", 0.3, 0.5, "")]


@pytest.mark.parametrize("names", ["a+i a-i sp u", "a+i i+u u", "sil-a a-i sp i-u", "a+i a-i+u i-u"])
def test_htk_biphones(names):
    write("c/1.lab", "".join(f"{n}000000 {n + 1}000000 {name}\n" for n, name in enumerate(names.split())))
    assert [row[0] for row in rows("c")] == ["a", "i", "u"]


def test_htk_escapes_and_labels_that_only_look_special():
    names = ["\\303\\251", '"1 2"', "ax-h", "s2", "s3", "\\'em", "r\\"]
    write("c/1.lab", "".join(f"{n}000000 {n + 1}000000 {name}\n" for n, name in enumerate(names)))
    assert [row[0] for row in rows("c")] == ["é", "1 2", "ax-h", "s2", "s3", "'em", "r\\"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('"*/1.lab"\none\n.\n', "line 3"),
        ('"*" -> "/db"\n', "line 2"),
        ('"*/1.lab"\n0 900000 a\n', "never end"),
    ],
)
def test_master_label_files_without_times_or_an_end(body, cause):
    assert cause in refusal(rows, write("c/all.mlf", "#!MLF!#\n" + body))


def test_buckeye_quirks():
    header = "signal s0101a.sd\ntype 0\nseparator ;\nnfields 3\n#\n"
    write(
        "c/1.phones", header + " -1.0 122 {B_TRANS}\n 0.1 122 ah+1\n\n 0.2 122\n 0.4 122 k; *\n 0.3 122 t\n"
    )
    write("c/1.words", header + " 0.4 122 okay; ow k ey; k ay; NN\n")
    assert rows("c") == [("ah", 0, 0.1, ""), ("k", 0.2, 0.4, "")]
    assert rows("c", tier="words") == [("okay", 0, 0.4, "")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("1.txt", 'start\tend\tlabel\r\n0,1\t0,3\tʃ\r\n\\\t100\t200\r\n0,3\t1\tə"\r\n'),
        ("1.txt", '0,1;0,3;ʃ\n0,3;1;"ə"""\n'),
        ("1.txt", '1.0E-01,0.3,ʃ\n0.3,1,ə"'),
        ("1.lab", '0.1 0.3 ʃ\n0.3 1.0 ə"\n'),
    ],
)
def test_label_tracks_saved_another_way(name, text):
    write(f"c/{name}", text)
    write("c/README.txt", "Recorded in 2024.\n")
    assert rows("c") == READ


@pytest.mark.parametrize("time", ["NaN", "#N/A", "about 0.1"])
def test_a_damaged_first_label_is_no_title(time):
    write("c/1.txt", f"{time}\t0.3\ta\n0.3\t0.5\tb\n")
    assert "1.txt, line 1" in refusal(rows, "c", reader="audacity", annotations="c/1.txt")


@pytest.mark.parametrize("sides", ["AB", "12", "01"])
def test_ctm_channels_of_a_stereo_file(sides):
    sound("d/call.wav", np.c_[noise("left", 1), noise("right", 1)])
    lines = (
        f"call {side} {start} 0.2 {label} 0.9\n" for side in sides for start, label in ((0, "a"), (0.5, "b"))
    )
    write("d/all.ctm", ";; a comment\n" + "".join(lines))
    found = sample(corpus="d")
    right = noise("right", 1)
    assert found.recordings["call#2.wav"].load() == pytest.approx(right - right.mean(), abs=1e-7)
    assert len(found.instances) == 4 and len(rows("d", channel=1)) == 2


def test_ctm_files_as_tiers_and_alternatives():
    write(
        "c/words.ctm", "1 A * * <ALT_BEGIN>\n1 A 0 0.5 um\n1 A * * <ALT>\n1 A 0 0.4 uh\n1 A * * <ALT_END>\n"
    )
    write("c/phones.ctm", "1 A 0 0.2 ah\n")
    assert rows("c") == [("ah", 0, 0.2, "")]
    assert rows("c", tier="words") == [("um", 0, 0.5, "")]


@pytest.mark.parametrize(("names", "labels"), [("ali.1 ali.2", "ab"), ("phones/1 words/1", "a")])
def test_ctm_files_as_parts_of_a_tier(names, labels):
    for name, label in zip(names.split(), "ab", strict=True):
        write(f"c/{name}.ctm", f"1 A 0 0.2 {label}\n")
    assert [row[0] for row in rows("c")] == list(labels)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(st.integers(0, 8), st.integers(1, 4), st.sampled_from("xy")), min_size=1, max_size=5)
)
def test_a_ctm_has_the_speakers_of_a_plain_loop(turns):
    segments = "\n".join(
        f"u{n} r {start / 10} {(start + length) / 10}" for n, (start, length, _) in enumerate(turns)
    )
    kaldi(segments=segments, utt2spk="\n".join(f"u{n} {turn[2]}" for n, turn in enumerate(turns)))
    expected = []
    for time in range(10):
        around = {who for start, length, who in turns if start <= time < start + length}
        if len(around := around or {turn[2] for turn in turns}) == 1:
            expected.append((f"w{time}", *around))
    marks = "".join(f"r 1 {time / 10} 0.1 w{time}\n" for time in range(10))
    assert [
        (each.label, each.speaker) for each in Ctm().read(Source(write("data/train/a.ctm", marks)))
    ] == expected


def kaldi(**files):
    for name, text in ({"wav_scp": "r c/1.wav", "text": "r a"} | files).items():
        write(f"data/train/{name.replace('_', '.')}", text + "\n")
    return "data/train"


def test_kaldi_segments_and_a_ctm_of_its_utterances():
    folder = kaldi(segments="u r 0.5 -1", text="u  two  words", utt2spk="u ann")
    assert rows(folder) == [("two words", 0.5, 1, "ann")]
    assert rows(write("data/train/ali.ctm", "u 1 0.1 0.2 t\nr 1 0.1 0.2 s\n")) == [
        ("s", 0.1, 0.3, "ann"),
        ("t", 0.6, 0.8, "ann"),
    ]


def test_kaldi_speakers_that_are_not_people():
    assert rows(kaldi(utt2spk="r r"))[0][3] == ""
    sound("84/121/84-121-0.flac")
    assert rows(kaldi(wav_scp="r flac -c -d -s 84/121/84-121-0.flac |", utt2spk="r lbi-84-121"))[0][3] == "84"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("/kaldi/tools/sph2pipe -f wav -p -c 2 a.sph ", ("a.sph", 2)),
        ("flac -cds a.flac", ("a.flac", 0)),
        ("flac --decode --stdout 'a b.flac'", ("a b.flac", 0)),
        ("sox a.mp3 -t wav -", ("a.mp3", 0)),
        ("flac -dcs -- a.flac", ("a.flac", 0)),
        ("sox a.wav -qG -r16000 -c1 -twav - rate -v -L 16000 dither", ("a.wav", 0)),
        ("flac -c a.wav", None),
        ("sph2pipe -f wav -t 1:2 a.sph", None),
        ("sox a.wav -t wav - speed 0.9", None),
        ("sox a.wav b.wav -t wav -", None),
        ("sox a.wav -r 8000 -c 1 -b 16 -e signed-integer -t wav -", ("a.wav", 0)),
        ("sox -V1 -t sph a.sph -t wav - remix 2 rate -v 16k 2>/dev/null", ("a.sph", 2)),
        ("sph2pipe -f wav -p -c 1 a.sph | sox -t wav - -r 16000 -t wav -", ("a.sph", 1)),
        ("ffmpeg -v 8 -i a.m4a -f wav -acodec pcm_s16le - ", ("a.m4a", 0)),
        ("ffmpeg -nostdin -i 'a b.mp4' -ar 16000 -map_channel 0.0.1 -f wav pipe:1", ("a b.mp4", 2)),
        ('ffmpeg -i a.wav -af "pan=mono|c0=c0" -f wav -', ("a.wav", 1)),
        ("ffmpeg -ss 1.5 -i a.mp3 -f wav -", None),
        ("ffmpeg -i a.mp3 -t 2 -f wav -", None),
        ("ffmpeg -i a.mp3 -af volume=2 -f wav -", None),
        ("sox -r 9000 a.wav -t wav -", None),
        ("sox a.wav -t wav - trim 0 1", None),
        ("cat a.wav | sox --vol 1.2 -t wav - -t wav -", None),
        ("cat a.wav | sox b.wav -t wav -", None),
        ("sox $HOME/a.wav -t wav -", None),
        ("", None),
    ],
)
def test_only_commands_that_just_decode_are_understood(command, expected):
    assert decoded_file(command) == expected


def test_a_ctm_of_recordings_takes_its_speakers_from_the_utterances():
    folder = kaldi(segments="u r 0 0.4\nv r 0.3 0.8", text="u x\nv y", utt2spk="u ann\nv bob")
    marks = "r 1 0.1 0.1 a\nr 1 0.3 0.1 both\nr 1 0.5 0.1 b\nr 1 0.9 0.1 neither\n"
    expected = [("a", 0.1, 0.2, "ann"), ("b", 0.5, 0.6, "bob")]
    assert rows(write("data/train/ali.ctm", marks)) == expected
    assert rows(folder, annotations=write("exp/ali/ctm", marks)) == expected
    assert "2 labels in no single speaker's" in inventory("data/train/ali.ctm").notes[0]


def test_a_ctm_of_phones_by_number():
    write("c/phones.txt", "<eps> 0\nSIL 1\na 12\ni 13\n")
    write("c/1.ctm", "1 1 0 0.1 1\n1 1 0.1 0.1 12\n1 1 0.2 0.1 13\n")
    assert [row[0] for row in rows("c")] == ["a", "i"]
    assert [row[0] for row in rows(write("c/1.ctm", "1 1 0 0.1 1\n1 1 0.1 0.1 0\n"))] == ["1", "0"]


def test_a_kaldi_folder_with_features_and_no_audio():
    write("k/feats.scp", "u raw.ark:2\nv raw.ark:90\n")
    write("k/segments", "u r 1 2\nv r 2 3\n")
    write("k/utt2spk", "u ann\nv bob\n")
    write("k/text", "u a\nv a\n")
    assert shown("k")["speakers"] == ["ann", "bob"]
    marks = Ctm().read(Source(write("k/phones.ctm", "r 1 2.5 0.25 i\n")))
    assert [(Path(each.audio).stem, *each[1:5]) for each in marks] == [("v", "i", 0.5, 0.75, "bob")]


def test_a_ctm_of_files_and_sides():
    sound("call.wav", np.c_[noise("left", 1), noise("right", 1)])
    sides = "p sox call.wav -t wav - remix 1 |\nq sox call.wav -t wav - remix 2 |"
    kaldi(wav_scp=sides, utt2spk="p ann\nq bob")
    write("data/train/reco2file_and_channel", "p 4325 A\nq 4325 B\n")
    found = inventory(write("data/train/a.ctm", "4325 B 0 0.1 b\n4325 A 0 0.1 a\n"))
    assert texts(found, "speaker") == ["ann", "bob"] and found.table.numbers("channel").tolist() == [1, 2]


def test_kaldi_speed_copies_share_their_speaker_and_origin():
    sound("c/slow.wav")
    scp = "r c/1.wav\nsp0.9-r c/slow.wav\nsp1.1-r sox -t wav c/1.wav -t wav - speed 1.1 |"
    speakers = "r ann\nsp0.9-r sp0.9-ann\nsp1.1-r sp1.1-ann"
    found = inventory(kaldi(wav_scp=scp, text="r a\nsp0.9-r a\nsp1.1-r a", utt2spk=speakers))
    assert (texts(found, "speaker"), texts(found, "origin")) == (["ann", "ann"], ["r", "r"])
    assert "1 recording of wav.scp" in found.notes[0]


def test_kaldi_files_give_columns():
    folder = kaldi(utt2spk="r ann", spk2gender="ann f", utt2lang="r cy")
    Path(folder, "text").unlink()
    assert "--columns label=" in refusal(rows, folder)
    found = inventory(folder, columns="label=lang")
    assert (texts(found, "label"), texts(found, "gender")) == (["cy"], ["f"])


def test_kaldi_speakers_and_metadata_under_other_keys():
    found = inventory(kaldi(spk2utt="ann q r"), metadata=write("m.csv", "recording,room\nr,hall\n"))
    assert (texts(found, "speaker"), texts(found, "room")) == (["ann"], ["hall"])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"text": "r a\nr b"}, "text, line 2: 'r' is listed twice"),
        ({"text": "q b\nr a"}, "text, line 1: no audio"),
        ({"segments": "\nr q 0 1"}, "segments, line 2: wav.scp has no such"),
        ({"utt2spk": "q ann"}, "utt2spk, line 1: it should name utterances such as 'r'"),
        ({"segments": "r r 0"}, "segments, line 1: expected"),
        ({"segments": "r r 0 nan"}, "segments, line 1: 'nan' is not a time"),
    ],
)
def test_kaldi_files_that_disagree(files, cause):
    assert cause in refusal(rows, kaldi(**files))


def test_stored_features_need_no_command():
    kaldi(
        wav_scp="r wav-reverberate c/1.wav - |\ns c/1.wav", feats_scp="r a.ark:2\ns a.ark:9", text="r a\ns a"
    )
    assert shown("data/train")["instances"] == 2 and "is a command" in refusal(rows, "data/train")


def test_a_command_is_never_run():
    assert "wav.scp, line 1" in refusal(rows, kaldi(wav_scp="r touch ran |"))
    assert not list(Path().rglob("ran"))


def test_librispeech_alignments():
    sound("d/84/121/84-121-0000.flac", seconds=1)
    sound("d/84/121/84-121-0001.flac", seconds=1)
    write("d/84/121/84-121.trans.txt", "84-121-0000 GO ON\n")
    write("d/84/121/84-121.alignment.txt", '84-121-0000 ",GO,ON," "0.1,0.4,0.9,1.0" \n')
    assert rows("d") == [("GO", 0.1, 0.4, "84"), ("ON", 0.4, 0.9, "84")]


def test_lhotse_cuts_count_supervisions_from_their_own_start():
    recording = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "c/1.wav"}]}
    supervision = {"id": "s", "recording_id": "r", "start": 0.1, "duration": 0.2, "text": "a", "speaker": 7}
    cut = {"id": "c", "start": 0.5, "duration": 0.5, "supervisions": [supervision], "recording": recording}
    assert rows(write("cuts.jsonl", json.dumps(cut))) == [("a", 0.6, 0.8, "7")]
    recording["transforms"] = [{"name": "Speed", "kwargs": {"factor": 1.1}}]
    assert "line 1: this recording is perturbed" in refusal(rows, write("cuts.jsonl", json.dumps(cut)))


def test_the_reader_in_the_manual_works_as_written():
    write(
        "mine.py",
        (ROOT / "docs/formats.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0],
    )
    write("c/1.marks", "yes 0 0.2\nyes 0.2 0.5\n")
    assert shown("c", "--plugin", "mine.py")["by_class"]["yes"]["longest"] == 0.3
