"""The aligner on real recordings."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

import featqual
from tests.corpus.helpers import refusal, write
from tests.support import shared
from tests.transcripts.made import tier


@pytest.fixture(scope="module")
def arctic():
    rows = []
    for path in sorted(shared("corpora", "arctic").glob("*/*.TextGrid")):
        words = [word for word in tier(path, "words") if re.match("[a-z]", word.label)]
        rows.append((str(path.with_suffix(".flac")), " ".join(word.label for word in words), words, path))
    return pd.DataFrame(rows, columns=["path", "text", "marks", "grid"])


def lexicon_of(arctic):
    ways = defaultdict(Counter)
    for words, grid in zip(arctic.marks, arctic.grid, strict=True):
        phones = tier(grid, "phones")
        for word in words:
            ways[word.label][
                " ".join(each.label for each in phones if word.start <= each.start < word.end)
            ] += 1
    return write(
        "lexicon.txt", "".join(f"{word} {way}\n" for word in ways for way, _ in ways[word].most_common())
    )


@pytest.mark.parametrize(("phones", "least"), [(False, 0.88), (True, 0.93)])
def test_word_boundaries_agree_with_another_aligner(arctic, phones, least):
    lexicon = lexicon_of(arctic) if phones else None
    written = featqual.align(arctic[["path", "text"]], out="a", lexicon=lexicon)
    assert not written.dropped
    misses = [
        np.array([word[:2] for word in tier(path, "words")]) - [word[:2] for word in words]
        for path, words in zip(written.paths, arctic.marks, strict=True)
    ]
    assert np.mean(np.abs(np.concatenate(misses)) <= 0.05) >= least


def test_wrong_transcripts_among_short_and_noisy_clips():
    folder = shared("corpora", "persian")
    table = pd.read_csv(folder / "manifest.csv").assign(path=lambda table: f"{folder}/" + table.path)
    wrong = table.assign(text=np.roll(table.text, 7))
    assert "do not fit the audio" in refusal(featqual.align, wrong[::3], out="all")
    table.loc[::30, "text"] = wrong.text[::30]
    dropped = featqual.align(table, out="some").dropped
    is_left_out = table.path.str.endswith(tuple(each.id for each in dropped))
    assert is_left_out[::30].mean() > 0.5 and is_left_out.drop(table.index[::30]).mean() <= 0.03
