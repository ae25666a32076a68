"""One table gives the same instances as a file, as a DataFrame and through `score`."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from featqual.corpus.draw import sample_rows
from featqual.corpus.find import checked_options
from featqual.corpus.options import CorpusOptions
from featqual.corpus.rows import table_of
from featqual.reading import TableFile
from tests.corpus.helpers import refusal, sample, sound, texts

LABELS, PEOPLE, TAKES = map(list, zip(*itertools.product("ab", ("ann", "bob"), "012"), strict=True))
PATHS = [f"{row:02}.wav" for row in range(12)]
SOURCES = [f"s{row // 2}" for row in range(12)]


@pytest.fixture(autouse=True)
def audio(fresh_folders):
    for path in PATHS:
        sound(path, seconds=0.03)


def scored(columns, /, **options):
    metadata = {name: values for name, values in columns.items() if name != "label"}
    table = table_of({"label": columns["label"]}, metadata)
    return sample_rows(table, CorpusOptions(**checked_options(options)), "arrays")[0]


def through_each_door(columns, /, **options):
    columns = {"label": LABELS, **columns}
    frame = pd.DataFrame({"path": PATHS, **columns})
    frame.to_csv("m.csv", index=False)
    return [sample(corpus="m.csv", **options), sample(corpus=frame, **options), scored(columns, **options)]


def alternating(*values):
    return list(values) * (12 // len(values))


@pytest.mark.parametrize(
    ("columns", "role", "expected"),
    [
        ({"Speaker ID": PEOPLE}, "speaker", PEOPLE),
        ({"subject": TAKES, "speaker_name": PEOPLE}, "speaker", PEOPLE),
        ({"Speaker": TAKES, "speaker": PEOPLE}, "speaker", PEOPLE),
        ({"speaker": ["Ann", " ann", "sp0.9-ann", *PEOPLE[3:]]}, "speaker", PEOPLE),
        ({"speaker": [None, *alternating(1.0, 2.0)[1:]]}, "speaker", alternating("1", "2")[1:]),
        ({"speaker": pd.array([pd.NA, *PEOPLE[1:]], "string")}, "speaker", PEOPLE[1:]),
        ({"speaker": ["unknown"] * 12}, "speaker", [""] * 12),
        ({"label": alternating("1", "1.0", "2.0", "2")}, "label", alternating(*"1122")),
        ({"label": [np.nan, *alternating(1, 2)[1:]]}, "label", alternating(*"12")[1:]),
        ({"label": pd.Categorical(alternating("#", "sp"))}, "label", alternating("#", "sp")),
        (
            {"label": alternating("male_S", "female_S", "male_B")},
            "label",
            alternating("male_S", "female_S", "male_B"),
        ),
        ({"item_id": alternating("1", "1.0", "x")}, "item", alternating(*"11x")),
        ({"origin": SOURCES}, "origin", SOURCES),
    ],
)
def test_roles_and_values(columns, role, expected):
    for found in through_each_door(columns):
        assert texts(found, role) == expected


@pytest.mark.parametrize("name", ["Fold", "split", "recording"])
def test_without_speakers_the_tables_own_groups_are_kept_apart(name):
    for found in through_each_door({name: ["Ann", *PEOPLE[1:]] if name == "Fold" else PEOPLE}):
        assert [value.lower() for value in texts(found, found.split)] == PEOPLE
        assert len(set(texts(found, found.split))) == 2


@pytest.mark.parametrize("name", ["recording", "id"])
def test_a_typed_name_is_the_users_own_column(name):
    for found in through_each_door({name: PEOPLE, "speaker": TAKES}, split=name):
        assert texts(found, found.split) == PEOPLE


def test_a_typed_column_of_speakers_keeps_its_spellings_but_not_its_copies():
    names = ["sp0.9-A", *alternating(*"AaBb")[1:]]
    for found in through_each_door({"who": names}, columns="speaker=who"):
        assert texts(found, "speaker") == alternating(*"AaBb")
        assert "different people: A and a; B and b." in found.cautions[0]


def test_the_column_that_gave_the_labels_is_not_the_speakers():
    assert not scored({"label": PEOPLE, "speaker_id": PEOPLE}).has_speakers


def test_a_role_may_be_given_to_no_column():
    for found in through_each_door({"subject": PEOPLE, "item": TAKES}, columns="speaker=none,item=none"):
        assert set(texts(found, "speaker") + texts(found, "item")) == {""} and not found.cautions


def test_two_columns_that_may_be_the_speakers_are_refused_until_one_is_named():
    columns = {"label": LABELS, "participant": TAKES, "actor": PEOPLE}
    assert "--columns speaker=actor" in refusal(through_each_door, columns)
    assert 'speakers=metadata["actor"]' in refusal(scored, columns)
    assert texts(scored(columns | {"speaker": PEOPLE}), "speaker") == PEOPLE
    for found in through_each_door(columns, columns="speaker=actor"):
        assert texts(found, "speaker") == PEOPLE


def test_a_likely_column_of_speakers_gets_a_caution_with_what_to_type():
    ways = [
        "--columns 'speaker=Speaker No'",
        'columns={"speaker": "Speaker No"}',
        'speakers=metadata["Speaker No"]',
    ]
    for found, way in zip(through_each_door({"Speaker No": PEOPLE}), ways, strict=True):
        assert found.cautions[0].endswith(f"give {way}.")


@pytest.mark.parametrize("name", ["person", "patient_id", "SubjNr", "child name", "id_locuteur", "voice_id"])
def test_other_names_of_such_a_column(name):
    assert f"The column {name} may be" in scored({"label": LABELS, name: PEOPLE}).cautions[0]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        *(({name: PEOPLE}, {}) for name in ("speaker_age", "num_speakers", "personality", "voice", "take")),
        ({"person": PATHS}, {}),
        ({"person": LABELS}, {}),
        ({"person": PEOPLE, "speaker": TAKES}, {}),
        ({"person": PEOPLE, "set": PEOPLE}, {}),
        ({"person": PEOPLE}, {"split": "person"}),
        ({"person": PEOPLE}, {"split": "instance"}),
        ({"person": PEOPLE}, {"test": "person=ann"}),
    ],
)
def test_columns_that_get_no_caution(columns, options):
    assert not scored({"label": LABELS, **columns}, **options).cautions


@pytest.mark.parametrize(
    ("first", "second", "is_alike"),
    [
        ("1", "01", True),
        ("1.1", "1.10", True),
        ("Up", "up", True),
        ("Turn on", "turn_on", True),
        ("e", "E", False),
        ("ts", "tS", False),
        ("a:", "a", False),
        ("-1", "1", False),
    ],
)
def test_classes_that_are_spelt_alike_stay_apart(first, second, is_alike):
    found = scored({"label": alternating(first, second), "speaker": PEOPLE})
    assert set(texts(found, "label")) == {first, second} and bool(found.cautions) == is_alike


def test_letters_are_alike_where_each_speaker_has_one_spelling():
    found = scored({"label": alternating("e", "e", "o", "E", "E", "o"), "speaker": PEOPLE})
    assert "E and e" in found.cautions[0]


def test_a_speaker_whose_name_may_be_missing_gets_a_caution():
    columns = {"label": LABELS, "speaker": alternating("NA", "ann", "bob")}
    assert "--where 'speaker!=NA'" in scored(columns).cautions[0]
    assert not scored(columns, where="speaker!=NA").cautions


@pytest.mark.parametrize(
    "values",
    [
        [1, 2.0, None],
        [b"1", "2 ", pd.NA],
        [np.float32(1), np.int8(2), pd.NaT],
        [np.array(1.0), np.array(2), np.array(np.nan)],
        np.array([1, 2, np.nan], np.float32),
        np.array([b"1", b"2", b""]),
        pd.array([1, 2, None], "Int64"),
        pd.Categorical([1, 2, None]),
    ],
)
def test_values_of_any_type(values):
    assert table_of({"label": values}).text("label").texts() == ["1", "2", ""]
    assert TableFile(pd.DataFrame({"x": values, "y": 0})).text("x").texts() == ["1", "2", ""]


@settings(max_examples=20, derandomize=True)
@given(
    st.lists(st.none() | st.integers(-9, 9) | st.floats(0.5, 9) | st.text("aé 1.0"), min_size=1, max_size=5)
)
def test_any_values_are_those_of_a_data_frame(values):
    from_frame = TableFile(pd.DataFrame({"x": values, "y": 0})).text("x").texts()
    assert table_of({"label": values}).text("label").texts() == from_frame


def test_metadata_keeps_its_index_and_a_column_that_an_argument_replaces():
    frame = pd.DataFrame({"label": TAKES, 7: LABELS}, index=pd.Index(PEOPLE, name="spk"))
    table = table_of({"label": LABELS, "speaker": None}, frame)
    assert {name: table.text(name).texts() for name in table} == {
        "label": LABELS,
        "spk": PEOPLE,
        "label_2": TAKES,
        "7": LABELS,
    }
    assert "Give one speaker for each" in refusal(table_of, {"label": list("abc"), "speaker": "ann"})
