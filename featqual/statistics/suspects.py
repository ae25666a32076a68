"""Instances whose labels look wrong, since the classifiers agree on another class."""

from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.scoring.outcome import InstanceScores


def suspects(scores: Sequence[InstanceScores], count: int) -> tuple[Array, Array, Array]:
    """Up to `count` instances that the results take for another class, the most certain first.

    Gives their indices, the class that most results take each for, and how many results do.
    """
    # These arrays are (results, instances). A margin is positive where a rival beats the instance's label.
    with np.errstate(invalid="ignore"):  # an untested instance has infinite costs
        margins = np.array(
            [np.where(result.is_tested, result.own - result.rival_cost, 0) for result in scores], float
        )
    # Each result has its own scale of cost, and none may outvote the rest with one huge margin.
    typical_margins = np.median(np.abs(margins), axis=1, keepdims=True)
    strengths = np.tanh(margins / np.maximum(2 * typical_margins, np.finfo(np.float32).tiny))
    mistaken_for = np.where(margins > 0, [result.rival for result in scores], -1)
    agreeing = np.array([(mistaken_for == classes).sum(axis=0) for classes in mistaken_for])
    votes = np.where(mistaken_for >= 0, agreeing, 0)

    most_votes = votes.max(axis=0)
    order = np.argsort(-(strengths.sum(axis=0) + most_votes / 2), kind="stable")
    instances = order[most_votes[order] > 0][:count]
    # The class is that of the result with the most votes, and among those the strongest.
    deciding_results = np.lexsort((strengths[:, instances], votes[:, instances]), axis=0)[-1]
    return instances, mistaken_for[deciding_results, instances], most_votes[instances]
