"""`--metadata`: more columns, from a table with a row for each speaker or each recording."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.components.wording import counted, listed
from featqual.corpus.find.readers import DEFAULT_READER
from featqual.corpus.read.columns import RESERVED, column_called, spare_name, visible_columns
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.speakers import person, possible_speakers
from featqual.corpus.read.spellings import groups_alike, whole_number
from featqual.reading import COLUMN_NAMES, PathIndex, TableFile, plain_name, rival_speakers, usual_column
from featqual.reading.pairing import without_suffix

KEYS = {role: COLUMN_NAMES[role].split() for role in ("path", "speaker")}
"""What the column to join on may be called."""


class Metadata:
    """One table of `--metadata`, from a path or a DataFrame, and how it joins this corpus."""

    def __init__(self, source: Any, corpus: Corpus) -> None:
        typed = [name for role, name in corpus.settings.roles.items() if role in KEYS]
        key_names = set(map(plain_name, [*typed, *KEYS["path"], *KEYS["speaker"]]))
        other_names = set(map(plain_name, ["id", *visible_columns(corpus.table)]))

        def header_score(row: list[str]) -> int:
            cells = [plain_name(cell) for cell in row if cell]
            if len(cells) < 2:
                return 0
            keys = [cell for cell in cells if cell in key_names]
            others = [cell for cell in cells if cell in other_names]
            return 2 * len(keys) + len(others)

        self.file = TableFile(source, corpus.settings.encoding, header_score)
        self.joins_on = self.key = ""
        """The corpus's column to join on, where `path` is its audio, and this table's."""

    def needs_speakers(self) -> bool:
        """Whether its key may be `id`, whose meaning depends on the speakers that other tables give."""
        return bool(self.file.named("id")) and not self.file.named(*KEYS["path"])

    def choose_key(self, corpus: Corpus) -> None:
        """Settle what it joins on: the column that is typed, a path, a speaker, or any that both have."""
        self.joins_on, self.key = self._typed_key(corpus) or self._likely_key(corpus)

    def _typed_key(self, corpus: Corpus) -> tuple[str, str] | None:
        """`--columns speaker=NAME` names a key only in a table that names no files otherwise."""
        roles = corpus.settings.roles
        path = self.file.named(roles["path"]) if "path" in roles else None
        if path and self._names_files(path, corpus):
            return "path", path
        speaker = self.file.named(roles["speaker"]) if "speaker" in roles else None
        others = (self.file.named(*KEYS["path"]), self.file.named("id"))
        if not speaker or any(self._names_files(name, corpus) for name in others if name and name != speaker):
            return None
        usual = self.file.named(*KEYS["speaker"])
        if (
            usual
            and not column_called(corpus.table, speaker)
            and not self._names_speakers(speaker, usual, corpus)
        ):
            return "speaker", usual  # the typed column is to give them other names
        return "speaker", speaker

    def _names_files(self, column: str, corpus: Corpus) -> bool:
        return bool((_keys_of_files(corpus, self.file.text(column).names) >= 0).any())

    def _names_speakers(self, column: str, other_key: str, corpus: Corpus) -> bool:
        """Whether it has some of the corpus's speakers, and tells the rows apart as the other key does."""
        names = self.file.text(column)
        has_speakers = not possible_speakers(corpus).isdisjoint(map(person, names.names))
        return has_speakers and names.groups_as(self.file.text(other_key))

    def _likely_key(self, corpus: Corpus) -> tuple[str, str]:
        file = self.file
        path_column, speaker_column = file.named(*KEYS["path"]), file.named(*KEYS["speaker"])
        id_column = file.named("id")  # a JSON object's keys are called so
        if path_column and self._names_files(path_column, corpus):
            return "path", path_column
        if id_column and self._names_files(id_column, corpus):
            if not self._names_speakers(speaker_column or id_column, id_column, corpus):
                return "path", id_column
            if not speaker_column:
                raise self._two_meanings(id_column, corpus)
        choices = [("speaker", speaker_column), ("path", path_column)]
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

    def _two_meanings(self, column: str, corpus: Corpus) -> InputError:
        # --columns would go to the corpus's own table first, if that had such a column.
        for_speakers = f"give --columns speaker={column}"
        if column_called(corpus.table, "id_2"):
            for_speakers = "rename it speaker"
        for_files = f"give --columns path={column}"
        if "path" in corpus.applied_roles:
            for_files = "rename it recording"
        return InputError(
            f"--metadata: the column {column} of {self.file.path} fits both speakers and files. "
            f"If it holds speakers, {for_speakers}; if files, {for_files}."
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
        self._refuse_rival_speakers(corpus)
        keys = self.file.text(self.key)
        # For each of the corpus's values, `key_codes` has its index in `keys.names`, or -1.
        spelling: Callable[[str], str]
        if self.joins_on == "path":
            spelling = _bare_path
            values = corpus.table.text("audio")
            key_codes = _keys_of_files(corpus, keys.names)
        else:
            values = corpus.table.text(self.joins_on)
            spelling = _speaker_spelling(values.names) if self.joins_on == "speaker" else whole_number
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
                column = self._value_of_keys(name, merged_keys)[key_of_instance]
                for new_name in self._names_in_corpus(name):
                    self._add_column(corpus, new_name, column)

    def _refuse_rival_speakers(self, corpus: Corpus) -> None:
        if (
            self.joins_on == "speaker"
            or "speaker" in corpus.settings.roles
            or any(corpus.table.text("speaker").names)
        ):
            return
        speaker = usual_column("speaker", self.file.names)
        if rival := rival_speakers(speaker, self.file.names, self.file.text):
            raise InputError(
                f"--metadata: either {speaker} or {rival} of {self.file.path} may be the speakers. "
                f"Say which, as in {corpus.naming_speakers(rival)}."
            )

    def _names_in_corpus(self, name: str) -> list[str]:
        """A column's own name, and that of the role which it has, as it would in a manifest."""
        roles = [role for role in ("speaker", "item") if role != self.joins_on]
        roles = [role for role in roles if name == usual_column(role, self.file.names)]
        return roles if plain_name(name) in roles else [name, *roles]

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
        name = column_called(table, name) or name
        existing = table.text(name)
        if name == "label":
            self._refuse_other_labels(corpus, column)
        merged = existing.otherwise(column)
        if name.lower() in RESERVED or (merged.codes != column.otherwise(existing).codes).any():
            new_name = spare_name(table, name)
            corpus.notes.append(
                f"The column {name} of {Path(self.file.path).name} is called {new_name} here."
            )
            corpus.update(**{new_name: column})
        else:
            corpus.update(**{name: merged})

    def _refuse_other_labels(self, corpus: Corpus, label: Column) -> None:
        """Folders are only guessed to be classes, so they do not win over a table's labels."""
        settings = corpus.settings
        if settings.is_label_typed or settings.corpus_reader.name != DEFAULT_READER:
            return
        known = label.where(bool)
        if not label[known].groups_as(corpus.table.text("label")[known]):
            raise InputError(
                f"--metadata: {self.file.path} has other labels than the folders of {settings.name}. Give "
                "--columns label=label for the table's, or --pattern '{label}/*' for the folders."
            )


def _speaker_spelling(speakers: list[str]) -> Callable[[str], str]:
    """How names are compared with these speakers: as a `person`, but exactly where two speakers are alike."""
    shared = {person(group[0]) for group in groups_alike(speakers, person)}
    return lambda name: name if person(name) in shared else person(name)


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
