"""Silence, maps, and each label's neighbours."""

import csv
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from featqual.corpus.read.maps import TIMIT_39
from tests.corpus.helpers import inventory, refusal, rows, shown, sound, texts, write
from tests.support import cli


@pytest.fixture(autouse=True)
def audio(fresh_folders):
    sound("ann/1.wav", seconds=2)


def manifest_of(labels):
    with Path("m.csv").open("w", newline="", encoding="utf-8") as file:
        table = [("ann/1.wav", label, place / 50, (place + 1) / 50) for place, label in enumerate(labels)]
        csv.writer(file).writerows([("path", "label", "start", "end"), *table])
    return "m.csv"


def test_odd_labels_are_distinct_and_shown_as_typed():
    labels = [
        "s",
        "S",
        "nan",
        "NA",
        "007",
        "7",
        "a/b",
        ".",
        "[a]",
        "[/a/]",
        ":a:",
        "=1+1",
        "<b>",
        "a_b%",
        "a,b",
        '"a',
    ]
    manifest = manifest_of([*labels, *labels, "é", "e\u0301", "\x1b[2J", "\x1b[2J"])
    assert shown(manifest)["classes"] == sorted([*labels, "é", "\x1b[2J"])
    table = cli("corpus", "show", manifest).out
    assert all(f"\n{label} " in table for label in labels) and "\x1b" not in table and "\\x1b[2J" in table
    assert shown(manifest, "--classes", 'S,"a,b"', "--classes", '"a')["classes"] == ['"a', "S", "a,b"]


def test_silence():
    manifest = manifest_of(["", "sil", "SIL", "sp", "spn", "pau", "h#", "<unk>", "noise", "a"])
    assert [row[0] for row in rows(manifest)] == ["noise", "a"]
    assert inventory(manifest, silence="noise").left_out == {"silence": 9}
    assert [row[0] for row in rows(manifest, classes="sil,a")] == ["sil", "a"]


def test_built_in_maps():
    timit = (
        "iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h jh ch b d g p t k dx s sh z zh f th"
    )
    timit += " v dh m n ng em nx en eng l r w y hh hv el bcl dcl gcl pcl tcl kcl q pau epi h#"
    assert len(timit.split()) == 61 and set(TIMIT_39) < set(timit.split())
    assert len({row[0] for row in rows(manifest_of(timit.split()), map="timit-39")}) == 38  # and silence
    stressed = manifest_of(["AH0", "AH1", "er2", "ma1", "12", "T"])
    assert [row[0] for row in rows(stressed, map="no-stress")] == ["AH", "AH", "er", "ma1", "12", "T"]


@pytest.mark.parametrize(
    "text",
    [
        "a x\nb\tx\nq\n",
        "a x\nb,x\nq sil\n",
        "My map\r\n\r\na;x\r\nb;x\r\nq;\r\n",
        '"from","to"\n"a","x"\n"b","x"\n"q",""\n',
        "note,to,from\nok,x,a\nok,x,b\nok,,q\n",
        "\ufeff# merge\na -> x # a comment\nb -> x\nq -> sil\nunknown y z\n",
    ],
)
def test_map_files(text):
    assert [row[0] for row in rows(manifest_of("abqc"), map=write("map.txt", text))] == ["x", "x", "c"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a x\na y", "line 2: 'a' already"),
        ("a x y", "two columns"),
        ("A x", "no row"),
    ],
)
def test_doubtful_map_files(text, cause):
    assert cause in refusal(rows, manifest_of("abq"), map=write("map.txt", text))


def test_pauses_of_every_aligner_are_silence_and_phones_that_look_like_them_are_not():
    pauses = [
        "<p:>",
        "<p>",
        "[SIL]",
        "#",
        "SPN_S",
        "sil_B",
        "{NS}",
        "<nib>",
        "<<fp>uh>",
        "++BREATH++",
        "[UNK]",
    ]
    phones = ["p", "p:", "[p]", "s", "pause", "silence", "sp_x"]
    assert [row[0] for row in rows(manifest_of(pauses + phones))] == phones


