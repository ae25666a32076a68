from itertools import combinations, product

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from featqual import Column, Table
from featqual.corpus.check import fingerprints, with_origins
from tests.audio.made import PATTERN, RATE, corpus, encode, names, wav, word
from tests.corpus.helpers import noise, reasons, sample, sound, texts, write
from tests.support import shared

COPIES = {
    "gain": lambda path, x: wav(path, x / 10),
    "polarity": lambda path, x: wav(path, -x),
    "rate": lambda path, x: wav(path, soxr.resample(x, RATE, 44_100), 44_100),
    "padding": lambda path, x: wav(path, np.r_[np.zeros(777), x, np.zeros(4000)]),
    "µ-law": lambda path, x: wav(path, x, subtype="ULAW"),
    "vorbis": lambda path, x: sound(f"{path}.ogg", x),
    "delayed mp3": lambda path, x: encode(f"{path}.mp3", x, "mp3", "libmp3lame", kbps=24, piped=True),
    "aac": lambda path, x: encode(f"{path}.m4a", x, "ipod", "aac"),
    "opus": lambda path, x: encode(f"{path}.webm", x, "webm", "libopus", rate=48_000, kbps=24),
}


def groups(found):
    """The ids that share each origin, without their suffixes."""
    ids = np.array([each.split(".")[0] for each in texts(found, "id")])
    return sorted(
        ids[rows].tolist() for name, rows in found.instances.text("origin").groups().items() if name
    )


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_left_out_with_one_label_and_kept_apart_with_two(kind):
    options = corpus()
    COPIES[kind]("c/a_zoe_0", word("a_ann_1"))
    COPIES[kind]("c/b_zoe_0", word("a_bob_2"))
    found = sample(**options)
    assert {name[:7]: why for name, why in reasons(found).items()} == {"a_zoe_0": "duplicate of a_ann_1.wav"}
    assert len(found.instances) == 13 and groups(found) == [["a_bob_2", "b_zoe_0"]]
    assert "ann with zoe (1 instance)" in found.cautions[0]


def test_a_clip_that_was_cut_from_a_longer_recording_is_a_copy():
    wav("long", np.concatenate([word(name) for name in "abcd"]))
    wav("short", word("c"))
    rows = "".join(f"long.wav,{'ab'[n % 2]},{0.4 * n:.1f},{0.4 * n + 0.4:.1f}\n" for n in range(4))
    found = sample(corpus=write("m.csv", f"path,label,start,end\n{rows}short.wav,a,0,0.4\n"))
    assert list(reasons(found).values()) == ["duplicate of long.wav@0.8-1.2"]


def test_of_many_copies_one_stays():
    options = corpus()
    for take in range(20):
        wav(f"c/a_zoe_{take}", word("a_bob_0") / (2 + take), subtype="FLOAT")
    assert list(reasons(sample(**options)).values()) == ["duplicate of a_bob_0.wav"] * 20


def test_a_speaker_under_a_second_name_goes_even_if_the_originals_were_not_drawn():
    options = corpus(takes=8)
    for name in names(speakers=["ann"], takes=8):
        wav(f"c/{name.replace('ann', 'zoe')}", word(name) / 2)
    found = sample(**options, per_class=9)
    assert set(texts(found, "speaker")) == {"ann", "bob"} and len(found.instances) == 18


def test_once_a_second_name_is_known_its_poorest_copies_go_too():
    options = corpus(takes=8)
    for name in names(speakers=["ann"], takes=8):
        blurred = word(name) + noise(name, 0.4) * (0.3 if name.endswith("7") else 0.04)
        wav(f"c/{name.replace('ann', 'zoe')}", blurred)
    wav("c/a_zoe_own", word("a_zoe_own"))
    wav("c/a_bob_blurred", word("a_ann_0") + noise(1, 0.4) * 0.3)
    found = sample(**options)
    assert texts(found, "speaker").count("zoe") == 1 and found.left_out["duplicate"] == 16


def test_phones_of_a_copied_recording_are_copies_and_neighbours_are_not():
    sentence = np.concatenate([word(name) for name in names()])
    wav("ann", sentence)
    encode("bob.mp3", sentence, "mp3", "libmp3lame")
    starts = [0.1, 0.15, 0.2, 0.25, 2, 2.05, 4, 4.05]
    rows = (
        f"{path},{'ab'[index % 2]},{start},{start + 0.05:.2f}\n"
        for path in ("ann.wav", "bob.mp3")
        for index, start in enumerate(starts)
    )
    found = sample(corpus=write("m.csv", "path,label,start,end\n" + "".join(rows)))
    assert texts(found, "recording") == ["ann.wav"] * 8


TIME = np.arange(3200) / RATE
ALIKE = {
    "one tone": lambda name: 0.3 * np.sin(2 * np.pi * 440 * TIME) + noise(name, 0.4) / 1000,
    "one noise": lambda name: word(name) + noise("the same", 0.4) / 4,
    "one word": word,
}


@pytest.mark.parametrize("kind", ALIKE)
def test_second_takes_stay(kind):
    for name in names(speakers=["ann"], takes=15):
        wav(f"c/{name}", ALIKE[kind](name))
    found = sample(corpus="c", pattern="{label}_*")
    assert not found.dropped and not groups(found)


PROMPT = word("prompt", 1.2)
IN_COMMON = {
    "a prompt before": lambda name: np.r_[PROMPT, word(name) / 4],
    "a prompt after": lambda name: np.r_[word(name) / 4, PROMPT],
    "loud noise": lambda name: word(name) / 4 + noise("the same", 0.4),
}


