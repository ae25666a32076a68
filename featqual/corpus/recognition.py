"""Which reader a corpus needs, and what it reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from featqual.components.errors import InputError, PluginError
from featqual.corpus.pattern import Pattern
from featqual.corpus.settings import Settings
from featqual.corpus.table import Table
from featqual.reading.reader import CorpusReader
from featqual.reading.source import Source
from featqual.registry import Registry, create, describe_options

PLAIN = "folder"
"""The reader of audio that has no annotations."""


def choose_reader(
    settings: Settings, source: Source, pattern: Pattern | None, registry: Registry
) -> CorpusReader:
    if settings.reader:
        return cast(CorpusReader, create("reader", settings.reader, registry))
    labelled_by_path = pattern and "label" in pattern.fields and not (source.is_file or settings.annotations)
    found = [] if labelled_by_path else list(_recognising(source, registry))
    if len(found) > 1:
        raise InputError(
            f"{source.path} could be read as {' or '.join(reader.name for reader in found)}. "
            "Choose with --reader, or name one file or folder of annotations with --annotations."
        )
    if not found and source.is_file and Path(source.path).stat().st_size == 0:
        raise InputError(f"{source.path} is empty. Export it again.")
    if not found and (source.is_file or settings.annotations):
        raise InputError(
            f"No reader recognises {source.path}. Give a folder of audio, a CSV manifest with the columns "
            f"path and label, or a format with --reader: {', '.join(sorted(registry.components['reader']))}."
        )
    return found[0] if found else cast(CorpusReader, create("reader", PLAIN, registry))


def _recognising(source: Source, registry: Registry) -> Iterator[CorpusReader]:
    for name, holder in registry.components["reader"].items():
        if any(option.default is None for option in describe_options(cast(type, holder)).values()):
            continue  # it cannot be made until the user gives its options
        try:
            reader = cast(CorpusReader, holder())
            if reader.recognises(source):
                yield reader
        except InputError:
            raise
        except Exception as error:  # one broken plugin must not keep every corpus from being read
            source.notes.append(f"The reader {name} failed, and was passed over: {error!r}.")


@contextmanager
def _blamed_on(reader: CorpusReader, source: Source) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"The reader {reader.name} failed on {source.path}: {error!r}") from error


def read_segments(reader: CorpusReader, source: Source) -> Table:
    source.chosen = True
    with _blamed_on(reader, source):
        table = Table.of(reader.read(source))
    if not len(table):
        raise InputError(
            f"The {reader.name} reader finds no labelled audio in {source.path}. Check the path and --reader."
        )
    return table
