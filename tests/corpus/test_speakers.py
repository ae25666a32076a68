"""Whose speech it is, and on which tier."""

from pathlib import Path

import pytest

from tests.corpus.helpers import inventory, labelled, reasons, refusal, rows, sound, texts, words, write


def test_folders_of_annotated_audio_are_speakers_but_sittings_are_not():
    labelled("c/ann/1", "c/bob/1", "flat/1", "deep/ann/monday/1")
    sound("c/bob/2.wav")
    assert [row[3] for row in rows("c")] == ["ann", "bob"]
    assert reasons(inventory("c")) == {"bob/2.wav": "has no annotation"}
    assert inventory("flat").speaker_source == ""
    assert "--pattern '{speaker}/*/*'" in refusal(rows, "deep")
    assert rows("deep", pattern="{speaker}/*/*")[0][3] == "ann"


@pytest.mark.parametrize(
    ("stem", "speaker", "item"),
    [
        ("LibriSpeech/dev-clean/84/121123/84-121123-0000", "84", ""),
        ("data/train/dr1/fcjf0/sa1", "fcjf0", "SA1"),
        ("cmu_us_slt_arctic/wav/arctic_a0001", "slt", "ARCTIC_A0001"),
        ("s01/s0101a/s0101a", "s01", ""),
    ],
)
def test_known_layouts(stem, speaker, item):
    labelled(f"c/{stem}")
    for corpus in ("c", str(Path("c", stem).parent)):
        found = inventory(corpus)
        assert (texts(found, "speaker"), texts(found, "item")) == ([speaker], [item])


def test_tiers():
    labelled("c/1", tiers={"ord": [(0, 0.5, "w")], "lyd": [(0, 0.2, "a")]})
    assert "--tier from: 'lyd' and 'ord'" in refusal(rows, "c")
    assert "no tier 'x'. Choose with --tier from: 'lyd' and 'ord'" in refusal(rows, "c", tier="x")
    labelled("c/2")
    assert reasons(inventory("c", tier="ord")) == {"2.wav": "has nothing on the tier"}
    assert inventory("c").tier == "phones"
    assert "has no tiers" in refusal(rows, **words("plain"), tier="phones")


@pytest.mark.parametrize(
    ("names", "tier"),
    [
        (["ann - phones", "bob - phones"], None),
        (["ann - phone", "bob - phone"], None),
        (["ph@ann", "ph@bob"], None),
        (["ph@ann", "ph@bob"], "ph@*"),
        (["ann", "bob"], "[ab]*"),
    ],
)
def test_a_tier_for_each_participant(names, tier):
    labelled(
        "c/day/1", tiers={names[0]: [(0, 0.2, "a")], names[1]: [(0.5, 0.7, "b")], "x - words": [(0, 1, "w")]}
    )
    assert rows("c", tier=tier) == [("a", 0, 0.2, "ann"), ("b", 0.5, 0.7, "bob")]


@pytest.mark.parametrize(("phones", "others"), [("phone", "word"), ("MAU", "ORT-MAU"), ("Phonemes", "Words")])
def test_each_file_gives_its_own_tier_of_phones_or_words(phones, others):
    labelled("c/1", tiers={others: [(0, 0.5, "w")], phones: [(0, 0.2, "a")]})
    assert (texts(inventory("c"), "label"), inventory("c").tier) == (["a"], phones)
    labelled("c/2", tiers={"words": [(0, 0.5, "v")], "phones": [(0, 0.2, "b")], "phn": [(0, 0.2, "x")]})
    assert texts(inventory("c"), "label") == ["a", "b"]
    assert texts(inventory("c", tier="words"), "label") == ["w", "v"]


def test_train_and_test_folders_are_no_speakers():
    labelled("flat/train/1", "flat/test/2", "c/train/ann/1", "c/TEST/ann/2", "c/dev/bob/3")
    assert texts(inventory("flat"), "speaker") == ["", ""]
    labelled("people/val/1", "people/dev/1")
    assert texts(inventory("people"), "speaker") == ["dev", "val"]
    found = inventory("c")
    assert (texts(found, "speaker"), texts(found, "set")) == (["ann", "bob", "ann"], ["TEST", "dev", "train"])


def speakers_of(*names):
    for place in range(len(names)):
        sound(f"{place:02}.wav")
    lines = (f"{place:02}.wav,a,{name}\n" for place, name in enumerate(names))
    return inventory(write("m.csv", "path,label,speaker\n" + "".join(lines)))


