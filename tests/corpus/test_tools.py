"""Tables and alignments as particular tools write them, in their older and newer forms."""

import json

import pandas as pd
import pytest

from tests.corpus.helpers import inventory, reasons, refusal, rows, sound, textgrid, texts, write

CLIPS = [("a", 0, 1, "ann"), ("i", 0, 1, "bob")]
NAMELESS = [("a", 0, 1, ""), ("i", 0, 1, "")]
STRETCHES = [("a", 0.1, 0.3, "ann"), ("i", 0.5, 1, "ann")]


def tabbed(*lines):
    return "".join(line.replace("|", "\t") + "\n" for line in lines)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def corpus(audio, files):
    for name in audio.split():
        sound(f"c/{name}", seconds=1)
    for name, text in files.items():
        write(f"c/{name}", text if isinstance(text, str) else json.dumps(text))


VOICE = "client_id|path|sentence|up_votes|down_votes"
MANIFESTS = {
    "Common Voice 1": (
        "cv-valid-dev/1.mp3 cv-valid-train/1.mp3",
        {
            "cv-valid-dev.csv": "filename,text,up_votes,down_votes,duration\ncv-valid-dev/1.mp3,a,1,0,\n",
            "cv-valid-train.csv": "filename,text,up_votes,down_votes,duration\ncv-valid-train/1.mp3,i,1,0,\n",
            "cv-other-dev.csv": "filename,text,up_votes,down_votes,duration\ncv-other-dev/1.mp3,u,0,0,\n",
        },
        NAMELESS,
    ),
    "Common Voice 2, with no suffixes": (
        "clips/1.wav clips/2.wav",
        {
            "validated.tsv": tabbed(VOICE, "ann|1|a|2|0", "bob|2|i|2|0"),
            "test.tsv": tabbed(VOICE, "x|1|a|2|0"),
        },
        CLIPS,
    ),
    "Common Voice 17, below its release": (
        "17/cy/clips/1.wav 17/cy/clips/2.wav",
        {
            "17/cy/validated.tsv": tabbed(
                "client_id|path|sentence_id|sentence|sentence_domain|up_votes|down_votes",
                "ann|1.wav|f3|a||2|0",
                "bob|2.wav|0c|i||2|0",
            ),
            "17/cy/clip_durations.tsv": tabbed("clip|duration[ms]", "1.wav|1000"),
            "17/cy/reported.tsv": tabbed("sentence_id|sentence|locale|reason", "f3|a|cy|other"),
        },
        CLIPS,
    ),
    "Common Voice without its votes": (
        "clips/1.wav clips/2.wav",
        {
            "validated.tsv": tabbed("client_id|path|sentence", "ann|1.wav|a", "bob|2.wav|i"),
            "test.tsv": tabbed("client_id|path|sentence", "ann|1.wav|a"),
        },
        CLIPS,
    ),
    "a table for each subject": (
        "ann/1.wav bob/1.wav",
        {f"{who}/{who}.csv": f"Subject,File,Vowel\n{who},1.wav,{x}\n" for x, _, _, who in CLIPS},
        CLIPS,
    ),
    "NeMo's paths, from another machine": (
        "ann/1.wav bob/1.wav",
        {"m.json": lines(*({"audio_filepath": f"/old/{who}/1.wav", "text": x} for x, _, _, who in CLIPS))},
        NAMELESS,
    ),
    "an offset and a duration, and channels from 0": (
        "1.wav",
        {"m.csv": "file,offset,duration,label,actor,channel\n1.wav,0.1,0.2,a,ann,0\n1.wav,0.5,0.5,i,ann,0"},
        STRETCHES,
    ),
    "Common Voice's sets alone": (
        "clips/1.wav clips/2.wav",
        {
            "train.tsv": tabbed(VOICE, "ann|1.wav|a|2|0"),
            "test.tsv": tabbed(VOICE, "bob|2.wav|i|2|0"),
            "invalidated.tsv": tabbed(VOICE, "bob|3.wav|u|0|2"),
        },
        CLIPS,
    ),
    "Hugging Face's JSON lines": (
        "data/test/1.wav data/train/1.wav",
        {
            "data/test/metadata.jsonl": lines({"file_name": "1.wav", "transcription": "a"}),
            "data/train/metadata.jsonl": lines({"file_name": "1.wav", "transcription": "i"}),
        },
        NAMELESS,
    ),
    "Hugging Face's to_json": (
        "1.wav 2.wav",
        {"x.json": lines(*({"audio": {"path": f"{n}.wav"}, "label": x} for n, x in ("1a", "2i")))},
        NAMELESS,
    ),
    "NeMo's commands, in sets": (
        "1.wav 2.wav",
        {
            "train_manifest.json": lines({"audio_filepath": "1.wav", "duration": 0.99, "command": "a"}),
            "test_manifest.json": lines({"audio_filepath": "2.wav", "duration": None, "command": "i"}),
        },
        NAMELESS,
    ),
    "NeMo's offsets": (
        "1.wav",
        {
            "m.json": lines(
                {"audio_filepath": "1.wav", "offset": 0.1, "duration": 0.2, "text": "a", "speaker": "ann"},
                {"audio_filepath": "1.wav", "offset": 0.5, "duration": None, "text": "i", "speaker": "ann"},
            )
        },
        STRETCHES,
    ),
    "SpeechBrain's samples": (
        "1.wav",
        {
            "train.csv": "ID,duration,wav,start,stop,spk_id,wrd\n"
            "u,1,$data_root/1.wav,800,2400,ann,a\nv,1,$data_root/1.wav,4000,8000,ann,i\n"
        },
        STRETCHES,
    ),
    "SpeechBrain's seconds": (
        "1.wav 2.wav",
        {"train.csv": "ID,duration,wav,start,stop,spk_id,words\nu,1,1.wav,0,1,ann,a\nv,1,2.wav,0,1,bob,i\n"},
        CLIPS,
    ),
    "SpeechBrain's options": (
        "1.wav",
        {
            "train.csv": "ID,duration,wav,wav_format,wav_opts,spk_id,wrd\n\n"
            "u,0.2,1.wav,wav,start:800 stop:2400,ann,a\nv,0.5,1.wav,wav,start:4000 stop:8000,ann,i\n"
        },
        STRETCHES,
    ),
    "SpeechBrain's JSON": (
        "1.wav",
        {
            f"{part}.json": {
                label: {
                    "wav": {"file": "{data_root}/1.wav", "start": 8000 * start, "stop": 8000 * end},
                    "spk_id": speaker,
                    "words": label,
                }
            }
            for part, (label, start, end, speaker) in zip(["train", "valid"], STRETCHES, strict=True)
        },
        STRETCHES,
    ),
    "DoReCo": (
        "doreco_x_1.wav",
        {
            "doreco_x_ph.csv": "lang,file,core_extended,speaker,ph_ID,ph,start,end,wd_ID,wd\n"
            "x,doreco_x_1,core,ann,p1,a,0.1,0.3,w1,ai\nx,doreco_x_1,core,ann,p2,i,0.5,1,w1,ai\n",
            "doreco_x_wd.csv": "lang,file,core_extended,speaker,wd_ID,wd,start,end\n"
            "x,doreco_x_1,core,ann,w1,ai,0.1,1\n",
            "doreco_x_metadata.csv": "id,name,spk_code\n1,1,ann\n",
        },
        STRETCHES,
    ),
}
RAVEN = "Selection|View|Channel|Begin Time (s)|End Time (s)"
WORDS = [{"word": " A,", "start": 0.1, "end": 0.3}, {"word": " i.", "start": 0.5, "end": 1}]
ENTRIES = [[0.1, 0.3, "a"], [0.5, 1, "i"]]
# Each beside ann/1.wav.
ALIGNMENTS = {
    "MFA's csv": {
        "1.csv": "Begin,End,Label,Type,Speaker\n0,1,ai,words,ann\n0.1,0.3,a,phones,ann\n0.5,1,i,phones,ann"
    },
    "MFA's json": {
        "1.json": {"start": 0, "end": 1, "tiers": {"ann - phones": {"type": "interval", "entries": ENTRIES}}}
    },
    "praatio's json": {"1.json": {"xmin": 0, "tiers": [{"name": "phones", "entries": ENTRIES}]}},
    "Whisper's every format": {
        "1.wav.json": {"text": " A, i." * 2000, "segments": [{"text": " A, i.", "words": WORDS}]},
        "1.wav.tsv": tabbed("start|end|text", "100|1000|A, i."),
        "1.wav.txt": "A, i.\n",
    },
    "Whisper's tsv": {"1.tsv": tabbed("start|end|text", "100|300|a", "500|1000|i")},
    "Whisper without words": {
        "1.json": {"segments": [{"text": x, "start": a, "end": b} for a, b, x in ENTRIES]}
    },
    "Whisper's API": {"1.json": {"task": "transcribe", "text": "A, i.", "words": WORDS}},
    "Whisper in transformers": {
        "1.json": {"chunks": [{"text": x, "timestamp": [a, b]} for a, b, x in ENTRIES]}
    },
    "whisper-timestamped": {"1.wav.words.json": {"segments": [{"words": WORDS}]}},
    "a list of WhisperX's segments": {"1.json": [{"start": 0, "end": 1, "text": "A, i.", "words": WORDS}]},
    "whisper.cpp": {
        "1.json": {
            "transcription": [
                {"text": x, "offsets": {"from": 1000 * a, "to": 1000 * b}} for a, b, x in ENTRIES
            ]
        }
    },
    "WhisperX": {
        "1.json": {
            "segments": [{"speaker": "SPEAKER_00", "words": [*WORDS, {"word": "2"}]}],
            "word_segments": WORDS,
        }
    },
    "Raven's own column": {
        "1.Table.1.selections.txt": tabbed(
            f"{RAVEN}|Annotation|Species", "1|Waveform 1|1|0,1|0,3||a", "1|Spectrogram 1|1|0,1|0,3||a"
        ),
        "1.Table.2.selections.txt": tabbed(f"{RAVEN}|Annotation", "1|Spectrogram 1|1|0.5|1|i"),
    },
    "Raven without views": {
        "1.txt": tabbed(
            "Selection|Channel|Begin Time (s)|End Time (s)|Annotation", "1|1|0.1|0.3|a", "2|1|0.5|1|i"
        )
    },
    "Praat's table": {
        "1.txt": tabbed("tmin|tier|text|tmax", "0.1|phones|a|0.3", "0.5|phones|i|1", "0|words|ai|1")
    },
    "Charsiu": {
        "1_phone.tsv": tabbed("0.1|0.3|a", "0.3|0.5|[SIL]", "0.5|1.0|i"),
        "1_word.tsv": tabbed("0.1|1|ai"),
    },
    "MAUS's csv": {
        "1.csv": "BEGIN;DURATION;TOKEN;MAU;ORT\n0;799;-1;<p:>;\n800;1599;0;a;ai\n4000;3999;0;i;ai\n"
    },
    "MAUS's Partitur": {
        "1.par": "LHD: Partitur 1.3\nLBD:\nORT:\t0\tai\nMAU:\t800\t1599\t0\ta\nMAU:\t4000\t3999\t0\ti\n"
    },
}


