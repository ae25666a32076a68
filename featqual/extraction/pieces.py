"""Divides a sample's audio into pieces that are small enough to extract at once."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from featqual.components.arrays import Array
from featqual.components.frontend import FrontEnd
from featqual.components.recording import Recording
from featqual.components.table import Table

LONG_SECONDS = 600
"""A longer recording is taken in excerpts. They start on whole seconds, which keeps the usual frame times."""
EXCERPT_SECONDS = 120
MARGIN_SECONDS = 2
BULKY_BYTES_PER_SECOND = 50_000
SPAN_SECONDS = 60.0
"""About how many seconds of instances a bulky system is asked for at once."""
SPAN_MARGIN_SECONDS = 0.1
UNKNOWN_SECONDS = 5.0
"""The length that is assumed for a recording with neither audio nor times."""


@dataclass(frozen=True)
class Piece:
    """A recording, or an excerpt of one, and what to keep of its frames."""

    recording: Recording
    name: str
    """What a failure calls it."""
    seconds: float
    """How much audio its frames will cover."""
    rows: Array
    """The index of each of its sequences among all that are extracted."""
    spans: Array | None = None
    """(n, 2) start and end of each sequence. None makes one sequence of all the frames within `bounds`."""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    """Its start and end in seconds, without an excerpt's margins."""
    excerpt: int = 0
    """Which excerpt of the recording it is, from 0."""
    ignored: Array | None = None
    """(m, 2) spans whose frames count in no mean or variance."""


@dataclass(frozen=True)
class Division:
    """How a front end's audio is divided into pieces. Front ends with an equal division share them."""

    in_excerpts: bool
    """A long recording is taken in excerpts. Stored frames are read whole."""
    by_spans: bool
    """Frames are bulky and only the instances' own are needed, so the system is told which those are."""

    @classmethod
    def of(cls, front_end: FrontEnd) -> "Division":
        """The division that suits this front end."""
        bulky = front_end.bytes_per_second() > BULKY_BYTES_PER_SECOND
        # Joins, deltas and cmvn also use the frames outside the instances.
        needs_all = len(front_end.parts) > 1 or front_end.parts[0].processing.deltas or front_end.standardised
        return cls(in_excerpts=front_end.hears_audio, by_spans=bulky and not needs_all)

    def of_instances(self, instances: Table, recordings: dict[str, Recording]) -> Iterator[Piece]:
        """Pieces that give a sequence for each instance. An excerpt may hold none."""
        spans = np.column_stack([instances.numbers("start"), instances.numbers("end")])
        ids = instances.text("id").texts()
        for name, rows in instances.text("recording").groups().items():
            for excerpt in self._excerpts(recordings[name], rows, spans[rows]):
                pieces = _split_by_spans(excerpt) if self.by_spans else [excerpt]
                for piece in pieces:
                    yield replace(piece, name=_name_in_errors(name, piece.rows, ids))

    def of_recordings(self, recordings: Iterable[Recording]) -> list[Piece]:
        """Pieces that each give one sequence of all their frames."""
        pieces: list[Piece] = []
        for recording in recordings:
            for piece in self._excerpts(recording, rows=np.empty(0, int), spans=np.empty((0, 2))):
                pieces.append(replace(piece, rows=np.array([len(pieces)]), spans=None))
        return pieces

    def _excerpts(self, recording: Recording, rows: Array, spans: Array) -> Iterator[Piece]:
        """The recording whole, or its excerpts. A span goes to the excerpt in which it starts."""
        seconds = recording.end - recording.start
        if math.isinf(seconds):  # there is no audio
            seconds = float(spans[np.isfinite(spans)].max(initial=0)) or UNKNOWN_SECONDS
        if seconds <= LONG_SECONDS or not self.in_excerpts:
            yield Piece(recording, recording.id, seconds, rows, spans)
            return
        boundaries = recording.start + EXCERPT_SECONDS * np.arange(1, seconds // EXCERPT_SECONDS)
        for number, (start, end) in enumerate(pairwise([-math.inf, *boundaries.tolist(), math.inf])):
            inside = (start <= spans[:, 0]) & (spans[:, 0] < end)
            last_end = spans[inside, 1].max(initial=end)
            excerpt = recording.excerpt(start - MARGIN_SECONDS, last_end + MARGIN_SECONDS)
            length = excerpt.end - excerpt.start
            yield Piece(excerpt, recording.id, length, rows[inside], spans[inside], (start, end), number)


def _split_by_spans(piece: Piece) -> Iterator[Piece]:
    """The piece as several with about `SPAN_SECONDS` of spans each, whose recordings name those spans."""
    if piece.spans is None or piece.seconds <= SPAN_SECONDS:
        yield replace(piece, recording=replace(piece.recording, spans=piece.spans))
        return
    covered = np.cumsum(np.diff(piece.spans).clip(max=SPAN_SECONDS) + SPAN_MARGIN_SECONDS)
    splits = np.flatnonzero(np.diff(covered // SPAN_SECONDS)) + 1
    for rows, spans in zip(np.split(piece.rows, splits), np.split(piece.spans, splits), strict=True):
        recording = replace(piece.recording, spans=spans)
        yield replace(piece, recording=recording, seconds=SPAN_SECONDS, rows=rows, spans=spans)


def _name_in_errors(recording: str, rows: Array, ids: list[str]) -> str:
    if len(rows) == 0:
        return recording
    if len(rows) == 1:
        return ids[int(rows[0])]
    return f"{recording} (instance {ids[int(rows[0])]} on)"
