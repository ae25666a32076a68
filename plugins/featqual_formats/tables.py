"""Corpora whose labels are in tables: one for all recordings, or one for each."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from featqual import InputError, counted, listed
from featqual.reading import SET, Column, Contents, Source, TableFile, joined
from featqual_formats.aligners import Gentle, Mfa
from featqual_formats.bases import ColumnReader, counted_from_one, files_with_tiers
from featqual_formats.labels import Audacity
from featqual_formats.layouts import RAVEN, header_score, key, layout_of
from featqual_formats.rows import Rows
from featqual_formats.whisper import Whisper

TIME_NAME = re.compile(r"(?i)(?<![a-z])(?:start|begin|onset|end)(?![a-z])")
DATA_ROOT = re.compile(r"^\s*(?:\{\w+\}|\$\w+)[/\\]")
"""SpeechBrain's `{data_root}/` and `$data_root/`."""


@dataclass(frozen=True)
class TableReader(ColumnReader):
    """A reader of one or more tables, which are joined."""

    speaker_source = "the speaker column"

    @abstractmethod
    def parts(self, source: Source) -> Iterator[Contents]:
        """The contents of each table."""

    def contents(self, source: Source) -> Contents:
        parts = list(self.parts(source))
        return Contents(
            counted_from_one(joined([part.table for part in parts])),
            notes=[note for part in parts for note in part.notes],
            applied_roles={role for part in parts for role in part.applied_roles},
            may_be_text=any(part.may_be_text for part in parts),
        )


def _header(path: str, source: Source) -> list[str]:
    return TableFile.header_of(path, partial(header_score, given=source.columns), source.encoding)


def _manifest_roles(path: str, source: Source) -> dict[str, str]:
    """The roles in a table's header. Raven's tables are no manifests, even where they name their audio."""
    header = _header(path, source)
    layout = layout_of(header)
    return {} if layout is RAVEN else layout.roles(header, source.columns)


@dataclass(frozen=True)
class Manifest(TableReader):
    """A CSV, TSV, JSON, JSON lines, Parquet or xlsx table with a path and a label in each row."""

    name = "csv"
    speakers_from_folders = False

    def recognises(self, source: Source) -> bool:
        """Only what is plainly meant as a manifest competes with other annotations."""
        if source.frame is not None:
            return True
        for path in source.files(".csv", ".tsv", ".txt"):
            if os.path.dirname(path) == source.folder:
                roles = _manifest_roles(path, source)
                if "path" in roles and key(roles.get("label", "")) in ("label", "class"):
                    return True
        return False

    def accepts(self, source: Source) -> bool:
        if not source.is_file:
            return any(_manifests(source))
        other_readers = Intervals(), Whisper(), Mfa(), Gentle(), Audacity()
        is_table = bool(source.files(*TableFile.SUFFIXES, ".gz"))
        return is_table and not any(reader.accepts(source) for reader in other_readers)

    def defaults(self, source: Source) -> Mapping[str, object]:
        header = list(map(str, source.frame)) if source.frame is not None else []
        header = header or next((_header(path, source) for path in _manifests(source)), [])
        layout = layout_of(header)
        has_speakers = "speaker" in {*layout.roles(header, {}), *source.columns}
        if has_speakers or "{speaker" in (source.pattern or ""):
            return {}
        if layout.split:
            return {"split": next(name for name in header if key(name) == layout.split)}
        return {"metadata": _audformat_speakers(source)}

    def parts(self, source: Source) -> Iterator[Contents]:
        if source.frame is not None:
            paths = [os.path.join(source.folder, "DataFrame")]
        elif source.is_file:
            paths = [source.path]
        else:
            paths = _parts_of_one_corpus(list(_manifests(source)), source)
        for path in paths:
            rows = Rows(path, source)
            audio_source = source
            if rows.layout.audio:
                audio_source = source.with_audio_in(os.path.join(os.path.dirname(path), rows.layout.audio))
            table = rows.table(rows.audio(partial(_manifest_audio, audio_source, path)))
            set_name = SET.search(os.path.relpath(path, source.folder))
            if set_name and "set" not in table.columns:
                table = table.with_columns(set=Column.full(len(table), set_name[0]))
            notes = []
            unlabelled = table.text("label").counts().get("")
            if "label" in rows.roles and unlabelled:
                notes.append(f"{os.path.basename(path)} has {counted(unlabelled, 'row')} with no label.")
            if path == paths[0]:
                notes += _notes_on_roles(rows)
            yield Contents(table, notes, applied_roles=rows.applied_roles, may_be_text=rows.may_be_text)


def _audformat_speakers(source: Source) -> list[str]:
    """An audformat database keeps each file's speaker in a table of its own, such as `db.files.csv`."""
    if not Path(source.folder, "db.yaml").is_file():
        return []
    tables = sorted(map(str, Path(source.folder).glob("db.*.*")))
    headers = {path: _header(path, source) for path in tables if path.endswith((".csv", ".parquet"))}
    return [
        path for path, names in headers.items() if {"file", "speaker"} <= set(names) and "start" not in names
    ][:1]


def _manifest_audio(source: Source, table: str, path: str) -> str:
    return source.audio_at(DATA_ROOT.sub("", path), table)


