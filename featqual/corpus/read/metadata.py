"""`--metadata`: more columns, from a table with a row for each speaker or each recording."""

from collections.abc import Callable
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
    """One table of `--metadata`, from a path or a DataFrame, and how it joins this corpus."""

    def __init__(self, source: Any, corpus: Corpus) -> None:
        spellings = {role: list(names) for role, names in KEYS.items()}
        for role, name in corpus.settings.roles.items():
            if role in spellings:
                spellings[role].insert(0, name)
        key_names = {plain_name(name) for names in spellings.values() for name in names}
        other_names = set(map(plain_name, ["id", *visible_columns(corpus.table)]))

        def header_score(row: list[str]) -> int:
            cells = [plain_name(cell) for cell in row if cell]
            if len(cells) < 2:
                return 0
            keys = [cell for cell in cells if cell in key_names]
            others = [cell for cell in cells if cell in other_names]
            return 2 * len(keys) + len(others)

        self.file = TableFile(source, corpus.settings.encoding, header_score)
        self.joins_on, self.key = self._choose_key(corpus, spellings)

    def _choose_key(self, corpus: Corpus, spellings: dict[str, list[str]]) -> tuple[str, str]:
        """What to join on, and the file's column for it: a path, a speaker, or any column that both have."""
        file = self.file
        path_column = file.named(*spellings["path"])
        id_column = file.named("id")  # a JSON object's keys are called so
        for column in (path_column, id_column):
            if column and (_keys_of_files(corpus, file.text(column).names) >= 0).any():
                return "path", column
        choices = [("speaker", file.named(*spellings["speaker"])), ("path", path_column)]
        choices += [
            (name, file.named(name)) for name in visible_columns(corpus.table) if name not in RESERVED
        ]
        choices.append(("speaker", id_column))
        for joins_on, column in choices:
            if column:
                return joins_on, column
        has = f"It has {listed(file.names, 20)}" if file.has_header else "It has no such header"
        raise InputError(
            f"--metadata: {file.path} needs a column called speaker, recording or path. {has}. "
            "Rename one, or name it as in --columns speaker=NAME."
        )

    def can_join(self, corpus: Corpus) -> bool:
        """Whether it can be joined before the speakers are found, and with them a known layout's items."""
        if self.joins_on == "speaker":
            return False
        return self.joins_on == "path" or any(corpus.table.text(self.joins_on).counts())

    def is_key(self, role: str, name: str, corpus: Corpus) -> bool:
        """Whether `--columns role=name` only names this table's column to join on."""
        names_key = role == self.joins_on and self.file.named(name) == self.key
        return names_key and not column_called(corpus.table, name)

    def join(self, corpus: Corpus) -> None:
        """Add this table's other columns to the corpus."""
        keys = self.file.text(self.key)
        # For each of the corpus's values, `key_codes` has its index in `keys.names`, or -1.
        spelling: Callable[[str], str]
        if self.joins_on == "path":
            spelling = _bare_path
            values = corpus.table.text("audio")
            key_codes = _keys_of_files(corpus, keys.names)
        else:
            spelling = person if self.joins_on == "speaker" else str
            values = corpus.table.text(self.joins_on)
            code_of = {spelling(name): code for code, name in enumerate(keys.names)}
            key_codes = np.array(
                [code_of.get(spelling(name), -1) if name else -1 for name in values.names], int
            )
        self._report_unmatched(corpus, values, key_codes[values.codes] < 0)
        # Two spellings of one key share their rows. The last place of `merged_codes` serves the code -1.
        merged_keys = keys.renamed(spelling)
        merged_codes = np.full(len(keys.names) + 1, len(merged_keys.names))
        merged_codes[keys.codes] = merged_keys.codes
        key_of_instance = merged_codes[key_codes][values.codes]
        for name in dict.fromkeys(self.file.names):
            if name and name != self.key:
                self._add_column(corpus, name, self._value_of_keys(name, merged_keys)[key_of_instance])

    def _report_unmatched(self, corpus: Corpus, values: Column, has_no_row: Array) -> None:
        unmatched = [corpus.name(value) for value in values[has_no_row].counts()]
        noun = "recording" if self.joins_on == "path" else self.joins_on
        if has_no_row.all():
            in_file = listed(self.file.text(self.key).names, 3) or "nothing"
            in_corpus = listed(filter(None, unmatched), 3) or "none: see --pattern"
            raise InputError(
                f"--metadata: {self.file.path} names no {noun} of this corpus. Its column {self.key} has "
                f"{in_file}, and the corpus has {in_corpus}."
            )
        if unmatched:
            corpus.notes.append(
                f"{Path(self.file.path).name} has no row for {counted(len(unmatched), noun)}: "
                f"{listed(unmatched, 5)}."
            )

    def _value_of_keys(self, name: str, keys: Column) -> Column:
        """A column's value for each of `keys.names`, and then one unknown value."""
        column = self.file.text(name)
        filled = column.where(bool) & keys.where(bool)
        codes = np.full(len(keys.names) + 1, len(column.names))
        codes[keys.codes[filled][::-1]] = column.codes[filled][::-1]  # backwards, so that the first row stays
        clashes = filled & (codes[keys.codes] != column.codes)
        if clashes.any():
            key = self.file.text(self.key)[clashes].texts()[0]
            problem = f"an earlier row gives '{key}' another {name}. Keep one row for each."
            raise self.file.refusal(int(clashes.argmax()), problem)
        return Column.of([*column.names, ""], codes)

    def _add_column(self, corpus: Corpus, name: str, column: Column) -> None:
        """It fills the gaps of a column that the corpus has, if they agree elsewhere; or else is renamed."""
        table = corpus.table
        is_speaker = name == self.file.named(*KEYS["speaker"]) and self.joins_on != "speaker"
        name = column_called(table, "speaker" if is_speaker else name) or name
        existing = table.text(name)
        merged = existing.otherwise(column)
        if name.lower() in RESERVED or (merged.codes != column.otherwise(existing).codes).any():
            new_name = spare_name(table, name)
            corpus.notes.append(
                f"The column {name} of {Path(self.file.path).name} is called {new_name} here."
            )
            corpus.update(**{new_name: column})
        else:
            corpus.update(**{name: merged})


def _bare_path(path: str) -> str:
    """Without its audio suffix, and with no `.` or `..` among its folders."""
    parts = without_suffix(path.replace("\\", "/")).split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _keys_of_files(corpus: Corpus, keys: list[str]) -> Array:
    """For each of the corpus's audio files, the index of the one key that names it, or -1."""
    code_of_key = {_bare_path(key): code for code, key in enumerate(keys)}
    index = PathIndex(code_of_key.items())
    code_of_file = {}
    for path in corpus.table.text("audio").names:
        # The second search is for a table that was made on another machine.
        codes = index.at_end_of(_bare_path(path)) or index.ending_with(_bare_path(corpus.name(path)))
        code_of_file[path] = codes[0] if len(codes) == 1 else -1
    unmatched = [path for path, code in code_of_file.items() if code < 0]
    if unmatched:  # Kaldi has its own names for recordings
        for named in corpus.settings.corpus_reader.names(corpus.settings.source, unmatched):
            is_whole_file = (named.start, named.end, named.channel) == (0, np.inf, 0)
            if is_whole_file and code_of_file[named.audio] < 0:
                code_of_file[named.audio] = code_of_key.get(named.label, -1)
    return np.array(list(code_of_file.values()), int)
