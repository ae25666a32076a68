"""Tables, times and label maps, as people and spreadsheets save them."""

import json
import unicodedata

import pytest

from featqual.reading import TableFile, TextFile
from tests.corpus.helpers import inventory, reasons, refusal, rows, sound, write

CLEAN = "path,label,speaker,start,end\nann/1.wav,é,ann,0.5,0.75\nann/1.wav,007,ann,1.125,2\n"
EXPECTED = [("é", 0.5, 0.75, "ann"), ("007", 1.125, 2, "ann")]
HEADER, *BODY = CLEAN.splitlines()
SAVED = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";").replace(".5", ",5").replace(".75", ",75").replace("1.125", "1,125"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace(HEADER, "File Name,LABEL,Speaker_ID,Start (s),End (s)"),
    "title": "sep=,\nMy vowels, 2024,,,\n,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "backslashes": CLEAN.replace("/", "\\"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "index and notes": f',{HEADER},note\n0,{BODY[0]},"two\nlines"\n1,{BODY[1]}\n',
    "joined": f"{HEADER}\n{BODY[0]}\n{HEADER}\n{BODY[1]}",
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "milliseconds": "path,label,spk,start_ms,dur_ms\nann/1.wav,é,ann,500,250\nann/1.wav,007,ann,1125,875\n",
    "channels from pandas": CLEAN.replace("path,", "channel,path,").replace("\nann", "\n1.0,ann"),
    "pasted": CLEAN.replace("é", "\u200bé\xa0"),
    "total": CLEAN + "Total,,,1.625,2.75\n",
    "comments": "# made today, by hand\n" + CLEAN.replace("\nann", "\n# one more\nann"),
    "numpy": "# " + CLEAN,
    "R": '"path" "label" "speaker" "start" "end"\n"1" "ann/1.wav" "é" "ann" 0.5 0.75\n'
    '"2" "ann/1.wav" "007" "ann" 1.125 2\n',
    "R with decimal commas": '"path" "label" "speaker" "start" "end"\n"1" "ann/1.wav" "é" "ann" 0,5 0,75\n'
    '"2" "ann/1.wav" "007" "ann" 1,125 2,0\n',
    "spaces and decimal commas": "path label speaker start end\nann/1.wav é ann 0,5 0,75\n"
    "ann/1.wav 007 ann 1,125 2,0\n",
    "clock": CLEAN.replace("0.5", "00:00:00.500").replace(",2\n", ",0:02\n"),
}


@pytest.fixture(autouse=True)
def audio(fresh_folders):
    sound("ann/1.wav", seconds=2)


@pytest.mark.parametrize("form", SAVED)
def test_a_manifest_saved_another_way(form):
    assert rows(write("m.csv", SAVED[form])) == EXPECTED


def test_encodings():
    assert rows(write("m.txt", SAVED["tabs"], "utf-16")) == EXPECTED
    message = refusal(rows, write("m.csv", CLEAN, "cp1252"))
    assert "m.csv, line 2" in message and "--encoding" in message
    assert rows("m.csv", encoding="cp1252") == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ann/1.wav,a,ann,0,5,0,7", "5 cells"),
        ("ann/1.wav,a,ann,nan,1", "'nan' is not a time"),
        ("ann/1.wav,a,ann,,1", "'' is not a time"),
        ("ann/1.wav,a,ann,1,", "'' is not a time"),
        ('ann/1.wav,a,ann,"1,234",2', "ambiguous"),
        (",a,ann,0,1", "a path"),
        ('ann/1.wav,"a,ann,0,1\nann/1.wav,"b,ann,0,1', "double quote"),
        ('ann/1.wav,a,ann,0,"1', "double quote"),
    ],
)
def test_a_doubtful_row_is_refused_by_its_line(row, cause):
    message = refusal(rows, write("m.csv", CLEAN + row))
    assert "m.csv, line 4" in message and cause in message


