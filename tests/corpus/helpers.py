"""Small corpora, and short ways to read them."""

import itertools
import json
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from featqual import InputError
from featqual.corpus.draw import draw
from featqual.corpus.find import find_corpus
from featqual.corpus.instances import read_corpus
from featqual.execution.workers import threads
from featqual.registry import Registry
from tests.support import cli, write_audio

RATE = 8000
registry = cache(Registry)


def noise(name, seconds=0.1, rate=RATE):
    """Samples that 16 bits hold exactly, and that differ with the name."""
    generator = np.random.default_rng(zlib.crc32(str(name).encode(errors="replace")))
    return generator.integers(-8000, 8000, round(seconds * rate)) / 32768


def sound(path, samples=None, *, seconds=0.1, rate=RATE, **format):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_audio(path, noise(path, seconds, rate) if samples is None else samples, rate, **format)


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))
    return str(path)


def words(folder="c", labels="ab", speakers=("ann", "bob"), takes=2):
    """A corpus of whole files, and the options that read it."""
    for label, speaker, take in itertools.product(labels, speakers, range(takes)):
        sound(f"{folder}/{label}_{speaker}_{take}.wav")
    return {"corpus": folder, "pattern": "{label}_{speaker}_{take}.wav"}


def samples(*, sets=1, needs_audio=True, jobs=1, **options):
    with threads(jobs) as workers:
        return draw(find_corpus(options, registry()), workers, sets=sets, needs_audio=needs_audio)


def sample(**options):
    return samples(**options)[0]


def inventory(corpus, **options):
    """With every class, however small."""
    with threads(1) as workers:
        return read_corpus(find_corpus(dict(corpus=corpus, **options), registry()), workers, least=1)


def rows(corpus, **options):
    """(label, start, end, speaker) of each instance."""
    found = inventory(corpus, **options)
    found.refuse_bad_files()
    table = found.table
    times = table.numbers("start").tolist(), found.ends.tolist()
    return list(zip(table.text("label").texts(), *times, table.text("speaker").texts(), strict=True))


def texts(found, column, label=None):
    """One column of a sample or of a corpus, for one class or for all."""
    table = found.instances if hasattr(found, "instances") else found.table
    return table.text(column)[table.text("label").where(lambda each: label in (None, each))].texts()


def refusal(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    return str(caught.value)


def reasons(found):
    return {each.id: each.reason for each in found.dropped}


def shown(*arguments):
    outcome = cli("corpus", "show", *arguments, "--format", "json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def textgrid(path, tiers, form="long_textgrid", end=1.0):
    """Written by praatio, from each tier's name and (start, end, label) rows."""
    from praatio import textgrid as praat

    grid = praat.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(praat.IntervalTier(name, intervals, 0, end))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    grid.save(str(path), form, includeBlankSpaces=True)
    return Path(path).read_text(encoding="utf-8")


def labelled(*stems, tiers=None):
    """A second of audio beside a TextGrid, for each stem."""
    for stem in stems:
        sound(f"{stem}.wav", seconds=1)
        textgrid(f"{stem}.TextGrid", tiers or {"phones": [(0.1, 0.3, "a")]})