def test_faves_noises_are_silence_only_among_its_phones():
    assert texts(inventory(manifest_of(["AH1", "br", "ns", "B"])), "label") == ["AH1", "B"]
    assert texts(inventory(manifest_of(["br", "bl"])), "label") == ["br", "bl"]


def test_a_phone_is_one_class_wherever_in_the_word_it_is():
    manifest = manifest_of(["SIL", "AH0_B", "T_I", "AH1_E", "SPN_S", "T_S"])
    found = inventory(manifest, map="no-stress")
    assert (texts(found, "label"), texts(found, "position")) == (["AH", "T", "AH", "T"], list("BIES"))
    assert texts(inventory(manifest, map={"T_S": "tea", "T": "t"}), "label") == ["AH0", "t", "AH1", "tea"]
    assert texts(inventory(manifest, classes="T_I,T_S"), "label") == ["T_I", "T_S"]


@pytest.mark.parametrize("labels", [["plan_B", "plan_E"], ["vitamin_B", "vitamin_C", "iron"]])
def test_words_that_end_as_kaldis_phones_do_are_left_alone(labels):
    assert texts(inventory(manifest_of(labels)), "label") == labels


@pytest.mark.parametrize("text", ['"a x\n"b x\nc c\n', '"a\tx\n"b\tx\nc\tc\n'])
def test_a_map_may_hold_sampas_stress_mark(text):
    assert texts(inventory(manifest_of(['"a', '"b', "c"]), map=write("map.txt", text)), "label") == [
        "x",
        "x",
        "c",
    ]


def test_neighbours_are_mapped_and_do_not_depend_on_the_classes_chosen():
    found = inventory(
        manifest_of(["a", "N", "a", "pau", "a", "q", "a"]), map={"N": "n", "q": ""}, classes="a"
    )
    assert texts(found, "previous") == ["sil", "n", "sil", "sil"]
    assert texts(found, "next") == ["n", "sil", "sil", "sil"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", "c", "sp", None]), st.booleans()), min_size=1, max_size=12),
    st.randoms(),
)
def test_neighbours_are_those_of_a_plain_loop(slots, order):
    """A slot with no label is a gap. The same stretches, another speaker's, are all `z`."""
    slots = [*slots, ("a", False)]
    lines = [
        f"ann/1.wav,{label},ann,{place / 10},{(place + 1) / 10}\n"
        for place, (label, twice) in enumerate(slots)
        for _ in range(bool(label) * (1 + twice))
    ]
    lines += [f"ann/1.wav,z,bob,{place / 10},{(place + 1) / 10}\n" for place in range(len(slots))]
    order.shuffle(lines)
    found = inventory(write("m.csv", "path,label,speaker,start,end\n" + "".join(lines)), speakers="ann")
    heard = ["sil", *("sil" if label in ("sp", None) else label for label, _ in slots), "sil"]
    expected = [tuple(heard[place : place + 3]) for place in range(len(slots)) if heard[place + 1] != "sil"]
    assert list(zip(*(texts(found, name) for name in ("previous", "label", "next")), strict=True)) == expected


def test_words_that_differ_only_in_letter_case_get_a_caution_and_phones_do_not():
    assert not inventory(manifest_of(["s", "S", "tS", "ts", "yes"])).cautions
    assert "Yes and yes" in inventory(manifest_of(["Yes", "yes"])).cautions[0]


def test_a_whole_file_is_silence_only_if_an_option_says_so():
    for name in ("#", "sp", "h#"):
        sound(f"c/{name}/1.wav")
    assert texts(inventory("c"), "label") == ["#", "h#", "sp"]
    assert texts(inventory("c", silence="sp", map="timit-39"), "label") == ["#"]
    assert texts(inventory("c", map={"sp": "", "h#": "sp"}), "label") == ["#", "sp"]


def test_options_may_spell_a_whole_number_either_way():
    manifest = manifest_of(["1.0", "2.0", "3.0"])
    assert texts(inventory(manifest, classes="1.0,2"), "label") == ["1", "2"]
    assert texts(inventory(manifest, map={"1.0": "x", "2": "y"}), "label") == ["x", "y", "3"]
    assert texts(inventory(manifest_of(["0.5", "1.0"])), "label") == ["0.5", "1.0"]
