"""Corpora whose labels are in tables: one for all recordings, or one for each."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from featqual import InputError, counted, listed
from featqual.reading import SET, Column, Source, Table, TableFile, joined
from featqual_formats.aligners import Mfa, Whisper
from featqual_formats.archives import ByColumns, tiered
from featqual_formats.labels import Audacity
from featqual_formats.layouts import RAVEN, header_score, key, layout_of
from featqual_formats.rows import Rows

TIME = re.compile(r"(?i)(?<![a-z])(?:start|begin|onset|end)(?![a-z])")
ROOT = re.compile(r"\s*(?:\{\w+\}|\$\w+)[/\\]")
"""SpeechBrain's `{data_root}/` and `$data_root/`."""


@dataclass(frozen=True)
class Tables(ByColumns):
    speaker_source = "the speaker column"

    @abstractmethod
    def parts(self, source: Source) -> Iterator[tuple[Rows, Table]]:
        """Each table, and its segments."""

    def table(self, source: Source) -> Table:
        tables, applied = [], set[str]()
        for rows, table in self.parts(source):
            tables.append(table)
            applied |= rows.roles.keys()
        source.columns = {role: name for role, name in source.columns.items() if role not in applied}
        return joined(tables)


def _header(path: str, source: Source) -> list[str]:
    return TableFile.header_of(path, partial(header_score, given=source.columns), source.encoding)


def _roles(path: str, source: Source) -> dict[str, str]:
    """With `raven` among them for Raven's tables, which may or may not name their audio."""
    layout = layout_of(header := _header(path, source))
    return layout.roles(header, source.columns) | ({"raven": ""} if layout is RAVEN else {})


@dataclass(frozen=True)
class Manifest(Tables):
    """A CSV, TSV, JSON, JSON lines or xlsx table with a path and a label in each row."""

    name = "csv"
    speakers_from_folders = False

    def recognises(self, source: Source) -> bool:
        """Only what is plainly meant as a manifest competes with other annotations."""
        paths = source.files(".csv", ".tsv", ".txt")
        found = (_roles(path, source) for path in paths if os.path.dirname(path) == source.folder)
        return source.frame is not None or any(
            "path" in roles and "raven" not in roles and key(roles.get("label", "")) in ("label", "class")
            for roles in found
        )

    def accepts(self, source: Source) -> bool:
        if not source.is_file:
            return any(_manifests(source))
        others = Intervals(), Whisper(), Mfa(), Audacity()
        is_table = source.files(*TableFile.SUFFIXES, ".gz")
        return bool(is_table) and not any(each.accepts(source) for each in others)

    def defaults(self, source: Source) -> Mapping[str, object]:
        header = list(map(str, source.frame)) if source.frame is not None else []
        header = header or next((_header(path, source) for path in _manifests(source)), [])
        layout = layout_of(header)
        folds = next((name for name in header if layout.split and key(name) == layout.split), None)
        has_speakers = "speaker" in {*layout.roles(header, {}), *source.columns}
        has_speakers |= "{speaker" in (source.pattern or "")
        return {"split": folds} if folds and not has_speakers else {}

    def parts(self, source: Source) -> Iterator[tuple[Rows, Table]]:
        if source.frame is not None:
            paths = [os.path.join(source.folder, "DataFrame")]
        else:
            paths = [source.path] if source.is_file else _one_corpus(list(_manifests(source)), source)
        for path in paths:
            rows = Rows(path, source)
            folder = os.path.join(os.path.dirname(path), rows.layout.audio)
            finder = source.with_audio_in(folder) if rows.layout.audio else source
            table = rows.table(rows.recordings(partial(_audio, finder, path)))
            if (part := SET.search(os.path.relpath(path, source.folder))) and "set" not in table.columns:
                table = table.with_columns(set=Column.full(len(table), part[0]))
            if "label" in rows.roles and (count := table.text("label").counts().get("")):
                source.notes.append(f"{os.path.basename(path)} has {counted(count, 'row')} with no label.")
            if path == paths[0]:
                source.notes += _notes(rows)
            yield rows, table


def _audio(source: Source, table: str, path: str) -> str:
    return source.audio_at(path[root.end() :] if (root := ROOT.match(path)) else path, table)


def _notes(rows: Rows) -> Iterator[str]:
    name, label = os.path.basename(rows.file.path), rows.roles.get("label", "label")
    if "label" not in rows.given and key(label) != "label":
        yield f"The labels are the column {label} of {name}."
    spare = rows.spare()
    if "start" not in rows.roles and not rows.layout.marks and (times := list(filter(TIME.search, spare))):
        yield f"Files are scored whole. If {listed(times)} are times in them, give --columns start=…,end=…."
    if spare and not rows.layout.split and "speaker" not in {*rows.roles, *rows.given}:
        yield (
            f"No column of {name} is known to be the speaker. If one is, give --columns speaker=NAME. "
            f"These have no role: {listed(spare, 20)}."
        )


