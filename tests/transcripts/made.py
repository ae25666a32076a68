"""A synthetic language whose letters are pairs of tones, so that the true times of its speech are known."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from praatio import textgrid

from tests.support import write_audio

RATE = 8000
LETTERS = "abdeiklmnostu"
SPEAKERS = ("ann", "bob", "cat", "dan", "eve", "fay")
COUNT = 90
"""These utterances last a little over three minutes."""


class Spoken(NamedTuple):
    name: str
    speaker: str
    words: list
    times: np.ndarray
    """Each word's start and end."""
    samples: np.ndarray

    @property
    def text(self):
        return " ".join(self.words)

    @property
    def seconds(self):
        return len(self.samples) / RATE


@cache
def vocabulary():
    random = np.random.default_rng(0)
    return sorted({"".join(random.choice(list(LETTERS), random.integers(2, 6), False)) for _ in range(40)})


@cache
def spoken(number):
    random = np.random.default_rng(number)
    voice = number % len(SPEAKERS)
    words = random.choice(vocabulary(), random.integers(4, 8)).tolist()
    pieces, times = [np.zeros(random.integers(800, 2400))], []
    for word in words:
        start = sum(map(len, pieces))
        for letter in map(LETTERS.index, word):
            hertz = np.array([300 + 220 * (letter % 4), 1400 + 500 * (letter // 4)]) * (0.95 + 0.02 * voice)
            phases = np.outer(hertz * random.uniform(0.97, 1.03, 2), np.arange(random.integers(480, 880)))
            pieces.append(0.2 * np.sin(2 * np.pi * phases / RATE).sum(axis=0))
        times.append((start, sum(map(len, pieces))))
        pieces.append(np.zeros(random.choice([0, 0, 1200])))
    samples = np.concatenate([*pieces, np.zeros(1200)])
    samples += 0.02 * random.standard_normal(len(samples))
    return Spoken(f"u{number:03}", SPEAKERS[voice], words, np.array(times) / RATE, samples)


def utterances(count=COUNT):
    return list(map(spoken, range(count)))


def save(path, samples):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_audio(path, samples, RATE)
    return str(path)


def manifest(texts=None, count=COUNT, column="text", folder="c"):
    """All clips in one folder, and a table. `texts(number, utterance)` gives each one's text."""
    rows = [["path", "speaker", column, "sex"]]
    for number, each in enumerate(utterances(count)):
        save(f"{folder}/clips/{each.name}.wav", each.samples)
        text = texts(number, each) if texts else each.text
        rows.append([f"clips/{each.name}.wav", each.speaker, text, "fm"[number % 2]])
    with open(f"{folder}/manifest.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return f"{folder}/manifest.csv"


def tier(path, name):
    """The labelled intervals of a TextGrid's tier, as praatio reads them."""
    return textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier(name).entries