@pytest.mark.parametrize(
    ("name", "other"),
    [
        *(
            ("ann", other)
            for other in ("Ann", "ANN.", "sp0.9-ann", "ann_sp1.1", "rev1-ann", "ann-babble", "ａｎｎ")
        ),
        ("ann lee", "Ann_Lee"),
        ("07", "7"),
        ("7", "7.0"),
    ],
)
def test_one_person_under_two_names_is_one_speaker(name, other):
    found = speakers_of(other, name, name, "bob")
    assert texts(found, "speaker") == [name, name, name, "bob"]
    assert f"{other} is {name}" in found.notes[-1]


def test_names_that_only_look_alike_stay_apart():
    names = ["1-12", "11-2", "sp1", "sp2", "noise-x", "music-x", "s1", "s10", "10", "1", "-1"]
    assert texts(speakers_of(*names), "speaker") == names


def test_a_pattern_gives_one_speaker_whatever_the_letter_case():
    options = words(speakers=["ann", "bob"])
    sound("c/a_Ann_9.wav")
    assert set(texts(inventory(**options), "speaker")) == {"ann", "bob"}


def test_an_instance_without_a_speaker_is_left_out_where_others_have_one():
    assert reasons(speakers_of("ann", "")) == {"01.wav": "has no speaker"}


def test_a_name_for_nobody_is_no_speaker():
    labelled("c/ann/1", "c/bob/1", tiers={"Speaker 1 - phone": [(0.1, 0.3, "a")]})
    assert texts(inventory("c"), "speaker") == ["ann", "bob"]


@pytest.mark.parametrize("name", ["84-{}-0000", "84_{}_000001_000000"])
def test_a_chapter_of_librispeech_is_no_speaker(name):
    table = "wav,spk_id,wrd\n"
    for chapter in (7, 8):
        sound(path := f"84/{chapter}/{name.format(chapter)}.flac")
        table += f"{path},84-{chapter},a\n"
    assert texts(inventory(write("m.csv", table)), "speaker") == ["84", "84"]


def test_a_pattern_keeps_letters_apart():
    for name in ("x_A_1", "x_a_2"):
        sound(f"c/{name}.wav")
    assert texts(inventory("c", pattern="{label}_{speaker}_{take}"), "speaker") == ["A", "a"]


def test_a_later_source_gives_nobody_a_second_name():
    labelled("c/s1/1", "c/s1/2", "c/s2/1")
    found = inventory("c", metadata=write("x.csv", "path,speaker\ns1/1,ann\n"))
    assert texts(found, "speaker") == ["ann", "s2"] and reasons(found) == {
        "s1/2.wav@0.1-0.3": "has no speaker"
    }


def test_folders_that_are_called_after_sittings_are_refused_as_speakers():
    labelled("c/session1/ann", "c/session2/ann")
    assert "look like sittings" in refusal(rows, "c")
    assert [row[3] for row in rows("c", pattern="{speaker}.wav")] == ["ann", "ann"]
    assert [row[3] for row in rows("c", columns="speaker=none")] == ["", ""]


@pytest.mark.parametrize(
    ("form", "pattern"),
    [("{1}/{0}", "{speaker}/*"), ("{1}/{0}/1", "{speaker}/*/*"), ("{0}/{1}", None), ("day{1}/{0}", None)],
)
def test_a_table_without_speakers_points_to_folders_that_may_be_them(form, pattern):
    table = "path,label\n"
    for label, speaker in ("a1", "a2", "b1", "b2"):
        sound(path := form.format(label, speaker) + ".wav")
        table += f"{path},{label}\n"
    cautions = inventory(write("m.csv", table)).cautions
    assert [caution.rpartition("--pattern ")[2] for caution in cautions] == (
        [f"'{pattern}'."] if pattern else []
    )


def test_tiers_that_every_folder_has_may_not_be_the_speakers():
    labelled("c/ann/1", "c/bob/1", tiers={"rep1": [(0, 0.2, "a")], "rep2": [(0.5, 0.7, "a")]})
    assert "--columns speaker=tier" in refusal(rows, "c", tier="rep*")
    assert [row[3] for row in rows("c", tier="rep*", columns="speaker=tier")] == ["rep1", "rep2"] * 2
    assert [row[3] for row in rows("c", tier="rep*", pattern="{speaker}/*")] == ["ann", "ann", "bob", "bob"]