def _manifests(source: Source) -> Iterable[str]:
    """Those at the top; or, if there are none, those below."""
    paths = source.files(*TableFile.SUFFIXES)
    top = [path for path in paths if os.path.dirname(path) == source.folder and _is_manifest(path, source)]
    return top or (path for path in paths if _is_manifest(path, source))


def _is_manifest(path: str, source: Source) -> bool:
    return {"path", "label"} <= (roles := _roles(path, source)).keys() and "raven" not in roles


def _one_corpus(paths: list[str], source: Source) -> list[str]:
    """Tables are parts of one corpus if their names differ only by `train`, `test` or their folder's."""
    whole = layout_of(_header(paths[0], source)).whole if paths else ""
    if whole:
        named = [path for path in paths if re.match(whole, Path(path).name)]
        return named or [path for path in paths if SET.search(Path(path).name)] or paths
    if len({SET.sub("", path.name.removeprefix(path.parent.name + ".")) for path in map(Path, paths)}) > 1:
        names = listed(os.path.relpath(path, source.folder) for path in paths)
        raise InputError(f"{source.path} holds several manifests ({names}). Give one as --corpus.")
    return paths


@dataclass(frozen=True)
class Intervals(Tables):
    """A table of times and labels for each recording, as from Raven, MFA, MAUS or Praat."""

    name = "intervals"

    def accepts(self, source: Source) -> bool:
        return not Whisper().accepts(source) and not Mfa().accepts(source) and any(self._files(source))

    def _files(self, source: Source) -> Iterator[tuple[str, bool]]:
        """Each table, and whether it names its audio."""
        for path in source.files(*TableFile.SUFFIXES):
            roles = _roles(path, source).keys()
            timed = "start" in roles and roles & {"end", "duration"} and "path" not in roles
            if "raven" in roles or (timed and (source.is_file or "label" in roles)):
                yield path, "path" in roles

    def parts(self, source: Source) -> Iterator[tuple[Rows, Table]]:
        paths = dict(self._files(source)) or dict.fromkeys(source.files(), False)
        for path in filter(paths.get, paths):
            rows = Rows(path, source)
            if len(rows.file):
                yield rows, rows.table(rows.recordings(partial(_moved_audio, source, path)))
        for path, audio, tier in source.paired([path for path in paths if not paths[path]]):
            rows = Rows(path, source)
            if len(rows.file):
                table = rows.table(Column.full(len(rows.file), audio))
                yield (
                    rows,
                    table.with_columns(tier=table.text("tier").otherwise(Column.full(len(table), tier))),
                )


def _moved_audio(source: Source, table: str, path: str) -> str:
    """Raven writes the whole path on the machine where it ran."""
    if not source.is_audio(found := source.audio_at(path, table)):
        found = source.audio_named(path)
    return found if source.is_audio(found) else source.audio_at(re.split(r"[/\\]", path)[-1], table)


@dataclass(frozen=True)
class Item(Tables):
    """ZeroSpeech's .item files: #file onset offset #phone prev-phone next-phone speaker."""

    name = "item"
    as_published = True

    def recognises(self, source: Source) -> bool:
        return bool(source.files(".item"))

    def defaults(self, source: Source) -> Mapping[str, object]:
        header = {key(name) for path in source.files(".item")[:1] for name in _header(path, source)}
        context = "within" if header & {"prevphone", "context"} else "any"
        return {"metrics": (f"abx:context={context}",), "classifiers": ("none",), "per_class": "all"}

    def parts(self, source: Source) -> Iterator[tuple[Rows, Table]]:
        for path, tier in tiered(source, ".item"):
            rows = Rows(path, source)
            names = rows.file.names
            if len(names) < 4 or not {"path", "start", "end"} <= rows.roles.keys():
                raise InputError(f"{path}, line 1: expected the header #file onset offset #phone.")
            rows.file.require(rows.file.cells(len(names) - 1) != "", f"expected {len(names)} fields.")
            rows.roles.setdefault("label", names[3])
            if context := rows.file.named("context"):  # ABXpy's single column for both neighbours
                rows.roles = {"previous": context, "next": context} | rows.roles
            table = rows.table(rows.recordings(source.audio_named))
            yield rows, table.with_columns(tier=Column.full(len(table), tier))
