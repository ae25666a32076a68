"""Cautions about classes, or sides of a split, that differ in their files as well as in their speech."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.check.scan import Traits

FALSE_ALARMS = 0.01
LEAST_ACCURACY = 0.7
FEWEST_RECORDINGS = 4


class Scale(NamedTuple):
    name: str
    form: str
    least_gap: float | None
    """The smallest difference between medians that matters; None for a trait that is a category."""


SCALES = (
    Scale("codec", "{}", None),
    Scale("original sample rate", "{} Hz", None),
    Scale("level", "{:.0f} dB", 11.0),
    Scale("DC offset", "{:.2f} times the RMS", 0.2),
    Scale("clipping", "{:.1%} of samples", 0.003),
    Scale("padding", "{:.2f} s", 0.1),
)


def confounds(described: Sequence[Traits], recordings: Array, groups: Column, noun: str) -> Iterator[str]:
    """A sentence for each trait that tells some groups from the rest.

    `recordings` and `groups` are each instance's: an index into `described`, and a class or a side.
    """
    pairs = np.unique(groups.codes.astype(np.int64) * len(described) + recordings)
    members = Column(groups.names, pairs // len(described)).groups()
    for scale, column in zip(SCALES, zip(*described, strict=True), strict=True):
        values = np.array(column)[pairs % len(described)]
        found = sorted(_distinct(values, members, scale), reverse=True)
        if not found:
            continue
        accuracy, name, own, rest = found[0]
        others = list(dict.fromkeys(each[1] for each in found if each[1] != name and len(members) > 2))
        yield (
            f"The recordings of the {noun} {name} differ from the rest in {scale.name} "
            f"({scale.form.format(own)} against {scale.form.format(rest)}), which alone tells them apart "
            f"{accuracy:.0%} of the time"
            + (f"; so do those of {listed(others, 5)}" if others else "")
            + ". The figures may reflect how they were recorded."
        )


def _distinct(
    values: Array, members: dict[str, Array], scale: Scale
) -> Iterator[tuple[float, str, object, object]]:
    """Each group that differs enough, and beyond chance: accuracy, name, its value and the rest's."""
    categories = None
    if scale.least_gap is None:
        categories, values = np.unique(values, return_inverse=True)
    gap, middle = scale.least_gap or 1, _typical(values, categories)
    if np.ptp(values) < gap:
        return
    for name, rows in members.items():
        own = values[rows]
        if abs(_typical(own, categories) - middle) < gap / 2 or not 0 < len(own) < len(values):
            continue
        rest = np.delete(values, rows)
        mine, theirs = _typical(own, categories), _typical(rest, categories)
        separation = _separation(own, rest) if categories is None else _separation(own == mine, rest == mine)
        # The Kolmogorov-Smirnov bound, shared among all groups and traits.
        tests = len(members) * len(SCALES)
        chance = math.sqrt(math.log(2 * tests / FALSE_ALARMS) / 2 * (1 / len(own) + 1 / len(rest)))
        sure = separation >= min(chance, 1) and min(len(own), len(rest)) >= FEWEST_RECORDINGS
        if sure and abs(mine - theirs) >= gap and (1 + separation) / 2 >= LEAST_ACCURACY:
            shown = (mine, theirs) if categories is None else categories[[int(mine), int(theirs)]]
            yield (1 + separation) / 2, name, shown[0], shown[1]


def _typical(values: Array, categories: Array | None) -> float:
    return float(np.sort(values)[len(values) // 2] if categories is None else np.bincount(values).argmax())


def _separation(own: Array, rest: Array) -> float:
    """The largest difference between the shares of two sets that lie at or below one threshold."""
    thresholds = np.concatenate([own, rest])
    below = [np.sort(each).searchsorted(thresholds, "right") / len(each) for each in (own, rest)]
    return float(np.abs(below[0] - below[1]).max())
