"""Finds the corpus, its reader and its options: those given, then `corpora.toml`'s, then its layout's."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featqual.components.errors import InputError, blame, suggest
from featqual.components.options import Given, describe_options, option_values, validate_options
from featqual.corpus.find.catalogue import DESCRIPTIVE, Catalogue
from featqual.corpus.find.frames import AudioInMemory, as_manifest
from featqual.corpus.find.readers import choose_reader
from featqual.corpus.options import BUILT_IN_MAPS, ROLES, CorpusOptions
from featqual.reading import CorpusReader, Source
from featqual.reading.files import absolute, tidy
from featqual.registry import Registry

OVERRIDES = {"classes": ("top",), "split": ("train", "test"), "train": ("test",), "test": ("train",)}
"""Giving one of these also sets aside the defaults of others."""


@dataclass(frozen=True, kw_only=True)
class Settings(CorpusOptions):
    name: str
    source: Source
    corpus_reader: CorpusReader
    decoder: CorpusReader
    """The same, unless the audio is in memory."""
    defaults: Given
    """What the corpus asks of the other stages, such as its `metrics`, unless the user gave others."""
    defaults_called: str | None = None
    """How a refusal names one of `defaults`, at its `{}`."""

    @property
    def roles(self) -> dict[str, str]:
        return _roles(self.columns)

    def options(self) -> dict[str, object]:
        values = option_values(self) | {"metadata": [_described(each) for each in self.metadata]}
        return {key: values[key] for key in describe_options(CorpusOptions)}

    def require_known(self, others: Collection[str]) -> None:
        """Refuse a key of `corpora.toml` that is neither an option of the corpus nor one of these."""
        known = {*DESCRIPTIVE, *describe_options(CorpusOptions), *others} - {"corpus"}
        for key in sorted(self.defaults.keys() - known):
            called = (self.defaults_called or "{}").replace("{}", f"'{key}'")
            raise InputError(f"{called} is no option. {suggest(key, known)}")


def find_corpus(given: Given, registry: Registry) -> Settings:
    """`given` may hold other stages' options too."""
    catalogue = Catalogue.load()
    corpus = catalogue.default if given.get("corpus") is None else given["corpus"]
    defaults: dict[str, Any] = {}
    called = frame = decoder = None
    if not isinstance(corpus, str | os.PathLike):
        frame, decoder = as_manifest(corpus)
        name, path, corpus, defaults = _described(corpus), Path(), _described(corpus), {"reader": "csv"}
    elif isinstance(corpus, str) and (entry := catalogue.find(corpus)):
        if not entry.present:
            raise entry.absence()
        name, path, corpus, defaults = entry.name, entry.location, entry.name, dict(entry.options)
        called = f"{entry.file}: {{}} of [{entry.name}]"
    else:
        path = Path(os.path.expanduser(corpus))
        if not corpus or not os.path.exists(path):
            way_out = f"Give a folder, a manifest or a name. {suggest(str(corpus), catalogue.entries)}"
            raise InputError(f"There is no corpus, folder or file called '{corpus}'. {way_out}")
        name, corpus = os.path.basename(absolute(path)), absolute(path)
    own = checked_options(given)
    for key in own.keys() & OVERRIDES:
        defaults = {other: value for other, value in defaults.items() if other not in OVERRIDES[key]}
    listed = checked_options(defaults, called)
    columns = (*listed.get("columns", ()), *own.get("columns", ()))
    values: dict[str, Any] = {**listed, **own, "corpus": corpus, "columns": columns}
    options = CorpusOptions(**values)
    source = _source(path, options, frame)
    reader = choose_reader(options, source, registry)
    source.chosen = True
    with blame(f"The reader {reader.name}", source.path):
        asked = dict(reader.defaults(source))
    return Settings(
        **checked_options(asked) | values,
        name=name,
        source=source,
        corpus_reader=reader,
        decoder=decoder or reader,
        defaults=asked | defaults,
        defaults_called=called,
    )


def settings_of(options: CorpusOptions, name: str) -> Settings:
    """For instances that come as a table, from no file."""
    reader = AudioInMemory((), {})
    values: dict[str, Any] = {**vars(options), "corpus": name}
    return Settings(**values, name=name, source=Source(""), corpus_reader=reader, decoder=reader, defaults={})


def _source(path: Path, options: CorpusOptions, frame: Any) -> Source:
    source = Source(
        path,
        audio=options.audio,
        annotations=options.annotations,
        encoding=options.encoding,
        pattern=options.pattern and re.sub(r":\d+\}", "}", options.pattern),  # readers look for {label}
        columns=_roles(options.columns),
        frame=frame,
    )
    named = (each for each in (*options.metadata, options.map) if isinstance(each, str))
    source.ignored = set(named) - {source.path}
    return source


def _described(value: Any) -> str:
    return value if isinstance(value, str) else type(value).__name__


def _roles(typed: Collection[str]) -> dict[str, str]:
    """Each role's column. A comma starts the next role only where an `=` follows: a name may hold one."""
    roles = {}
    for pair in (pair for text in typed for pair in re.split(r",(?=[^,=]*=)", text.rstrip(", "))):
        role, _, name = map(tidy, pair.partition("="))
        if role.lower() not in ROLES or not name:
            way_out = f"For the role: {suggest(role.lower(), ROLES)}" if name else "Such as label=emotion."
            raise InputError(f"--columns needs ROLE=COLUMN, not '{pair}'. {way_out}")
        roles[role.lower()] = name.strip('"')
    return roles


def checked_options(given: Given, called: str | None = None) -> dict[str, Any]:
    """The corpus's options among these, with absolute paths, and mappings spelt as on the command line."""
    values = validate_options(CorpusOptions, {**given, "corpus": None, "metadata": None}, called)

    def existing(key: str, value: Any, wanted: str) -> str:
        if value and os.path.exists(path := absolute(os.path.expanduser(value))):
            return path
        raise InputError(f"{(called or '--{}').replace('{}', key)} must be {wanted}, not '{value}'.")

    if (tables := given.get("metadata")) is not None:
        values["metadata"] = tuple(
            each if hasattr(each, "columns") else existing("metadata", str(each), "a table that exists")
            for each in (tables if isinstance(tables, list | tuple) else [tables])
        )
    for key, value in values.items():
        if key == "map" and isinstance(value, Mapping):
            values[key] = {str(old): str(new) for old, new in value.items()}
        elif key == "map":
            wanted = f"{', '.join(BUILT_IN_MAPS)} or a file"
            values[key] = value.lower() if value.lower() in BUILT_IN_MAPS else existing(key, value, wanted)
        elif key in ("audio", "annotations"):
            values[key] = existing(key, value, "a folder or file that exists")
        elif key in ("columns", "where", "train", "test") and isinstance(given[key], Mapping):
            values[key] = tuple(f"{name}={_spelt(each)}" for name, each in given[key].items())
        elif key == "encoding":
            try:
                "".encode(value)
            except (LookupError, ValueError):
                spelling = (called or "--{}").replace("{}", key)
                raise InputError(f"{spelling} must be an encoding, such as cp1252, not '{value}'.") from None
    return values


def _spelt(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)
