"""Which reader a corpus needs."""

import os
from collections.abc import Callable
from typing import cast

from featqual.components.errors import InputError
from featqual.components.options import describe_options
from featqual.corpus.options import CorpusOptions
from featqual.reading import CorpusReader, Source
from featqual.registry import Registry, create

DEFAULT_READER = "folder"
"""The reader of audio that has no annotations."""


def choose_reader(
    options: CorpusOptions, source: Source, registry: Registry
) -> tuple[CorpusReader, list[str]]:
    """The one that `--reader` names, or else the only one that recognises the source, or else `folder`.

    Also returns a note on each reader that failed when it was asked.
    """
    needs_annotations = source.is_file or options.annotations
    if options.reader or (options.is_labelled_by_path and not needs_annotations):
        return create("reader", options.reader or DEFAULT_READER, registry), []
    readers, notes = _readers_that(lambda reader: reader.recognises(source), registry)
    if not readers:
        readers, more_notes = _readers_that(lambda reader: reader.accepts(source), registry)
        notes += more_notes
    if len(readers) > 1:
        raise InputError(
            f"{source.path} could be read as {' or '.join(reader.name for reader in readers)}. "
            "Choose with --reader, or name one file or folder of annotations with --annotations."
        )
    if readers:
        return readers[0], notes
    if source.is_file and os.path.getsize(source.path) == 0:
        raise InputError(f"{source.path} is empty. Export it again.")
    if needs_annotations:
        raise InputError(
            f"No reader recognises {source.path}. For a table, say what its columns are, as in "
            "--columns path=file,label=word. Or name its format with --reader: "
            f"{', '.join(sorted(registry.components['reader']))}."
        )
    return create("reader", DEFAULT_READER, registry), notes


def _readers_that(
    claims: Callable[[CorpusReader], bool], registry: Registry
) -> tuple[list[CorpusReader], list[str]]:
    readers = []
    notes = []
    for name, reader_class in registry.components["reader"].items():
        if any(option.default is None for option in describe_options(cast(type, reader_class)).values()):
            continue  # it cannot be made until the user gives its options
        try:
            reader = cast(CorpusReader, reader_class())
            if claims(reader):
                readers.append(reader)
        except InputError:
            raise
        except Exception as error:  # one broken plugin must not keep every corpus from being read
            notes.append(f"The reader {name} failed, and was passed over: {error!r}.")
    names = {reader.name for reader in readers}
    return [reader for reader in readers if names.isdisjoint(reader.yields_to)], notes