@pytest.mark.parametrize("tool", MANIFESTS)
def test_a_manifest(tool):
    audio, files, expected = MANIFESTS[tool]
    corpus(audio, files)
    found = rows("c")
    assert [(row[0], row[3]) for row in found] == [(row[0], row[3]) for row in expected]
    assert [row[1:3] for row in found] == [
        pytest.approx(row[1:3], abs=0.2 * ("mp3" in audio)) for row in expected
    ]


@pytest.mark.parametrize("tool", ALIGNMENTS)
def test_an_alignment(tool):
    corpus("ann/1.wav bob/2.wav", {f"ann/{name}": text for name, text in ALIGNMENTS[tool].items()})
    assert rows("c") == STRETCHES
    assert "duplicate" not in reasons(inventory("c")).values()


@pytest.mark.parametrize("tool", ALIGNMENTS)
def test_textgrids_beside_an_alignment_are_preferred(tool):
    corpus("1.wav", ALIGNMENTS[tool])
    textgrid("c/1.TextGrid", {"phones": [(0, 1, "x")]})
    assert rows("c") == [("x", 0, 1, "")]


@pytest.mark.parametrize(
    ("table", "header", "row", "audio"),
    [
        ("meta/esc50.csv", "filename,fold,target,category,src_file", "x.wav,3,0,dog,77", "audio/x.wav"),
        (
            "metadata/u.csv",
            "slice_file_name,fsID,start,end,fold,class",
            "x.wav,77,5,6,3,dog",
            "audio/fold3/x.wav",
        ),
        ("u.csv", "slice_file_name,fsID,start,end,fold,class", "x.wav,77,5,6,3,dog", "fold3/x.wav"),
    ],
)
def test_official_folds_are_the_default_split(table, header, row, audio):
    corpus(audio, {table: f"{header}\n{row}\n"})
    for place in ("c", f"c/{table}"):
        found = inventory(place)
        assert rows(place) == [("dog", 0, 1, "")]
        assert (found.settings.split, texts(found, "fold"), texts(found, "origin")) == ("fold", ["3"], ["77"])
    assert inventory("c", split="instance").settings.split == "instance"


