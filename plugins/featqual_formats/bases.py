"""What several readers share: their base classes, and the names of tiers and columns."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from featqual import Array, shortened
from featqual.reading import (
    CLIPPED,
    TIME_UNIT,
    Column,
    Contents,
    CorpusReader,
    Segment,
    Source,
    Table,
    TextFile,
    segments_of,
)

TEXT_ROLES = ("label", "speaker", "item", "tier", "previous", "next", "origin")
RESERVED = {*Segment._fields, *TEXT_ROLES, "id", "path", "recording", "duration", TIME_UNIT, CLIPPED}
TIER_OF_SUFFIX = {".phn": "phones", ".phones": "phones", ".wrd": "words", ".words": "words"}
TIMED_FORMATS = ("csv", "intervals", "whisper", "mfa", "gentle", "partitur", "audacity")
"""The readers that only accept a corpus, and say more than subtitles or bare texts beside their files do."""
CHANNELS = {"A": 1, "B": 2, "a": 1, "b": 2} | {str(number): number for number in range(65)}
ANONYMOUS = re.compile(r"(?i)speaker[ _][\d?]+")
"""As diarisation names the voices that it finds."""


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

    def table(self, source: Source) -> Table:
        return without_anonymous(super().table(source))

    @abstractmethod
    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        """The segments in one file, given its audio's path and the tier that its name or suffix tells."""


@dataclass(frozen=True)
class JsonFiles(LabelFiles):
    """A format with a JSON file for each recording."""

    suffixes = (".json",)
    often_beside_others = True

    def files(self, source: Source) -> list[str]:
        return source.files_like(self.opening, ".json")


def without_anonymous(table: Table) -> Table:
    """Voices that are numbered afresh in each recording name nobody. They become the column `voice`."""
    speaker, audio = table.text("speaker"), table.text("audio")
    is_numbered = speaker.where(ANONYMOUS.fullmatch)
    if not is_numbered.any():
        return table
    most_recordings = speaker[is_numbered].kinds_of(audio[is_numbered]).max()
    if most_recordings <= max(1, len(audio.names) / 2):
        return table
    return table.with_columns(speaker=speaker.replaced(is_numbered, Column.full(len(table))), voice=speaker)


def with_edges(segments: list[Segment], start: float, end: float) -> Iterator[Segment]:
    """One tier's segments, with a pause at either edge that they leave of the span that it declares."""
    if segments and start < (first := min(segment.start for segment in segments)):
        yield segments[0]._replace(label="", start=start, end=first)
    yield from segments
    if segments and end > (last := max(segment.end for segment in segments)):
        yield segments[0]._replace(label="", start=last, end=end)


def channel_numbers(side: Column) -> Array:
    """NIST's channels as they are written, with A as 1; -1 for any other text."""
    return np.asarray(np.array([CHANNELS.get(text, -1) for text in side.names], np.int32)[side.codes])


def counted_from_one(table: Table) -> Table:
    """A whole corpus, whose channels are as written or -1, with them as a `Segment` has them.

    NIST and Kaldi count from 1, and lhotse from 0. Only a 0 somewhere tells which.
    """
    channel = table.numbers("channel")
    return table.with_columns(channel=channel + 1 if 0 in channel else np.maximum(channel, 0))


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
        raise file.refusal(line, f"{shortened(problem, 160)}. {way_out}") from error


def unreserved(column: str) -> str:
    """The name for a corpus's own column, which must not pass for one that means something to featqual."""
    return f"{column}_2" if column.lower() in RESERVED else column
