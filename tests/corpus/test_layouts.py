"""Where labels, speakers and audio are found."""

from pathlib import Path

import numpy as np
import pytest

from tests.corpus.helpers import (
    inventory,
    labelled,
    reasons,
    refusal,
    rows,
    sample,
    sound,
    textgrid,
    texts,
    write,
)

PHONES = {"phones": [(0.1, 0.3, "a")]}
SPOKEN = ("ann/a", "ann/b", "bob/a", "bob/b")


def test_plain_folders_are_classes_and_nothing_else_is_guessed():
    for name in ("c/a/1", "c/b/1", "c/stray", "flat/a_1", "deep/ann/a/1"):
        sound(f"{name}.wav")
    assert rows("c") == [("a", 0, 0.1, ""), ("b", 0, 0.1, "")]
    assert reasons(inventory("c")) == {"stray.wav": "is not in a class's folder"}
    assert "--pattern" in refusal(rows, "flat") and "--pattern" in refusal(rows, "deep")
    assert "label of a/1.wav" in refusal(rows, "c", pattern="{speaker}/{item}.wav")


def sounds(*stems):
    for stem in stems:
        sound(f"c/{stem}.wav")


@pytest.mark.parametrize(
    "folders",
    [
        "train test",
        "Training Validation",
        "train",
        "test extra",
        "fold1 fold2",
        "trainset testset",
        "dev-clean train-clean-100",
    ],
)
def test_parts_of_a_corpus_are_no_classes(folders):
    sounds(*(f"{folder}/1" for folder in folders.split()))
    assert "parts of a corpus" in refusal(rows, "c")
    assert len(rows("c", pattern="{label}/*")) == len(folders.split())


@pytest.mark.parametrize("form", ["{set}/{label}/1", "data/{set}/{label}/1", "{label}/{set}/1"])
def test_class_folders_within_sets(form):
    sounds(*(form.format(set=part, label=label) for part in ("train", "dev") for label in "ab"))
    found = inventory("c")
    assert sorted(texts(found, "label")) == list("aabb") and texts(found, "set", "a") == ["dev", "train"]


def test_folders_that_no_two_sets_share_are_no_classes():
    sounds("train/ann/1", "train/bob/1", "test/cat/1")
    assert "more likely speakers" in refusal(rows, "c")


@pytest.mark.parametrize(
    ("name", "text", "way_out"),
    [
        ("liste.csv", "Datei;Vokal\nann/1.wav;a\nbob/2.wav;i\n", "path=Datei,label=Vokal"),
        ("meta/x.tsv", "file\tword\temotion\n1.wav\ta\tsad\n2.wav\ti\tsad\n", "label=word"),
        ("all.txt", "ann/1.wav a\nbob/2.wav i\n", "path=0,label=1"),
        ("ids.csv", "1|a\n2|i\n", "path=0,label=1"),
        ("x.jsonl", '{"f": "1.wav", "y": "a"}\n{"f": "2.wav", "y": "i"}\n', "path=f,label=y"),
        ("x.json", '[{"f": "1.wav", "y": "a"}, {"f": "2.wav", "y": "i"}]', "path=f,label=y"),
    ],
)
def test_folders_are_no_classes_while_a_table_lies_unread(name, text, way_out):
    sounds("ann/1", "bob/2")
    write(f"c/{name}", text)
    message = refusal(rows, "c")
    assert name in message and f"--columns {way_out};" in message
    assert [row[0] for row in rows("c", columns=way_out)] == ["a", "i"]
    assert [row[0] for row in rows("c", pattern="{label}/*")] == ["ann", "bob"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("text", "1 a"), ("all.lst", "ann/1.wav a"), ("x.yaml", "1: a"), ("ann/1.srt", "1\nah")],
)
def test_nor_while_labels_of_any_other_kind_do(name, text):
    sounds("ann/1", "bob/2")
    write(f"c/{name}", text)
    assert name in refusal(rows, "c")