@pytest.mark.parametrize("pattern", [PATTERN, "{label}_*"])
@pytest.mark.parametrize("kind", IN_COMMON)
def test_a_part_in_common_makes_no_copy(kind, pattern):
    for name in names(takes=8):
        wav(f"c/{name}", IN_COMMON[kind](name))
    found = sample(corpus="c", pattern=pattern)
    assert not found.dropped and not groups(found) and not any("share" in each for each in found.cautions)


def at_speed(samples, speed):
    return soxr.resample(samples, RATE * speed, RATE)


def test_copies_at_other_speeds_stay_with_their_originals():
    for name, speed in product(names(), (0.9, 1, 1.1)):
        wav(f"c/{name}_{speed}".replace(".", ""), at_speed(word(name), speed))
    found = sample(corpus="c", pattern="{label}_*")
    assert len(groups(found)) == 12 and sum(map(len, groups(found))) >= 34
    assert all(len({name[:7] for name in group}) == 1 for group in groups(found))


def test_a_speaker_at_another_speed_gets_a_caution():
    options = corpus()
    for name in names(speakers=["ann"]):
        wav(f"c/{name.replace('ann', 'zoe')}", np.pad(at_speed(word(name), 0.9), 500))
    found = sample(**options)
    assert len(groups(found)) == 6 and "ann with zoe (6 instances)" in found.cautions[0]


def test_a_phone_at_another_speed_stays_with_the_same_phone():
    sentence = np.concatenate([word(name) for name in names()])
    rows = []
    for name, speed in {"ann": 1, "bob": 1.1}.items():
        wav(name, at_speed(sentence, speed))
        rows += [f"{name}.wav,{'ab'[n % 2]},{n / speed},{(n + 0.2) / speed}\n" for n in range(4)]
    found = sample(corpus=write("m.csv", "path,label,start,end\n" + "".join(rows)))
    origins = texts(found, "origin")
    assert origins[:4] == origins[4:] and len(set(origins)) == 4


def test_the_demo_has_no_copies_and_no_cautions():
    found = sample(corpus="demo")
    assert not (found.dropped or groups(found) or found.cautions)


@pytest.mark.parametrize("name", ["fsdd", "an4", "arctic", "arabic-digits"])
def test_real_takes_stay_and_raise_no_caution(name):
    shared("corpora", name)
    found = sample(corpus=name)
    assert not ("duplicate" in found.left_out or groups(found) or found.cautions)


def test_a_fingerprint_is_the_spectrum_at_steps_of_5_hz():
    samples, maker = word("a", 0.73, 11_025), fingerprints.Fingerprints()
    made = maker.add(samples, 11_025)
    maker.finish()
    fade = np.sin(np.linspace(0, np.pi / 2, 551)) ** 2
    faded = samples * np.r_[fade, np.ones(len(samples) - 1102), fade[::-1]]
    times = np.arange(len(samples)) / 11_025
    spectrum = np.array([faded @ np.exp(-2j * np.pi * hertz * times) for hertz in range(300, 2860, 5)])
    parts = np.c_[spectrum.real, spectrum.imag].ravel()
    assert made == pytest.approx(1000 * parts / np.abs(parts).max(), abs=0.5)


def test_the_search_finds_copies_among_thousands_with_few_comparisons():
    rng = np.random.default_rng(0)
    originals = 100 * rng.standard_normal((4000, 2 * fingerprints.BINS))
    copies = originals[:200] + 30 * rng.standard_normal((200, 2 * fingerprints.BINS))
    pairs = fingerprints.candidates(np.r_[originals, copies].astype(np.float16), np.less)
    assert {(row, 4000 + row) for row in range(200)} <= set(map(tuple, pairs.tolist())) and len(pairs) < 400


@given(
    st.lists(st.tuples(st.sampled_from("xy"), st.integers(0, 30), st.integers(1, 6)), min_size=1, unique=True)
)
def test_instances_share_an_origin_if_a_chain_of_overlaps_joins_them(spans):
    spans = sorted((name, start / 10, (start + length) / 10) for name, start, length in spans)
    recording, start, end = zip(*spans, strict=True)
    table = Table({"recording": Column.of(recording), "start": np.array(start), "end": np.array(end)})
    origin = with_origins(table).text("origin").texts()
    joined = np.array([[a[0] == b[0] and a[1] < b[2] and b[1] < a[2] for b in spans] for a in spans])
    for _ in spans:
        joined = joined @ joined
    for one, other in combinations(range(len(spans)), 2):
        assert (origin[one] == origin[other] != "") == joined[one, other]


def test_a_readers_origins_are_kept_and_rounded_times_do_not_overlap():
    table = Table(
        {
            "recording": Column.of("xxxxy"),
            "start": np.array([0, 0.29, 1, 1.1, 0]),
            "end": np.array([0.3, 0.5, 1.2, 1.3, 1]),
            "origin": Column.of(["own", "", "", "film", "film"]),
        }
    )
    first, second, *rest = with_origins(table).text("origin").texts()
    assert (first, second) == ("own", "") and len(set(rest)) == 1 and rest[0] not in ("", "own")


def windows(*recordings):
    for name in recordings:
        sound(f"{name}.wav", seconds=1.2)
    rows = (
        f"{name}.wav,{name[0]},{step / 10},{(step + 3) / 10}\n" for name in recordings for step in range(9)
    )
    return sample(corpus=write("m.csv", "path,label,start,end\n" + "".join(rows)))


def test_windows_of_one_recording_share_an_origin():
    assert groups(windows("a1", "a2", "b1", "b2")) == [[name] * 9 for name in ("a1", "a2", "b1", "b2")]


def test_a_class_that_is_one_chain_of_windows_is_thinned_until_none_overlap():
    found = windows("a1", "b1", "b2")
    assert found.instances.numbers("start")[:4].tolist() == [0, 0.3, 0.6, 0]
    assert found.left_out["overlaps the window before it"] == 6 and len(groups(found)) == 2