@pytest.mark.parametrize(("column", "folder"), [("Begin File", ""), ("Begin Path", "D:\\field\\")])
def test_one_raven_table_over_several_files(column, folder):
    selections = f"1|Waveform 1|1|0.1|0.3|a|{folder}1.wav", f"2|Waveform 1|1|1.5|2|i|{folder}2.wav"
    header = f"{RAVEN}|Annotation|{column}"
    corpus("ann/1.wav ann/2.wav", {"all.txt": tabbed(header, *selections)})
    assert "File Offset" in refusal(rows, "c")
    write("c/all.txt", tabbed(f"{header}|File Offset (s)", selections[0] + "|0.1", selections[1] + "|0.5"))
    assert rows("c") == rows("c/all.txt") == STRETCHES


def test_doreco_with_all_its_formats():
    corpus("doreco_x_1.wav", {"doreco_x_1.eaf": "", **MANIFESTS["DoReCo"][1]})
    textgrid("c/doreco_x_1.TextGrid", {"ph@ann": ENTRIES, "wd@ann": [(0.1, 1, "ai")]})
    assert rows("c") == STRETCHES


def test_every_column_is_passed_on_and_none_takes_over():
    corpus("1.wav", {"m.csv": "file,label,emotion,origin,duration,sex\n1.wav,a,sad,Bonn,9,f\n"})
    found = inventory("c", columns="label=emotion")
    names = "label", "label_2", "emotion", "origin", "origin_2", "sex"
    assert [texts(found, name)[0] for name in names] == ["sad", "a", "sad", "", "Bonn", "f"]


