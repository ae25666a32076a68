"""Reads a corpus's usable instances, as far as annotations and headers can tell."""

import os

import numpy as np

from featqual.components.errors import InputError, blame
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.find import Settings
from featqual.corpus.pattern import Pattern
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import choose_labels
from featqual.corpus.read.speakers import choose_speakers, find_speakers
from featqual.corpus.read.tiers import choose_tier
from featqual.corpus.read.timing import check_times, choose_channels, read_headers
from featqual.execution.pool import Pool
from featqual.reading.source import NO_AUDIO

__all__ = ["Corpus", "read_corpus"]


def read_corpus(settings: Settings, pool: Pool, *, least: int = 2) -> Corpus:
    """Its table is ordered by recording and time. Classes with fewer than `least` instances are left out."""
    source, reader = settings.source, settings.corpus_reader
    with blame(f"The reader {reader.name}", source.path):
        table = reader.table(source)
    if not len(table):
        raise InputError(
            f"The {reader.name} reader finds no labelled audio in {source.path}. Check the path and --reader."
        )
    paths = table.text("audio")
    corpus = Corpus(settings, _top_folder(source.audio_folder, paths.names), table, list(source.notes))
    corpus.update(recording=paths.renamed(corpus.name))
    for path in sorted(source.unused.keys() - paths.names):
        corpus.list_dropped([corpus.name(path)], source.unused[path])
    choose_tier(corpus)
    if settings.pattern:
        _apply_pattern(corpus, Pattern(settings.pattern))
    find_speakers(corpus)
    choose_labels(corpus)
    choose_speakers(corpus)
    read_headers(corpus, pool)
    choose_channels(corpus)
    check_times(corpus)
    _put_in_order(corpus)
    label = corpus.table.text("label")
    corpus.drop(np.bincount(label.codes)[label.codes] < least, f"its class has fewer than {least} instances")
    if settings.top:
        label = corpus.table.text("label")
        corpus.keep(label.among(list(label.commonest())[: settings.top]))
    return corpus


def _top_folder(folder: str, paths: list[str]) -> str:
    """The corpus folder; or, where a manifest points outside it, the nearest that holds all the audio."""
    common = os.path.commonpath([os.path.dirname(paths[0]), os.path.dirname(paths[-1])])  # they are sorted
    return folder if os.path.join(common, "").startswith(os.path.join(folder, "")) else common


def _apply_pattern(corpus: Corpus, pattern: Pattern) -> None:
    files = corpus.table.text("audio")
    inside = corpus.folder == corpus.settings.source.audio_folder
    paths = [corpus.name(path) if inside else path.replace(os.sep, "/") for path in files.names]
    # Audio that was not found stays in, to be reported as missing and not as unmatched.
    unfound = dict.fromkeys(pattern.fields, "?")
    found = [pattern.match(path) or (unfound if path.endswith(NO_AUDIO) else {}) for path in paths]
    matched = np.array(list(map(bool, found)))[files.codes]
    if not matched.any():
        raise InputError(
            f"--pattern '{pattern.text}' matches no audio file in {corpus.folder}, where paths look like "
            f"{listed(paths, 3)}. Write it to match how they end."
        )
    if doubtful := next(filter(pattern.is_ambiguous, paths), None):
        reading = ", ".join(f"{field} '{name}'" for field, name in (pattern.match(doubtful) or {}).items())
        corpus.notes.append(f"The pattern fits {doubtful} in more than one way; it was read as {reading}.")
    for field in pattern.fields:
        corpus.update(**{field: Column.of([each.get(field, "") for each in found], files.codes)})
    corpus.drop(~matched, "does not match the pattern", whole_files=True)


def _put_in_order(corpus: Corpus) -> None:
    """So that nothing depends on a reader or a file system, and with each stretch only once."""
    table = corpus.table
    file = table.text("audio").renamed(corpus.name).codes
    place = [corpus.ends, table.numbers("start"), table.numbers("channel"), file]
    order = np.lexsort([table.text("speaker").codes, table.text("label").codes, *place])
    corpus.table = table[order]
    corpus.drop(np.logical_and.reduce([np.diff(key[order], prepend=-1) == 0 for key in place]), "duplicate")
