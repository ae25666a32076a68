from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from tests.audio.made import RATE, corpus, encode, names, wav
from tests.corpus.helpers import sample, write
from tests.support import shared

CHANGES = {
    "codec (mp3 against lossless)": lambda path, x: encode(f"{path}.mp3", x, "mp3", "libmp3lame"),
    "rate (16000 Hz against 8000 Hz)": lambda path, x: wav(path, soxr.resample(x, RATE, 16_000), 16_000),
    "level": lambda path, x: wav(path, x / 10),
    "clipping": lambda path, x: wav(path, x.clip(-0.1, 0.1)),
    "padding (0.50 s against 0.00 s)": lambda path, x: wav(path, np.r_[x, np.zeros(4000)]),
}


def changed(part, change):
    return corpus(labels="abc", write=lambda path, x: (change if part in path else wav)(path, x))


@pytest.mark.parametrize("trait", CHANGES)
def test_a_class_that_was_recorded_otherwise_is_named(trait):
    (caution,) = sample(**changed("/b_", CHANGES[trait])).cautions
    assert "class b differ" in caution and trait in caution and "100 %" in caution


def test_an_offset_is_named_only_where_it_is_heard():
    assert not sample(**changed("/b_", lambda path, x: wav(path, x + 0.05))).cautions
    rows = [f"{name} 0 0.4 {name[0]} x x {name[2:5]}" for name in names(labels="abc")]
    items = write("c/all.item", "\n".join(["#file onset offset #phone a b speaker", *rows]))
    (caution,) = sample(corpus=items).cautions
    assert "class b differ from the rest in DC offset" in caution


def test_a_speaker_who_was_recorded_otherwise_matters_only_as_a_side_of_the_split():
    options = changed("_bob_", CHANGES["level"])
    assert not sample(**options).cautions
    (caution,) = sample(**options, test="speaker=bob").cautions
    assert "side" in caution and "level" in caution


def test_level_is_judged_by_recordings_and_not_by_phones():
    rng = np.random.default_rng(0)
    rows = ["path,label,start,end"]
    for take in range(12):
        wav(f"{take}", np.r_[rng.normal(0, 0.1, 1600), rng.normal(0, 0.001, 1600)])
        rows += [f"{take}.wav,a,0,0.2", f"{take}.wav,f,0.2,0.4"]
    Path("m.csv").write_text("\n".join(rows))
    assert not sample(corpus="m.csv").cautions


def test_20_db_show_among_real_speakers_whose_own_levels_differ():
    for path in shared("corpora", "fsdd", "recordings").glob("[0-3]_*_?.wav"):
        wav(f"c/{path.stem}", soundfile.read(path)[0] / (1 if path.name[0] == "2" else 10), subtype="FLOAT")
    (caution,) = sample(corpus="c", pattern="{label}_{speaker}_{take}").cautions
    assert "class 2 differ from the rest in level" in caution
