import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import featqual
from featqual.reading.audio import audio_files, read_audio
from featqual.reading.decoders import Libsndfile
from tests.corpus.helpers import noise, reasons, refusal, sample, shown, sound, texts, words, write


def figures(corpus, **options):
    experiment = featqual.run(
        corpus=corpus, features=["plp", "mfcc"], metrics=["q3"], classifiers=["dtw"], cache=False, **options
    )
    return [row["value"] for row in experiment.to_dict()["results"]]


FORMS = {
    "pcm24": (".wav", "PCM_24", lambda x: x),
    "flac": (".FLAC", "PCM_16", lambda x: x),
    "over full scale": (".wav", "FLOAT", lambda x: x * 1.01 / np.abs(x).max()),
    "stereo": (".wav", "PCM_16", lambda x: np.c_[x, x]),
    "quiet": (".wav", "FLOAT", lambda x: x / 100),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_signal_in_another_encoding_gives_the_same_numbers(form):
    suffix, subtype, change = FORMS[form]
    for name in (f"{label}/{take}" for label in "ab" for take in range(4)):
        sound(f"plain/{name}.wav", noise(name))
        sound(f"other/{name}{suffix}", change(noise(name)), subtype=subtype)
    assert figures("other") == pytest.approx(figures("plain"), abs=1e-5)


@pytest.mark.parametrize(("name", "format"), [("SA1.WAV", "NIST"), ("a.MP3", "MP3"), ("a.ogg", "OGG")])
def test_other_containers_are_read(name, format):
    tone = 0.3 * np.sin(2 * np.pi * 440 * np.arange(8000) / 8000)
    words()
    sound(f"c/a_ann_{name}", tone, format=format)
    heard = sample(corpus="c", pattern="{label}_{speaker}_{take}").recordings[f"a_ann_{name}"].audio
    assert np.abs(np.fft.rfft(heard, 8000)).argmax() == 440


def test_48_khz_is_kept_and_the_whole_window_is_heard():
    options = words(takes=0)
    for name in ("a_ann", "a_bob", "b_ann", "b_bob"):
        sound(f"c/{name}_0.wav", rate=48_000)
    recording = sample(**options).recordings["a_ann_0.wav"]
    assert (recording.rate, len(recording.audio)) == (48_000, 4800)
    altered = recording.audio.copy()
    altered[1030:1150] = 0  # in the first window, but past an FFT of 1024 points
    first, second = (
        featqual.create("features", "mfcc:max_rate=48000").extract(x, 48_000)
        for x in (recording.audio, altered)
    )
    assert np.abs(first.values[0] - second.values[0]).max() > 1e-4


def test_mixed_rates_go_to_the_lowest():
    options = words()
    sound("c/a_ann_9.wav", 0.5 * np.sin(2 * np.pi * 1000 * np.arange(1600) / 16_000), rate=16_000)
    found = sample(**options)
    assert found.rate == 8000 and "all audio is at 8000 Hz" in found.notes[0]
    expected = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(800) / 8000)
    assert found.recordings["a_ann_9.wav"].audio[100:700] == pytest.approx(expected[100:700], abs=1e-3)
    assert len(sample(**options, rate=4000).recordings["a_bob_0.wav"].audio) == 400


def test_awkward_but_real_signals_are_scored():
    options = words()
    sound("c/a_ann_gap.wav", np.r_[noise(1), np.zeros(800), noise(2)])
    sound("c/a_bob_clipped.wav", np.sign(noise(3)))
    sound("c/b_ann_offset.wav", 0.5 + noise(4))
    sound("c/b_bob_brief.wav", seconds=0.021)
    assert len(sample(**options).instances) == 12
    assert np.isfinite(figures(**options)).all()


def test_silent_empty_and_tiny_files_are_dropped_and_listed():
    options = words()
    sound("c/a_ann_zero.wav", np.zeros(800))
    sound("c/a_ann_none.wav", np.zeros(0))
    write("c/a_ann_nobytes.wav", "")
    sound("c/a_ann_ten.wav", noise(1)[:10])
    sound("c/a_ann_click.wav", np.r_[np.zeros(800), noise(2)[:10], np.zeros(800)])
    found = sample(**options)
    assert reasons(found) == {
        "a_ann_zero.wav": "all-zero audio",
        "a_ann_none.wav": "empty audio file",
        "a_ann_nobytes.wav": "empty audio file",
        "a_ann_click.wav": "shorter than 0.02 s",
        "a_ann_ten.wav": "shorter than 0.02 s",
    }
    assert len(found.instances) == found.available == 8


def only_stereo():
    for name in ("a/1", "a/2", "b/1", "b/2"):
        sound(f"s/{name}.wav", np.c_[noise(name), -noise(name)])
    return "s"


def test_channels_are_counted_from_one():
    found = sample(corpus=only_stereo(), channel=2)
    assert found.recordings["b/1.wav"].load() == pytest.approx(noise("b/1").mean() - noise("b/1"), abs=1e-7)
    assert "counted from 1" in refusal(sample, corpus="s", channel=3)
    assert "from 1" in refusal(sample, corpus="s", channel=0)


