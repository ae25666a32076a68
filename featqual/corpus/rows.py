"""Labelled rows that come with their frames, as in `featqual.score`: no audio, no recordings, no times."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.corpus.find import Settings
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import as_numbers
from featqual.corpus.read.filters import Filter, passing
from featqual.corpus.read.labels import choose_classes, keep_large_classes
from featqual.corpus.read.speakers import choose_speakers

ALWAYS_PRESENT = ("id", "label", "speaker", "item", "previous", "next")


class LabelledRows(Corpus):
    """A corpus whose table has only the user's own columns, all text, and `ALWAYS_PRESENT`."""

    def __init__(self, table: Table, settings: Settings) -> None:
        if "id" not in table.columns:
            digits = len(str(len(table)))
            table = table.with_columns(id=Column.of(f"{row:0{digits}}" for row in range(len(table))))
        table = Table({name: table.text(name) for name in (*ALWAYS_PRESENT, *table)})
        super().__init__(settings, "", table, [], needs_audio=False, has_audio=False)
        self.speaker_source = "the speakers given" if table.text("speaker").where(bool).any() else ""
        self.row_numbers = np.arange(len(table))
        """Where each remaining row stood in the user's table."""

    @property
    def ends(self) -> Array:
        return as_numbers(self.table, "end")

    def ids(self, rows: Array) -> list[str]:
        return self.table.text("id")[rows].texts()

    def keep(self, mask: Array, reason: str = "") -> None:
        self.row_numbers = self.row_numbers[mask]
        super().keep(mask, reason)

    def apply_filters(self) -> None:
        """Keep the chosen classes and speakers, and what passes `where`. No label counts as silence."""
        self.drop(~self.table.text("label").where(bool), "has no label")
        choose_classes(self, np.zeros(len(self.table), bool))
        filters = [Filter.parse("--where", text) for text in self.settings.where]
        self.keep(passing(self, filters), "filtered out")
        choose_speakers(self)
        keep_large_classes(self, 2)


def table_of(columns: Mapping[str, Any]) -> Table:
    """The user's columns, as text."""
    texts = {name: _as_texts(values) for name, values in columns.items() if values is not None}
    count = len(texts["label"])
    for name, values in texts.items():
        if len(values) != count:
            raise InputError(
                f"There are {count:,} labels and {len(values):,} values of {name}. Give one for each."
            )
    return Table({name: Column.of(values) for name, values in texts.items()})


def _as_texts(values: Any) -> list[str]:
    """Each value of a list, an array or a tensor as text. None and NaN are empty."""
    texts = []
    for item in values.tolist() if hasattr(values, "tolist") else values:
        value = item.item() if hasattr(item, "item") else item
        is_nan = value != value
        texts.append("" if value is None or is_nan else str(value))
    return texts
