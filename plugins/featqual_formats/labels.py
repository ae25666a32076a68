"""Plain label files, one to a recording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from featqual.reading import Segment, Source, TextFile
from featqual_formats.bases import LabelFiles

TITLE = r"(?:[ \t]*(?:(?!#[ \t]*\n)[^\d\s].*)?\n){0,8}[ \t]*"
"""Blank lines, comments or a header, before the first line of times. A lone # would be xlabel's."""
WHOLE_TIMES = TITLE + r"\d+[ \t]+\d+[ \t]+\S"
HAS_TIME = re.compile(r'"?-?[.,]?\d|[^\t]*\t\d')
"""A line of labels, even if its first time is damaged, and so no title."""
SEPARATED = re.compile(r"[\d.,E+-]+(;) ?[\d.,E+-]+(?:;|$)|[\d.E+-]+(,) ?[\d.E+-]+,")
"""A line that a spreadsheet saved as CSV."""
FRACTION = r"\d+[.,]\d+(?:[eE][-+]?\d+)?"
NO_TABLE = r"(?![^\W\d](?:[^\t\n]*\t[^\t\n]){3})"
"""A header of more than three columns is that of a table, such as Raven's."""
BARE_ROW = r"[\d.,]+([\t;,])[\d.,]+\1(?![-+.\d]+(?:[eE][-+]?\d+)?\s)[^\t;,\n]+\n"
"""Two times and a label, with no header above them, as Charsiu writes."""
SPREADSHEET_ERROR = re.compile(r"#[A-Z]\S*\t\d")
"""A line whose start became #N/A or the like, and so no comment."""


def timed_lines(file: TextFile) -> Iterator[tuple[int, str]]:
    """The lines below any title, with their numbers, and without comments."""
    below_title = False
    for line, text in file.lines():
        if text.startswith("#") and not SPREADSHEET_ERROR.match(text):
            continue
        if below_title or HAS_TIME.match(text):
            below_title = True
            yield line, text
    if not below_title and (first := next(file.lines(), None)):
        raise file.unexpected(first[0], "lines of START END LABEL")


def interval(file: TextFile, line: int, text: str) -> tuple[float, float, str]:
    """A line's start, its end, and all the rest of it, which may hold further separators."""
    fields = text.split("\t", 2)
    if len(fields) < 3 or not fields[1]:
        match = SEPARATED.match(text)
        separator = (match[1] or match[2]) if match else None
        fields = text.split(separator, 2)
    if len(fields) < 2 or not HAS_TIME.match(fields[0]):
        raise file.unexpected(line, "START END LABEL")
    return file.time(fields[0].strip('"'), line), file.time(fields[1].strip('"'), line), "".join(fields[2:])


@dataclass(frozen=True)
class Timit(LabelFiles):
    """TIMIT's .PHN and .WRD files, as the tiers phones and words. Each sentence is an item."""

    name = "timit"
    time_unit = "samples"
    suffixes = (".phn", ".wrd")
    opening = WHOLE_TIMES

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        sentence = Path(file.path).stem.upper()
        for line, text in timed_lines(file):
            start, end, label = interval(file, line, text)
            yield Segment(audio, label, start, end, item=sentence, tier=tier)


@dataclass(frozen=True)
class Audacity(LabelFiles):
    """Audacity's exported label tracks, and other files of START END LABEL in seconds."""

    name = "audacity"
    may_hold_text = True
    suffixes = (".txt", ".lab")
    # Whole numbers with spaces between them are TIMIT's transcripts or HTK's labels.
    opening = (
        NO_TABLE + TITLE + rf'"?(?:{FRACTION}"?[ \t;,]+"?\d|\d+"?[ \t;,]+"?{FRACTION}|\d{{1,4}}\t\d{{1,4}}\s)'
    )

    def accepts(self, source: Source) -> bool:
        return source.starts_like(source.files(".tsv", ".csv"), BARE_ROW)

    def files(self, source: Source) -> list[str]:
        return source.files_like(self.opening, *self.suffixes) or source.files_like(BARE_ROW, ".tsv", ".csv")

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        for line, text in timed_lines(file):
            if not text.startswith("\\"):  # the frequency range of the label above
                start, end, label = interval(file, line, text)
                if quoted := re.fullmatch(r'"((?:[^"]|"")*)"', label.strip()):  # a spreadsheet saved it
                    label = quoted[1].replace('""', '"')
                yield Segment(audio, label, start, end, tier=tier)


@dataclass(frozen=True)
class Xlabel(LabelFiles):
    """ESPS xlabel files, as Festival, CMU ARCTIC and Buckeye have them."""

    name = "xlabel"
    suffixes = (".lab", ".segs", ".phones", ".words", ".phn", ".wrd")
    opening = r"(?:.*\n){0,40}?[ \t]*#[ \t]*\n\s*-?[\d.,]+[ \t]+-?\d+\s"

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        lines = file.lines()
        separator = ";"
        for _, text in lines:
            if text == "#":
                break
            if declared := re.fullmatch(r"separator\s+(\S)", text):
                separator = declared[1]
        else:
            if file.text.strip():
                raise file.refusal(1, "no line of just # ends the header. Add one above the first label.")
        start = 0.0
        for line, text in lines:
            time, *rest = text.split(None, 2)
            if not rest or not re.fullmatch(r"-?\d+", rest[0]):
                raise file.unexpected(line, "END COLOUR LABEL")
            end = file.time(time, line)
            # Buckeye adds further fields to a label, and +1 to some.
            label = "".join(rest[1:]).partition(separator)[0].strip().removesuffix("+1")
            yield Segment(audio, label, start, end, tier=tier)
            start = max(end, 0.0)
