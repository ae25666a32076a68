"""The steps that read a corpus's rows, as far as annotations and headers can tell."""

import os
from dataclasses import replace

import numpy as np

from featqual.components.errors import InputError, blame
from featqual.corpus.find import Settings
from featqual.corpus.pattern import Pattern
from featqual.corpus.read.cautions import column_cautions
from featqual.corpus.read.channels import choose_channels, find_own_channels, note_turns
from featqual.corpus.read.clocks import check_clocks, note_spans
from featqual.corpus.read.columns import apply_pattern, assign_roles, settle_items_and_origins
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.filters import Filter, passing, where_filters
from featqual.corpus.read.labels import choose_labels, keep_large_classes
from featqual.corpus.read.metadata import Metadata
from featqual.corpus.read.speaker_label import label_by_speaker, recognise_speaker_label, wants_speakers
from featqual.corpus.read.speakers import FROM_PATTERN, choose_speakers, find_speakers
from featqual.corpus.read.tiers import choose_tier, names_aligned_tier
from featqual.corpus.read.timing import check_times, is_missing, read_headers
from featqual.execution.workers import Workers
from featqual.reading import NO_AUDIO, Contents

__all__ = [
    "TIMED_COLUMNS",
    "Corpus",
    "finish",
    "keep_chosen",
    "open_corpus",
    "read_rows",
    "settle_times",
    "where_filters",
]

TIMED_COLUMNS = ("start", "end", "duration", "channel")
"""Columns that are known only once the headers are read."""


def open_corpus(settings: Settings, needs_audio: bool) -> Corpus:
    """The rows of the chosen tier, with their labels as the reader gave them, and all their other columns."""
    if not needs_audio:
        settings = replace(settings, source=settings.source.with_audio_optional())
    corpus = _new_corpus(settings, _read_contents(settings))
    all_tiers = corpus.table
    if not names_aligned_tier(corpus):
        choose_tier(corpus)
    note_spans(corpus)
    note_turns(corpus, all_tiers)
    _add_columns(corpus)
    return corpus


def read_rows(corpus: Corpus) -> None:
    """Take rows that have no audio through those steps of reading that need none."""
    _add_columns(corpus)
    choose_labels(corpus)
    keep_chosen(corpus, where_filters(corpus.settings))
    finish(corpus, 2)


def keep_chosen(corpus: Corpus, filters: list[Filter]) -> None:
    """Keep the rows that pass these filters, and that the chosen speakers say."""
    corpus.keep(passing(corpus, filters), "filtered out")
    choose_speakers(corpus)


def settle_times(corpus: Corpus, workers: Workers) -> None:
    """Read the headers, put the times in seconds, and order the rows that lie in their recordings."""
    read_headers(corpus, workers)
    check_clocks(corpus)
    find_own_channels(corpus, workers)
    choose_channels(corpus)
    check_times(corpus)
    _sort_and_drop_duplicates(corpus)


def finish(corpus: Corpus, least: int) -> None:
    """Leave out classes with fewer than `least` instances, and add the cautions on what remains."""
    keep_large_classes(corpus, least)
    corpus.cautions += column_cautions(corpus)


def _read_contents(settings: Settings) -> Contents:
    source, reader = settings.source, settings.corpus_reader
    with blame(f"The reader {reader.name}", source.path):
        contents = reader.contents(source)
    if not len(contents.table):
        raise InputError(
            f"The {reader.name} reader finds no labelled audio in {source.path}. Check the path and --reader."
        )
    return contents


def _new_corpus(settings: Settings, contents: Contents) -> Corpus:
    source = settings.source
    paths = contents.table.text("audio")
    folder = _top_folder(source.audio_folder, paths.names)
    notes = list(dict.fromkeys([*settings.notes, *contents.notes]))
    corpus = Corpus(
        settings,
        folder,
        contents.table,
        notes,
        list(contents.cautions),
        needs_audio=source.needs_audio,
        applied_roles=contents.applied_roles,
        may_be_text=contents.may_be_text,
    )
    corpus.has_audio = source.needs_audio or not all(
        is_missing(settings.decoder, path) for path in paths.names
    )
    suffix = "" if corpus.has_audio else NO_AUDIO
    corpus.update(recording=paths.renamed(lambda path: corpus.name(path).removesuffix(suffix)))
    unused = {**source.unused, **contents.unused}
    for path in sorted(unused.keys() - paths.names):
        corpus.list_dropped([corpus.name(path)], unused[path])
    return corpus


def _top_folder(folder: str, paths: list[str]) -> str:
    """The corpus folder; or, where a manifest points outside it, the nearest that holds all the audio."""
    common = os.path.commonpath([os.path.dirname(paths[0]), os.path.dirname(paths[-1])])  # they are sorted
    return folder if os.path.join(common, "").startswith(os.path.join(folder, "")) else common


def _add_columns(corpus: Corpus) -> None:
    """Add the columns of `--pattern` and `--metadata`, the other roles of `--columns`, and the speakers.

    A table of recordings may name the speakers, and a table of speakers needs them, so that comes last.
    """
    settings = corpus.settings
    settled = settings.roles.keys() & corpus.applied_roles
    roles = {role: name for role, name in settings.roles.items() if role not in settled}
    has_speakers = corpus.table.text("speaker").where(bool).any()
    speaker_source = settings.corpus_reader.speaker_source if has_speakers else "the metadata"
    if settings.pattern:
        pattern = Pattern(settings.pattern)
        apply_pattern(corpus, pattern, settled)
        if "speaker" in pattern.fields and "speaker" not in settled:
            speaker_source = FROM_PATTERN
    if by_speaker := wants_speakers(corpus, roles):  # the label then waits until they are settled
        del roles["label"]
    later_tables = []
    tables = [Metadata(table, corpus) for table in settings.metadata]
    for metadata in sorted(tables, key=Metadata.needs_speakers):
        metadata.choose_key(corpus)
        roles = {role: name for role, name in roles.items() if not metadata.is_key(role, name, corpus)}
        if metadata.can_join(corpus):
            metadata.join(corpus)
        else:
            later_tables.append(metadata)
    later_roles = assign_roles(corpus, roles, last=False)
    if "speaker" in roles and "speaker" not in later_roles:
        find_speakers(corpus, f"the column {roles['speaker']}", is_typed=True)
    else:
        find_speakers(corpus, speaker_source, is_typed="speaker" in settled)
    for metadata in later_tables:
        metadata.join(corpus)
    assign_roles(corpus, later_roles, last=True)
    if "speaker" in later_roles:
        find_speakers(corpus, f"the column {roles['speaker']}", is_typed=True)
    settle_items_and_origins(corpus)
    if by_speaker:
        label_by_speaker(corpus)
    else:
        recognise_speaker_label(corpus)


def _sort_and_drop_duplicates(corpus: Corpus) -> None:
    """So that nothing depends on the order that a reader or a file system gives."""
    table = corpus.table
    file = table.text("audio").renamed(corpus.name).codes
    keys = [table.text("label").codes, corpus.ends, table.numbers("start"), table.numbers("channel"), file]
    order = np.lexsort([table.text("speaker").codes, *keys])
    corpus.table = table[order]
    if not corpus.settings.corpus_reader.as_published:
        repeated = np.zeros(len(table), bool)
        repeated[1:] = np.logical_and.reduce([key[order[1:]] == key[order[:-1]] for key in keys])
        corpus.drop(repeated, "duplicate")
