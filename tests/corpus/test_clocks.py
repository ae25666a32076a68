"""An annotation's own span against its audio's."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featqual.reading import Column, Ends, find_misfit, per_second, spans_of
from tests.corpus.helpers import inventory, noise, refusal, rows, sound, write
from tests.support import shared

SECONDS = {"ann/1": 1.0, "bob/2": 1.6, "cat/3": 2.2, "dan/4": 2.8, "eve/5": 3.4}


def marks(seconds):
    """A recording's true labels, which fill it."""
    edges = np.linspace(0, seconds, 11)
    return list(zip(edges[:-1].tolist(), edges[1:].tolist(), ["sil", *"aiaiaiai", "sil"], strict=True))


def praat(intervals):
    values = [f'{start} {end} "{label}"' for start, end, label in intervals]
    span = f"{intervals[0][0]} {intervals[-1][1]}"
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n{span} <exists> 1 "IntervalTier" "phones"'
    return "\n".join([head, span, str(len(values)), *values, ""])


FORMS = {
    "TextGrid": praat,
    "phn": lambda found: "".join(f"{round(a * 8000)} {round(b * 8000)} {x}\n" for a, b, x in found),
    "wrd": lambda found: FORMS["phn"](found[1:-1]),
    "txt": lambda found: "".join(f"{a:.5f}\t{b:.5f}\t{x}\n" for a, b, x in found[1:-1]),
    "json": lambda found: json.dumps(
        {"start": found[0][0], "end": found[-1][1], "tiers": {"phones": {"entries": found[1:-1]}}}
    ),
}


def corpus(form, clock=lambda time, name: time, seconds=SECONDS, rate=8000):
    for name, length in seconds.items():
        sound(f"c/{name}.wav", seconds=length, rate=rate)
        written = [(clock(start, name), clock(end, name), label) for start, end, label in marks(length)]
        write(f"c/{name}.{form}", FORMS[form](written))


def assert_true_times(found, seconds=SECONDS):
    true = [mark[:2] for length in seconds.values() for mark in marks(length)[1:-1]]
    np.testing.assert_allclose([row[1:3] for row in found], true, atol=2e-4)


def advised(message, flag):
    return {flag.replace("-", "_"): re.search(rf"--{flag}[ =](\S+?)\.(?: |$)", message)[1]}


@pytest.mark.parametrize("form", ["TextGrid", "json", "phn"])
def test_a_part_that_was_cut_out_with_its_times_counts_from_its_start(form):
    starts = dict(zip(SECONDS, [0.0, 0.03, 0.4, 731.5, 0.2 if form == "phn" else -0.5], strict=True))
    corpus(form, lambda time, name: time + starts[name])
    assert_true_times(rows("c"))
    assert "4 annotations count from their own start" in " ".join(inventory("c").notes)


def test_an_annotation_of_only_a_part_of_its_audio_is_not_shifted():
    sound("c/1.wav", seconds=3)
    write("c/1.TextGrid", praat([(1.0, 1.5, "a"), (1.5, 2.0, "i")]))
    assert [row[1:3] for row in rows("c")] == [(1.0, 1.5), (1.5, 2.0)]


@pytest.mark.parametrize(
    ("form", "ratio", "unit"),
    [
        ("phn", 2, "1/16000"),
        ("wrd", 2, "1/16000"),
        ("TextGrid", 1 / 3, "3"),
        ("TextGrid", 48000 / 44100, "147/160"),
        ("TextGrid", 1000, "ms"),
        ("TextGrid", 100, "0.01"),
        ("TextGrid", 0.61, "1.63934"),
        ("json", 1 / 2, "2"),
        ("txt", 1 / 3, "3"),
    ],
)
def test_a_constant_ratio_is_refused_and_its_advice_gives_the_true_times(form, ratio, unit):
    corpus(form, lambda time, name: time * ratio)
    options = advised(refusal(rows, "c"), "time-unit")
    assert options == {"time_unit": unit}
    assert_true_times(rows("c", **options))
    assert not inventory("c", **options).cautions


