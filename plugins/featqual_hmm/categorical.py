"""States for discrete units: how often each unit occurs, with the streams taken as independent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from featqual import Array, Sequences, Steps
from featqual_hmm import loops
from featqual_hmm.states import LabelledSteps, States

# A unit's probability mixes its shares of the state's steps, of the class's, and of all.
STATE_WEIGHT = 0.2
CLASS_WEIGHT = 0.1
OVERALL_WEIGHT = 0.7


class UnitSteps(LabelledSteps):
    """Steps of discrete units. A step holds each unit's share of it.

    Counts are kept by *entry*: a unit together with a class that has it. So their number grows with the
    frames, and not with units times classes.
    """

    def __init__(
        self, sequences: Sequences, labels: Array, order: Array, state_count: int, step_count: int
    ) -> None:
        super().__init__(labels, order, state_count, step_count)
        ordered = sequences.take(order)
        self.known_units, units = np.unique(ordered.units_across_streams, return_inverse=True)
        frame_labels = self.labels.repeat(ordered.lengths)
        keys, entries = np.unique(units * self.class_count + frame_labels[:, None], return_inverse=True)
        self.entries = entries
        """(frames, streams): the entry of each unit."""
        self.entry_units, self.entry_labels = np.divmod(keys, self.class_count)
        self.entry_starts = self.entry_units.searchsorted(np.arange(len(self.known_units) + 1))
        """Where each known unit's entries start, then where the last one's end."""
        self.steps = Steps(ordered, step_count)
        self._shares = self.steps.shares
        self._step_of_overlap = np.arange(len(order) * step_count).repeat(np.diff(self.steps.offsets))

    def estimator(self, training: Array) -> Callable[[Array], States]:
        overlaps = training[self._step_of_overlap // self.step_count]
        entries = self.entries[self.steps.frames[overlaps]]
        steps = self._step_of_overlap[overlaps]
        shares = self._shares[overlaps].repeat(entries.shape[1])
        entry_count = len(self.entry_labels)

        # For each entry: how many steps its unit fills, and then what share of the steps that is.
        in_class = np.bincount(entries.ravel(), shares, entry_count)
        in_all = np.bincount(self.entry_units, in_class)[self.entry_units]
        class_sizes = self.step_count * np.bincount(self.labels[training], minlength=self.class_count)
        of_class = (in_class / class_sizes[self.entry_labels].clip(1))[:, None]
        of_all = (np.where(in_all > 0, in_all, 1) / class_sizes.sum())[:, None]

        def estimate(paths: Array) -> Categoricals:
            in_state = self._count_by_state(entries, paths.take(steps)[:, None], entry_count, shares)
            state_sizes = self._count_by_state(self.labels[training, None], paths[training], self.class_count)
            # Each state gets one more step, filled like its class, so that none is empty.
            of_state = (in_state + of_class) / (state_sizes[self.entry_labels] + 1)
            ratios = (STATE_WEIGHT * of_state + CLASS_WEIGHT * of_class) / (OVERALL_WEIGHT * of_all)
            return Categoricals(self, -np.log1p(ratios))

        return estimate

    def _count_by_state(self, codes: Array, states: Array, count: int, weights: Array | None = None) -> Array:
        """(count, states): how often each code below `count` meets each state."""
        places = (codes * self.state_count + states).ravel()
        return np.bincount(places, weights, count * self.state_count).reshape(count, -1)


@dataclass(frozen=True)
class Categoricals:
    """The `States` fitted to `UnitSteps`."""

    labelled: UnitSteps
    entry_costs: Array
    """(entries, states). A unit that a class lacks costs 0."""

    def training_costs(self) -> tuple[Array, Array]:
        """See `States`."""
        labelled = self.labelled
        frame_costs = np.zeros((len(labelled.entries), labelled.state_count))
        for stream in labelled.entries.T:
            frame_costs += self.entry_costs.take(stream, axis=0)
        costs, rows = labelled.steps.means(frame_costs)
        return costs, rows.reshape(-1, labelled.step_count)

    def costs(self, sequences: Sequences) -> tuple[Array, Array]:
        """See `States`."""
        labelled = self.labelled
        steps = Steps(sequences, labelled.step_count)
        given_units = sequences.units_across_streams
        units = labelled.known_units.searchsorted(given_units)
        units[labelled.known_units.take(units, mode="clip") != given_units] = -1
        shape = labelled.state_count, labelled.class_count
        frame_costs = np.zeros((len(units), *shape))
        loops.add_entries(units, labelled.entry_starts, labelled.entry_labels, self.entry_costs, frame_costs)
        costs, rows = steps.means(frame_costs.reshape(len(units), -1))
        return costs.reshape(-1, *shape), rows.reshape(-1, labelled.step_count)
