"""Every built-in reader passes the conformance checks on a one-segment corpus in its format."""

import json

import pytest
from pympi import Eaf

from featqual.registry import Registry
from featqual.testing import check
from tests.corpus.helpers import sound, textgrid, write

RECORDING = {"id": "a", "sources": [{"type": "file", "channels": [0], "source": "ann/a.wav"}]}
SUPERVISION = {"id": "s", "recording_id": "a", "start": 0, "duration": 0.1, "text": "x"}
FILES = {
    "audacity": {"ann/a.txt": "0\t0.1\tx"},
    "chat": {"ann/a.cha": "@Begin\n*PAR:\tx . \x150_100\x15\n@End"},
    "csv": {"all.csv": "path,label\nann/a.wav,x"},
    "ctm": {"all.ctm": "a 1 0 0.1 x"},
    "demo": {},
    "elan": {},
    "folder": {},
    "gentle": {"ann/a.json": '{"words": [{"word": "x", "case": "success", "start": 0, "end": 0.1}]}'},
    "htk": {"ann/a.lab": "0 1000000 x"},
    "intervals": {"ann/a.csv": "start,end,label\n0,0.1,x"},
    "item": {"all.item": "#file onset offset #phone speaker\na 0 0.1 x ann"},
    "kaldi": {"wav.scp": "a ann/a.wav", "text": "a x"},
    "lhotse": {"recordings.jsonl": json.dumps(RECORDING), "supervisions.jsonl": json.dumps(SUPERVISION)},
    "librispeech": {"ann/1-2.alignment.txt": 'a "X" "0.1"'},
    "mfa": {"ann/a.json": '{"tiers": {"phones": {"entries": [[0, 0.1, "x"]]}}}'},
    "mlf": {"all.mlf": '#!MLF!#\n"*/a.lab"\n0 1000000 x\n.'},
    "partitur": {"ann/a.par": "LHD: Partitur 1.3\nMAU: 0 799 0 x"},
    "stm": {"all.stm": "a 1 ann 0 0.1 x"},
    "subtitles": {"ann/a.srt": "1\n00:00:00,000 --> 00:00:00,100\nx"},
    "textgrid": {},
    "timit": {"ann/a.phn": "0 800 x"},
    "transcripts": {"ann/a.lab": "x y"},
    "whisper": {"ann/a.json": '{"words": [{"word": "x", "start": 0, "end": 0.1}]}'},
    "xlabel": {"ann/a.lab": "#\n0.1 125 x"},
}


@pytest.mark.parametrize("reader", FILES)
def test_a_built_in_reader_conforms(reader):
    sound("c/ann/a.wav")
    if reader == "textgrid":
        textgrid("c/ann/a.TextGrid", {"phones": [(0, 0.1, "x")]})
    if reader == "elan":
        document = Eaf()
        document.add_annotation("default", 0, 100, "x")
        document.to_file("c/ann/a.eaf")
    for name, text in FILES[reader].items():
        write(f"c/{name}", text + "\n")
    findings = check(Registry().components["reader"][reader], corpus="c")
    assert [finding for finding in findings if finding.status != "passed"] == []
    assert len(findings) == 7


def test_no_reader_is_left_out():
    registry = Registry()
    readers = registry.components["reader"]
    assert {name for name in readers if registry.plugins[readers[name]].package == "featqual"} == set(FILES)
