"""Finds the corpus, its reader and its options: those given, then `corpora.toml`'s, then its layout's."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from featqual.components.errors import InputError, blame, suggest
from featqual.components.options import Given, describe_options, option_values, validate_options
from featqual.corpus.find.catalogue import DESCRIPTIVE, Catalogue
from featqual.corpus.find.in_memory import AudioInMemory, as_manifest, parquet_manifest
from featqual.corpus.find.readers import choose_reader
from featqual.corpus.options import BUILT_IN_MAPS, ROLES, CorpusOptions
from featqual.reading import CorpusReader, Source
from featqual.reading.files import absolute, tidy
from featqual.registry import Registry

OVERRIDES = {
    "classes": ("top",),
    "split": ("train", "test"),
    "train": ("test",),
    "test": ("train",),
    "align": ("lexicon",),
    "lexicon": ("align",),
}
"""Giving one of these also sets aside the defaults of others."""


@dataclass(frozen=True, kw_only=True)
class Settings(CorpusOptions):
    """A corpus that has been found: its options in force, its files and its reader."""

    name: str
    source: Source
    corpus_reader: CorpusReader
    decoder: CorpusReader
    """What decodes the audio: `corpus_reader`, unless the audio is in memory."""
    defaults: Given
    """What the corpus asks of the other stages, such as its `metrics`, unless the user gave others."""
    defaults_called: str | None = None
    """How a refusal names one of `defaults`, at its `{}`."""
    notes: Sequence[str] = ()
    """Sentences for the report, on the choice of the reader."""
    given: Collection[str] = ()
    """The options that the user or `corpora.toml` gave."""

    @property
    def is_label_typed(self) -> bool:
        """Whether `--columns` or `--pattern` says where the label is."""
        return "label" in self.roles or self.is_labelled_by_path

    @property
    def always_aligns(self) -> bool:
        """True if the user has said that the labels are text."""
        return bool(self.lexicon) or self.align in ("letters", "tokens")

    @property
    def roles(self) -> dict[str, str]:
        """The column that `--columns` gives to each role."""
        return _roles(self.columns)

    def options(self) -> dict[str, object]:
        """Every corpus option, as JSON values. A table that is in memory is named by its type."""
        tables = [table if isinstance(table, str) else type(table).__name__ for table in self.metadata]
        values = option_values(self) | {"metadata": tables}
        return {key: values[key] for key in describe_options(CorpusOptions)}

    def require_known(self, others: Collection[str]) -> None:
        """Refuse a key of `corpora.toml` that is neither an option of the corpus nor one of these."""
        known = {*DESCRIPTIVE, *describe_options(CorpusOptions), *others} - {"corpus"}
        if unknown := self.defaults.keys() - known:
            key = min(unknown)
            called = (self.defaults_called or "{}").replace("{}", f"'{key}'")
            raise InputError(f"{called} is no option. {suggest(key, known)}")


@dataclass(frozen=True)
class _Located:
    """What `--corpus` turned out to be."""

    name: str
    option_value: str
    """What an experiment records as its `corpus`."""
    path: Path = Path()
    defaults: Given = field(default_factory=dict)
    defaults_called: str | None = None
    frame: Any = None
    """The manifest, for a corpus that is given in Python."""
    decoder: CorpusReader | None = None


def find_corpus(given: Given, registry: Registry) -> Settings:
    """The settings of the corpus that these options name. `given` may hold other stages' options too."""
    corpus = _locate(given.get("corpus"))
    from_user = checked_options(given)
    set_aside = {other for key in from_user for other in OVERRIDES.get(key, ())}
    defaults = {key: value for key, value in corpus.defaults.items() if key not in set_aside}
    from_catalogue = checked_options(defaults, corpus.defaults_called)
    values = from_catalogue | from_user
    values["corpus"] = corpus.option_value
    values["columns"] = (*from_catalogue.get("columns", ()), *from_user.get("columns", ()))

    options = CorpusOptions(**values)
    source = _source(corpus.path, options, corpus.frame)
    decoder = corpus.decoder
    if corpus.frame is None and options.reader in (None, "csv") and (held := parquet_manifest(source)):
        frame, decoder = held
        options = replace(options, reader="csv")
        source = _source(corpus.path, options, frame)
    reader, notes = choose_reader(options, source, registry)
    source = source.with_reader_chosen()
    with blame(f"The reader {reader.name}", source.path):
        from_layout = dict(reader.defaults(source))
    return Settings(
        **(checked_options(from_layout) | values),
        name=corpus.name,
        source=source,
        corpus_reader=reader,
        decoder=decoder or reader,
        defaults=from_layout | defaults,
        defaults_called=corpus.defaults_called,
        notes=notes,
        given=set(values),
    )


