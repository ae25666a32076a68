"""Named corpora: corpora.toml, `corpus list`, `corpus fetch` and the demo."""

import hashlib
import io
import itertools
import json
import re
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from featqual.corpus.find.catalogue import Catalogue
from tests.corpus.helpers import refusal, sample, shown, sound, texts, words, write
from tests.support import cli, shared

ENTRY = """default = "Mine"
[mine]
path = 'my\\words'
pattern = "{label}_{speaker}_{take}.wav"
per-class = 2
top = 2
seed = 5
"""


@pytest.mark.parametrize("text", [ENTRY, "\ufeff" + ENTRY.replace("\n", "\r\n")])
def test_an_entry_gives_defaults_that_options_override(text):
    words("my/words", labels="abc")
    write("corpora.toml", text)
    assert (sample().name, len(sample().instances)) == ("mine", 4)
    assert len(sample(per_class="all", classes="a,b,c").instances) == 12
    assert (sample().options["seed"], sample(seed=0).options["seed"]) == (5, 0)


def test_an_entry_amends_a_shipped_one_but_a_path_is_never_the_demo():
    write("corpora.toml", "[demo]\nclasses = ['aa', 'iy']\n")
    assert shown()["classes"] == ["aa", "iy"] and shown()["synthetic"]
    sound("real/a/1.wav")
    write("corpora.toml", "[demo]\npath = 'real'\n")
    assert not shown()["synthetic"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[x]\npath = '.'\npatern = 'a'", "Did you mean pattern?"),
        ("[x]\npath = '.'\ntop = 'many'", "top of [x] must be a whole number"),
        ('[x]\npath = "C:\\corpus"', "single ones"),
        ('[x]\npath = "data\\new"', "single quotes"),
        ("[x-1.0]\npath = '.'", '["x-1.0"]'),
        ("path = '.'", "'path' is not a corpus"),
        ("[x]\npath = 'gone'", "Correct its path"),
    ],
)
def test_a_faulty_catalogue_is_refused(text, cause):
    write("corpora.toml", text)
    sound("a/1.wav")
    outcome = cli("corpus", "show", "x")
    assert outcome.status == 2 and cause in outcome.err and "corpora.toml" in outcome.err


@pytest.mark.parametrize(
    "options",
    [
        {"top": 0},
        {"per_class": 1},
        {"seed": -1},
        {"rate": 16},
        {"min_duration": -1},
        {"map": "nope"},
        {"encoding": "hex"},
    ],
)
def test_values_out_of_range(options):
    assert f"--{next(iter(options)).replace('_', '-')} must be" in refusal(sample, **options)


def test_an_absent_corpus_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("FEATQUAL_DATA", "data")
    assert "featqual corpus fetch fsdd-1.0.9" in refusal(sample, corpus="fsdd-1.0.9")
    assert "fsdd-1.0.9 is a full release" in refusal(sample, corpus="fsdd")
    assert "Did you mean fsdd?" in refusal(sample, corpus="fsd")
    assert "cannot be fetched" in cli("corpus", "fetch", "fsdd").err
    listed = {
        each["name"]: each["status"] for each in json.loads(cli("corpus", "list", "--format", "json").out)
    }
    assert [listed[name] for name in ("demo", "fsdd", "fsdd-1.0.9")] == [
        "built in",
        "absent",
        "fetchable",
    ]
    assert "fsdd-1.0.9" in cli("corpus", "list").out


