"""Columns by name: those of a pattern, and those that `--columns` gives a role."""

import os
from itertools import count

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError, suggest
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.pattern import Pattern
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import is_silence
from featqual.reading import plain_name
from featqual.reading.numbers import Numbers

STANDARD = ("label", "speaker", "item", "recording", "start", "end", "duration", "previous", "next")
INTERNAL = ("audio", "file_duration", "file_rate", "file_channels", "_tested")
RESERVED = (*INTERNAL, "id", "recording", "start", "end", "duration", "tier", "channel", "origin")
"""These mean something to featqual, so a user's own column of such a name becomes NAME_2."""


def visible_columns(table: Table) -> list[str]:
    """The columns that users can name, and that an experiment keeps."""
    same = [name for name in ("tier", "channel") if len(table.text(name).counts()) < 2]
    return [*STANDARD, *(name for name in table if name not in (*STANDARD, *INTERNAL, *same))]


def column_called(table: Table, typed: str) -> str | None:
    """Letter case, spaces and underscores do not matter, unless two columns differ by nothing else."""
    names = [name for name in (*STANDARD, *table) if name not in INTERNAL]
    alike = (each for each in names if plain_name(each) == plain_name(typed))
    return typed if typed in names else next(alike, None)


def require_column(table: Table, typed: str, option: str) -> str:
    if name := column_called(table, typed):
        return name
    raise InputError(
        f"{option}: there is no column '{typed}'. {suggest(typed, visible_columns(table))} "
        "--metadata and the fields of --pattern add more."
    )


def spare_name(table: Table, name: str) -> str:
    return next(f"{name}_{number}" for number in count(2) if f"{name}_{number}" not in table.columns)


def number(text: str) -> float:
    """NaN for what is no number."""
    return Numbers().read(text)


def as_numbers(table: Table, name: str) -> Array:
    column = table.columns.get(name, table.text(name))
    return np.array(list(map(number, column.names)))[column.codes] if isinstance(column, Column) else column


def apply_pattern(corpus: Corpus, pattern: Pattern) -> None:
    """Each field is a column, which overrides what the annotations say."""
    files = corpus.table.text("audio")
    inside = corpus.folder == corpus.settings.source.audio_folder
    paths = [corpus.name(path) if inside else path.replace(os.sep, "/") for path in files.names]
    found, doubtful = pattern.match_all(paths)
    # Audio that was not found stays in, to be reported as missing and not as unmatched.
    unfound = dict.fromkeys(pattern.fields, "?")
    lost = map(corpus.is_lost, paths)
    readings = [each or (unfound if is_lost else {}) for each, is_lost in zip(found, lost, strict=True)]
    matched = np.array(list(map(bool, readings)))[files.codes]
    if not matched.any():
        raise InputError(
            f"--pattern '{pattern.text}' matches no audio file in {corpus.folder}, where paths look like "
            f"{listed(paths, 3)}. Write it to match how they end."
        )
    for index in doubtful[:1]:
        reading = ", ".join(f"{field} '{name}'" for field, name in readings[index].items())
        others = f", as it does {len(doubtful) - 1:,} more" if doubtful[1:] else ""
        corpus.cautions.append(
            f"The pattern fits {paths[index]} in more than one way{others}; it was read as {reading}."
        )
    for field in pattern.fields:
        name = spare_name(corpus.table, field) if field in RESERVED else field
        corpus.update(**{name: Column.of([each.get(field, "") for each in readings], files.codes)})
    corpus.drop(~matched, "does not match the pattern", whole_files=True)


def assign_roles(corpus: Corpus, roles: dict[str, str], *, last: bool) -> dict[str, str]:
    """Give each role its column. Returns those whose column may be still to come."""
    table, waiting = corpus.table, {}
    for role, typed in roles.items():
        name = column_called(table, f"{typed}_2") if typed.lower() in ("start", "end", "origin") else None
        name = name or column_called(table, typed)
        if not last and not (name and table.text(name).where(bool).any()):
            waiting[role] = typed
        elif role in ("path", "duration", "channel", "tier"):
            raise InputError(f"--columns {role}={typed}: only a table of instances can give that role.")
        elif role in ("start", "end"):
            corpus.update(**{role: as_numbers(table, name or require_column(table, typed, "--columns"))})
        elif (column := table.text(name or require_column(table, typed, "--columns"))).where(bool).any():
            corpus.update(**{role: _keeping_pauses(corpus.table, column) if role == "label" else column})
        else:
            raise InputError(f"--columns {role}={typed}: that column is empty. Name another.")
    return waiting


def _keeping_pauses(table: Table, label: Column) -> Column:
    """The pauses of an annotation stay silence, whatever its other stretches are now called."""
    pause = table.text("label").where(is_silence) & np.isfinite(table.numbers("end"))
    return label if pause.all() else label.replaced(pause, Column.full(len(label)))
