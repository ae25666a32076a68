"""Named corpora: the `corpora.toml` that ships with featqual, and the one in the working folder."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from featqual.components.errors import InputError
from featqual.corpus.options import BUILT_IN_MAPS
from featqual.reading.textfile import TextFile

FILE_NAME = "corpora.toml"
PATH_OPTIONS = ("path", "audio", "annotations", "metadata", "map", "lexicon", "noise")
"""The keys whose values may be paths."""
TABLE_OPTIONS = ("map", "columns", "where", "train", "test")
"""The keys whose values may be TOML tables."""
DESCRIPTIVE = ("path", "about", "licence", "url", "sha256")
"""The keys that describe a corpus, and are no options of a run."""
SPELLINGS = {
    "license": "licence",
    "metric": "metrics",
    "classifier": "classifiers",
    "condition": "conditions",
    "normaliser": "normalisers",
    "normalizer": "normalisers",
    "normalizers": "normalisers",
}
"""Other ways to write a key, such as a flag's singular."""


def data_folder() -> Path:
    """Where named corpora live."""
    if named := os.environ.get("FEATQUAL_DATA"):
        return Path(named).expanduser()
    import platformdirs

    return platformdirs.user_data_path("featqual")


@dataclass(frozen=True)
class NamedCorpus:
    """One named corpus: where it is, how to get it, and the defaults that it gives to a run."""

    name: str
    file: Path
    """The corpora.toml that last named it."""
    options: dict[str, Any] = field(default_factory=dict)
    path: str = ""
    about: str = ""
    licence: str = ""
    url: str = ""
    sha256: str = ""

    @property
    def location(self) -> Path:
        """Its own `path`, or else its name in the data folder."""
        return Path(self.path) if self.path else data_folder() / self.name

    @property
    def built_in(self) -> bool:
        """True if it needs no files: a reader of the same name makes it."""
        return self.options.get("reader") == self.name and not self.path

    @property
    def present(self) -> bool:
        """Whether it can be used on this machine as it is."""
        return self.built_in or os.path.exists(self.location)

    @property
    def status(self) -> str:
        """What `corpus list` shows: built in, here, fetchable or absent."""
        if self.built_in:
            return "built in"
        if self.present:
            return "here"
        return "fetchable" if self.url else "absent"

    def document(self) -> dict[str, str | None]:
        """Its object in `corpus list --format json`."""
        described = {key: getattr(self, key) or None for key in DESCRIPTIVE}
        place = None if self.built_in else str(self.location)
        return {"name": self.name, "status": self.status, **described, "path": place}

    def missing_error(self) -> InputError:
        """The refusal of a corpus that is not present, which says how to get it."""
        if self.url:
            way_out = f"Download it with `featqual corpus fetch {self.name}`."
        elif self.path:
            way_out = f"Correct its path in {self.file}."
        else:
            way_out = (
                f"Put it there, or set FEATQUAL_DATA to the folder that holds it. {self.about} "
                "`featqual corpus list` shows the corpora that can be fetched."
            )
        if os.path.exists(self.name):
            way_out += f" For the one in this folder, write ./{self.name}."
        return InputError(f"The corpus '{self.name}' is not at {self.location}. {way_out}")


@dataclass
class Catalogue:
    """The named corpora, and the name of the one that a run uses if it is given none."""

    entries: dict[str, NamedCorpus] = field(default_factory=dict)
    default: str = "demo"

    @classmethod
    def load(cls) -> Self:
        """The shipped entries, amended by those of `./corpora.toml`."""
        catalogue = cls()
        packaged = Path(__file__).parents[1] / FILE_NAME
        in_checkout = Path(__file__).parents[3] / FILE_NAME
        catalogue._add(packaged if packaged.exists() else in_checkout)
        if Path(FILE_NAME).is_file():
            catalogue._add(Path(FILE_NAME).absolute())
        return catalogue

    def find(self, name: str) -> NamedCorpus | None:
        """The entry of this name, if any. Names ignore letter case, unless two differ by nothing else."""
        alike = (entry for known, entry in self.entries.items() if known.lower() == name.lower())
        return self.entries.get(name) or next(alike, None)

    def _add(self, file: Path) -> None:
        text = TextFile(file).text
        try:
            tables = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file} is not valid TOML: {error}. Put text in straight quotes, and a Windows path in "
                "single ones: path = 'C:\\corpus'."
            ) from None
        for name, table in tables.items():
            if name.lower() == "default" and isinstance(table, str):
                self.default = table
            elif isinstance(table, dict) and re.fullmatch(r"[^/\\.\0][^/\\\0]*", name):
                self.entries[name] = self._entry(name, table, file)
            else:
                raise InputError(
                    f"{file}: '{name}' is not a corpus. Write [NAME], with no slash in it, above each "
                    'corpus\'s options. Only default = "NAME" may come before the first.'
                )

    def _entry(self, name: str, table: dict[str, Any], file: Path) -> NamedCorpus:
        """An entry amends an earlier one of its name."""
        values = {}
        for written, value in table.items():
            key = written.lower().replace("-", "_")
            key = SPELLINGS.get(key, key)
            called = f"{file}: {key} of [{name}]"
            if isinstance(value, dict) and key not in TABLE_OPTIONS:
                raise InputError(
                    f'{called} is no option. If [{name}.{key}] is a name, write ["{name}.{key}"].'
                )
            if key in DESCRIPTIVE and not isinstance(value, str):
                raise InputError(f"{called} must be text. Put it in quotes.")
            values[key] = _resolve_path(file, value, called) if key in PATH_OPTIONS else value
        earlier = self.entries.get(name)
        if earlier is None or (earlier.built_in and "path" in values):
            earlier = NamedCorpus(name, file)
        described = {key: values.pop(key, getattr(earlier, key)) for key in DESCRIPTIVE}
        return NamedCorpus(name, file, earlier.options | values, **described)


def _resolve_path(file: Path, value: Any, called: str) -> Any:
    """Paths in a catalogue are relative to it. Names that stand in a path's place are left alone."""
    if isinstance(value, list):
        return [_resolve_path(file, path, called) for path in value]
    if not isinstance(value, str) or value.lower() in (*BUILT_IN_MAPS, "white"):
        return value
    if not value.isprintable():
        raise InputError(f"{called} has a \\ escape. Put it in single quotes.")
    return str(file.parent / os.path.expanduser(value.replace("\\", "/")))
