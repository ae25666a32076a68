"""`--columns`, `--metadata` and `--where`."""

from collections import Counter
from pathlib import Path

import pytest

from tests.corpus.helpers import inventory, labelled, refusal, rows, sample, shown, sound, texts, words, write
from tests.support import cli

PEOPLE = "speaker,sex,age\nann,f,31\nbob,m,58\ncat,f,9\n"


@pytest.fixture
def options():
    return words(speakers=["ann", "bob", "cat"]) | {"metadata": write("people.csv", PEOPLE)}


def chosen(options, *filters):
    return sorted(set(texts(inventory(**options, where=filters), "speaker")))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["sex=f"], "ann cat"),
        ([" Sex == 'F' "], "ann cat"),
        (["sex!=f"], "bob"),
        (["age<31"], "cat"),
        (["age<=31"], "ann cat"),
        (["age>9", "sex=f"], "ann"),
        (["age>=31,5"], "bob"),
        (["age=31.0,09"], "ann cat"),
        (["speaker!=ann, bob"], "cat"),
        (["speaker=*a*"], "ann cat"),
        (["recording=a_bob_1.wav"], "bob"),
        (["duration>=0.1", "next=sil", "item="], "ann bob cat"),
    ],
)
def test_filters(options, filters, expected):
    assert chosen(options, *filters) == expected.split()


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        (["sx=f"], "Did you mean sex? Choose from: age, duration, end, item, label, next"),
        (["sex=w"], "keeps no instance. The column sex has f and m."),
        (["sex!=male"], "leaves out nothing. The column sex has f and m."),
        (["sex=m", "age<40"], "left by --where 'sex=m'. Among those, the column age has 58."),
        (["duration>50"], "The column duration has 0.1."),
        (["sex>1"], "has f and m"),
        (["age>old"], "needs one number"),
        (["sex=f,age>30"], "Repeat the option"),
        (["sex=f and age>30"], "Repeat the option"),
        (["sex"], "'sex=f'"),
        (["__import__('os').mkdir('made')==1"], "there is no column"),
        (["label=A"], "has a and b"),
    ],
)
def test_filters_that_are_refused(options, filters, cause):
    assert cause in refusal(chosen, options, *filters) and not Path("made").exists()


def test_filters_come_before_top_and_need_no_audio_of_what_they_leave_out(options):
    for take in range(3, 9):
        sound(f"c/z_bob_{take}.wav")
    write("c/a_bob_9.wav", "not audio")
    found = sample(**options, where={"sex": "f"}, top=2)
    assert set(texts(found, "label")) == {"a", "b"} and found.left_out == {"filtered out": 11}
    assert list(found.instances)[:10] == [
        "id",
        "label",
        "speaker",
        "item",
        "recording",
        "start",
        "end",
        "duration",
        "previous",
        "next",
    ]
    assert set(texts(found, "age")) == {"31", "9"}


def test_a_value_that_nothing_has_is_noted(options):
    assert "no instance has the speaker 'dan'" in inventory(**options, where="speaker=ann,dan").notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "My people\r\n\r\nSpeaker ID;Sex\r\nANN;f\r\n;\r\nBob ;m\r\ncat;f\r\ndan;m\r\n",
        "speaker,recording,sex\nann,studio,f\nbob,home,m\ncat,home,f\n",
        "sex\tspk\nf\tann\nm\tbob\nf\tcat\nf\tcat\n",
        '{"ann": {"sex": "f"}, "bob": {"sex": "m"}, "cat": {"sex": "f"}}',
    ],
)
def test_metadata_saved_another_way(options, text):
    assert chosen(options | {"metadata": write("c/people.txt", text)}, "sex=f") == ["ann", "cat"]


@pytest.mark.parametrize(
    "form", ["{}/1.wav", "./c/{}/1.WAV", "{}\\1", "D:\\old\\{}\\1.flac", "{here}/c/{}/1.wav"]
)
def test_metadata_on_paths_gives_speakers_and_then_their_own_columns(form):
    labelled("c/x/1", "c/y/1")
    paths = [form.format(folder, here=Path.cwd()) for folder in "xy"]
    write("files.csv", f"path,speaker,mood\n{paths[1]},bob,glad\n{paths[0]},ann,sad\n")
    found = inventory("c", metadata=[write("people.csv", PEOPLE), "files.csv"])
    assert [texts(found, name) for name in ("speaker", "mood", "sex")] == [
        ["ann", "bob"],
        ["sad", "glad"],
        ["f", "m"],
    ]
    assert found.speaker_source == "the metadata"


def test_metadata_may_describe_labels_or_have_a_key_of_its_own_name(options):
    options["metadata"] = [
        write("phones.csv", "label,kind\na,vowel\nb,stop\n"),
        write("w.csv", "Wer,sex\nbob,m\n"),
    ]
    found = inventory(**options, columns="speaker=Wer", where=["kind=stop", "sex=m"])
    assert texts(found, "recording") == ["b_bob_0.wav", "b_bob_1.wav"]
    assert "w.csv has no row for 2 speakers: ann and cat." in found.notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("who,sex\nann,f\n", "needs a column called speaker, recording or path"),
        ("speaker,sex\ns1,f\n", "has s1, and the corpus has ann, bob and cat"),
        ("path,sex\nz.wav,f\n", "names no recording"),
        (PEOPLE + "Ann,m,31\n", "line 5: an earlier row gives 'Ann' another sex"),
    ],
)
def test_metadata_that_is_refused(options, text, cause):
    write("people.csv", text)
    assert cause in refusal(inventory, **options)


