"""Trains a classifier on each split's training side, and collects its costs for that split's tests."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from featqual.components.arrays import Array, Sequences, offsets_of
from featqual.components.base import Context
from featqual.components.classifiers import Classifier, Split, checked_costs
from featqual.components.errors import blame
from featqual.components.measures import overridden_after
from featqual.execution.workers import Workers
from featqual.scoring.error_rates import Costs, classifier_outcome
from featqual.scoring.outcome import Outcome
from featqual.scoring.scorer import Scorer, SplitFrames
from featqual.scoring.sweep import Sweep

Answer = TypeVar("Answer")


class TrainingScorer(Scorer[Classifier]):
    """Scores a classifier that has a `fit`."""

    bytes_per_cell = 24

    @cached_property
    def _costs(self) -> Costs:
        return Costs.empty(self.design.size, len(self.design.classes), slots=0)

    def add(self, frames: SplitFrames, workers: Workers) -> list[Sweep]:
        design = self.design
        splits = design.trainable(
            design.item_splits if frames.split is None else design.by_item(frames.split)
        )
        if not splits:
            return []
        sequences, instances = _as_one_list(frames, design.size)
        first_test = len(instances) - design.size
        codes = design.codes[instances]
        sequences.names = codes.id.tolist()

        # A worker gets all its splits at once, so that `cross_validate` can share work between them.
        trainings = []
        labels = codes.label.clip(min=0)  # an unknown word is in no training side, so any label serves
        for numbers in np.array_split(np.arange(len(splits)), min(workers.count, len(splits))):
            batch = [Split(splits[number].tests + first_test, splits[number].training) for number in numbers]
            train = partial(_cross_validate, self.measure, sequences, labels, batch)
            trainings.append((train, Context(codes.speaker.copy(), design.seed)))
        remaining_splits = iter(splits)
        for batch_costs in run_trainings(self.measure.name, trainings, len(trainings), workers):
            for costs in batch_costs:
                self._costs.values[next(remaining_splits).tests, :, 0] = costs
        return []

    def outcome(self) -> Outcome:
        return classifier_outcome(self._costs.of, self.design)

    def widening(self, outcome: Outcome) -> float:
        """Training matters most where there is little of it and the classes are hard.

        The numbers are fitted to the trials of `benchmarks.calibration`.
        """
        design = self.design.without_unknown
        share_in_a_fold = len(design.all_folds.tests) / design.fold_count / design.size
        hardness = min(1, outcome.error("multiclass").value / (1 - 1 / len(design.classes)))
        return float(self.measure.instability * (1 + hardness * (0.4 + 7 * share_in_a_fold)) ** 0.5)


def _as_one_list(frames: SplitFrames, count: int) -> tuple[Sequences, Array]:
    """The references, followed by the tests where those differ; and each sequence's instance."""
    instances = np.arange(count)
    references = frames.references.take(instances)
    if frames.tests is frames.references:
        return references, instances
    tests = frames.tests.take(instances)
    values = np.concatenate([references.values, tests.values])
    lengths = np.concatenate([references.lengths, tests.lengths])
    return Sequences(values, offsets_of(lengths)), np.tile(instances, 2)


def _cross_validate(
    classifier: Classifier, sequences: Sequences, labels: Array, splits: list[Split], context: Context
) -> list[Array]:
    """On a worker: for each split, the (tests, C) costs."""
    ids = np.array(sequences.names, object)
    class_count = labels.max() + 1
    with blame(classifier.name, "its training"):
        if overridden_after(classifier, "fit", "cross_validate"):
            answers = iter(Classifier.cross_validate(classifier, sequences, labels.copy(), splits, context))
        else:
            answers = iter(classifier.cross_validate(sequences, labels.copy(), splits, context))
    costs = []
    for split in splits:
        is_trained = np.bincount(labels[split.training], minlength=class_count) > 0
        with blame(classifier.name, f"the fold of {ids[split.tests[0]]}"):
            costs.append(checked_costs(classifier, next(answers), ids[split.tests], is_trained))
    return costs


def run_trainings(
    name: str, trainings: Iterable[tuple[Callable[[Context], Answer], Context]], count: int, workers: Workers
) -> Iterator[Answer]:
    """Call each of `count` picklable functions on its context, under one bar. Yields the answers in order."""
    shares_done = [0.0] * count

    def report(number: int, share: float) -> None:
        advance(share - shares_done[number])
        shares_done[number] = share

    def tasks() -> Iterator[Callable[[], Answer]]:
        for number, (train, context) in enumerate(trainings):
            if workers.local:  # a cluster's worker cannot reach the bar
                context = replace(context, progress=partial(report, number))
            yield partial(train, context)

    with workers.display.bar(f"Training {name}", count) as advance:
        for number, answer in enumerate(workers.stream(operator.call, tasks(), ahead=1)):
            report(number, 1)
            yield answer
