"""What a corpus reader is written with."""

from featqual.components.table import Column, Table
from featqual.reading.audio import SUFFIXES, Header, audio_files, read_audio, resample
from featqual.reading.files import walk
from featqual.reading.reader import CorpusReader
from featqual.reading.segments import Segment, segments_of
from featqual.reading.source import NO_AUDIO, Source, TimeUnit
from featqual.reading.tablefile import TableFile, plain_name
from featqual.reading.textfile import TextFile

__all__ = [
    "NO_AUDIO",
    "SUFFIXES",
    "Column",
    "CorpusReader",
    "Header",
    "Segment",
    "Source",
    "Table",
    "TableFile",
    "TextFile",
    "TimeUnit",
    "audio_files",
    "plain_name",
    "read_audio",
    "resample",
    "segments_of",
    "walk",
]
