"""What several readers share: their base classes, and the names of tiers and columns."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from featqual.reading import TIME_UNIT, Contents, CorpusReader, Segment, Source, Table, TextFile, segments_of

TEXT_ROLES = ("label", "speaker", "item", "tier", "previous", "next", "origin")
RESERVED = {*Segment._fields, *TEXT_ROLES, "id", "path", "recording", "duration", TIME_UNIT}
TIER_OF_SUFFIX = {".phn": "phones", ".phones": "phones", ".wrd": "words", ".words": "words"}


@dataclass(frozen=True)
class ColumnReader(CorpusReader):
    """A reader that reads whole columns in `contents`, since its files may have a million rows."""

    @abstractmethod
    def contents(self, source: Source) -> Contents: ...

    def table(self, source: Source) -> Table:
        return self.contents(source).table

    def read(self, source: Source) -> Iterator[Segment]:
        return segments_of(self.table(source))


@dataclass(frozen=True)
class LabelFiles(CorpusReader):
    """A format with a file for each recording, which is told by its suffix and first lines."""

    suffixes: ClassVar[tuple[str, ...]]
    opening: ClassVar[str] = ""
    """A regular expression for the start of such a file."""
    often_beside_others: ClassVar[bool] = False
    """True if it is read only where there are no other annotations."""

    def recognises(self, source: Source) -> bool:
        return not self.often_beside_others and self._has_files(source)

    def accepts(self, source: Source) -> bool:
        return self._has_files(source)

    def _has_files(self, source: Source) -> bool:
        return source.starts_like(source.files(*self.suffixes), self.opening)

    def files(self, source: Source) -> list[str]:
        """The files to read."""
        return source.files(*self.suffixes)

    def read(self, source: Source) -> Iterator[Segment]:
        for path, audio, tier in source.paired(self.files(source)):
            suffix = os.path.splitext(path)[1].lower()
            yield from self.segments(source.text(path), audio, TIER_OF_SUFFIX.get(suffix, tier))

    @abstractmethod
    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        """The segments in one file, given its audio's path and the tier that its name or suffix tells."""


def files_with_tiers(source: Source, suffix: str) -> Iterator[tuple[str, str]]:
    """Each file about many recordings, with its tier. `phones.ctm` and `words.ctm` are two tiers.

    A file that is called after a recording in it is only a part of a tier, as are `ali.1` and `ali.2`.
    """
    paths = source.files(suffix)
    names_repeat = len({Path(path).stem for path in paths}) < len(paths)
    for path in paths:
        name = Path(path).stem
        if len(paths) == 1:
            yield path, ""
        elif re.search(rf"(?m)(?:^|/){re.escape(name)}[\s.]", source.peek(path)):
            yield path, Path(path).parent.name if names_repeat else ""  # as words/a.ctm and tokens/a.ctm
        else:
            yield path, re.sub(r"\.\d+$", "", name)


def json_records(file: TextFile) -> Iterator[tuple[int, Any]]:
    """Each record of JSON lines or of a JSON list, with its line."""
    for line, value in file.records():
        for record in value if isinstance(value, list) else [value]:
            yield line, record


@contextmanager
def refusing_bad_record(file: TextFile, line: int, way_out: str) -> Iterator[None]:
    """Turns what is raised by a record that lacks a key, or has a wrong type, into a refusal of its line."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        problem = f"there is no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise file.refusal(line, f"{problem}. {way_out}") from error


def unreserved(column: str) -> str:
    """The name for a corpus's own column, which must not pass for one that means something to featqual."""
    return f"{column}_2" if column.lower() in RESERVED else column
