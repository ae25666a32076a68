"""Hands each split's training side to whatever is trained: a classifier or a normaliser."""

import copy
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from featqual.components.arrays import Array, Sequences, SequenceSource, offsets_of
from featqual.components.base import Context
from featqual.components.classifiers import Classifier, Split, checked_costs
from featqual.components.errors import blame
from featqual.components.measures import overridden_after
from featqual.components.normalisers import Normaliser, checked_normaliser
from featqual.execution.workers import Workers
from featqual.scoring.design import Design
from featqual.scoring.error_rates import Costs

Answer = TypeVar("Answer")


def trainable(splits: Iterable[Split], design: Design) -> list[Split]:
    """The splits that have something to test, and two classes to learn from."""
    return [
        each for each in splits if len(each.tests) and len(np.unique(design.codes.label[each.training])) > 1
    ]


def fit_normalisers(
    normaliser: Normaliser, source: SequenceSource, splits: Sequence[Split], design: Design, workers: Workers
) -> list[Normaliser]:
    def task(number: int, context: Callable[[Array], Context]) -> partial[Normaliser]:
        training = splits[number].training
        labels = np.unique(design.codes.label[training], return_inverse=True)[1]
        return partial(_fit, normaliser, source.take(training), labels, context(training))

    return list(_train(normaliser.name, task, len(splits), design, workers))


def _fit(normaliser: Normaliser, sequences: Sequences, labels: Array, context: Context) -> Normaliser:
    with blame(normaliser.name, "its training"):
        # A copy, since a `fit` that keeps what it learns on `self` would leak it between splits.
        fitted = copy.deepcopy(normaliser).fit(sequences, labels, context)
        return checked_normaliser(normaliser, fitted)


def score_classifier(
    classifier: Classifier,
    tests: SequenceSource,
    references: SequenceSource,
    splits: Sequence[Split],
    design: Design,
    workers: Workers,
    costs: Costs,
) -> None:
    """Fill in the costs of each split's tests."""
    if not (splits := trainable(splits, design)):
        return
    everyone = np.arange(design.size)
    sequences, shift = references.take(everyone), 0
    if tests is not references:  # the tests then follow the references
        heard, shift = tests.take(everyone), design.size
        lengths = np.concatenate([sequences.lengths, heard.lengths])
        sequences = Sequences(np.concatenate([sequences.values, heard.values]), offsets_of(lengths))
        everyone = np.tile(everyone, 2)
    codes = design.codes[everyone]
    sequences.names = codes.id.tolist()
    batches = np.array_split(np.arange(len(splits)), min(workers.count, len(splits)))

    def task(number: int, context: Callable[[Array], Context]) -> partial[list[Array]]:
        batch = [Split(splits[each].tests + shift, splits[each].training) for each in batches[number]]
        return partial(_costs, classifier, sequences, codes.label, batch, context(everyone))

    for batch, answers in zip(
        batches, _train(classifier.name, task, len(batches), design, workers), strict=True
    ):
        for number, answer in zip(batch, answers, strict=True):
            costs.values[splits[number].tests, :, 0] = answer


def _costs(
    classifier: Classifier,
    sequences: Sequences,
    labels: Array,
    splits: list[Split],
    context: Context,
) -> list[Array]:
    ids = np.array(sequences.names, object)
    kind = Classifier if overridden_after(classifier, "fit", "cross_validate") else type(classifier)
    classes, found = labels.max() + 1, []
    with blame(classifier.name, "its training"):
        answers = iter(kind.cross_validate(classifier, sequences, labels.copy(), splits, context))
    for split in splits:
        with blame(classifier.name, f"the fold of {ids[split.tests[0]]}"):
            trained = np.bincount(labels[split.training], minlength=classes) > 0
            found.append(checked_costs(classifier, next(answers), ids[split.tests], trained))
    return found


def _train(
    name: str,
    task: Callable[[int, Callable[[Array], Context]], Callable[[], Answer]],
    count: int,
    design: Design,
    workers: Workers,
) -> Iterator[Answer]:
    """Run `count` picklable tasks under one bar. `task` gets a number, and the context of any instances."""
    shares = [0.0] * count

    def report(number: int, share: float) -> None:
        advance(share - shares[number])
        shares[number] = share

    def context(number: int, instances: Array) -> Context:
        known = design.codes.speaker[instances], design.seed
        return Context(*known, partial(report, number)) if workers.local else Context(*known)

    tasks = (task(number, partial(context, number)) for number in range(count))
    with workers.display.bar(f"Training {name}", count) as advance:
        for number, answer in enumerate(workers.stream(operator.call, tasks, ahead=1)):
            report(number, 1)
            yield answer
