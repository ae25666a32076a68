"""`--metadata`: more columns, from a table with a row for each speaker or each recording."""

from pathlib import Path
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.components.wording import counted, listed
from featqual.corpus.read.columns import RESERVED, column_called, spare_name, visible_columns
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.speakers import person
from featqual.reading import COLUMN_NAMES, PathIndex, TableFile, plain_name
from featqual.reading.pairing import without_suffix

KEYS = {role: COLUMN_NAMES[role].split() for role in ("path", "speaker")}
"""What the column to join on may be called."""


class Metadata:
    def __init__(self, source: Any, corpus: Corpus) -> None:
        roles = corpus.settings.roles
        spellings = {role: [*filter(None, [roles.get(role)]), *names] for role, names in KEYS.items()}
        telling = {plain_name(name) for names in spellings.values() for name in names}
        others = set(map(plain_name, ["id", *visible_columns(corpus.table)]))

        def header(row: list[str]) -> int:
            cells = list(map(plain_name, filter(None, row)))
            return sum(2 * (cell in telling) + (cell in others) for cell in cells) if len(cells) > 1 else 0

        self.file = TableFile(source, corpus.settings.encoding, header)
        self.on, self.key = self._choose_key(corpus, spellings)

    def _choose_key(self, corpus: Corpus, spellings: dict[str, list[str]]) -> tuple[str, str]:
        """What to join on, and the file's column for it: a path, a speaker, or any column that both have."""
        file = self.file
        path, speaker, record = (file.named(*names) for names in (*spellings.values(), ["id"]))
        for key in filter(None, (path, record)):  # a JSON object's keys are called id
            if (_rows_by_path(corpus, file.text(key).names)[1] >= 0).any():
                return "path", key
        shared = ((name, file.named(name)) for name in visible_columns(corpus.table) if name not in RESERVED)
        for on, name in (("speaker", speaker), ("path", path), *shared, ("speaker", record)):
            if name:
                return on, name
        has = f"It has {listed(file.names, 20)}" if file.has_header else "It has no such header"
        raise InputError(
            f"--metadata: {file.path} needs a column called speaker, recording or path. {has}. "
            "Rename one, or name it as in --columns speaker=NAME."
        )

    def can_join(self, corpus: Corpus) -> bool:
        """Before the speakers are found, and with them the items of a known layout."""
        return self.on == "path" or (self.on != "speaker" and any(corpus.table.text(self.on).counts()))

    def takes(self, role: str, name: str, corpus: Corpus) -> bool:
        """Whether this part of `--columns` only named the column to join on."""
        is_key = role == self.on and self.file.named(name) == self.key
        return is_key and not column_called(corpus.table, name)

    def join(self, corpus: Corpus) -> None:
        keys = self.file.text(self.key)
        if self.on == "path":
            own, place = _rows_by_path(corpus, keys.names)
            same = keys.renamed(_bare)
        else:
            own, spelling = corpus.table.text(self.on), person if self.on == "speaker" else str
            same = keys.renamed(spelling)
            places = {spelling(name): code for code, name in enumerate(keys.names)}
            place = np.array([places.get(spelling(name), -1) if name else -1 for name in own.names], int)
        lacking = own[place[own.codes] < 0].counts()
        noun = "recording" if self.on == "path" else self.on
        if len(lacking) == len(own.counts()):
            known = listed(filter(None, map(corpus.name, lacking)), 3)
            raise InputError(
                f"--metadata: {self.file.path} names no {noun} of this corpus. Its column {self.key} has "
                f"{listed(keys.names, 3) or 'nothing'}, and the corpus has {known or 'none: see --pattern'}."
            )
        if lacking:
            corpus.notes.append(
                f"{Path(self.file.path).name} has no row for {counted(len(lacking), noun)}: "
                f"{listed(map(corpus.name, lacking), 5)}."
            )
        group = np.full(len(keys.names) + 1, len(same.names))  # the last serves what has no row
        group[keys.codes] = same.codes
        for name in dict.fromkeys(self.file.names):
            if name and name != self.key:
                self._add(corpus, name, self._by_key(name, same)[group[place]][own.codes])

    def _by_key(self, name: str, keys: Column) -> Column:
        """A column's value for each key, and then an unknown one."""
        column = self.file.text(name)
        filled = column.where(bool) & keys.where(bool)
        codes = np.full(len(keys.names) + 1, len(column.names))
        codes[keys.codes[filled][::-1]] = column.codes[filled][::-1]
        if (clash := filled & (codes[keys.codes] != column.codes)).any():
            key = self.file.text(self.key)[clash].texts()[0]
            problem = f"an earlier row gives '{key}' another {name}. Keep one row for each."
            raise self.file.refusal(int(clash.argmax()), problem)
        return Column.of([*column.names, ""], codes)

    def _add(self, corpus: Corpus, name: str, column: Column) -> None:
        """It fills the gaps of a column that the corpus has, if they agree elsewhere."""
        table = corpus.table
        is_speaker = name == self.file.named(*KEYS["speaker"]) and self.on != "speaker"
        name = column_called(table, "speaker" if is_speaker else name) or name
        own = table.text(name)
        merged = own.otherwise(column)
        if name.lower() in RESERVED or (merged.codes != column.otherwise(own).codes).any():
            taken, name, merged = name, spare_name(table, name), column
            corpus.notes.append(f"The column {taken} of {Path(self.file.path).name} is called {name} here.")
        corpus.update(**{name: merged})


def _bare(path: str) -> str:
    """Without its audio suffix, and with no step that leads up or nowhere."""
    parts = without_suffix(path.replace("\\", "/")).split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _rows_by_path(corpus: Corpus, keys: list[str]) -> tuple[Column, Array]:
    """The corpus's files, and the key of each: how its path ends, or else the only one that ends like it."""
    files, whole = corpus.table.text("audio"), {_bare(key): code for code, key in enumerate(keys)}
    index = PathIndex(whole.items())

    def key_of(path: str) -> int:
        # The second search is for a table that was made on another machine.
        codes = index.at_end_of(_bare(path)) or index.ending_with(_bare(corpus.name(path)))
        return codes[0] if len(codes) == 1 else -1

    place = {path: key_of(path) for path in files.names}
    if lacking := [path for path in place if place[path] < 0]:  # Kaldi has its own names for recordings
        for each in corpus.settings.corpus_reader.names(corpus.settings.source, lacking):
            if place[each.audio] < 0 and (each.start, each.end, each.channel) == (0, np.inf, 0):
                place[each.audio] = whole.get(each.label, -1)
    return files, np.array(list(place.values()), int)