def test_lines_are_counted_through_a_cell_with_a_line_break():
    text = f'{HEADER},note\n{BODY[0]},"two\nlines"\n' + f"{BODY[1]},\n" * 50
    assert TableFile(write("m.csv", text)).text("note").texts()[:2] == ["two\nlines", ""]
    assert "line 54: expected 6 cells" in refusal(TableFile, write("m.csv", text + "1,2,3,4,5,6,7,8\n"))


def test_rows_far_below_the_header():
    text = CLEAN + f"{BODY[1]}\n" * 1000
    assert len(TableFile(write("m.csv", text + f"{BODY[0]},,,\nann/1.wav,a"))) == 1004
    for row, cause in [(f"{BODY[0]},,,x", "expected 5 cells"), ('ann/1.wav,a,ann,0,"1', "a double quote")]:
        for rest in ("", "\n", "\n" + text * 6):
            assert f"line 1004: {cause}" in refusal(TableFile, write("m.csv", text + row + rest))


def test_common_voices_stray_quotes_take_in_no_rows():
    sentences = ['"Yes', "he said", 'and left."']
    text = "path\tsentence\tage\n" + "".join(f"1.wav\t{sentence}\t\n" for sentence in sentences)
    assert TableFile(write("m.tsv", text)).text("sentence").texts() == sentences


def test_a_row_without_times_is_no_stretch_of_a_marked_recording():
    found = inventory(write("m.csv", CLEAN + "ann/1.wav,a,ann,,\n"))
    assert found.left_out == {"has no times": 1}
    marks = '{"audio_filepath": "ann/1.wav", "duration": 0.5, "label": "a"}\n'
    marks += '{"audio_filepath": "ann/1.wav", "duration": 0.5, "label": "b", "offset": 1}\n'
    assert rows(write("m.json", marks)) == [("a", 0, 0.5, ""), ("b", 1, 1.5, "")]


def test_doubtful_columns_and_speakers():
    assert "two columns" in refusal(rows, write("m.csv", "path,label,label\nann/1.wav,a,b"))
    assert "start or an end" in refusal(rows, write("m.csv", "path,label,offset\nann/1.wav,a,1"))
    assert "no role: who" in inventory(write("m.csv", "path,label,who\nann/1.wav,a,ann")).notes[0]
    nameless = inventory(write("m.csv", CLEAN + "ann/1.wav,a,,0,1"))
    assert reasons(nameless) == {"ann/1.wav@0-1": "has no speaker"}


@pytest.mark.parametrize("text", ["1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345E+03", "20:34,5"])
def test_numbers(text):
    assert TextFile(write("x", "")).time(text, 1) == 1234.5


def test_a_column_of_row_numbers_is_no_split():
    assert inventory(write("m.csv", "#,path,label\n1,ann/1.wav,a")).settings.split == "speaker"


def test_json_lines_whose_keys_come_and_go():
    records = [{"a": 1.0}] * 600 + [{"b": {"c": [2]}, "a": float("nan")}]
    file = TableFile(write("m.jsonl", "\n".join(map(json.dumps, records))))
    assert [file.text(name).texts()[-2:] for name in ("a", "b.c")] == [["1", ""], ["", "[2]"]]


def test_times_under_other_names_are_pointed_out():
    found = inventory(write("m.csv", "path,label,vowel_start,vowel_end\nann/1.wav,a,0.5,0.75"))
    assert "vowel_start and vowel_end are times" in found.notes[0]


def test_milliseconds_may_be_named_twice():
    assert rows(write("m.csv", SAVED["milliseconds"]), time_unit="ms") == EXPECTED


def test_milliseconds_are_not_read_as_samples():
    for name in "12345":
        sound(f"c/{name}.wav", seconds=0.5)
        write(f"c/{name}.wrd", "0 400 a\n")
    assert "--time-unit ms or --time-unit samples" in refusal(rows, "c")
    assert [rows("c", time_unit=unit)[0][2] for unit in ("ms", "samples")] == [0.4, 0.05]
    write("c/5.wrd", "0 400 a\n400 4000 b\n")
    assert rows("c", classes="a")[0][2] == 0.05