def test_digital_silence_is_found_before_resampling():
    sound("a.wav", np.r_[noise(1, 0.4), np.zeros(800), noise(2)])
    times = [("a", 0), ("a", 0.1), ("b", 0.2), ("b", 0.3), ("b", 0.4)]
    write("m.csv", "path,label,start,end\n" + "".join(f"a.wav,{x},{t},{t + 0.1}\n" for x, t in times))
    assert reasons(sample(corpus="m.csv", rate=16_000)) == {"a.wav@0.4-0.5": "all-zero audio"}


def test_all_bad_files_are_refused_at_once_or_skipped():
    options = words()
    write("c/a_ann_text.wav", "this is no audio at all")
    sound("c/a_bob_nan.wav", np.r_[noise(1), np.nan], subtype="FLOAT")
    sound("c/b_ann_cut.flac", seconds=3)
    Path("c/b_ann_cut.wav").write_bytes(Path("c/b_ann_cut.flac").read_bytes()[:20_000])
    Path("c/b_ann_cut.flac").unlink()
    sound("c/b_ann_half.wav", seconds=1)
    os.truncate("c/b_ann_half.wav", 8000)
    Path("c/b_bob_gone.wav").symlink_to("nowhere.wav")
    bad = {"a_ann_text.wav", "a_bob_nan.wav", "b_ann_cut.wav", "b_ann_half.wav", "b_bob_gone.wav"}
    message = refusal(sample, **options)
    assert all(name in message for name in bad) and "--skip-bad" in message
    found = sample(**options, skip_bad=True)
    assert set(reasons(found)) == bad and len(found.instances) == found.available == 8


def test_a_wav_file_that_came_through_a_pipe_is_whole():
    sound("a.wav")
    data = Path("a.wav").read_bytes()
    Path("a.wav").write_bytes(data[:4] + b"\x24\xf0\xff\x7f" + data[8:40] + b"\x00\xf0\xff\x7f" + data[44:])
    assert read_audio(Path("a.wav"), 8000) == pytest.approx(noise("a.wav"))


def test_junk_and_link_loops_are_ignored():
    for name in ("a/1", "a/2", "b/1", "b/2", "../beside/1", "../beside/2"):
        sound(os.path.normpath(f"c/{name}.wav"))
    for name in (".DS_Store", "a/._1.wav", "__MACOSX/a/1.wav", "a/README", "README.txt", ".git/x/y.wav"):
        write(f"c/{name}", "junk")
    for link, target in {"a/loop": "..", "a/out": "../..", "b/self.wav": "self.wav", "0alias": "b"}.items():
        Path("c", link).symlink_to(target)
    os.mkfifo("c/a/pipe.wav")
    found = sample(corpus="c")
    assert texts(found, "id") == ["a/1.wav", "a/2.wav", "b/1.wav", "b/2.wav"]
    assert not found.dropped and len(audio_files(Path("c"))) == 4


def test_a_file_name_that_is_not_utf_8_is_read():
    options = words()
    Path("c/a_ann_0.wav").rename(os.fsdecode(b"c/a_ann_\xe9.wav"))
    assert "a_ann_\\udce9.wav" in sample(**options).recordings


def test_the_later_of_two_identical_instances_is_dropped():
    options = words()
    sound("c/a_bob_copy.wav", noise("c/a_ann_1.wav"), subtype="FLOAT")
    assert reasons(sample(**options)) == {"a_bob_copy.wav": "duplicate of a_ann_1.wav"}


def test_only_sampled_recordings_are_decoded_and_each_once(monkeypatch):
    options, decoded, blocks = words(takes=10), [], Libsndfile.blocks
    monkeypatch.setattr(
        Libsndfile, "blocks", lambda self, *span: decoded.append(Path(self.path).name) or blocks(self, *span)
    )
    assert shown("c", "--pattern", options["pattern"])["instances"] == 40 and not decoded
    found = sample(**options, per_class=4)
    assert all(len(recording.audio) for recording in found.recordings.values())
    assert sorted(decoded) == sorted(found.recordings) and len(decoded) == 8


def test_recordings_travel_and_are_not_held_past_the_limit(monkeypatch, tmp_path):
    monkeypatch.setattr("featqual.corpus.check.audio_check.MOST_HELD", 1000)
    recording = sample(**words()).recordings["a_ann_0.wav"]
    assert recording.held is None
    monkeypatch.chdir(tmp_path.parent)
    samples = noise("c/a_ann_0.wav")
    assert pickle.loads(pickle.dumps(recording)).audio == pytest.approx(samples - samples.mean(), abs=1e-7)


def test_digests_follow_the_samples():
    options = words()
    before = sample(**options).digests
    sound("c/a_ann_0.wav", noise("c/a_ann_0.wav"), subtype="PCM_24")
    sound("c/a_ann_1.wav", noise("something else"))
    after = sample(**options).digests
    assert [name for name in before if before[name] != after[name]] == ["a_ann_1.wav"]


def test_read_audio_names_what_it_cannot_read():
    assert "x.wav is missing" in refusal(read_audio, Path("x.wav"), 8000)
