"""Labelled rows that come with their frames, as in `featqual.score`: no audio, no recordings, no times."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.corpus.find import Settings
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import as_numbers, spare_name
from featqual.reading import rival_speakers, usual_column
from featqual.reading.files import tidy
from featqual.reading.values import plain, texts_of

ROLES = ("label", "speaker", "item", "previous", "next")
"""Those that a table of rows always has."""


class LabelledRows(Corpus):
    """A corpus whose table has only the user's own columns, all text, and `id` and the `ROLES`.

    Columns take their roles by the names that a manifest's would. Its path is a row's `recording`.
    """

    has_times = False

    def __init__(self, table: Table, settings: Settings) -> None:
        digits = len(str(len(table)))
        columns = {"id": Column.of(f"{row:0{digits}}" for row in range(len(table)))}
        # The column that gave the labels has no second role, as with `--columns label=speaker_id`.
        free = [name for name in table if not _are_equal(table.text(name), table.text("label"))]
        free = [name for name in free if name not in settings.roles.values()]
        columns |= {role: table.text(usual_column(role, free) or role) for role in ROLES}
        if path := usual_column("path", table):
            columns["recording"] = table.text(path)
        super().__init__(settings, "", Table({**columns, **table.columns}), [])
        self.needs_audio = self.has_audio = False
        self.row_numbers = np.arange(len(table))
        """Where each remaining row stood in the user's table."""
        speaker = None if "speaker" in settings.roles else usual_column("speaker", free)
        if rival := rival_speakers(speaker, free, table.text):
            raise InputError(
                f"Either {speaker} or {rival} may be the speakers. "
                f"Say which, as in {self.naming_speakers(rival)}."
            )

    @property
    def paths(self) -> Column:
        return self.table.text("recording").renamed(lambda path: f"/{path}")

    @property
    def ends(self) -> Array:
        return as_numbers(self.table, "end")

    def ids(self, rows: Array) -> list[str]:
        return self.table.text("id")[rows].texts()

    def naming_speakers(self, column: str) -> str:
        return f'speakers=metadata["{column}"]'

    def keep(self, mask: Array, reason: str = "") -> None:
        self.row_numbers = self.row_numbers[mask]
        super().keep(mask, reason)


def table_of(arguments: Mapping[str, Any], metadata: Any = None) -> Table:
    """The user's columns as text: the `arguments` that are not None, by role, and a mapping or a DataFrame.

    A column of the metadata that is called as an argument is, and differs from it, becomes NAME_2.
    """
    given = {role: values for role, values in arguments.items() if values is not None}
    table = Table({"label": _column("label", given.pop("label", None))})
    for name, values in [*given.items(), *_named_columns(metadata)]:
        column = _column(name, values)
        if len(column) != len(table):
            raise InputError(
                f"There are {len(table):,} labels and {len(column):,} values of {name}. Give one for each."
            )
        is_taken = name in table.columns and not _are_equal(table.text(name), column)
        table = Table({**table.columns, spare_name(table, name) if is_taken else name: column})
    return table


def _are_equal(first: Column, second: Column) -> bool:
    return first.names == second.names and np.array_equal(first.codes, second.codes)


def _named_columns(metadata: Any) -> list[tuple[str, Any]]:
    """As in a manifest, a DataFrame's index is a column if it has a name."""
    if metadata is None:
        return []
    if hasattr(metadata, "reset_index") and any(metadata.index.names):
        metadata = metadata.reset_index(allow_duplicates=True)
    if not hasattr(metadata, "items"):
        raise InputError('Give metadata by name, as in metadata={"session": sessions}, or as a DataFrame.')
    return [(tidy(str(name)), values) for name, values in metadata.items() if values is not None]


def _column(name: str, given: Any) -> Column:
    values = plain(given)
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"Give one {name} for each instance, in a list or an array.")
    return Column.of(texts_of(list(values))).renamed(tidy)
