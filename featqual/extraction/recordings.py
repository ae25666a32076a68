"""Every frame of some recordings: what `kmeans` is fitted on, and what `extract` writes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from featqual.cache.spool import Spool, SpooledSequences, batches
from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of
from featqual.components.features import Frames
from featqual.components.kmeans import Codebook, training_frames
from featqual.components.table import Table
from featqual.execution.workers import Workers
from featqual.extraction.frames import cut


@dataclass(frozen=True)
class RecordingFrames:
    pieces: Table
    """A row for each recording, or each excerpt of a long one."""
    sequences: SequenceSource
    times: list[Array]

    def each(self, names: Collection[str]) -> Iterator[tuple[str, Frames]]:
        for name, rows in self.pieces.text("recording").groups().items():
            if name in names:
                times = np.concatenate([self.times[row] for row in rows.tolist()])
                yield name, Frames(self.sequences.take(rows).values, times)

    def cut(self, instances: Table, fewest_frames: int, spool: Spool) -> SequenceSource:
        spans = np.column_stack([instances.numbers("start"), instances.numbers("end")])
        rows, result = instances.text("recording").groups(), SpooledSequences(spool, len(instances))
        for name, frames in self.each(rows):
            result.put_runs(rows[name], *cut(frames, spans[rows[name]], fewest_frames))
        return result

    def training_frames(self, names: Collection[str], count: int) -> Array:
        """Those of the named recordings that `count` units are fitted on."""
        rows = np.flatnonzero(self.pieces.text("recording").among(names))
        wanted, first, found = training_frames(int(self.sequences.lengths[rows].sum()), count), 0, []
        for batch in batches(self.sequences, rows):
            values = self.sequences.take(batch).values
            found.append(values[wanted[slice(*wanted.searchsorted([first, first + len(values)]))] - first])
            first += len(values)
        return np.concatenate(found)


def quantised(source: SequenceSource, codebook: Codebook, workers: Workers) -> Sequences:
    values = (source.take(batch).values for batch in batches(source, np.arange(len(source.lengths))))
    units = np.concatenate(list(workers.stream(codebook.units, values, ahead=1)))
    return Sequences(units, offsets_of(source.lengths))