def test_files_that_label_nothing_leave_folders_as_classes():
    sounds("yes/1", "no/2")
    write("c/README.txt", "1.wav is by Ann\n2.wav is by Bob\n")
    write("c/config.json", '{"rate": 8000}')
    write("c/yes/1.txt", "Yes\n")
    write("c/features/1.csv", "f1,f2\n0.5,1e-3\n")
    assert len(rows("c", metadata=write("c/extra.csv", "path,age\nyes/1.wav,7\nno/2.wav,9\n"))) == 2
    write("c/no/2.txt", "maybe\n")
    assert "2.txt may hold the labels" in refusal(rows, "c", metadata="c/extra.csv")


def test_speech_commands():
    sounds("up/0a_nohash_0", "up/1b_nohash_0", "_background_noise_/pink", "_unknown_/bed_0a_nohash_0")
    write("c/testing_list.txt", "up/1b_nohash_0.wav\n")
    found = inventory("c")
    assert (texts(found, "speaker"), texts(found, "set")) == (["0a", "1b"], ["training", "testing"])
    assert len(found.dropped) == 2
    sounds("up/mine", "up/2c_nohash_0", "up/3d_nohash_0")
    table = write("c/all.csv", "path,label\nup/0a_nohash_0.wav,a\n")
    assert rows(table)[0][3] == "0a"
    Path(table).unlink()
    for options in ({}, {"pattern": "{label}/*"}):
        assert texts(inventory("c", **options), "speaker") == ["0a", "1b", "2c", "3d"]


@pytest.mark.parametrize(
    ("stem", "label"), [("audio/2-77-A-14", "14"), ("101 - Dog/2-77-A", "101 - Dog"), ("fold2/77-3-0-1", "3")]
)
def test_sounds_without_their_table_keep_their_folds(stem, label):
    sounds(stem)
    found = inventory("c")
    assert [texts(found, name) for name in ("label", "fold", "origin")] == [[label], ["2"], ["77"]]
    assert found.settings.split == "fold"


def test_a_chapter_with_a_speakers_number():
    for speaker, chapter in (("84", "121"), ("121", "7")):
        sound(f"c/{speaker}/{chapter}/{speaker}-{chapter}-0000.flac", seconds=1)
        textgrid(f"aligned/{speaker}/{speaker}-{chapter}-0000.TextGrid", PHONES)
    assert [row[3] for row in rows("c", annotations="aligned")] == ["121", "84"]


def test_audio_under_another_extension_is_listed():
    sounds("a/1")
    sound("c/a/2.bin", format="WAV")
    assert "looks like audio" in reasons(inventory("c"))["a/2.bin"]


@pytest.mark.parametrize("form", ["wav/{}/1", "{}/Audio/1", "data/train/{}/1"])
def test_folders_named_after_their_files_are_no_speakers(form):
    labelled(*(f"c/{form.format(speaker)}" for speaker in ("ann", "test3")), "flat/wavs/1")
    assert [row[3] for row in rows("c")] == ["ann", "test3"] and not inventory("flat").speaker_source


def test_one_folder_that_holds_everything_keeps_no_voices_apart():
    labelled(
        "c/talks/ann",
        "c/talks/bob",
        tiers={"phones": [(n / 5, n / 5 + 0.1, x) for n, x in enumerate("aabb")]},
    )
    found = sample(corpus="c")
    assert found.split == "recording" and not found.cautions


def test_timit_with_twins_transcripts_and_a_table_is_still_timit():
    stem = "c/data/TRAIN/DR1/FCJF0/SA1"
    sound(f"{stem}.WAV", seconds=1, format="NIST")
    sound(f"{stem}.WAV.wav", seconds=1)
    write(f"{stem}.PHN", "0 800 h#\n800 1600 ax-h\n1600 2400 tcl\n2400 3200 q\n3200 4000 zh\n")
    write(f"{stem}.TXT", "0 8000 She had your dark suit.\n")
    write("c/train_data.csv", "index,filename\n1,SA1.WAV\n")
    assert [row[0] for row in rows("c")] == ["ax-h", "tcl", "q", "zh"]
    assert [row[0] for row in rows("c", map="timit-39")] == ["ah", "sh"]
    assert not inventory("c").dropped


