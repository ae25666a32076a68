"""Every frame of some recordings: what `kmeans` is fitted on, and what `extract` writes."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from featqual.cache.spool import Spool, SpooledSequences
from featqual.components.arrays import Array, SequenceSource
from featqual.components.features import Frames
from featqual.components.table import Column, Table
from featqual.extraction.frames import cut
from featqual.extraction.pieces import Piece


@dataclass(frozen=True, eq=False)
class RecordingFrames:
    """One front end's frames of whole recordings. `sequences` and `times` have an item for each piece."""

    pieces: Table
    """A row for each recording, or each excerpt of a long one."""
    sequences: SequenceSource
    times: list[Array]

    def by_recording(self, names: Collection[str]) -> Iterator[tuple[str, Frames]]:
        """The name and the frames of each of these recordings, with its excerpts joined."""
        for name, rows in self.pieces.text("recording").groups().items():
            if name in names:
                times = np.concatenate([self.times[row] for row in rows.tolist()])
                yield name, Frames(self.sequences.take(rows).values, times)

    def cut(self, instances: Table, fewest_frames: int, spool: Spool) -> SequenceSource:
        """Each instance's frames, written to the spool."""
        spans = np.column_stack([instances.numbers("start"), instances.numbers("end")])
        rows = instances.text("recording").groups()
        sequences = SpooledSequences(spool, len(instances))
        for name, frames in self.by_recording(rows):
            values, firsts, lengths = cut(frames, spans[rows[name]], fewest_frames)
            sequences.put_runs(rows[name], values, firsts, lengths)
        return sequences


def table_of_pieces(pieces: Sequence[Piece], times: Sequence[Array], speakers: Mapping[str, str]) -> Table:
    """The pieces as a table of instances, given each one's frame times and each recording's speaker."""
    starts = []
    ends = []
    for piece, frame_times in zip(pieces, times, strict=True):
        starts.append(max(piece.recording.start, piece.bounds[0]))
        end = min(piece.recording.end, piece.bounds[1])
        # With no audio, a recording ends as far after its last frame as it starts before its first.
        ends.append(frame_times[0] + frame_times[-1] if math.isinf(end) else end)
    names = [piece.recording.id for piece in pieces]
    recording = Column.of(names)
    return Table(
        {
            "id": recording,
            "recording": recording,
            "speaker": Column.of(speakers[name] for name in names),
            "start": np.array(starts),
            "end": np.array(ends),
            "duration": np.array(ends) - np.array(starts),
        }
    )
