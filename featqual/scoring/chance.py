"""The errors of features that know nothing of the classes.

An instance is never its own reference, so its class may have fewer references than its rivals do. In small
classes that lifts chance well above one half.
"""

from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.scoring.design import Design
from featqual.scoring.outcome import defined_mean, members_of, ratio, sum_and_count

NEGLIGIBLE = 0.01
FEWEST_SHUFFLES, MOST_SHUFFLES = 2, 8
SHUFFLED_INSTANCES = 8000
"""Shuffles are repeated until they have tested about this many."""


def chance_levels(design: Design) -> tuple[Array, Array | None]:
    """Two-class and multi-class chance: the usual 1/2 and 1 - 1/classes; then the nearest neighbour's.

    That is as likely to be one reference as another. Its levels are None where they are near the usual.
    """
    codes, classes, testable = design.codes, len(design.classes), design.testable
    if not testable.any():
        return np.full(2, np.nan), None
    references = np.array(
        [np.bincount(codes.label[each.training], minlength=classes) for each in design.fold_splits]
    )
    own, others = design.reference_counts
    pair, multiclass, usual = np.zeros(2), [], []
    for label, members in enumerate(members_of(np.where(testable, codes.label, -1), classes)):
        if not len(members):
            continue
        rivals = references[codes.fold[members]].astype(np.float32)
        rivals[:, label] = 0
        # What shared items bar is taken to fall evenly on the rivals.
        rivals *= (others[members] / np.maximum(rivals.sum(axis=1), 1))[:, None]
        rates = ratio((rivals / (rivals + own[members, None])).sum(axis=0), (rivals > 0).sum(axis=0))
        pair += sum_and_count(rates)
        multiclass.append(np.mean(others[members] / (own + others)[members]))
        usual.append(1 - 1 / (1 + np.count_nonzero(rates > 0)))
    levels = np.array([ratio(*pair), defined_mean(np.array(multiclass))])
    nominal = np.array([0.5, round(float(np.mean(usual)), 12)])
    return nominal, levels if (abs(levels - nominal) > NEGLIGIBLE).any() else None


@dataclass(frozen=True, eq=False)
class Shuffled:
    """A `SequenceSource` in which each instance has another's frames."""

    source: SequenceSource
    order: Array

    @property
    def lengths(self) -> Array:
        lengths: Array = self.source.lengths[self.order]
        return lengths

    @property
    def width(self) -> int:
        return self.source.width

    @property
    def discrete(self) -> bool:
        return self.source.discrete

    def take(self, indices: Array) -> Sequences:
        return self.source.take(self.order[indices])


def shuffles(design: Design) -> list[Array]:
    """Seeded orders of the instances that keep each in its fold."""
    random, fold = np.random.default_rng(design.seed), design.codes.fold
    places = np.argsort(np.argsort(fold, kind="stable"))
    count = np.clip(SHUFFLED_INSTANCES // design.size, FEWEST_SHUFFLES, MOST_SHUFFLES)
    return [np.lexsort((random.random(design.size), fold))[places] for _ in range(count)]
