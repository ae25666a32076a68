"""How much a frame's unit tells of its label, as in HuBERT (Hsu et al. 2021)."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import featqual
from featqual import Array, InputError, Score, Trial, option
from featqual_units.counts import Groups, ratios, renumbered

SHUFFLES = 5


@dataclass(frozen=True)
class LabelMetric(featqual.CorpusMetric):
    """A metric of one stream of units against the frames' labels, with chance found by shuffling."""

    reads = "units"
    covers = "labelled"
    higher_is_better = True
    is_share = True
    stream: int = option(1, "which stream of units to score; 1 is the first", minimum=1)

    @abstractmethod
    def values(self, labels: Array, units: Array, groups: Groups) -> Array:
        """From a label and a unit for each frame: the value without each group, then with all."""

    def score(self, trial: Trial) -> float:
        return self.estimate(trial).value

    def estimate(self, trial: Trial) -> Score:
        if self.stream > trial.tests.width:
            raise InputError(
                f"{self.name}:stream={self.stream} asks for more streams than the {trial.tests.width} "
                "of these units. The first is stream=1."
            )
        sequences = trial.tests.take(trial.members)
        labels = trial.labels[trial.members]
        lengths = sequences.lengths
        units = renumbered(sequences.values[:, self.stream - 1])
        values = self.values(labels.repeat(lengths), units, Groups.of_frames(trial))
        # Whole instances change labels, since an instance's frames repeat their units by chance too.
        rng = np.random.default_rng(trial.seed)
        no_groups = Groups(np.full(len(units), -1), 0)
        shuffles = [rng.permutation(labels) for _ in range(SHUFFLES)]
        chance = np.mean([self.values(shuffled.repeat(lengths), units, no_groups) for shuffled in shuffles])
        return Score(float(values[-1]), values[:-1], chance=float(chance))


@dataclass(frozen=True)
class Pnmi(LabelMetric):
    """Phone-normalised mutual information: the share of the labels' entropy that the units explain."""

    name = "pnmi"

    def values(self, labels: Array, units: Array, groups: Groups) -> Array:
        label_entropy = groups.entropies(labels)
        information = label_entropy + groups.entropies(units) - groups.entropies(renumbered(units, labels))
        shares: Array = (information / np.where(label_entropy > 1e-9, label_entropy, np.nan)).clip(0, 1)
        return shares


@dataclass(frozen=True)
class Purity(LabelMetric):
    """Phone purity: the share of frames that have the commonest label of their unit."""

    name = "purity"

    def values(self, labels: Array, units: Array, groups: Groups) -> Array:
        cells = renumbered(units, labels)  # a unit with a label, numbered unit by unit
        overall = np.bincount(cells)
        unit_of_cell = units[np.unique(cells, return_index=True)[1]]
        unit_starts = np.unique(unit_of_cell, return_index=True)[1]
        pair_groups, pair_cells, pair_counts = groups.counts(cells)
        # One group more than there are, which drops nothing and so gives the value with all.
        group_bounds = pair_groups.codes.searchsorted(np.arange(groups.number + 2))
        commonest = []
        for start, stop in pairwise(group_bounds):
            remaining = overall.copy()
            remaining[pair_cells[start:stop]] -= pair_counts[start:stop]
            commonest.append(np.maximum.reduceat(remaining, unit_starts).sum())
        return ratios(np.array(commonest), groups.totals())
