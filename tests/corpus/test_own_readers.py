"""Readers that others write, and how what they find reaches the corpus."""

from dataclasses import dataclass, replace

import pytest

from featqual import PluginError
from featqual.corpus.find import find_corpus
from featqual.corpus.instances import read_corpus
from featqual.execution.workers import threads
from featqual.reading import TIME_UNIT, Contents, CorpusReader, Segment
from tests.corpus.helpers import reasons, refusal, registry, sound, write


@dataclass(frozen=True)
class Returning(CorpusReader):
    name = "returning"
    unit: str = "ms"

    def read(self, source):
        for _, audio, _ in source.paired(source.files(".marks")):
            yield Segment(audio, "a", 100, 300, columns={TIME_UNIT: self.unit})

    def contents(self, source):
        return Contents(self.table(source), notes=["A note."])


@dataclass(frozen=True)
class Meddling(Returning):
    def read(self, source):
        source.time_unit = "ms"
        yield from super().read(source)


def read_with(reader):
    sound("c/1.wav", seconds=1)
    sound("c/2.wav")
    write("c/1.marks", "")
    settings = find_corpus({"corpus": "c", "reader": "folder"}, registry())
    with threads(1) as workers:
        return read_corpus(replace(settings, corpus_reader=reader), workers, least=1)


def test_a_reader_cannot_change_its_source():
    with pytest.raises(PluginError, match="cannot assign to field 'time_unit'"):
        read_with(Meddling())


def test_a_readers_unit_notes_and_unused_audio_reach_the_corpus():
    corpus = read_with(Returning())
    assert (corpus.table.numbers("start").tolist(), corpus.ends.tolist()) == ([0.1], [0.3])
    assert (corpus.time_unit, corpus.notes) == ("ms", ["A note."])
    assert reasons(corpus) == {"2.wav": "has no annotation"}


def test_an_unknown_unit_is_refused():
    assert "times in 'frames'" in refusal(read_with, Returning("frames"))
