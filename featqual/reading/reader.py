"""Corpus readers: files in, labelled segments out."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from featqual.components.arrays import Array
from featqual.components.base import Component, defining_class
from featqual.components.table import Table
from featqual.reading import audio
from featqual.reading.segments import Contents, Segment, table_of
from featqual.reading.source import Source, TimeUnit


@dataclass(frozen=True)
class CorpusReader(Component, ABC):
    """Reads one corpus layout or annotation format.

    A reader only reports what its files say, in any order. The core chooses the tier, applies `--pattern`
    and `--map`, leaves out silence, and checks times and audio.
    """

    time_unit: ClassVar[TimeUnit] = "s"
    speaker_source: ClassVar[str] = "the annotations"
    """Where its speakers' names come from, for reports."""
    speakers_from_folders: ClassVar[bool] = True
    """Whether a segment without a speaker takes one from the layout `{speaker}/FILE`."""
    may_hold_text: ClassVar[bool] = False
    """True if the format's labels may be transcripts, which are then aligned if they look it."""
    synthetic: ClassVar[bool] = False
    """True if the audio is not real speech, which every report then says."""
    as_published: ClassVar[bool] = False
    """True for a benchmark's own list, whose copies, overlaps, padding and short instances all stay."""
    yields_to: ClassVar[tuple[str, ...]] = ()
    """The readers that are preferred where they claim the same corpus."""

    def recognises(self, source: Source) -> bool:
        """Whether the source holds this format. Every reader is asked, so look at little."""
        return False

    def accepts(self, source: Source) -> bool:
        """Asked only if no reader recognises the source. For files that often lie beside other formats."""
        return False

    @abstractmethod
    def read(self, source: Source) -> Iterable[Segment]:
        """Every segment of every tier. Raise `InputError`, with file and line, for what cannot be read."""

    def table(self, source: Source) -> Table:
        """The same segments as columns. Override it to read many rows at once."""
        return table_of(self.read(source))

    def contents(self, source: Source) -> Contents:
        """What the core asks for: the `table`. Override it to add notes, or to list unused audio."""
        return Contents(self.table(source), may_be_text=self.may_hold_text)

    def defaults(self, source: Source) -> Mapping[str, object]:
        """Options of a run that the layout asks for, such as its `split`. The user's own override them."""
        return {}

    def names(self, source: Source, paths: Collection[str]) -> Iterable[Segment]:
        """The corpus's names for these audio files or stretches of them, as labels, with times in seconds.

        Features that another program computed may be kept under these names, as Kaldi's are.
        """
        return ()

    @classmethod
    def decodes_files(cls) -> bool:
        """True unless `decode` is overridden, so that its paths are audio files that can be read in parts."""
        return defining_class(cls, "decode") is CorpusReader

    def header(self, path: str) -> audio.Header:
        """An audio file's length and rate. Override this and `decode` if the audio is not in files."""
        return audio.header(path)

    def decode(self, path: str) -> Array:
        """(samples, channels) float32 at the header's rate. Raise `InputError` if it cannot be read."""
        return audio.decode(path)
