"""What a corpus reader is written with."""

from featqual.reading.audio import Header
from featqual.reading.reader import CorpusReader, Segment, TimeUnit
from featqual.reading.source import Source
from featqual.reading.textfile import TextFile

__all__ = ["CorpusReader", "Header", "Segment", "Source", "TextFile", "TimeUnit"]
