"""States for discrete units: how often each unit occurs, with the streams taken as independent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from featqual import Array, Sequences
from featqual_hmm import loops
from featqual_hmm.frames import LabelledFrames, States

# A unit's probability mixes its shares of the state's frames, of the class's, and of all.
OF_STATE, OF_CLASS, OF_ALL = 0.2, 0.1, 0.7


class UnitFrames(LabelledFrames):
    """Counts are kept by entry: a unit together with a class that has it. So they grow with the frames."""

    def __init__(self, sequences: Sequences, labels: Array, order: Array, states: int) -> None:
        super().__init__(sequences, labels, order, states)
        self.known, units = np.unique(_across_streams(sequences.values[self.rows]), return_inverse=True)
        keys, self.entries = np.unique(
            units * self.classes + self.of_frames(self.labels)[:, None], return_inverse=True
        )
        self.entry_units, self.entry_labels = np.divmod(keys, self.classes)
        self.starts = self.entry_units.searchsorted(np.arange(len(self.known) + 1))

    def estimator(self, training: Array) -> Callable[[Array], States]:
        trained = self.of_frames(training)
        entries, labels = self.entries[trained], self.of_frames(self.labels)[trained]
        sizes = np.bincount(labels, minlength=self.classes)[self.entry_labels]
        in_class = np.bincount(entries.ravel(), minlength=len(sizes))
        in_all = np.bincount(self.entry_units, in_class)[self.entry_units]
        of_class, of_all = (in_class / sizes.clip(1))[:, None], (in_all.clip(1) / len(labels))[:, None]

        def estimate(path: Array) -> Categoricals:
            in_state = self._counted(entries, path[trained, None], len(sizes))
            state_sizes = self._counted(labels, path[trained], self.classes)[self.entry_labels]
            of_state = (in_state + of_class) / (state_sizes + 1)
            table = -np.log1p((OF_STATE * of_state + OF_CLASS * of_class) / (OF_ALL * of_all))
            return Categoricals(self, table)

        return estimate

    def _counted(self, rows: Array, path: Array, count: int) -> Array:
        """(count, states): how often each row meets each state."""
        places = (rows * self.states + path).ravel()
        return np.bincount(places, minlength=count * self.states).reshape(count, -1)


@dataclass(frozen=True)
class Categoricals:
    frames: UnitFrames
    table: Array
    """(entries, states) costs. A unit that a class lacks costs 0."""

    def own_costs(self) -> Array:
        costs = np.zeros((len(self.frames.entries), self.frames.states))
        for entries in self.frames.entries.T:
            costs += self.table.take(entries, axis=0)
        return costs

    def costs(self, values: Array) -> Array:
        frames, keys = self.frames, _across_streams(values)
        units = frames.known.searchsorted(keys)
        units[frames.known.take(units, mode="clip") != keys] = -1
        costs = np.zeros((len(values), frames.states, frames.classes))
        loops.add_entries(units, frames.starts, frames.entry_labels, self.table, costs)
        return costs


def _across_streams(units: Array) -> Array:
    """Renumber, so that no two streams have a number in common."""
    numbers: Array = units.astype(np.int64) * units.shape[1] + np.arange(units.shape[1])
    return numbers
