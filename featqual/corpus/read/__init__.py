"""Reads a corpus's usable instances, as far as annotations and headers can tell."""

import os

import numpy as np

from featqual.components.errors import InputError, blame
from featqual.components.table import Table
from featqual.corpus.find import Settings
from featqual.corpus.pattern import Pattern
from featqual.corpus.read.columns import apply_pattern, assign_roles
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.filters import Filter, passing
from featqual.corpus.read.labels import choose_classes, choose_labels
from featqual.corpus.read.metadata import Metadata
from featqual.corpus.read.speakers import choose_speakers, find_speakers
from featqual.corpus.read.tiers import choose_tier
from featqual.corpus.read.timing import check_times, choose_channels, is_missing, read_headers
from featqual.execution.workers import Workers
from featqual.reading import NO_AUDIO

__all__ = ["Corpus", "corpus_of", "read_corpus"]

TIMED = ("start", "end", "duration", "channel")
"""Columns that are known only once the headers are read."""


def read_corpus(settings: Settings, workers: Workers, *, least: int = 2, needs_audio: bool = True) -> Corpus:
    """Its table is ordered by recording and time. Classes with fewer than `least` instances are left out."""
    filters = [Filter.parse("--where", text) for text in settings.where]
    corpus = _segments(settings, needs_audio)
    choose_tier(corpus)
    _add_columns(corpus)
    choose_labels(corpus)
    # Filtering comes as early as it can, so that audio which is not wanted need not be there.
    timed = [each for each in filters if each.column.lower() in TIMED]
    _filter(corpus, [each for each in filters if each not in timed])
    choose_speakers(corpus)
    read_headers(corpus, workers)
    choose_channels(corpus)
    check_times(corpus)
    _filter(corpus, timed)
    _put_in_order(corpus)
    _keep_large_classes(corpus, least)
    return corpus


def corpus_of(table: Table, settings: Settings) -> Corpus:
    """From labelled rows that are recordings of their own, with no audio."""
    endless = np.full(len(table), np.inf)
    table = table.with_columns(audio=table.text("recording"), end=endless, file_duration=endless)
    corpus = Corpus(settings, "", table, [], needs_audio=False, has_audio=False)
    corpus.update(file_rate=np.zeros(len(table), int))
    corpus.speaker_source = "the speakers given" if table.text("speaker").where(bool).any() else ""
    corpus.drop(~table.text("label").where(bool), "has no label")
    choose_classes(corpus, np.zeros(len(corpus.table), bool))
    _filter(corpus, [Filter.parse("--where", text) for text in settings.where])
    choose_speakers(corpus)
    _keep_large_classes(corpus, 2)
    return corpus


def _filter(corpus: Corpus, filters: list[Filter]) -> None:
    corpus.keep(passing(corpus, filters), "filtered out")


def _keep_large_classes(corpus: Corpus, least: int) -> None:
    label = corpus.table.text("label")
    corpus.drop(np.bincount(label.codes)[label.codes] < least, f"its class has fewer than {least} instances")
    if corpus.settings.top:
        label = corpus.table.text("label")
        corpus.keep(label.among(label.commonest(corpus.settings.top)))


def _segments(settings: Settings, needs_audio: bool) -> Corpus:
    source, reader = settings.source, settings.corpus_reader
    source.columns = settings.roles  # a reader takes away those that it applies
    source.needs_audio = needs_audio
    with blame(f"The reader {reader.name}", source.path):
        table = reader.table(source)
    if not len(table):
        raise InputError(
            f"The {reader.name} reader finds no labelled audio in {source.path}. Check the path and --reader."
        )
    paths = table.text("audio")
    folder, notes = _top_folder(source.audio_folder, paths.names), list(dict.fromkeys(source.notes))
    corpus = Corpus(settings, folder, table, notes, needs_audio=needs_audio)
    corpus.has_audio = needs_audio or not all(is_missing(settings.decoder, path) for path in paths.names)
    suffix = "" if corpus.has_audio else NO_AUDIO
    corpus.update(recording=paths.renamed(lambda path: corpus.name(path).removesuffix(suffix)))
    for path in sorted(source.unused.keys() - paths.names):
        corpus.list_dropped([corpus.name(path)], source.unused[path])
    return corpus


def _top_folder(folder: str, paths: list[str]) -> str:
    """The corpus folder; or, where a manifest points outside it, the nearest that holds all the audio."""
    common = os.path.commonpath([os.path.dirname(paths[0]), os.path.dirname(paths[-1])])  # they are sorted
    return folder if os.path.join(common, "").startswith(os.path.join(folder, "")) else common


def _add_columns(corpus: Corpus) -> None:
    """A table of recordings may name the speakers, and a table of speakers needs them, so it comes last."""
    settings, roles = corpus.settings, dict(corpus.settings.source.columns)
    found_in = settings.corpus_reader.speaker_source if corpus.table.text("speaker").where(bool).any() else ""
    if settings.pattern:
        apply_pattern(corpus, pattern := Pattern(settings.pattern))
        found_in = "the pattern" if "speaker" in pattern.fields else found_in
    later = []
    for table in [Metadata(each, corpus) for each in settings.metadata]:
        roles = {role: name for role, name in roles.items() if not table.takes(role, name, corpus)}
        if table.can_join(corpus):
            table.join(corpus)
        else:
            later.append(table)
    waiting = assign_roles(corpus, roles, last=False)
    if "speaker" in roles.keys() - waiting:
        found_in = f"the column {roles['speaker']}"
    find_speakers(corpus, found_in or "the metadata")
    for table in later:
        table.join(corpus)
    assign_roles(corpus, waiting, last=True)


def _put_in_order(corpus: Corpus) -> None:
    """So that nothing depends on a reader or a file system, and with each labelled stretch only once."""
    table = corpus.table
    file = table.text("audio").renamed(corpus.name).codes
    keys = [table.text("label").codes, corpus.ends, table.numbers("start"), table.numbers("channel"), file]
    order = np.lexsort([table.text("speaker").codes, *keys])
    corpus.table = table[order]
    if not corpus.settings.corpus_reader.as_published:
        repeated = np.zeros(len(table), bool)
        repeated[1:] = np.logical_and.reduce([key[order[1:]] == key[order[:-1]] for key in keys])
        corpus.drop(repeated, "duplicate")
