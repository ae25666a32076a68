"""Which reader a corpus needs."""

import os
from collections.abc import Iterator
from typing import cast

from featqual.components.errors import InputError
from featqual.components.options import describe_options
from featqual.corpus.options import CorpusOptions
from featqual.corpus.pattern import Pattern
from featqual.reading import CorpusReader, Source
from featqual.registry import Registry, create

PLAIN = "folder"
"""The reader of audio that has no annotations."""


def choose_reader(options: CorpusOptions, source: Source, registry: Registry) -> CorpusReader:
    labelled_by_path = options.pattern and "label" in Pattern(options.pattern).fields
    needs_annotations = source.is_file or options.annotations
    if not options.reader and (needs_annotations or not labelled_by_path):
        found = list(_answering("recognises", source, registry))
        found = found or list(_answering("accepts", source, registry))
        if len(found) > 1:
            raise InputError(
                f"{source.path} could be read as {' or '.join(reader.name for reader in found)}. "
                "Choose with --reader, or name one file or folder of annotations with --annotations."
            )
        if found:
            return found[0]
        if source.is_file and os.path.getsize(source.path) == 0:
            raise InputError(f"{source.path} is empty. Export it again.")
        if needs_annotations:
            raise InputError(
                f"No reader recognises {source.path}. For a table, say what its columns are, as in "
                "--columns path=file,label=word. Or name its format with --reader: "
                f"{', '.join(sorted(registry.components['reader']))}."
            )
    return cast(CorpusReader, create("reader", options.reader or PLAIN, registry))


def _answering(question: str, source: Source, registry: Registry) -> Iterator[CorpusReader]:
    for name, holder in registry.components["reader"].items():
        if any(option.default is None for option in describe_options(cast(type, holder)).values()):
            continue  # it cannot be made until the user gives its options
        try:
            reader = cast(CorpusReader, holder())
            if getattr(reader, question)(source):
                yield reader
        except InputError:
            raise
        except Exception as error:  # one broken plugin must not keep every corpus from being read
            source.notes.append(f"The reader {name} failed, and was passed over: {error!r}.")
