"""Each instance's nearest references per class, and the errors that follow, with any one unit dropped."""

from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import DistanceClassifier
from featqual.scoring import loops
from featqual.scoring.design import Codes, Design
from featqual.scoring.outcome import Outcome, defined_mean, ratio


@dataclass(frozen=True)
class Offers:
    """(instances, classes, 2k): the smallest costs in order, and the unit that each came from."""

    costs: Array
    holders: Array

    @classmethod
    def empty(cls, instances: int, classes: int, k: int) -> "Offers":
        shape = instances, classes, 2 * k
        return cls(np.full(shape, np.inf), np.full(shape, loops.NO_UNIT, np.int32))


@dataclass(frozen=True)
class NearestReducer:
    classes: int
    k: int

    def wanted(self, rows: Codes, columns: Codes) -> Array:
        wanted: Array = rows.fold[:, None] != columns.fold
        if (rows.item >= 0).any():
            wanted &= np.where(rows.item < 0, -2, rows.item)[:, None] != columns.item
        return wanted

    def reduce(
        self, matrices: list[Array], wanted: Array, rows: Codes, columns: Codes, mirrored: bool
    ) -> tuple[Offers, Offers]:
        down, across = (
            Offers.empty(size, self.classes, self.k) for size in (len(rows.id), len(columns.id) * mirrored)
        )
        loops.offer_tile(
            matrices[0],
            wanted,
            rows.places,
            columns.places,
            down.costs,
            down.holders,
            across.costs,
            across.holders,
        )
        return down, across


class Nearest:
    """The tally of a distance classifier."""

    def __init__(self, classifier: DistanceClassifier, design: Design) -> None:
        self.components = [classifier]
        self.reducer = NearestReducer(len(design.classes), classifier.k)
        self.offers = Offers.empty(design.size, len(design.classes), classifier.k)

    def add(self, rows: Array, columns: Array, reduced: tuple[Offers, Offers]) -> None:
        for indices, new in zip((rows, columns), reduced, strict=True):
            loops.merge_offers(self.offers.costs, self.offers.holders, indices, new.costs, new.holders)


def errors(offers: Offers, design: Design) -> Outcome:
    """Pair and multi-class errors, each a mean over the classes and class pairs that could be tested."""
    classes, units, labels = len(design.classes), design.unit_count, design.codes.label
    costs = np.empty((design.size, classes))
    # For dropping a unit altogether and from the test side: sums and counts of the defined error rates.
    pair, multiclass = np.zeros((2, 2, 2, units + 1))
    directed, confusion = np.empty((2, classes, classes))
    room = np.empty(classes), np.full(units, -1)
    for own in range(classes):
        by_unit, changes = np.zeros((2, units + 1, 2, classes))  # the last row is for dropping nothing
        members = np.flatnonzero(labels == own)
        loops.count_errors(
            offers.costs, offers.holders, members, own, design.codes.unit, costs, by_unit, changes, *room
        )
        tested = by_unit.sum(axis=0) - by_unit
        wrong, tests = np.array([tested + changes, tested]).transpose(2, 0, 1, 3)
        rates = np.array([wrong / np.maximum(tests, 1), np.ones_like(tests)]) * (tests > 0)
        multiclass += rates[..., own]
        rates[..., own] = 0
        pair += rates.sum(axis=3)
        directed[own] = ratio(*rates[:, 0, -1])
        confusion[own] = _taken_for(costs[members], own)
    (full, tested), (multiclass_full, multiclass_tested) = ratio(*pair), ratio(*multiclass).clip(0, 1)
    return Outcome(
        full=full,
        tested=tested,
        pairs=defined_mean(np.array([directed, directed.T]), axis=0),
        left_out=np.array(design.size - round(confusion.sum())),
        multiclass_full=multiclass_full,
        multiclass_tested=multiclass_tested,
        confusion=confusion,
        costs=costs.astype(np.float32),
    )


def _taken_for(costs: Array, own: int) -> Array:
    """How many of one class's instances go to each class. Those with no reference or no rival go to none."""
    finite = np.isfinite(costs)
    costs = costs[finite[:, own] & (finite.sum(axis=1) > 1)]
    lowest = costs == costs.min(axis=1, keepdims=True)
    counts: Array = (1 / lowest.sum(axis=1)) @ lowest
    return counts