def _notes_on_roles(rows: Rows) -> Iterator[str]:
    name = os.path.basename(rows.file.path)
    label = rows.roles.get("label", "label")
    if "label" not in rows.given and key(label) != "label":
        yield f"The labels are the column {label} of {name}."
    others = rows.without_role()
    times = list(filter(TIME_NAME.search, others))
    if times and "start" not in rows.roles and not rows.layout.marks:
        yield f"Files are scored whole. If {listed(times)} are times in them, give --columns start=…,end=…."
    if others and not rows.layout.split and "speaker" not in {*rows.roles, *rows.given}:
        yield (
            f"No column of {name} is known to be the speaker. If one is, give --columns speaker=NAME. "
            f"These have no role: {listed(others, 20)}."
        )


def _manifests(source: Source) -> Iterable[str]:
    """Those at the top; or, if there are none, those below, which are looked into only as they are needed."""
    paths = source.files(*TableFile.SUFFIXES)
    top = [path for path in paths if os.path.dirname(path) == source.folder and _is_manifest(path, source)]
    return top or (path for path in paths if _is_manifest(path, source))


def _is_manifest(path: str, source: Source) -> bool:
    return {"path", "label"} <= _manifest_roles(path, source).keys()


def _parts_of_one_corpus(paths: list[str], source: Source) -> list[str]:
    """Tables are parts of one corpus if their names differ only by `train`, `test` or their folder's."""
    main_table = layout_of(_header(paths[0], source)).main_table if paths else ""
    if main_table:
        main_tables = [path for path in paths if re.match(main_table, Path(path).name)]
        sets = [path for path in paths if SET.search(Path(path).name)]
        return main_tables or sets or paths
    if len({SET.sub("", path.name.removeprefix(path.parent.name + ".")) for path in map(Path, paths)}) > 1:
        names = listed(os.path.relpath(path, source.folder) for path in paths)
        raise InputError(f"{source.path} holds several manifests ({names}). Give one as --corpus.")
    return paths


@dataclass(frozen=True)
class Intervals(TableReader):
    """A table of times and labels for each recording, as from Raven, MFA, MAUS or Praat."""

    name = "intervals"
    yields_to = ("whisper", "mfa", "gentle")

    def accepts(self, source: Source) -> bool:
        return any(self._files(source))

    def _files(self, source: Source) -> Iterator[tuple[str, bool]]:
        """Each table, and whether it names its audio."""
        for path in source.files(*TableFile.SUFFIXES):
            header = _header(path, source)
            layout = layout_of(header)
            roles = layout.roles(header, source.columns)
            has_times = "start" in roles and ("end" in roles or "duration" in roles)
            if layout is RAVEN:
                yield path, "path" in roles
            elif has_times and "path" not in roles and (source.is_file or "label" in roles):
                yield path, False

    def parts(self, source: Source) -> Iterator[Contents]:
        names_audio = dict(self._files(source)) or dict.fromkeys(source.files(), False)
        for path in [path for path in names_audio if names_audio[path]]:
            rows = Rows(path, source)
            if len(rows.file):
                audio_files = rows.audio(partial(_raven_audio, source, path))
                yield Contents(rows.table(audio_files), applied_roles=rows.applied_roles)
        for path, audio, tier in source.paired([path for path in names_audio if not names_audio[path]]):
            rows = Rows(path, source)
            if len(rows.file):
                table = rows.table(Column.full(len(rows.file), audio))
                tiers = table.text("tier").otherwise(Column.full(len(table), tier))
                yield Contents(
                    table.with_columns(tier=tiers),
                    applied_roles=rows.applied_roles,
                    may_be_text=rows.may_be_text,
                )


def _raven_audio(source: Source, table: str, path: str) -> str:
    """Raven writes the whole path on the machine where it ran, so any end of it will do, or just its name."""
    audio = source.audio_at(path, table)
    if not source.is_audio(audio):
        audio = source.audio_named(path)
    if not source.is_audio(audio):
        audio = source.audio_at(re.split(r"[/\\]", path)[-1], table)
    return audio


@dataclass(frozen=True)
class Item(TableReader):
    """ZeroSpeech's .item files: #file onset offset #phone prev-phone next-phone speaker."""

    name = "item"
    as_published = True

    def recognises(self, source: Source) -> bool:
        return bool(source.files(".item"))

    def defaults(self, source: Source) -> Mapping[str, object]:
        paths = source.files(".item")
        header = set(map(key, _header(paths[0], source))) if paths else set()
        context = "within" if header & {"prevphone", "context"} else "any"
        return {"metrics": (f"abx:context={context}",), "classifiers": ("none",), "per_class": "all"}

    def parts(self, source: Source) -> Iterator[Contents]:
        for path, tier in files_with_tiers(source, ".item"):
            rows = Rows(path, source)
            names = rows.file.names
            if len(names) < 4 or not {"path", "start", "end"} <= rows.roles.keys():
                raise InputError(f"{path}, line 1: expected the header #file onset offset #phone.")
            rows.file.require(rows.file.cells(len(names) - 1) != "", f"expected {len(names)} fields.")
            rows.roles.setdefault("label", names[3])
            if context := rows.file.named("context"):  # ABXpy's single column for both neighbours
                rows.roles = {"previous": context, "next": context} | rows.roles
            table = rows.table(rows.audio(source.audio_named))
            yield Contents(
                table.with_columns(tier=Column.full(len(table), tier)), applied_roles=rows.applied_roles
            )