def _locate(corpus: Any) -> _Located:
    """From a table in memory, a name in `corpora.toml` or a path. None is the catalogue's default."""
    catalogue = Catalogue.load()
    if corpus is None:
        corpus = catalogue.default
    if not isinstance(corpus, str | os.PathLike):
        frame, decoder = as_manifest(corpus)
        name = type(corpus).__name__
        return _Located(name, name, defaults={"reader": "csv"}, frame=frame, decoder=decoder)
    entry = catalogue.find(corpus) if isinstance(corpus, str) else None
    if entry:
        if not entry.present:
            raise entry.missing_error()
        called = f"{entry.file}: {{}} of [{entry.name}]"
        return _Located(entry.name, entry.name, entry.location, entry.options, called)
    path = Path(os.path.expanduser(corpus))
    if not corpus or not os.path.exists(path):
        way_out = f"Give a folder, a manifest or a name. {suggest(str(corpus), catalogue.entries)}"
        raise InputError(f"There is no corpus, folder or file called '{corpus}'. {way_out}")
    return _Located(os.path.basename(absolute(path)), absolute(path), path)


def settings_of(options: CorpusOptions, name: str) -> Settings:
    """The settings of instances that come as a table, from no file."""
    reader = AudioInMemory((), {})
    values: dict[str, Any] = {**vars(options), "corpus": name}
    return Settings(**values, name=name, source=Source(""), corpus_reader=reader, decoder=reader, defaults={})


def _source(path: Path, options: CorpusOptions, frame: Any) -> Source:
    return Source(
        path,
        audio=options.audio,
        annotations=options.annotations,
        encoding=options.encoding,
        time_unit=str(options.time_unit) if options.time_unit else None,
        time_shift=options.time_shift,
        pattern=options.pattern and re.sub(r":\d+\}", "}", options.pattern),  # readers look for {label}
        columns=_roles(options.columns),
        frame=frame,
        ignored=[
            table for table in (*options.metadata, options.map, options.lexicon) if isinstance(table, str)
        ],
    )


def _roles(typed: Collection[str]) -> dict[str, str]:
    """Each role's column. A comma starts the next role only where an `=` follows: a name may hold one."""
    roles = {}
    pairs = [pair for text in typed for pair in re.split(r",(?=[^,=]*=)", text.rstrip(", "))]
    for pair in pairs:
        role, _, name = map(tidy, pair.partition("="))
        if role.lower() not in ROLES or not name:
            way_out = f"For the role: {suggest(role.lower(), ROLES)}" if name else "Such as label=emotion."
            raise InputError(f"--columns needs ROLE=COLUMN, not '{pair}'. {way_out}")
        roles[role.lower()] = name.strip('"')
    return roles


def checked_options(given: Given, called: str | None = None) -> dict[str, Any]:
    """The corpus's options among these, with absolute paths, and mappings spelt as on the command line.

    `called` is how a refusal names an option, at its `{}`; by default as a flag.
    """
    values = validate_options(CorpusOptions, {**given, "corpus": None, "metadata": None}, called)

    def refusal(key: str, value: Any, expected: str) -> InputError:
        return InputError(f"{(called or '--{}').replace('{}', key)} must be {expected}, not '{value}'.")

    def existing_path(key: str, value: Any, expected: str) -> str:
        path = absolute(os.path.expanduser(value))
        if not (value and os.path.exists(path)):
            raise refusal(key, value, expected)
        return path

    tables = given.get("metadata")
    if tables is not None:
        if not isinstance(tables, list | tuple):
            tables = [tables]
        values["metadata"] = tuple(
            table
            if hasattr(table, "columns")
            else existing_path("metadata", str(table), "a table that exists")
            for table in tables
        )
    for key, value in values.items():
        if key == "map" and isinstance(value, Mapping):
            values[key] = {str(old): str(new) for old, new in value.items()}
        elif key == "map" and value.lower() in BUILT_IN_MAPS:
            values[key] = value.lower()
        elif key == "map":
            values[key] = existing_path(key, value, f"{', '.join(BUILT_IN_MAPS)} or a file")
        elif key == "lexicon":
            values[key] = existing_path(key, value, "a file that exists")
        elif key in ("audio", "annotations"):
            values[key] = existing_path(key, value, "a folder or file that exists")
        elif key in ("columns", "where", "train", "test") and isinstance(given[key], Mapping):
            values[key] = tuple(f"{name}={_with_commas(setting)}" for name, setting in given[key].items())
        elif key == "encoding" and not _is_encoding(value):
            raise refusal(key, value, "an encoding, such as cp1252")
    return values


def _with_commas(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)


def _is_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return False
    return True
