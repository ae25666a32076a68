"""States for discrete units: how often each unit occurs, with the streams taken as independent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from featqual import Array, Sequences, Steps
from featqual_hmm import loops
from featqual_hmm.states import LabelledSteps, States

# A unit's probability mixes its shares of the state's steps, of the class's, and of all.
OF_STATE, OF_CLASS, OF_ALL = 0.2, 0.1, 0.7


class UnitSteps(LabelledSteps):
    """A step holds each unit's share of it.

    Counts are kept by entry: a unit together with a class that has it. So they grow with the frames.
    """

    def __init__(self, sequences: Sequences, labels: Array, order: Array, states: int, steps: int) -> None:
        super().__init__(labels, order, states, steps)
        ordered = sequences.take(order)
        self.known, units = np.unique(ordered.units_across_streams, return_inverse=True)
        keys, self.entries = np.unique(
            units * self.classes + self.labels.repeat(ordered.lengths)[:, None], return_inverse=True
        )
        self.entry_units, self.entry_labels = np.divmod(keys, self.classes)
        self.starts = self.entry_units.searchsorted(np.arange(len(self.known) + 1))
        self.overlaps = Steps(ordered, steps)
        self.shares = self.overlaps.shares
        self.step_of_overlap = np.arange(len(order) * steps).repeat(np.diff(self.overlaps.offsets))

    def estimator(self, training: Array) -> Callable[[Array], States]:
        trained = training[self.step_of_overlap // self.steps]
        entries, steps = self.entries[self.overlaps.frames[trained]], self.step_of_overlap[trained]
        shares = self.shares[trained].repeat(entries.shape[1])
        sizes = self.steps * np.bincount(self.labels[training], minlength=self.classes)
        in_class = np.bincount(entries.ravel(), shares, len(self.entry_labels))
        in_all = np.bincount(self.entry_units, in_class)[self.entry_units]
        of_class = (in_class / sizes[self.entry_labels].clip(1))[:, None]
        of_all = (np.where(in_all > 0, in_all, 1) / sizes.sum())[:, None]

        def estimate(paths: Array) -> Categoricals:
            in_state = self._counted(entries, paths.take(steps)[:, None], len(in_class), shares)
            state_sizes = self._counted(self.labels[training, None], paths[training], self.classes)
            of_state = (in_state + of_class) / (state_sizes[self.entry_labels] + 1)
            table = -np.log1p((OF_STATE * of_state + OF_CLASS * of_class) / (OF_ALL * of_all))
            return Categoricals(self, table)

        return estimate

    def _counted(self, rows: Array, states: Array, count: int, weights: Array | None = None) -> Array:
        """(count, states): how often each row meets each state."""
        places = (rows * self.states + states).ravel()
        return np.bincount(places, weights, count * self.states).reshape(count, -1)


@dataclass(frozen=True)
class Categoricals:
    steps: UnitSteps
    table: Array
    """(entries, states) costs. A unit that a class lacks costs 0."""

    def own_costs(self) -> tuple[Array, Array]:
        of_frames = np.zeros((len(self.steps.entries), self.steps.states))
        for entries in self.steps.entries.T:
            of_frames += self.table.take(entries, axis=0)
        costs, rows = self.steps.overlaps.means(of_frames)
        return costs, rows.reshape(-1, self.steps.steps)

    def costs(self, sequences: Sequences) -> tuple[Array, Array]:
        steps, keys = self.steps, sequences.units_across_streams
        overlaps = Steps(sequences, steps.steps)
        units = steps.known.searchsorted(keys)
        units[steps.known.take(units, mode="clip") != keys] = -1
        of_frames = np.zeros((len(units), steps.states, steps.classes))
        loops.add_entries(units, steps.starts, steps.entry_labels, self.table, of_frames)
        costs, rows = overlaps.means(of_frames.reshape(len(units), -1))
        return costs.reshape(-1, steps.states, steps.classes), rows.reshape(-1, steps.steps)
