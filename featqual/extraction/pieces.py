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
EXCERPT_SECONDS, MARGIN_SECONDS = 120, 2
BULKY_BYTES_PER_SECOND = 50_000
SPAN_SECONDS, SPAN_MARGIN_SECONDS = 60.0, 0.1


@dataclass(frozen=True)
class Piece:
    """A recording, or an excerpt of one, and what to keep of its frames."""

    recording: Recording
    name: str
    """What a failure calls it."""
    seconds: float
    """How much audio its frames will cover."""
    rows: Array
    """Where its sequences go."""
    spans: Array | None = None
    """The start and end of each. None makes one sequence of all its own frames."""
    own: tuple[float, float] = (-math.inf, math.inf)
    """The times of its own frames, without an excerpt's margins."""
    excerpt: int = 0


@dataclass(frozen=True)
class Division:
    """Front ends with an equal division share their pieces."""

    in_excerpts: bool
    by_spans: bool
    """Frames are bulky and only the instances' own are needed, so the system is told which those are."""

    @classmethod
    def of(cls, front_end: FrontEnd) -> "Division":
        (part, *others), bulky = front_end.parts, front_end.bytes_per_second() > BULKY_BYTES_PER_SECOND
        plain = not (others or part.processing.deltas or front_end.standardised)
        return cls(front_end.hears_audio, bulky and plain)

    def of_instances(self, instances: Table, recordings: dict[str, Recording]) -> Iterator[Piece]:
        spans = np.column_stack([instances.numbers("start"), instances.numbers("end")])
        ids = instances.text("id").texts()
        for name, rows in instances.text("recording").groups().items():
            for piece in self._excerpts(recordings[name], rows, spans):
                for part in self._by_spans(piece) if self.by_spans else [piece]:
                    names = [ids[row] for row in part.rows[:2].tolist()]
                    where = (
                        names[0] if len(names) == 1 else f"{name} (instance {names[0]} on)" if names else name
                    )
                    yield replace(part, name=where)

    def of_recordings(self, recordings: Iterable[Recording]) -> Iterator[Piece]:
        no_rows, no_spans = np.empty(0, int), np.empty((0, 2))
        pieces = (piece for each in recordings for piece in self._excerpts(each, no_rows, no_spans))
        return (replace(piece, rows=np.array([row]), spans=None) for row, piece in enumerate(pieces))

    def _excerpts(self, recording: Recording, rows: Array, spans: Array) -> Iterator[Piece]:
        start, spans = recording.start, spans[rows]
        seconds = recording.end - start
        if math.isinf(seconds):  # there is no audio
            seconds = float(spans[np.isfinite(spans)].max(initial=0)) or 5.0
        if seconds <= LONG_SECONDS or not self.in_excerpts:
            yield Piece(recording, recording.id, seconds, rows, spans)
            return
        cuts = start + EXCERPT_SECONDS * np.arange(1, seconds // EXCERPT_SECONDS)
        for number, (low, high) in enumerate(pairwise([-math.inf, *cuts.tolist(), math.inf])):
            inside = (low <= spans[:, 0]) & (spans[:, 0] < high)
            excerpt = recording.excerpt(
                low - MARGIN_SECONDS, spans[inside, 1].max(initial=high) + MARGIN_SECONDS
            )
            length = excerpt.end - excerpt.start
            yield Piece(excerpt, recording.id, length, rows[inside], spans[inside], (low, high), number)

    @staticmethod
    def _by_spans(piece: Piece) -> Iterator[Piece]:
        if piece.spans is None or piece.seconds <= SPAN_SECONDS:
            yield replace(piece, recording=replace(piece.recording, spans=piece.spans))
            return
        covered = np.cumsum(np.diff(piece.spans).clip(max=SPAN_SECONDS) + SPAN_MARGIN_SECONDS)
        cuts = np.flatnonzero(np.diff(covered // SPAN_SECONDS)) + 1
        for rows, spans in zip(np.split(piece.rows, cuts), np.split(piece.spans, cuts), strict=True):
            recording = replace(piece.recording, spans=spans)
            yield replace(piece, recording=recording, seconds=SPAN_SECONDS, rows=rows, spans=spans)
