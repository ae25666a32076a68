"""Classifiers that learn from the training side: probes, and distance classifiers with templates."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.classifiers import Classifier, DistanceClassifier
from featqual.components.errors import PluginError, blame
from featqual.execution.pool import Pool
from featqual.scoring.design import Codes, Design, Split
from featqual.scoring.nearest import Nearest, Offers, errors
from featqual.scoring.outcome import Outcome
from featqual.scoring.scope import Scope
from featqual.scoring.templates import pick_templates
from featqual.scoring.tiles import Side, sweep
from featqual.scoring.training import Lesson, require_finite, train, trainable


def rounds(scope: Scope, splits: list[Split], design: Design) -> list[list[Split]]:
    """The splits as they are; then, where the interval needs retraining, with each unit dropped."""
    if scope.split:
        return [[scope.split]]
    unit = design.codes.unit
    dropped = range(design.unit_count) if design.units == "groups" else ()
    return [
        splits,
        *(
            [
                Split(each.tests[unit[each.tests] != gone], each.training[unit[each.training] != gone])
                for each in splits
            ]
            for gone in dropped
        ),
    ]


def combined(offers: list[Offers], design: Design) -> Outcome:
    """The first round's outcome, with the other rounds' values as its replicates if there are any."""
    whole = errors(offers[0], design)
    full, multiclass_full = (
        np.append(np.full(design.unit_count, np.nan), each[-1])
        for each in (whole.full, whole.multiclass_full)
    )
    for unit, each in enumerate(offers[1:]):
        retrained = errors(each, design)
        full[unit], multiclass_full[unit] = retrained.full[-1], retrained.multiclass_full[-1]
    return replace(whole, full=full, multiclass_full=multiclass_full)


class Probe:
    """Scores a `Classifier`."""

    def __init__(self, classifier: Classifier, design: Design, pool: Pool) -> None:
        self.classifier, self.design, self.pool = classifier, design, pool
        self._offers: list[Offers] = []

    def visit(self, scope: Scope) -> None:
        design = self.design
        each_round = [trainable(splits, design) for splits in rounds(scope, design.item_splits, design)]
        self._offers = self._offers or [Offers.empty(design.size, len(design.classes), 1) for _ in each_round]
        targets = [
            (offers, split)
            for offers, splits in zip(self._offers, each_round, strict=True)
            for split in splits
        ]

        def task(copy: Classifier, lesson: Lesson, split: Split) -> partial[tuple[Array, Array]]:
            return partial(
                _costs, copy, lesson, scope.tests.source.take(split.tests), design.codes.id[split.tests]
            )

        splits = [split for _, split in targets]
        answers = train(self.classifier, scope.references.source, splits, design, self.pool, task=task)
        for (offers, split), (classes, costs) in zip(targets, answers, strict=True):
            offers.costs[split.tests[:, None], classes, 0] = costs

    def outcome(self) -> Outcome:
        return combined(
            self._offers or [Offers.empty(self.design.size, len(self.design.classes), 1)], self.design
        )


def _costs(classifier: Classifier, lesson: Lesson, tests: Sequences, ids: Array) -> tuple[Array, Array]:
    with blame(classifier.name, f"the fold of {ids[0]}"):
        costs = np.asarray(classifier.fit(lesson.sequences, lesson.labels, lesson.context)(tests), np.float64)
    if costs.shape != (expected := (len(ids), len(lesson.classes))):
        raise PluginError(
            f"{classifier.name} returned the wrong shape, {costs.shape} in place of {expected}, "
            f"for the fold of {ids[0]}."
        )
    return lesson.classes, require_finite(costs, classifier.name, ids)


@dataclass(frozen=True)
class WholeTiles:
    needs_other_folds: bool
    """False with two folds, where a training side is one fold."""

    def wanted(self, rows: Codes, columns: Codes) -> Array:
        wanted: Array = (rows.fold[:, None] == columns.fold) | self.needs_other_folds
        return wanted

    def reduce(
        self, matrices: list[Array], wanted: Array, rows: Codes, columns: Codes, mirrored: bool
    ) -> tuple[Array, bool]:
        return np.where(wanted, matrices[0], 0), mirrored


class ClassDistances:
    """The tally of all distances among one class's members."""

    def __init__(self, classifier: DistanceClassifier, members: Array, design: Design) -> None:
        self.components = [classifier]
        self.reducer = WholeTiles(design.fold_count > 2)
        self.members = members
        self._matrix = np.zeros((len(members), len(members)))

    def add(self, rows: Array, columns: Array, reduced: tuple[Array, bool]) -> None:
        values, mirrored = reduced
        down, across = self.members.searchsorted(rows), self.members.searchsorted(columns)
        self._matrix[np.ix_(down, across)] += values
        if mirrored:
            self._matrix[np.ix_(across, down)] += values.T

    def templates(self, training: Array, count: int) -> Array:
        among = np.flatnonzero(np.isin(self.members, training))
        chosen: Array = self.members[among[pick_templates(self._matrix[np.ix_(among, among)], count)]]
        return chosen


class Templates:
    """Scores a `DistanceClassifier` that keeps `count` templates of each class."""

    def __init__(self, classifier: DistanceClassifier, count: int, design: Design, pool: Pool) -> None:
        self.classifier, self.count, self.design, self.pool = classifier, count, design, pool
        self._tallies = [Nearest(classifier, design)]

    def visit(self, scope: Scope) -> None:
        design, references = self.design, scope.references
        each_round = rounds(scope, design.fold_splits, design)
        self._tallies += [Nearest(self.classifier, design) for _ in each_round[len(self._tallies) :]]
        targets = [
            (tally, split)
            for tally, splits in zip(self._tallies, each_round, strict=True)
            for split in splits
        ]
        chosen: list[list[Array]] = [[] for _ in targets]
        with self.pool.display.bar("Templates", len(design.classes) + len(targets)) as advance:
            for label in range(len(design.classes)):
                members = references.indices[design.codes.label[references.indices] == label]
                distances, side = (
                    ClassDistances(self.classifier, members, design),
                    Side(references.source, members),
                )
                sweep(side, side, [distances], design.codes, self.pool, by_fold=design.fold_count == 2)
                for templates, (_, split) in zip(chosen, targets, strict=True):
                    templates.append(distances.templates(split.training, self.count))
                advance(1)
            for templates, (tally, split) in zip(chosen, targets, strict=True):
                kept = Side(references.source, np.concatenate(templates))
                sweep(Side(scope.tests.source, split.tests), kept, [tally], design.codes, self.pool)
                advance(1)

    def outcome(self) -> Outcome:
        return combined([tally.offers for tally in self._tallies], self.design)
