import os
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from featqual.corpus.check import scan
from featqual.reading import audio, decoders, read_audio
from tests.audio.made import RATE, corpus, decibels, encode, lag, wav, word
from tests.corpus.helpers import noise, refusal, sample, sound, write
from tests.support import cli

SPEECH = np.concatenate([word(name) for name in "abcdefgh"])
FORMS = {
    "a.m4a": {"container": "ipod", "codec": "aac"},
    "a.webm": {"container": "webm", "codec": "libopus", "rate": 48_000},
    "a.mka": {"container": "matroska", "codec": "flac"},
    "a.mp3": {"container": "mp3", "codec": "libmp3lame"},
    "a.oga": {"container": "ogg", "codec": "flac"},
    "video.mp4": {"container": "mp4", "codec": "aac", "video": True},
    "video.mkv": {"container": "matroska", "codec": "flac", "video": True},
    "m4a.wav": {"container": "ipod", "codec": "aac"},
    "mp3.wav": {"container": "mp3", "codec": "libmp3lame"},
    "flac.mp3": {"container": "flac", "codec": "flac"},
    "piped.flac": {"container": "flac", "codec": "flac", "piped": True},
    "piped.webm": {"container": "webm", "codec": "libopus", "rate": 48_000, "piped": True},
}


@pytest.mark.parametrize("name", FORMS)
def test_a_file_is_read_whole_and_in_time_by_its_content(name):
    encode(name, SPEECH, **FORMS[name])
    heard, header = read_audio(name, RATE), audio.header(name)
    assert len(heard) == len(SPEECH) and lag(heard, SPEECH) == 0
    assert decibels(SPEECH, heard - SPEECH) > 10
    assert header.samples / header.rate == pytest.approx(len(SPEECH) / RATE, abs=0.02)


def test_an_mp3_with_no_length_is_read_past_the_estimate():
    """The estimate comes from the first frame, whose bit rate here is far above the rest's."""
    for name, kbps in (("dense", 64), ("sparse", 16)):
        encode(name, SPEECH, "mp3", "libmp3lame", kbps=kbps, piped=True)
    dense, sparse = (Path(name).read_bytes() for name in ("dense", "sparse"))
    Path("a.mp3").write_bytes(dense + sparse[sparse.index(b"\xff") :])
    assert len(soundfile.read("a.mp3")[0]) < 1.5 * len(SPEECH)
    assert audio.header("a.mp3").samples == len(audio.decode("a.mp3")) >= 2 * len(SPEECH)


def test_a_wav_file_whose_header_says_no_samples_is_read():
    wav("a", SPEECH)
    data = Path("a.wav").read_bytes()
    Path("a.wav").write_bytes(data[:4] + bytes(4) + data[8:40] + bytes(4) + data[44:])
    assert read_audio("a.wav", RATE) == pytest.approx(SPEECH)