def test_metadata_never_overwrites_a_column(options):
    write("people.csv", "speaker,label,origin\nann,x,Bonn\nbob,y,Bonn\ncat,x,Rome\n")
    found = inventory(**options)
    assert set(texts(found, "label")) == {"a", "b"} and set(texts(found, "label_2")) == {"x", "y"}
    assert set(texts(found, "origin")) == {""} and set(texts(found, "origin_2")) == {"Bonn", "Rome"}


def test_any_column_may_take_a_role(options):
    swapped = inventory("c", pattern=options["pattern"], columns="label=speaker,speaker=label")
    assert (set(texts(swapped, "label")), set(texts(swapped, "speaker"))) == (
        {"ann", "bob", "cat"},
        {"a", "b"},
    )
    found = inventory(**options, columns={"label": "SEX", "item": "take"})
    assert Counter(texts(found, "label")) == {"f": 8, "m": 4} and set(texts(found, "item")) == {"0", "1"}
    found = inventory("c", pattern="{word}_{actor}_{take}.wav", columns=["label=word", "speaker=actor"])
    assert texts(found, "speaker") == texts(swapped, "label") and found.speaker_source == "the column actor"


def test_pauses_stay_silence_when_another_column_gives_the_labels():
    labelled("c/ann/1", tiers={"phones": [(0.1, 0.3, "a"), (0.3, 0.5, "sp")]})
    assert rows("c", metadata=write("people.csv", PEOPLE), columns="label=sex") == [("f", 0.1, 0.3, "ann")]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("label=mood", "no column 'mood'"),
        ("lable=sex", "Did you mean label?"),
        ("sex", "ROLE=COLUMN"),
        ("path=take", "only a table"),
    ],
)
def test_roles_that_are_refused(options, columns, cause):
    assert cause in refusal(inventory, **options, columns=columns)


def test_show_lists_the_columns_and_an_entry_may_set_them(options):
    write(
        "corpora.toml",
        f"""[mine]
        path = "c"
        pattern = "{options["pattern"]}"
        metadata = ["people.csv"]
        where = ["age>20"]
        columns = {{ item = "take" }}
        metric = "q3"
        """,
    )
    columns = shown("mine")["columns"]
    assert columns["sex"] == {"values": 2, "unknown": 0, "commonest": {"f": 4, "m": 4}}
    assert columns["item"]["values"] == 2 and columns["duration"] == {"least": 0.1, "most": 0.1}
    assert "f (8) and m (4)" in cli("corpus", "show", "mine", "--where", "age>0").out


@pytest.mark.parametrize(
    ("values", "typed", "expected"),
    [
        ("1.1 1.10 2", "1.1", "ann"),
        ("e E o", "e,O", "ann"),
        ("1 1.0 01", "1", "ann bob"),
        ("01 x y", "1", "ann"),
    ],
)
def test_a_filter_takes_only_the_exact_value_where_there_is_one(options, values, typed, expected):
    write("people.csv", "speaker,x\nann,{}\nbob,{}\ncat,{}\n".format(*values.split()))
    assert chosen(options, f"x={typed}") == expected.split()


def test_a_filter_that_fits_two_values_or_another_class_is_refused(options):
    write("people.csv", "speaker,x,vowel\nann,1.1,E\nbob,1.10,o\ncat,2,o\n")
    assert "could be any of 1.1 and 1.10" in refusal(chosen, options, "x=1.100")
    assert "keeps no instance" in refusal(chosen, options | {"columns": "label=vowel"}, "vowel=e")


@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("id,speaker,x\n1,2,b\n2,1,a\n", (), "aabb"),
        ("id,speaker,x\n1,2,b\n2,1,a\n2,1,a\n", (), "aabb"),
        ("id,x\n1,a\n2,b\n", "speaker=id", "aabb"),
        ("id,x\n1,a\n2,b\n", "path=id", "abab"),
        ("id,speaker,x\n1,1,a\n2,1,b\n", (), "abab"),
    ],
)
def test_metadata_on_numbered_speakers_and_numbered_files(text, columns, expected):
    labelled("c/1/1", "c/1/2", "c/2/1", "c/2/2")
    assert texts(inventory("c", metadata=write("x.csv", text), columns=columns), "x") == list(expected)


def test_an_id_that_fits_speakers_and_files_is_refused():
    for path in ("1.wav", "2.wav"):
        sound(path)
    options = {"corpus": write("m.csv", "path,label,speaker\n1.wav,a,2\n2.wav,a,1\n")}
    options["metadata"] = write("x.csv", "id,sex\n1,f\n2,m\n")
    assert "give --columns speaker=id; if files, rename it recording" in refusal(inventory, **options)
    assert texts(inventory(**options, columns="speaker=id"), "sex") == ["m", "f"]


def test_metadata_joins_speakers_that_are_alike_exactly():
    for path in ("1.wav", "2.wav"):
        sound(path)
    manifest = write("m.csv", "path,label,who\n1.wav,a,A\n2.wav,a,a\n")
    found = inventory(manifest, columns="speaker=who", metadata=write("x.csv", "speaker,sex\nA,f\na,m\n"))
    assert texts(found, "sex") == ["f", "m"]


def test_a_column_about_speakers_may_become_the_speakers(options):
    found = inventory(**options, columns="speaker=sex")
    assert set(texts(found, "speaker")) == {"f", "m"} and found.speaker_source == "the column sex"


def test_a_typed_column_wins_over_a_pattern_and_over_a_usual_name():
    sound("x/1.wav", seconds=1)
    manifest = write("m.csv", "path,label,who,start,end,len\nx/1.wav,a,ann,0.25,1,0.5\n")
    assert rows(manifest, pattern="{speaker}/*", columns="speaker=who,duration=len") == [
        ("a", 0.25, 0.75, "ann")
    ]
