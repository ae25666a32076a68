"""Labels that lie unread in or above a corpus whose folders would be taken for its classes."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from featqual import Array, InputError
from featqual.reading import SUFFIXES, Column, PathIndex, Source, Table, TableFile
from featqual_formats.layouts import header_score, layout_of
from featqual_formats.rows import Rows

ABOUT = re.compile(r"(?i)readme|licen[cs]e|copying|attribution|credits|(?:md5|sha\d*|check)sums|.*_list\.txt")
"""Files that name recordings, and label none."""
TEXTS = ("", ".txt", ".lab", ".json", ".lst", ".list", ".dat", ".gz", ".xml", ".yaml", ".yml")
"""Such a file may hold labels only if it names some recording."""
TRANSCRIPTS = (".srt", ".vtt", ".stm", ".rttm", ".trn", ".trs", ".cha")
WAY_OUT = "If the folders are the classes, give --pattern '{label}/*'."
LEVELS_ABOVE = 2
"""As from data/audio/train to data."""
AUDIO_SUFFIX = re.compile(rf"(?i)(?:{'|'.join(map(re.escape, SUFFIXES))})\b")


def refuse_unread_labels(source: Source) -> None:
    """Folders are as often speakers or days as classes, so no table may lie unread beside them."""
    folders_of = defaultdict(set)
    for audio in source.audio_files:
        *_, folder, name = os.path.splitext(audio)[0].rsplit(os.sep, 2)
        folders_of[name].add(folder.lower())
    for path in source.files(*{*TableFile.SUFFIXES, *TEXTS, *TRANSCRIPTS}):
        name, suffix = os.path.splitext(os.path.basename(path))
        text = source.peek(path).strip()
        if "\0" in text and suffix.lower() not in TableFile.SUFFIXES:
            continue
        if name in folders_of:
            # Neither features nor a transcript that agrees with the folder says anything new.
            ends_with_words = re.search(r"[^\W\d_eE]", text.rpartition("\n")[2])
            if ends_with_words and text.lower() not in folders_of[name]:
                raise InputError(
                    f"{path} may hold the labels of its recording, but not in a form that featqual knows. If "
                    f"it is a table, name its label, start and end with --columns. {WAY_OUT}"
                )
        elif text and not ABOUT.match(name + suffix):
            names_audio = any(word in folders_of for word in re.split(r"[\s\"',;:=<>|/\\.]+", text))
            if suffix.lower() not in TEXTS or names_audio:
                raise InputError(
                    f"{_why_unread(path, source)} {WAY_OUT} With that, --metadata joins such a table's other "
                    "columns."
                )


def _why_unread(path: str, source: Source) -> InputError:
    try:
        return Rows(path, source).unknown_roles()
    except InputError as error:
        return error


def check_tables_above(source: Source, table: Table) -> Iterator[str]:
    """Refuse a table above the corpus that lists most of its files, and may label them otherwise.

    One that agrees with the folders gives a caution if it has speakers.
    """
    files = table.text("audio").texts()
    index: PathIndex[int] | None = None
    for path in _tables_above(source):
        try:
            rows = Rows(path, source)
        except InputError:  # it may have nothing to do with the corpus
            continue
        index = index or PathIndex((_bare(file), place) for place, file in enumerate(files))
        places = _places_of_rows(rows, index, len(files))
        if places is None:
            continue
        folders, file = table.text("label")[places[places >= 0]], rows.file[places >= 0]
        if _may_have_other_labels(file, rows.roles, folders):
            raise InputError(
                f"{path} lists the audio in {source.folder}, whose folders may be no classes. For its "
                f"labels, give --corpus {path}. {WAY_OUT}"
            )
        if "speaker" in rows.roles and "speaker" not in source.columns:
            yield (
                f"{Path(path).name} names the speakers of this audio, and was not read. Without speakers, "
                f"errors may be far too low: give --corpus {path}."
            )


def _may_have_other_labels(file: TableFile, roles: dict[str, str], folders: Column) -> bool:
    """Without a known column of labels, they may be any whose values recur."""
    if "label" in roles:
        return not file.text(roles["label"]).groups_as(folders)
    if "speaker" in roles and file.text(roles["speaker"]).groups_as(folders):
        return True
    columns = [file.text(place) for place, name in enumerate(file.names) if name not in roles.values()]
    return any(
        1 < len(column.names) <= len(column) / 2 and not column.groups_as(folders) for column in columns
    )


def _tables_above(source: Source) -> Iterator[str]:
    """Those that start as a list of audio does, in the folders above and in any like `meta` beside them."""
    for folder in Path(source.folder).parents[:LEVELS_ABOVE]:
        for form in ("*", "[Mm]eta*/*", "[Ll]abel*/*", "[Aa]nnot*/*"):
            for path in sorted(glob.glob(os.path.join(glob.escape(folder.as_posix()), form))):
                is_table = path.lower().endswith(TableFile.SUFFIXES) and os.path.isfile(path)
                if is_table and path not in source.ignored and _may_list_audio(path, source):
                    yield path


def _may_list_audio(path: str, source: Source) -> bool:
    if ABOUT.match(Path(path).name):
        return False
    header = TableFile.header_of(path, partial(header_score, given={}), source.encoding)
    return "path" in layout_of(header).roles(header, {}) or bool(AUDIO_SUFFIX.search(source.peek(path)))


def _places_of_rows(rows: Rows, index: PathIndex[int], count: int) -> Array | None:
    """Which of `count` files each row names, or -1. None unless some column names most of them."""

    def place(cell: str) -> int:
        path = _bare(cell)
        folder_and_name = "/".join(path.split("/")[-2:])  # its upper folders may be another machine's
        found = index.ending_with(path) or index.ending_with(folder_and_name)
        return found[0] if len(found) == 1 else -1

    for number, name in enumerate(rows.file.names):
        column = rows.file.text(number)
        if name == rows.roles.get("path") or any(map(AUDIO_SUFFIX.search, column.names[-10:])):
            places: Array = np.array(list(map(place, column.names)), int)[column.codes]
            if 2 * len(np.unique(places[places >= 0])) > count:
                return places
    return None


def _bare(path: str) -> str:
    """With `/` between its folders, and without an audio file's suffix."""
    name, suffix = os.path.splitext(path)
    return (name if suffix.lower() in SUFFIXES else path).replace("\\", "/")