@pytest.mark.parametrize(
    "name",
    [
        *sorted(FORMS.keys() - {"piped.webm"}),
        "WAV",
        "AIFF",
        "AU",
        "W64",
        "RF64",
        "CAF",
        "NIST",
        "FLAC",
        "OGG",
    ],
)
def test_a_file_that_ends_early_is_refused(name, capfd):
    encode(name, SPEECH, **FORMS[name]) if name in FORMS else sound(name, SPEECH, format=name)
    os.truncate(name, os.path.getsize(name) * 4 // 5)
    message = refusal(read_audio, name, RATE)
    assert "shorter than its header says" in message or "cannot be decoded" in message
    assert name == "mp3.wav" or not capfd.readouterr().err


def test_a_stereo_sphere_file_counts_samples_for_each_channel():
    sound("a.sph", np.column_stack([SPEECH, SPEECH]), format="NIST")
    assert len(read_audio("a.sph", RATE)) == len(SPEECH)
    os.truncate("a.sph", os.path.getsize("a.sph") * 4 // 5)
    assert "shorter than its header says" in refusal(read_audio, "a.sph", RATE)


def test_a_playlist_is_not_followed():
    wav("a", SPEECH)
    write("list.m4a", "ffconcat version 1.0\nfile a.wav\n")
    assert "cannot be decoded" in refusal(read_audio, "list.m4a", RATE)


def test_a_name_is_never_taken_for_an_address():
    encode("data:a.m4a", SPEECH, **FORMS["a.m4a"])
    assert len(read_audio("data:a.m4a", RATE)) == len(SPEECH)


def test_audio_is_recognised_without_its_extension():
    encode("clip", SPEECH, **FORMS["a.m4a"])
    sound("take.dat", format="WAV")
    files = ["clip", "take.dat", write("a.pcm", "..."), write("b.dat", "RIFF raff"), "missing"]
    assert list(map(audio.looks_like_audio, files)) == [True, True, True, False, False]


def test_running_out_of_memory_is_called_that(monkeypatch):
    def fail(*_):
        raise MemoryError

    options = corpus()
    monkeypatch.setattr(soundfile.SoundFile, "buffer_read_into", fail)
    outcome = cli("run", "--corpus", "c", "--pattern", options["pattern"], "--skip-bad")
    assert outcome.status == 1 and "Out of memory while decoding" in outcome.err


def test_wav_files_do_not_load_ffmpeg():
    wav("a", SPEECH)
    code = "import sys, featqual.reading as r; r.read_audio('a.wav', 8000); sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def labelled(name, starts):
    rows = "".join(f"{name},{'ab'[index % 2]},{start},{start + 0.2}\n" for index, start in enumerate(starts))
    return write("m.csv", "path,label,start,end\n" + rows)


@pytest.mark.parametrize("name", ["a.wav", "a.ogg", "gsm.wav", "a.m4a", "a.mp3", "a.webm", "piped.flac"])
@pytest.mark.parametrize("rate", [RATE, 11_025])
def test_an_excerpt_of_a_long_recording_has_the_samples_of_the_whole(name, rate, monkeypatch):
    monkeypatch.setattr(decoders, "BLOCK", 5000)
    monkeypatch.setattr(scan, "MOST_KEPT", 5000)
    padded = np.r_[np.zeros(1001), SPEECH[:10_000], np.zeros(800), SPEECH[10_000:]] + 0.01
    if name in FORMS:
        encode(name, padded, **FORMS[name])
    else:
        sound(name, padded, subtype="GSM610" if name == "gsm.wav" else None)
    recording = sample(corpus=labelled(name, [0.2, 1, 2, 2.6]), rate=rate).recordings[name]
    whole = recording.load()
    assert recording.held is None and len(whole) == pytest.approx(
        (recording.end - recording.start) * rate, abs=1
    )
    for start, end in ((0, 0.5), (1.234, 1.9), (2.5, 99)):
        excerpt = pickle.loads(pickle.dumps(recording.excerpt(start, end)))
        first = round((excerpt.start - recording.start) * rate)
        assert excerpt.start == pytest.approx(max(start, recording.start), abs=1 / rate)
        expected = whole[first : round((excerpt.end - recording.start) * rate)]
        assert len(excerpt.audio) == len(expected)
        assert np.abs(excerpt.audio - expected).max() < (0.02 if name in ("a.m4a", "a.webm") else 1e-5)


def test_a_long_recording_is_checked_in_little_memory(monkeypatch):
    monkeypatch.setattr(decoders, "BLOCK", 20_000)
    monkeypatch.setattr(scan, "MOST_KEPT", 50_000)
    sound("a.wav", noise(1, 400))
    manifest = labelled("a.wav", [1, 100, 200, 399])
    sample(corpus=manifest)
    tracemalloc.start()
    found = sample(corpus=manifest)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.instances) == 4 and peak < 400 * RATE * 4 / 4


@pytest.mark.parametrize("block", [1000, decoders.BLOCK])
def test_padding_is_cut_before_resampling_and_times_keep_their_meaning(block, monkeypatch):
    monkeypatch.setattr(decoders, "BLOCK", block)
    sound("a.wav", np.r_[np.zeros(4001), SPEECH, np.zeros(400)])
    found = sample(corpus=labelled("a.wav", [0.1, 0.4, 1, 2, 3.54]), rate=16_000)
    recording, first, last = found.recordings["a.wav"], 4001 / RATE, (4001 + len(SPEECH)) / RATE
    assert (recording.start, recording.end, recording.duration) == pytest.approx((first, last, last + 0.05))
    assert recording.audio == pytest.approx(soxr.resample(SPEECH - SPEECH.mean(), RATE, 16_000), abs=1e-6)
    assert found.instances.numbers("start") == pytest.approx([first, 1, 2, 3.54])
    assert found.instances.numbers("end") == pytest.approx([0.6, 1.2, 2.2, last])
    assert [each.reason for each in found.dropped] == ["all-zero audio"]


def test_padding_is_found_in_a_law_which_has_no_zero():
    sound("a.wav", np.r_[SPEECH, np.zeros(4000)], subtype="ALAW")
    assert sample(corpus=labelled("a.wav", [0, 1, 2, 3])).recordings["a.wav"].end == pytest.approx(
        3.2, abs=0.01
    )


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        (-SPEECH, SPEECH),
        (noise(1, 3.2) / 50 - SPEECH / 2, SPEECH),
        (noise(1, 3.2), (SPEECH + noise(1, 3.2)) / 2),
    ],
    ids=["inverted", "inverted and quieter", "unrelated"],
)
def test_channels_are_averaged_unless_they_cancel(right, expected):
    sound("a.wav", np.c_[SPEECH, right], subtype="FLOAT")
    recording = sample(corpus=labelled("a.wav", [0, 1, 2, 3])).recordings["a.wav"]
    assert np.abs(read_audio("a.wav", RATE) - expected).max() < 1e-6
    for heard in (recording.audio, recording.load()):
        assert np.abs(heard - (expected - expected.mean())).max() < 1e-6
