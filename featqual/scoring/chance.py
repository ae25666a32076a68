"""The errors of features that know nothing of the classes.

An instance is never its own reference, so its class may have fewer references than its rivals do. In small
classes that lifts chance well above one half.
"""

import math
from collections.abc import Iterator

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind
from featqual.scoring.design import Design
from featqual.scoring.normalising import FramesByFold
from featqual.scoring.outcome import INSTANCE_ERRORS, defined_mean, members_of, ratio, sum_and_count
from featqual.scoring.scorer import Reordered

Levels = dict[ErrorKind, float]
"""The chance level of each kind of error."""

NEGLIGIBLE = 0.01
"""Where chance is within this of the usual level, the usual level is stated."""
FEWEST_SHUFFLES, MOST_SHUFFLES = 2, 8
SHUFFLED_INSTANCES = 8000
"""Shuffles are repeated until they have tested about this many."""


def chance_levels(design: Design) -> tuple[Levels, Levels | None]:
    """The usual levels, 1/2 and 1 - 1/classes; and a nearest neighbour's, or None if they are near the usual.

    By chance, the nearest neighbour is as likely to be one reference as another.
    """
    codes, class_count, testable = design.codes, len(design.classes), design.testable
    if not testable.any():
        return dict.fromkeys(INSTANCE_ERRORS, math.nan), None
    references_by_fold = np.array(
        [np.bincount(codes.label[split.training], minlength=class_count) for split in design.fold_splits]
    )
    of_own_class, of_other_classes = design.reference_counts
    pair_sum_and_count = np.zeros(2)
    multiclass_levels = []
    usual_multiclass_levels = []
    for label, members in enumerate(members_of(np.where(testable, codes.label, -1), class_count)):
        if not len(members):
            continue
        own, others = of_own_class[members], of_other_classes[members]
        # (members, C): the references of each rival. Those that shared items bar are taken to fall evenly.
        rivals = references_by_fold[codes.fold[members]].astype(np.float32)
        rivals[:, label] = 0
        rivals *= (others / np.maximum(rivals.sum(axis=1), 1))[:, None]
        pair_levels = ratio((rivals / (rivals + own[:, None])).sum(axis=0), (rivals > 0).sum(axis=0))
        pair_sum_and_count += sum_and_count(pair_levels)
        multiclass_levels.append(np.mean(others / (own + others)))
        usual_multiclass_levels.append(1 - 1 / (1 + np.count_nonzero(pair_levels > 0)))

    usual: Levels = {"pair": 0.5, "multiclass": round(float(np.mean(usual_multiclass_levels)), 12)}
    nearest_neighbour: Levels = {
        "pair": float(ratio(*pair_sum_and_count)),
        "multiclass": float(defined_mean(np.array(multiclass_levels))),
    }
    differs = any(abs(nearest_neighbour[kind] - usual[kind]) > NEGLIGIBLE for kind in usual)
    return usual, nearest_neighbour if differs else None


def shuffles(design: Design) -> list[Array]:
    """Seeded orders of the instances that keep each in its fold, and unknown words among themselves."""
    random = np.random.default_rng(design.seed)
    fold = np.where(design.is_unknown, -2, design.codes.fold)
    ranks_by_fold = np.argsort(np.argsort(fold, kind="stable"))
    orders = []
    for _ in range(np.clip(SHUFFLED_INSTANCES // design.size, FEWEST_SHUFFLES, MOST_SHUFFLES)):
        by_fold_then_at_random = np.lexsort((random.random(design.size), fold))
        orders.append(by_fold_then_at_random[ranks_by_fold])
    return orders


def shuffled_sources(sources: FramesByFold, design: Design) -> Iterator[FramesByFold]:
    """The sources in each of the orders of `shuffles`."""
    for order in shuffles(design):
        # Tests and references that were one object stay one.
        shuffled = {id(source): Reordered(source, order) for sides in sources for source in sides}
        yield [(shuffled[id(tests)], shuffled[id(references)]) for tests, references in sources]