def test_what_is_ambiguous_is_refused_with_the_way_out():
    corpus("1.wav", {"m.csv": "path,label,von,bis\n1.wav,a,0.1,0.3\n1.wav,i,0.5,1\n"})
    assert "--columns start=von,end=bis" in refusal(rows, "c")
    assert "Did you mean von?" in refusal(rows, "c", columns="start=vom,end=bis")
    assert "--columns end=bis" in refusal(
        rows, write("c/m.csv", "path,label,start,bis\n1.wav,a,0,0.3\n1.wav,i,0.5,1")
    )
    write("c/other.csv", "path,label\n1.wav,a\n")
    assert "several manifests (m.csv and other.csv)" in refusal(rows, "c")


FRAME = pd.DataFrame(STRETCHES, columns=["label", "start", "end", "speaker"]).assign(path="c/1.wav")


@pytest.mark.parametrize("orient", ["records", "columns", "index", "table", "split"])
def test_json_from_pandas(orient):
    corpus("1.wav", {})
    assert rows(write("m.json", FRAME.to_json(orient=orient))) == STRETCHES


def test_a_workbook_with_a_title_and_other_sheets():
    corpus("1.wav", {})
    with pd.ExcelWriter("m.xlsx") as book:
        pd.DataFrame({"About": ["Vowels"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame({"Vowels of 2024": []}).to_excel(book, sheet_name="rows", index=False)
        FRAME.assign(label=[7, "007"]).to_excel(book, sheet_name="rows", startrow=2, startcol=1)
    assert rows("m.xlsx") == [("7", 0.1, 0.3, "ann"), ("007", 0.5, 1, "ann")]
    with pd.ExcelWriter("m.xlsx", mode="a") as book:
        FRAME.to_excel(book, sheet_name="more")
    assert "sheets rows and more" in refusal(rows, "m.xlsx")
    assert "Cannot read" in refusal(rows, write("m.xlsx", "PK, and no more"))


def test_an_item_file_gives_its_contexts_and_defaults():
    item = "#file onset offset #phone prev-phone next-phone speaker\n"
    item += '1 0.1 0.3 "a k t ann\n1 0.2 0.4 t "a s ann\n'
    corpus("1.wav", {"all.item": item})
    found = inventory("c")
    assert [texts(found, name) for name in ("label", "previous", "next")] == [
        ['"a', "t"],
        ["k", '"a'],
        ["t", "s"],
    ]
    assert found.settings.per_class == "all" and found.settings.defaults["metrics"] == ("abx:context=within",)
    assert "line 4: expected 7 fields" in refusal(rows, write("c/all.item", item + "1 0.5 0.6 a ann\n"))


def test_a_data_frame():
    corpus("1.wav", {})
    assert rows(FRAME.set_index("path").astype({"label": "category"})) == STRETCHES
    assert "row 2: 'soon' is not a number" in refusal(rows, FRAME.assign(end=[0.3, "soon"]))
