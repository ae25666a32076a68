"""Columns by name: those of a pattern, and those that `--columns` gives a role."""

import os
from collections.abc import Collection
from itertools import count

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError, suggest
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.pattern import Pattern
from featqual.corpus.read.corpus import VOICE, Corpus
from featqual.corpus.read.labels import pause_labels
from featqual.corpus.read.spellings import with_whole_numbers
from featqual.reading import CLIPPED, NO_COLUMN, TIME_UNIT, plain_name
from featqual.reading.numbers import Numbers

STANDARD = ("label", "speaker", "item", "recording", "start", "end", "duration", "previous", "next")
INTERNAL = ("audio", "file_duration", "file_rate", "file_channels", "_tested", TIME_UNIT, CLIPPED, VOICE)
RESERVED = (*INTERNAL, "id", "recording", "start", "end", "duration", "tier", "channel", "origin")
"""These mean something to featqual, so a user's own column of such a name becomes NAME_2."""
STAND_INS = ("fold", "set", "split", "subset", "partition", "recording")
"""The columns that may be kept apart where speakers are unknown, the best first."""


def visible_columns(table: Table) -> list[str]:
    """The columns that users can name, and that an experiment keeps."""
    constant = [name for name in ("tier", "channel") if len(table.text(name).counts()) < 2]
    return [*STANDARD, *(name for name in table if name not in (*STANDARD, *INTERNAL, *constant))]


def column_called(table: Table, typed: str) -> str | None:
    """The column of this name, if any.

    Letter case, spaces and underscores do not matter, unless two columns differ by nothing else.
    """
    for names in (table, STANDARD):  # some of the latter are made later
        alike = [name for name in names if name not in INTERNAL and plain_name(name) == plain_name(typed)]
        if alike:
            return typed if typed in alike else alike[0]
    return None


def typed_column(table: Table, typed: str) -> str | None:
    """As `column_called`, but a user's own column is found under the name that they gave it.

    So `recording` is their column of that name if they have one, though it is `recording_2` here.
    """
    name, renamed = column_called(table, typed), column_called(table, f"{typed}_2")
    is_renamed = typed.lower() in (*RESERVED, "path")
    if renamed and is_renamed and name in (None, "recording"):
        return renamed
    return name


def require_column(table: Table, typed: str, option: str) -> str:
    """The column that a typed name means. If there is none, the refusal names this option."""
    if name := typed_column(table, typed):
        return name
    raise InputError(
        f"{option}: there is no column '{typed}'. {suggest(typed, visible_columns(table))} "
        "--metadata and the fields of --pattern add more."
    )


def spare_name(table: Table, name: str) -> str:
    """The first of NAME_2, NAME_3 and so on that the table lacks."""
    return next(f"{name}_{number}" for number in count(2) if f"{name}_{number}" not in table.columns)


def number(text: str) -> float:
    """The number that a text spells, or NaN."""
    return Numbers().read(text)


def as_numbers(table: Table, name: str) -> Array:
    """A column as floats, with NaN for text that is no number."""
    column = table.columns.get(name, table.text(name))
    if isinstance(column, Column):
        return np.array(list(map(number, column.names)))[column.codes]
    return column


def apply_pattern(corpus: Corpus, pattern: Pattern, settled: Collection[str]) -> None:
    """Make each of the pattern's fields a column. It overrides the annotations, but not a `settled` role."""
    files = corpus.table.text("audio")
    is_inside = corpus.folder == corpus.settings.source.audio_folder
    paths = [corpus.name(path) if is_inside else path.replace(os.sep, "/") for path in files.names]
    matches, ambiguous = pattern.match_all(paths)
    readings = []
    for path, fields in zip(paths, matches, strict=True):
        if not fields and corpus.is_lost(path):  # it stays in, to be reported as missing and not as unmatched
            readings.append(dict.fromkeys(pattern.fields, "?"))
        else:
            readings.append(fields or {})
    matched = np.array(list(map(bool, readings)))[files.codes]
    if not matched.any():
        raise InputError(
            f"--pattern '{pattern.text}' matches no audio file in {corpus.folder}, where paths look like "
            f"{listed(paths, 3)}. Write it to match how they end."
        )
    if ambiguous:
        index = ambiguous[0]
        reading = ", ".join(f"{field} '{name}'" for field, name in readings[index].items())
        others = f", as it does {len(ambiguous) - 1:,} more" if len(ambiguous) > 1 else ""
        corpus.cautions.append(
            f"The pattern fits {paths[index]} in more than one way{others}; it was read as {reading}."
        )
    for field in pattern.fields:
        name = spare_name(corpus.table, field) if field in (*RESERVED, *settled) else field
        corpus.update(**{name: Column.of([fields.get(field, "") for fields in readings], files.codes)})
    corpus.drop(~matched, "does not match the pattern", whole_files=True)


def assign_roles(corpus: Corpus, roles: dict[str, str], *, last: bool) -> dict[str, str]:
    """Give each role the column that `--columns` names for it.

    Unless this is the `last` chance, a role whose column is absent or empty is returned, to be tried again.
    """
    table = corpus.table
    later_roles = {}
    for role, typed in roles.items():
        name = typed_column(table, typed)
        if typed.lower() in ("start", "end"):  # the user's own column of that name was renamed
            name = column_called(table, f"{typed}_2") or name
        if name is None and typed == NO_COLUMN and role not in ("path", "label"):
            if role in ("speaker", "item", "origin"):
                corpus.update(**{role: Column.full(len(table))})
            continue
        is_filled = name is not None and table.text(name).where(bool).any()
        if not is_filled and not last:
            later_roles[role] = typed
            continue
        if role in ("path", "duration", "channel", "tier"):
            raise InputError(f"--columns {role}={typed}: only a table of instances can give that role.")
        name = name or require_column(table, typed, "--columns")
        if role in ("start", "end"):
            corpus.update(**{role: as_numbers(table, name)})
        elif not is_filled:
            raise InputError(f"--columns {role}={typed}: that column is empty. Name another.")
        elif role == "label":
            corpus.update(label=table.text(name).replaced(is_pause(corpus), Column.full(len(table))))
        else:
            corpus.update(**{role: table.text(name)})
    return later_roles


def is_pause(corpus: Corpus) -> Array:
    """A mask of an annotation's pauses, which stay silence whatever its other stretches are now called."""
    label = corpus.table.text("label")
    pause = label.among(pause_labels(corpus, label))
    if corpus.has_times:
        pause &= np.isfinite(corpus.table.numbers("end"))
    return np.zeros_like(pause) if pause.all() else pause


def settle_items_and_origins(corpus: Corpus) -> None:
    """Give a user's column `origin` that role, unless it only says where each speaker comes from."""
    table = corpus.table
    name = typed_column(table, "origin")
    if name and name != "origin" and "origin" not in corpus.settings.roles:
        origin = table.text(name)
        if table.text("speaker").kinds_of(origin).max() > 1:
            corpus.update(origin=origin)
            corpus.notes.append(
                "Instances with one value of the column origin are never tested against each other. If it "
                f"does not name the sound that they come from, give --columns origin={NO_COLUMN}."
            )
    for role in {"item", "origin"}.intersection(corpus.table):
        corpus.update(**{role: with_whole_numbers(corpus.table.text(role))})
