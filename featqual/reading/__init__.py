"""What a corpus reader is written with."""

from featqual.components.table import Column, Table
from featqual.reading.audio import SUFFIXES, Header, audio_files, read_audio, resample
from featqual.reading.clocks import Ends, find_misfit, per_second, spans_of
from featqual.reading.files import walk
from featqual.reading.names import (
    ALIGNED_INDEX,
    COLUMN_NAMES,
    NO_COLUMN,
    SET,
    SET_FOLDER,
    is_text_name,
    layout_fields,
    layouts_giving,
    plain_name,
    rival_speakers,
    usual_column,
)
from featqual.reading.pairing import NO_AUDIO
from featqual.reading.parquet import read_parquet
from featqual.reading.pathindex import PathIndex
from featqual.reading.reader import CorpusReader
from featqual.reading.segments import CLIPPED, TIME_UNIT, Contents, Segment, joined, segments_of
from featqual.reading.source import Source, TimeUnit
from featqual.reading.tablefile import TableFile
from featqual.reading.textfile import TextFile, peek

__all__ = [
    "ALIGNED_INDEX",
    "CLIPPED",
    "COLUMN_NAMES",
    "NO_AUDIO",
    "NO_COLUMN",
    "SET",
    "SET_FOLDER",
    "SUFFIXES",
    "TIME_UNIT",
    "Column",
    "Contents",
    "CorpusReader",
    "Ends",
    "Header",
    "PathIndex",
    "Segment",
    "Source",
    "Table",
    "TableFile",
    "TextFile",
    "TimeUnit",
    "audio_files",
    "find_misfit",
    "is_text_name",
    "joined",
    "layout_fields",
    "layouts_giving",
    "peek",
    "per_second",
    "plain_name",
    "read_audio",
    "read_parquet",
    "resample",
    "rival_speakers",
    "segments_of",
    "spans_of",
    "usual_column",
    "walk",
]
