"""NIST's segment time marks, as in TED-LIUM and in Kaldi's test sets."""

import re
from dataclasses import dataclass

from featqual.reading import Column, Contents, Source, Table, TableFile, joined
from featqual_formats.bases import TIMED_FORMATS, ColumnReader, channel_numbers, counted_from_one

TAGS = re.compile(r"<([^<>\s]*)>(?:\s+|$)")
"""The optional field before the text, such as `<o,f0,male>`."""
NOT_SCORED = re.compile(r"(?i)ignore_time_segment_in_scoring")
ALTERNATIVES = re.compile(r"\{([^{}/]*)/[^{}]*\}")
"""As in `{ um / uh / @ }`, where `@` is nothing."""
NOT_SPOKEN = re.compile(r"(?<=\w)\(\d\)|\(\S+-\d\S*\)$|(?<!\S)@(?!\S)")
"""TED-LIUM numbers a word's pronunciations, and ends a text with its name."""


@dataclass(frozen=True)
class Stm(ColumnReader):
    """NIST's STM: RECORDING CHANNEL SPEAKER START END TEXT on each line."""

    name = "stm"
    yields_to = TIMED_FORMATS
    speaker_source = "the STM's speakers"

    def accepts(self, source: Source) -> bool:
        return bool(source.files(".stm"))

    def contents(self, source: Source) -> Contents:
        table = joined([_read_lines(path, source) for path in source.files(".stm")])
        return Contents(counted_from_one(table), may_be_text=True)


def _read_lines(path: str, source: Source) -> Table:
    file = TableFile(path, source.encoding, fields=6)
    file = file[~file.text(0).where(lambda name: name.startswith(";;"))]
    file.require(file.text(4).where(bool), "expected RECORDING CHANNEL SPEAKER START END TEXT.")
    written = file.text(5)
    label = written.renamed(_spoken)
    return Table(
        {
            "audio": file.text(0).renamed(source.audio_named),
            "channel": channel_numbers(file.text(1)),
            "speaker": file.text(2).replaced(~label.where(bool), Column.full(len(file))),
            "start": file.times(3),
            "end": file.times(4),
            "label": label,
            "tags": written.renamed(lambda text: match[1] if (match := TAGS.match(text)) else ""),
        }
    )


def _spoken(text: str) -> str:
    if NOT_SCORED.search(text):
        return ""
    if tags := TAGS.match(text):
        text = text[tags.end() :]
    return " ".join(NOT_SPOKEN.sub("", ALTERNATIVES.sub(r"\1", text)).split())
