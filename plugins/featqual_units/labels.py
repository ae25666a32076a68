"""How much a frame's unit tells of its label, as in HuBERT (Hsu et al. 2021)."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

import featqual
from featqual import Array, InputError, Score, Trial, option
from featqual_units.counts import Groups, renumbered

SHUFFLES = 5


@dataclass(frozen=True)
class LabelMetric(featqual.CorpusMetric):
    reads = "units"
    covers = "labelled"
    higher_is_better = is_share = True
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
        sequences, labels = trial.tests.take(trial.members), trial.labels[trial.members]
        units, lengths = renumbered(sequences.values[:, self.stream - 1]), sequences.lengths
        values = self.values(labels.repeat(lengths), units, Groups.of_frames(trial))
        # Whole instances change labels, since an instance's frames repeat their units by chance too.
        rng, no_groups = np.random.default_rng(trial.seed), Groups(np.full(len(units), -1), 0)
        shuffled = [rng.permutation(labels) for _ in range(SHUFFLES)]
        chance = np.mean([self.values(each.repeat(lengths), units, no_groups) for each in shuffled])
        return Score(float(values[-1]), values[:-1], chance=float(chance))


@dataclass(frozen=True)
class Pnmi(LabelMetric):
    """Phone-normalised mutual information: the share of the labels' entropy that the units explain."""

    name = "pnmi"

    def values(self, labels: Array, units: Array, groups: Groups) -> Array:
        label, unit, joint = map(groups.entropies, (labels, units, renumbered(units, labels)))
        shares: Array = ((label + unit - joint) / np.where(label > 1e-9, label, np.nan)).clip(0, 1)
        return shares


@dataclass(frozen=True)
class Purity(LabelMetric):
    """Phone purity: the share of frames that have the commonest label of their unit."""

    name = "purity"

    def values(self, labels: Array, units: Array, groups: Groups) -> Array:
        cells = renumbered(units, labels)
        whole, (owners, own, counts) = np.bincount(cells), groups.counts(cells)
        starts = np.unique(units[np.unique(cells, return_index=True)[1]], return_index=True)[1]
        bounds, right = owners.codes.searchsorted(np.arange(groups.number + 2)), []
        for part in map(slice, bounds, bounds[1:]):
            left = whole.copy()
            left[own[part]] -= counts[part]
            right.append(np.maximum.reduceat(left, starts).sum())
        frames = groups.totals()
        shares: Array = right / np.where(frames > 0, frames, np.nan)
        return shares