@pytest.mark.parametrize("shift", [-0.15, 0.4])
def test_audio_that_gained_or_lost_its_start_is_refused_and_the_advice_works(shift):
    seconds = {name: length + 1 for name, length in SECONDS.items()}
    corpus("TextGrid", seconds=seconds)
    for name, length in seconds.items():
        sound(f"c/{name}.wav", seconds=length + shift)
    options = advised(refusal(rows, "c"), "time-shift")
    assert_true_times([(x, a - shift, b - shift) for x, a, b, _ in rows("c", **options)], seconds)
    as_written = inventory("c", time_shift=0)
    assert as_written.table.numbers("start")[0] == 0.2 and "annotations end" in as_written.cautions[0]


def test_audio_that_was_padded_at_its_end_is_not_refused():
    corpus("TextGrid")
    for name, length in SECONDS.items():
        sound(f"c/{name}.wav", np.r_[noise(name, length), np.zeros(4000)])
    assert_true_times(rows("c"))
    assert not inventory("c").cautions


def test_one_unit_serves_where_only_some_audio_was_resampled():
    corpus("phn")
    for name in list(SECONDS)[3:]:
        sound(f"c/{name}.wav", seconds=SECONDS[name], rate=16000)
    message = refusal(rows, "c")
    assert message.startswith("2 of 5 annotations end at 50 %") and "8,000 Hz" in message
    assert_true_times(rows("c", **advised(message, "time-unit")))


def test_a_few_at_another_ratio_can_be_left_out():
    corpus("TextGrid", lambda time, name: time * (2 if name in ("dan/4", "eve/5") else 1))
    message = refusal(rows, "c")
    assert "leave those recordings out" in message and "--time-unit" not in message
    assert len(rows("c", exclude_speakers="dan,eve")) == 24


def test_one_that_misses_its_audio_gets_a_caution():
    corpus("TextGrid", lambda time, name: time * (0.63 if name == "eve/5" else 1))
    (caution,) = inventory("c").cautions
    assert caution.startswith("1 of 5 annotations do not end with their audio: the labels of eve/5.wav")


def test_without_a_last_pause_a_few_recordings_of_one_length_show_less():
    seconds = dict.fromkeys(["ann/1", "bob/2"], 2.0)
    corpus("wrd", lambda time, name: 2 * time, seconds)
    assert_true_times(rows("c", **advised(refusal(rows, "c"), "time-unit")), seconds)
    corpus("wrd", lambda time, name: time / 2, seconds)
    assert inventory("c").cautions[0].startswith("2 of 2 annotations do not end with their audio")


def test_sentences_that_were_cut_out_are_shifted_once():
    for place in range(4):
        sound(f"c/{place}.wav", seconds=60, rate=1000)
        write(f"c/{place}.TextGrid", praat([(100 + n, 101 + n, "ab ba") for n in range(60)]))
    found = inventory("c", align="letters", top=9)
    assert (found.table.numbers("start").min(), found.ends.max()) == (0, pytest.approx(60))
    assert len([note for note in found.notes if "own start" in note]) == 1


def chain_ctm(name, length, factor):
    return "".join(f"{name} 1 {a / factor:.5f} {(b - a) / factor:.5f} {x}\n" for a, b, x in marks(length))


@pytest.mark.parametrize("factor", [1, 3])
def test_a_chain_models_ctm_is_read_with_either_frame_shift(factor):
    for name, length in SECONDS.items():
        sound(f"c/{name}.wav", seconds=length)
    write("exp/decode/a.ctm", "".join(chain_ctm(name[-1], each, factor) for name, each in SECONDS.items()))
    write("exp/frame_subsampling_factor", "3\n")
    assert_true_times(rows("exp/decode/a.ctm", audio="c"))


