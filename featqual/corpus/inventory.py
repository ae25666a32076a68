"""A corpus's usable instances, as far as annotations and headers can tell."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featqual.components.errors import InputError, suggest
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.labels import SILENCE, label_map, names
from featqual.corpus.ledger import Ledger
from featqual.corpus.pattern import Pattern
from featqual.corpus.recognition import choose_reader, read_segments
from featqual.corpus.settings import Settings
from featqual.corpus.speakers import filter_speakers, find_speakers
from featqual.corpus.table import Table
from featqual.corpus.tiers import choose_tier
from featqual.corpus.timing import Headers, check_times, read_headers, settle_channels
from featqual.execution.pool import Pool
from featqual.reading.reader import CorpusReader
from featqual.reading.source import NO_AUDIO, Source
from featqual.registry import Registry


@dataclass(frozen=True)
class Inventory:
    settings: Settings
    reader: CorpusReader
    table: Table
    """Ordered by recording id, then by time."""
    headers: Headers
    ledger: Ledger
    speaker_source: str
    tier: str


def take_inventory(settings: Settings, registry: Registry, pool: Pool, *, least: int = 2) -> Inventory:
    """Read and filter a corpus. Classes with fewer than `least` instances are left out."""
    pattern = Pattern(settings.pattern) if settings.pattern else None
    source = Source(
        settings.path,
        audio=settings.audio,
        annotations=settings.annotations,
        encoding=settings.encoding,
        pattern=settings.pattern,
    )
    reader = choose_reader(settings, source, pattern, registry)
    table = read_segments(reader, source)
    ledger = Ledger(_top_folder(source.audio_folder, table.audio.names), notes=source.notes)
    heard = set(table.audio.names)
    for path, reason in source.unused.items():
        if path not in heard:
            ledger.add([ledger.name(path)], reason)
    table, tier = choose_tier(table, settings.tier, ledger)
    if pattern:
        table = _apply_pattern(table, pattern, ledger, inside=ledger.folder == source.audio_folder)
    table, speaker_source = find_speakers(table, reader, pattern, ledger)
    table = _choose_labels(table, settings, ledger)
    table = filter_speakers(table, settings, ledger)
    table, headers = read_headers(table, reader, ledger, pool)
    table = settle_channels(table, headers, settings.channel, ledger)
    table = check_times(table, headers, settings.time_unit or reader.time_unit, settings, ledger)
    table = _in_order(table, headers, ledger)
    table = drop_small_classes(table, least, ledger)
    if settings.top:
        counts = table.label.counts()
        frequent = set(sorted(counts, key=lambda label: -counts[label])[: settings.top])
        table = table[table.label.where(frequent.__contains__)]
    return Inventory(settings, reader, table, headers, ledger, speaker_source, tier)


def drop_small_classes(table: Table, least: int, ledger: Ledger) -> Table:
    small = np.bincount(table.label.codes)[table.label.codes] < least
    return ledger.drop(table, small, f"its class has fewer than {least} instances")


def _top_folder(folder: str, paths: list[str]) -> str:
    """The corpus folder; or, where a manifest points outside it, the nearest that holds all the audio."""
    common = os.path.commonpath([os.path.dirname(paths[0]), os.path.dirname(paths[-1])])  # they are sorted
    return folder if os.path.join(common, "").startswith(os.path.join(folder, "")) else common


def _apply_pattern(table: Table, pattern: Pattern, ledger: Ledger, *, inside: bool) -> Table:
    paths = [ledger.name(path) if inside else path.replace(os.sep, "/") for path in table.audio.names]
    # Audio that was not found stays in, to be reported as missing and not as unmatched.
    found = [pattern.match(path) or _unfound(path, pattern) for path in paths]
    matched = np.array([each is not None for each in found])[table.audio.codes]
    if not matched.any():
        raise InputError(
            f"--pattern '{pattern.text}' matches no audio file in {ledger.folder}, where paths look like "
            f"{listed(paths, 3)}. Write it to match how they end."
        )
    if doubtful := next(filter(pattern.is_ambiguous, paths), None):
        reading = ", ".join(f"{field} '{name}'" for field, name in (pattern.match(doubtful) or {}).items())
        ledger.notes.append(f"The pattern fits {doubtful} in more than one way; it was read as {reading}.")
    columns: dict[str, Any] = {
        field: Column.of([each[field] if each else "" for each in found], table.audio.codes)
        for field in pattern.fields
    }
    return ledger.drop_files(replace(table, **columns), ~matched, "does not match the pattern")


def _unfound(path: str, pattern: Pattern) -> dict[str, str] | None:
    return dict.fromkeys(pattern.fields, "?") if path.endswith(NO_AUDIO) else None


def _choose_labels(table: Table, settings: Settings, ledger: Ledger) -> Table:
    """Map the labels, then keep the chosen classes. A silence label stays only if it is chosen by name."""
    original = table.label
    table = replace(table, label=original.renamed(label_map(settings, original.counts())))
    labels = table.label.counts()
    silence = set(names(settings.silence, {*labels, *original.names}))
    classes = names(settings.classes, labels)
    silent = table.label.where(lambda label: label.lower() in SILENCE or label in silence)
    silent |= original.where(silence.__contains__)
    chosen = table.label.where(set(classes).__contains__)
    if unknown := [name for name in classes if name not in labels]:
        way_out = suggest(unknown[0], table.label[~silent].counts())
        raise InputError(f"--classes: {settings.name} has no class '{unknown[0]}'. {way_out}")
    ledger.left_out += {"silence": int((silent & ~chosen).sum())}
    return table[chosen if classes else ~silent]


def _in_order(table: Table, headers: Headers, ledger: Ledger) -> Table:
    """Sorted, so that nothing depends on a reader or a file system, and with each stretch only once."""
    rank = table.audio.renamed(ledger.name).codes
    place = [headers.ends(table), table.start, table.channel, rank]
    order = np.lexsort([table.speaker.codes, table.label.codes, *place])
    repeated = np.zeros(len(table), bool)
    repeated[1:] = np.logical_and.reduce([np.diff(key[order]) == 0 for key in place])
    return ledger.drop(table[order], repeated, "duplicate")
