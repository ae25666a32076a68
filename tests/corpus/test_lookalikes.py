"""Labels that look alike, blanks that are no labels, and a map that does nothing."""

import pytest

from tests.corpus.helpers import inventory, sound, texts, write


def read(labels, **options):
    sound("c/1.wav", seconds=len(labels) / 10)
    lines = (f"{place / 10:.1f}\t{(place + 1) / 10:.1f}\t{label}\n" for place, label in enumerate(labels))
    return inventory(write("c/1.txt", "".join(lines)), **options)


def classes(labels, **options):
    return texts(read(labels, **options), "label")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a:", "aː"),
        ("g", "ɡ"),
        ("'a", "ˈa"),
        ("k’", "kʼ"),
        ("ǝ", "ə"),
        ("ε", "ɛ"),
        ("ʧ", "t͡ʃ"),
        ("\\as\\:f", "ɑː"),
        ("\\as:", "ɑː"),
        ("a\\~^", "ã"),
        ("t\\^h", "tʰ"),
        ("\u200ea\u200f", "a"),
        ("a\u00ad", "a"),
        ("\u202bب\u202c", "ب"),
        ("a\u200d", "a"),
        ("a\ufe0f", "a"),
    ],
)
def test_a_stand_in_is_one_class_with_what_it_stands_for(typed, meant):
    assert classes([typed, typed, "o", meant]) == [meant, meant, "o", meant]


def test_a_spelling_that_has_no_rival_stays_and_only_praats_codes_are_read_anyway():
    assert classes(["a:", "g", "می\u200cرود", "\\sh"]) == ["a:", "g", "می\u200cرود", "ʃ"]


def test_x_sampa_is_not_read_as_praats_codes():
    labels = ["r\\", "J\\_<", "p\\", "r\\ae"]
    assert classes(labels) == labels


def test_options_find_either_spelling_and_can_keep_two_apart():
    labels = ["a:", "aː", "\\sh", "o"]
    assert "Labels were given one spelling: \\sh is ʃ and a: is aː." in read(labels).notes
    assert classes(labels, classes="a:,\\sh") == ["aː", "aː", "ʃ"]
    assert classes(labels, classes="a:,aː") == ["a:", "aː"]
    assert classes(labels, map={"\\sh": "S", "aː": "A"}, silence="o") == ["A", "A", "S"]
    assert classes(["a:_B", "aː_E", "o_S"], map={"a:": "A"}) == ["A", "A", "o"]
    assert classes(labels, where="label=a:,o") == ["aː", "aː", "o"]


@pytest.mark.parametrize("pair", [["a", "а"], ["?", "ʔ"], ["tʃ", "t͡ʃ"], ["ɣ", "γ"]])
def test_signs_that_may_be_meant_stay_apart_with_a_caution(pair):
    found = read(pair)
    assert texts(found, "label") == pair
    assert " and ".join(sorted(pair)) in found.cautions[0]
    assert ("(Cyrillic)" in found.cautions[0]) == ("а" in pair)


@pytest.mark.parametrize("blank", ["<b>", "<blank>", "<blk>", "[PAD]", "-", "|", "▁", "<space>"])
def test_the_blank_of_ctc_is_no_class(blank):
    assert classes([blank, "a", blank, "i", blank]) == ["a", "i"]


def test_signs_that_may_be_sounds_are_classes_where_they_cannot_be_the_blank():
    assert classes(["a", "a", "-", "<b>", "|", "||"]) == ["a", "a", "-", "<b>", "|", "||"]


def test_no_stress_knows_each_way_to_mark_it():
    assert classes(["ˈa", "ˌa", "'a", "%a", "AH1", "k'"], map="no-stress") == [*"aaaa", "AH", "k'"]


@pytest.mark.parametrize("name", ["no-stress", "timit-39", {"x": "y"}])
def test_a_map_that_changes_nothing_says_so(name):
    assert "changes none of the labels (a and i)" in read(["a", "i"], map=name).cautions[0]
    assert not read(["a", "ao", "AH1", "x"], map=name).cautions
