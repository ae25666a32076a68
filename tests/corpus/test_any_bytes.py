"""Whatever a file holds, reading it gives a result or a refusal that names it."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pympi import Eaf

from featqual import InputError
from featqual.corpus.find import find_corpus
from featqual.corpus.instances import read_corpus
from featqual.corpus.summary import summarise
from featqual.execution.workers import threads
from featqual.reading import Source
from tests.corpus.helpers import registry, sound, textgrid, write

RECORDING = {"id": "1", "sources": [{"type": "file", "channels": [0], "source": "1.wav"}]}
SUPERVISION = {"id": "s", "recording_id": "1", "start": 0, "duration": 0.5, "channel": 0, "text": "a"}
SUPERVISION |= {"alignment": {"phone": [["a", 0.1, 0.2, None]]}}
GENTLE = {"case": "success", "word": "a", "start": 0, "end": 1, "phones": [{"duration": 1, "phone": "a_S"}]}
KALDI = {
    "wav.scp": "1 sox 1.wav -t wav - |\n",
    "segments": "u 1 0 0.5\n",
    "text": "u a\n",
    "utt2spk": "u s\n",
}
# The file that is damaged, its reader, and what it holds when whole.
FILES = [
    ("m.csv", "csv", "path,label,speaker,start,end,channel\n1.wav,a,s,0,0.5,1\n1.wav,b,s,0.5,0.9,1\n"),
    ("m.jsonl", "csv", '{"audio_filepath": "1.wav", "offset": 0.1, "duration": 0.5, "label": "a"}\n'),
    ("m.json", "csv", '{"u": {"wav": {"file": "1.wav", "start": 0, "stop": 800}, "words": "a"}}'),
    ("1.txt", "intervals", "Selection\tBegin Time (s)\tEnd Time (s)\tAnnotation\n1\t0.1\t0.3\ta\n"),
    ("1.json", "whisper", '{"segments": [{"words": [{"word": " a", "start": 0.1, "end": 0.3}]}]}'),
    ("1.json", "mfa", '{"tiers": {"phones": {"entries": [[0.1, 0.3, "a"]]}}}'),
    ("1.par", "partitur", "LHD: Partitur 1.3\nMAU: 0 799 0 a\n"),
    ("1.phn", "timit", "0 800 a\n800 1600 b\n"),
    ("1.lab", "htk", "0 1000000 x-a+b[2] -1.5 w\n1000000 2000000 \\303\\251\n"),
    ("1.lab", "xlabel", "separator ;\n#\n0.1 125 a\n0.2 125 b; c\n"),
    ("1.txt", "audacity", "0.1\t0.2\ta\n\\\t1\t2\n0,2\t0,4\tb\n"),
    ("a.mlf", "mlf", '#!MLF!#\n"*/1.lab"\n0 1000000 a\n.\n'),
    ("a.ctm", "ctm", "1 A 0 0.1 a\n1 A 0.1 0.2 b 0.5\n"),
    ("a.stm", "stm", ";; x\n1 A s 0 0.1 <o,f0> a\n1 A s 0.1 0.2 { b / c }\n"),
    (
        "1.srt",
        "subtitles",
        "1\n00:00:00,100 --> 00:00:00,200\n<i>a</i>\n\n2\n00:00:00,200 --> 00:00:00,400\nb\n",
    ),
    ("1.cha", "chat", "@Begin\n*PAR:\t<a> [/] a [x 2] . \x15100_200\x15\n%mor:\tx\n@End\n"),
    ("1.json", "gentle", json.dumps({"words": [GENTLE]})),
    ("a.item", "item", "#file onset offset #phone speaker\n1 0 0.1 a s\n"),
    ("a.alignment.txt", "librispeech", '1 ",A," "0.1,0.5,1"\n'),
    ("s.jsonl", "lhotse", json.dumps(SUPERVISION)),
    (
        "c.jsonl",
        "lhotse",
        json.dumps({"id": "c", "start": 0, "supervisions": [SUPERVISION], "recording": RECORDING}),
    ),
    *((name, "kaldi", text) for name, text in KALDI.items()),
    ("1.TextGrid", "textgrid", "long_textgrid"),
    ("1.TextGrid", "textgrid", "short_textgrid"),
    ("1.eaf", "elan", ""),
]
AWKWARD = [
    b"\0",
    b"\n",
    b"\r",
    b'"',
    b"-",
    b",",
    b"\t",
    b" ",
    b"\\",
    b"/",
    b"#",
    b"[",
    b"\xff\xfe",
    b"nan",
    b"1e999",
]
AWKWARD += [b"9" * 5000, b"1e300", b"null", b"\\ud800", "٣²".encode(), b"..", b"~"]


def damaged(text):
    """Any bytes at all, or the text with a few stretches replaced, which gets deeper into a parser."""

    def apply(edits):
        data = text.encode()
        for place, length, insert in edits:
            data = data[:place] + insert + data[place + length :]
        return data

    edit = st.tuples(
        st.integers(0, len(text)), st.integers(0, 4), st.sampled_from(AWKWARD) | st.binary(max_size=3)
    )
    return st.binary(max_size=60) | st.lists(edit, min_size=1, max_size=3).map(apply)


def survives(data, path, action):
    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(damaged(data))
    def check(content):
        Path(path).write_bytes(content)
        action()

    check()


@pytest.fixture
def workers():
    sound("c/1.wav", seconds=1)
    with threads(1) as opened:
        yield opened


def whole_way(workers, **options):
    try:
        inventory = read_corpus(find_corpus(options, registry()), workers, least=1)
    except InputError as error:
        return str(error)
    json.dumps(summarise(inventory), allow_nan=False, ensure_ascii=False).encode()
    return len(inventory.table)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("name", "reader", "text"), FILES, ids=[f"{each[1]}-{each[0]}" for each in FILES])
def test_annotations(name, reader, text, workers):
    if reader == "textgrid":
        text = textgrid(f"c/{name}", {"phones": [(0.1, 0.3, "a")]}, text)
    if reader == "elan":
        (document := Eaf()).add_annotation("default", 100, 300, "a")
        document.to_file(f"c/{name}")
        text = re.sub(r'DATE="[^"]*"', 'DATE=""', Path(f"c/{name}").read_text())
    for each, content in (KALDI if reader == "kaldi" else {name: text}).items():
        write(f"c/{each}", content)
    corpus = "c" if reader == "kaldi" else f"c/{name}"
    assert whole_way(workers, corpus=corpus) in (1, 2)

    def action():
        source = Source(corpus).with_reader_chosen()
        try:
            registry().components["reader"][reader]().table(source)
        except InputError as error:
            assert re.search(r"/c/[\w.]+(, line \d+)?:? ", str(error))
        whole_way(workers, corpus=corpus)

    survives(text, f"c/{name}", action)


@pytest.mark.parametrize(("name", "reader", "text"), FILES[:-3], ids=[f"{x[1]}-{x[0]}" for x in FILES[:-3]])
def test_no_message_quotes_more_than_a_line(name, reader, text, workers):
    for each, content in (KALDI if reader == "kaldi" else {}).items():
        write(f"c/{each}", content)
    fields = list(re.finditer(r"[\w.]+", text))
    for field in fields[:: len(fields) // 5 + 1]:
        for long in ("zq" * 3000, "zq " * 2000):
            write(f"c/{name}", text[: field.start()] + long + text[field.end() :])
            message = whole_way(workers, corpus="c" if reader == "kaldi" else f"c/{name}", classes="a,none")
            assert max(line.count("zq") for line in message.split("\n")) <= 120, message


def test_maps(workers):
    write("c/1.txt", "0.1\t0.2\ta\n0.2\t0.4\tb\n")

    def action():
        outcome = whole_way(workers, corpus="c", map="map.csv")
        assert isinstance(outcome, int) or "map.csv" in outcome

    survives("from,to\na,x\nb,x\n", "map.csv", action)


def test_catalogues(workers):
    write("c/1.txt", "0.1\t0.2\ta\n0.2\t0.4\tb\n")
    text = 'default = "x"\n[x]\npath = "c"\ntop = 2\nclasses = ["a"]\nmap = {b = "a"}\nencoding = "cp1252"\n'
    write("corpora.toml", text)
    assert whole_way(workers) == 2
    survives(text, "corpora.toml", lambda: whole_way(workers))
