"""Instances whose labels look wrong, since the classifiers agree on another class."""

from collections.abc import Sequence

import numpy as np

from featqual.components.arrays import Array
from featqual.scoring.outcome import InstanceScores

NEIGHBOURS_WEIGHT = 2
"""How much an instance's neighbours count, beside all the classifiers together."""
LARGEST_STRENGTH = 4
"""In typical margins. No result may outvote the rest with one huge margin."""


def doubts(scores: Sequence[InstanceScores]) -> Array:
    """(n,): how strongly the results prefer another class to each instance's label; -inf where none does."""
    strengths = np.array([_strengths(result.margins) for result in scores])
    return np.where((strengths > 0).any(axis=0), strengths.mean(axis=0), -np.inf)


def suspects(
    scores: Sequence[InstanceScores], neighbour_margins: Array, count: int
) -> tuple[Array, Array, Array]:
    """Up to `count` instances that some result takes for another class, the most certain first.

    Gives their indices, the class that most results take each for, and how many results do.
    """
    certainty = doubts(scores)
    examined = ~np.isnan(neighbour_margins)
    if examined.any():
        of_examined = _strengths(neighbour_margins[examined])
        of_neighbours = np.full(len(examined), np.median(of_examined))
        of_neighbours[examined] = of_examined
        certainty += NEIGHBOURS_WEIGHT * of_neighbours
    order = np.argsort(-certainty, kind="stable")
    instances = order[np.isfinite(certainty[order])][:count]

    # These arrays are (results, suspects).
    strengths = np.array([_strengths(result.margins)[instances] for result in scores])
    mistaken_for = np.where(strengths > 0, [result.rival[instances] for result in scores], -1)
    agreeing = np.array([(mistaken_for == classes).sum(axis=0) for classes in mistaken_for])
    votes = np.where(mistaken_for >= 0, agreeing, 0)
    # The class is that of the result with the most votes, and among those the strongest.
    deciding_results = np.lexsort((strengths, votes), axis=0)[-1]
    return instances, mistaken_for[deciding_results, np.arange(len(instances))], votes.max(axis=0)


def _strengths(margins: Array) -> Array:
    """The margins as multiples of a typical one, since each result has its own scale of cost."""
    sizes = np.abs(margins[margins != 0])
    typical = np.median(sizes) if len(sizes) else 1
    strengths: Array = LARGEST_STRENGTH * np.tanh(margins / typical / LARGEST_STRENGTH)
    return strengths