def test_shipped_addresses_and_checksums_are_the_published_ones():
    published = re.findall(r"(http\S+) (?:\(.*?\) )?sha256 `(\w+)`", shared("corpora/LAYOUTS.md").read_text())
    entries = [entry for entry in Catalogue.load().entries.values() if entry.url]
    assert {(entry.url, entry.sha256) for entry in entries} <= set(published) and entries
    assert all(entry.licence for entry in entries)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def offer(monkeypatch, tmp_path):
    """Serves an archive from this process, as the corpus of the given name."""
    monkeypatch.setenv("FEATQUAL_DATA", str(tmp_path / "home" / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def publish(data, name="mine", checksum=None):
        Path("archive").write_bytes(data)
        url = f"http://127.0.0.1:{server.server_port}/archive"
        write(
            "corpora.toml",
            f'["{name}"]\nurl = "{url}"\nsha256 = "{checksum or hashlib.sha256(data).hexdigest()}"',
        )

    yield publish
    server.shutdown()
    server.server_close()


def tar_of(*, folder=None, member=None, link=None):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:bz2") as tar:
        if folder:
            tar.add(folder)
        if member:
            info = tarfile.TarInfo(member)
            if link:
                info.type, info.linkname = tarfile.SYMTYPE, link
            tar.addfile(info)
    return data.getvalue()


def zip_of(member):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(member, "")
    return data.getvalue()


def test_a_fetched_corpus_is_ready_to_use(offer):
    words("free-spoken-digit-dataset-1.0.9/recordings", labels="01")
    offer(tar_of(folder="free-spoken-digit-dataset-1.0.9"), "fsdd-1.0.9")
    outcome = cli("corpus", "fetch", "fsdd-1.0.9")
    assert outcome.status == 0 and "Licence: CC BY-SA" in outcome.err
    assert [path.name for path in Path("home/data").iterdir()] == ["fsdd-1.0.9"]
    assert [texts(sample(corpus="fsdd-1.0.9"), name)[0] for name in ("label", "speaker")] == ["0", "ann"]
    Path("archive").unlink()
    assert "here already" in cli("corpus", "fetch", "fsdd-1.0.9").err


def test_the_test_set_of_speech_commands_has_only_words_as_classes(monkeypatch):
    monkeypatch.setenv("FEATQUAL_DATA", ".")
    for word, speaker in itertools.product(["yes", "no", "_unknown_"], ["0a7c", "1b2d"]):
        sound(f"speech-commands-test-0.02/{word}/{speaker}_nohash_0.wav")
    sound("speech-commands-test-0.02/_silence_/noise.wav_1.wav")
    assert shown("speech-commands-test-0.02")["classes"] == ["no", "yes"]


@pytest.mark.parametrize("fault", ["checksum", "parent", "absolute", "link", "zip", "no archive"])
def test_a_bad_archive_is_refused_and_nothing_is_kept(fault, offer, tmp_path):
    archives = {
        "checksum": tar_of(member="fine"),
        "parent": tar_of(member="../../escaped"),
        "absolute": tar_of(member=str(tmp_path / "home" / "escaped")),
        "link": tar_of(member="link", link="../.."),
        "zip": zip_of("../../escaped"),
        "no archive": b"<html>",
    }
    offer(archives[fault], checksum="0" * 64 if fault == "checksum" else None)
    outcome = cli("corpus", "fetch", "mine")
    assert outcome.status == 2 and ("checksum" if fault == "checksum" else "not a safe") in outcome.err
    assert list(Path("home").rglob("*")) == [Path("home/data")]


def test_a_failed_download_says_so(offer):
    offer(b"")
    Path("archive").unlink()
    outcome = cli("corpus", "fetch", "mine")
    assert outcome.status == 1 and "Cannot download" in outcome.err and "404" in outcome.err


def test_the_demo_is_the_same_each_time_and_touches_no_disk(monkeypatch):
    monkeypatch.setenv("FEATQUAL_DATA", "nowhere")
    first, second = sample(per_class=8), sample(per_class=8, jobs=2)
    assert first.synthetic and first.digests == second.digests and not first.dropped
    assert len(set(texts(first, "speaker"))) == 8 and first.available == 400
    assert all(np.abs(recording.audio).max() < 1 for recording in first.recordings.values())
    assert not list(Path().iterdir())


def test_a_download_shows_its_progress_on_a_terminal_only(offer, monkeypatch):
    offer(zip_of("a"), "quiet")
    assert "%" not in cli("corpus", "fetch", "quiet").err
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    offer(archive := zip_of("a"), "shown")
    outcome = cli("corpus", "fetch", "shown")
    assert outcome.status == 0 and "100%" in outcome.err and f"/{len(archive)} bytes" in outcome.err
