"""Finds the corpus, and its options in force: what was given, then its entry in `corpora.toml`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featqual.components.errors import InputError, suggest
from featqual.components.options import Given, converted, describe_options, values_of
from featqual.corpus.find.catalogue import BUILT_IN_MAPS, Catalogue
from featqual.corpus.find.readers import choose_reader
from featqual.corpus.options import CorpusOptions
from featqual.reading import CorpusReader, Source
from featqual.reading.files import absolute
from featqual.registry import Registry


@dataclass(frozen=True, kw_only=True)
class Settings(CorpusOptions):
    name: str
    source: Source
    corpus_reader: CorpusReader
    defaults: Given
    """What the corpus asks of the other stages, such as its `split`, unless the user gave another."""
    defaults_called: str | None = None
    """How a refusal names one of `defaults`, at its `{}`."""

    def options(self) -> dict[str, object]:
        return {
            key: value for key, value in values_of(self).items() if key in describe_options(CorpusOptions)
        }


def find_corpus(given: Given, registry: Registry) -> Settings:
    """`given` may hold other stages' options too."""
    catalogue = Catalogue.load()
    corpus = catalogue.default if given.get("corpus") is None else given["corpus"]
    defaults: dict[str, Any] = {}
    called = None
    if entry := catalogue.chosen(corpus):
        if not entry.present:
            raise entry.absence()
        name, path, defaults = entry.name, entry.location, dict(entry.options)
        called = f"{entry.file}: {{}} of [{entry.name}]"
    else:
        path = Path(os.path.expanduser(corpus))
        if not corpus or not os.path.exists(path):
            way_out = f"Give a folder, a manifest or a name. {suggest(str(corpus), catalogue.entries)}"
            raise InputError(f"There is no corpus, folder or file called '{corpus}'. {way_out}")
        name = os.path.basename(absolute(path))
    if given.get("classes") is not None:
        defaults.pop("top", None)
    values: dict[str, Any] = (
        _checked(defaults, called) | _checked(given) | {"corpus": entry.name if entry else absolute(path)}
    )
    source = Source(path, **{key: values.get(key) for key in ("audio", "annotations", "encoding", "pattern")})
    reader = choose_reader(CorpusOptions(**values), source, registry)
    source.chosen = True
    return Settings(
        name=name, source=source, corpus_reader=reader, defaults=defaults, defaults_called=called, **values
    )


def _checked(given: Given, called: str | None = None) -> dict[str, Any]:
    """With paths made absolute."""
    values = converted(CorpusOptions, given, called)
    for key, value in values.items():
        spelling = (called or "--{}").replace("{}", key)
        if key == "map" and isinstance(value, Mapping):
            values[key] = {str(old): str(new) for old, new in value.items()}
        elif key == "map" and value.lower() in BUILT_IN_MAPS:
            values[key] = value.lower()
        elif key in ("map", "audio", "annotations"):
            values[key] = absolute(os.path.expanduser(value))
            if not (value and os.path.exists(values[key])):
                wanted = (
                    f"{', '.join(BUILT_IN_MAPS)} or a file"
                    if key == "map"
                    else "a folder or file that exists"
                )
                raise InputError(f"{spelling} must be {wanted}, not '{value}'.")
        elif key == "encoding":
            try:
                "".encode(value)
            except (LookupError, ValueError):
                raise InputError(f"{spelling} must be an encoding, such as cp1252, not '{value}'.") from None
    return values