def test_a_ctm_of_utterances_is_stretched_before_their_starts_are_added():
    sound("c/1.wav", seconds=20)
    write("c/wav.scp", "1 1.wav\n")
    starts = dict(zip("uvwxy", [0.5, 2, 5, 9, 14], strict=True))
    lengths = dict(zip(starts, SECONDS.values(), strict=True))
    write("c/segments", "".join(f"{u} 1 {starts[u]} {starts[u] + lengths[u]}\n" for u in starts))
    write("c/a.ctm", "".join(chain_ctm(u, lengths[u], 3) for u in starts))
    typed = rows("c", **advised(refusal(rows, "c"), "time-unit"))
    write("c/frame_subsampling_factor", "3")
    true = [np.add(mark[:2], starts[u]) for u in starts for mark in marks(lengths[u])[1:-1]]
    for found in typed, rows("c"):
        np.testing.assert_allclose([row[1:3] for row in found], true, atol=1e-4)


def test_maus_counts_samples_at_its_own_rate():
    sound("c/1.wav", seconds=1)
    write("c/1.par", "LHD: Partitur 1.3\nSAM: 44100\nLBD:\nMAU: 4410 8819 0 a\n")
    assert rows("c") == [("a", 0.1, 0.3, "")]


def test_nemo_starts_at_zero_and_clips_as_speechbrain_does():
    for name in "123":
        sound(f"c/{name}.wav", seconds=1)
    durations = {"1": 0.5, "2": 1.4, "3": 0.995}
    write(
        "n.jsonl",
        "\n".join(
            json.dumps({"audio_filepath": f"c/{n}.wav", "duration": d, "label": "a"})
            for n, d in durations.items()
        ),
    )
    assert [row[1:3] for row in rows("n.jsonl")] == [(0, 0.5), (0, 1), (0, 1)]
    write(
        "s.csv", "ID,wav,start,stop,label\nx,c/1.wav,800,800,a\ny,c/2.wav,1600,16000,a\nz,c/3.wav,0,4000,a\n"
    )
    assert [row[1:3] for row in rows("s.csv")] == [(0.1, 1), (0.2, 1), (0, 0.5)]


def test_milliseconds_in_a_speechbrain_table_are_not_read_as_samples():
    for name in "12345":
        sound(f"c/{name}.wav", seconds=1)
    write("s.csv", "ID,wav,start,stop,label\n" + "".join(f"x{n},c/{n}.wav,200,800,a\n" for n in "12345"))
    assert "--time-unit ms or --time-unit samples" in refusal(rows, "s.csv")
    assert [rows("s.csv", time_unit=unit)[0][1:3] for unit in ("ms", "samples")] == [(0.2, 0.8), (0.025, 0.1)]


def ends_of(last, seconds, pause):
    count = len(last)
    name = Column.of(np.repeat([f"{row:03d}" for row in range(count)], 4).tolist())
    edges = np.outer(last, np.linspace(0, 1, 5))
    label = Column.of(["a", "i", "a", "sil" if pause else "i"] * count)
    return Ends.of(
        spans_of(name, label, edges[:, :-1].ravel(), edges[:, 1:].ravel()), seconds, np.ones(count)
    )


@given(st.integers(0, 1000), st.integers(1, 60), st.sampled_from([1.5, 5, 300]), st.booleans())
def test_true_times_are_never_refused(seed, count, longest, pause):
    """An aligner's last pause ends a window early, and a last word up to a fifth of the audio."""
    generator = np.random.default_rng(seed)
    seconds = generator.uniform(0.6, longest, count)
    lost = generator.uniform(0, 0.045 if pause else np.minimum(0.2 * seconds, 1), count)
    assert find_misfit(ends_of(seconds - lost, seconds, pause), in_samples=False) is None


@given(st.integers(0, 1000), st.integers(2, 60), st.sampled_from([2, 3, 1 / 2, 441 / 320, 160 / 441]))
def test_a_usual_ratio_is_found(seed, count, factor):
    seconds = np.random.default_rng(seed).uniform(3, 20, count)
    misfit = find_misfit(ends_of((seconds - 0.015) / factor, seconds, True), in_samples=False)
    assert 1 / per_second(advised(misfit.advice, "time-unit")["time_unit"]) == pytest.approx(factor)


@pytest.mark.parametrize("folder", [("corpora", "an4"), ("formats", "timit_layout")])
def test_real_annotations_pass(folder):
    assert not inventory(str(shared(*folder))).cautions
