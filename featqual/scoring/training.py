"""Hands each split's training side to whatever is trained."""

import copy
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.base import Component, Context
from featqual.components.errors import PluginError
from featqual.execution.pool import Pool
from featqual.scoring.design import Design, Split

Answer = TypeVar("Answer")
Learner = TypeVar("Learner", bound=Component)


@dataclass(frozen=True)
class Lesson:
    """One split's training side, as `fit` takes it."""

    sequences: Sequences
    classes: Array
    """The classes that it has. `labels` index into these."""
    labels: Array
    context: Context


def trainable(splits: Iterable[Split], design: Design) -> list[Split]:
    """The splits that have something to test, and two classes to learn from."""
    return [
        each for each in splits if len(each.tests) and len(np.unique(design.codes.label[each.training])) > 1
    ]


def train(
    learner: Learner,
    source: SequenceSource,
    splits: Sequence[Split],
    design: Design,
    pool: Pool,
    *,
    task: Callable[[Learner, Lesson, Split], Callable[[], Answer]],
) -> Iterator[Answer]:
    """Run each split's picklable task, under one progress bar."""
    shares = [0.0] * len(splits)

    def report(number: int, share: float) -> None:
        advance(share - shares[number])
        shares[number] = share

    def tasks() -> Iterator[Callable[[], Answer]]:
        for number, split in enumerate(splits):
            classes, labels = np.unique(design.codes.label[split.training], return_inverse=True)
            context = Context(design.codes.speaker[split.training], design.seed)
            if pool.local:
                context = replace(context, progress=partial(report, number))
            # A copy, since a `fit` that keeps what it learns on `self` would leak it between splits.
            yield task(
                copy.deepcopy(learner), Lesson(source.take(split.training), classes, labels, context), split
            )

    with pool.display.bar(f"Training {learner.name}", len(splits)) as advance:
        for number, answer in enumerate(pool.stream(operator.call, tasks(), ahead=1)):
            report(number, 1)
            yield answer


def require_finite(values: Array, name: str, ids: Array) -> Array:
    """Blame the component if the values of any instance, along the first axis, are not all finite."""
    finite = np.isfinite(values).reshape(len(ids), -1).all(axis=1)
    if not finite.all():
        raise PluginError(f"{name} returned NaN or infinity for {ids[finite.argmin()]}.")
    return values