def test_annotations_in_another_folder_never_take_another_speakers_audio():
    for speaker in ("ann", "bob"):
        textgrid(f"aligned/{speaker}/1.TextGrid", PHONES)
    sound("c/ann/1.wav", seconds=1)
    write("c/ann/1.lab", "the transcript that the aligner was given")
    assert "bob/1.(audio) is missing" in refusal(rows, "c", annotations="aligned")
    sound("c/bob/1.wav", seconds=1)
    assert rows("c", annotations="aligned") == rows("aligned", audio="c")
    assert [row[3] for row in rows("aligned", audio="c")] == ["ann", "bob"]


def test_ambiguity_names_the_option_that_settles_it():
    labelled("c/1")
    write("c/1.lab", "0 1000000 b\n")
    assert "textgrid or htk. Choose with --reader" in refusal(rows, "c")
    assert rows("c", reader="htk")[0][0] == "b" and rows("c", reader="textgrid")[0][0] == "a"
    textgrid("c/old/1.TextGrid", PHONES)
    assert "--annotations" in refusal(rows, "c", reader="textgrid")
    sound("d/ann/1.wav")
    sound("d/bob/1.wav")
    write("d/all.ctm", "1 1 0 0.1 a\n")
    assert "could be any of ann/1.wav and bob/1.wav" in refusal(rows, "d")


def test_moved_audio_is_found_by_the_end_of_its_path():
    sound("new/ann/1.wav")
    sound("new/bob/1.wav")
    write("m.csv", "path,label\nC:\\old\\ann\\1.wav,a\nC:\\old\\bob\\1.wav,b\n")
    assert "--audio" in refusal(rows, "m.csv")
    assert [
        Path(path).parent.name for path in inventory("m.csv", audio="new").table.text("audio").texts()
    ] == [
        "ann",
        "bob",
    ]
    assert "Both" in refusal(rows, "m.csv", audio="new/ann")


def test_ids_never_leave_their_folder():
    sound("audio/ann/1.wav")
    sound("audio/bob/1.wav")
    found = inventory(write("lists/m.csv", "path,label\n../audio/ann/1.wav,a\n../audio/bob/1.wav,a\n"))
    assert found.ids(np.arange(2)) == ["ann/1.wav", "bob/1.wav"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", "file_name,label\n" + "".join(f"c/{stem}.wav,{stem[-1]}\n" for stem in SPOKEN)),
        ("meta/x.tsv", "Datei\tWort\n" + "".join(f"D:\\{stem}.wav\t{stem[-1]}\n" for stem in SPOKEN)),
    ],
)
def test_nor_while_a_table_above_them_has_other_labels(name, text):
    sounds(*SPOKEN)
    write(name, text)
    assert f"give --corpus {Path(name).absolute()}" in refusal(rows, "c")
    assert len(rows("c", pattern="{label}/*")) == 4


def test_tables_above_that_agree_or_are_about_other_things_leave_folders_as_classes():
    sounds(*SPOKEN)
    write("other.csv", "path,label\nd/x/a.wav,1\nd/y/a.wav,2\nc/ann/a.wav,3\n")
    write("sizes.csv", "path,size\n" + "".join(f"{stem}.wav,{place}\n" for place, stem in enumerate(SPOKEN)))
    write("broken.csv", 'path,label\n"a.wav,1\n')
    assert not inventory("c").cautions
    write("m.csv", "path,label,speaker\n" + "".join(f"{stem}.wav,{stem[0]},{stem[-1]}\n" for stem in SPOKEN))
    assert "m.csv names the speakers" in inventory("c").cautions[0]


def test_folders_do_not_win_over_the_labels_of_metadata():
    sounds(*SPOKEN)
    table = write("x.csv", "path,label\n" + "".join(f"{stem},{stem[-1]}\n" for stem in SPOKEN))
    assert "--columns label=label" in refusal(rows, "c", metadata=table)
    assert [row[0] for row in rows("c", metadata=table, columns="label=label")] == list("abab")
