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
    Scale("clipping", "{:.1f} % of samples", 0.3),
    Scale("padding", "{:.2f} s", 0.1),
)


def confounds(described: Sequence[Traits], recordings: Array, groups: Column, subject: str) -> Iterator[str]:
    """A sentence for each trait that tells some groups from the rest.

    `recordings` and `groups` are each instance's: an index into `described`, and a class or a side.
    `subject` starts the sentence, with `{}` for a group's name.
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
            f"{subject.format(name)} differ from the rest in {scale.name} "
            f"({scale.form.format(own)} against {scale.form.format(rest)}), which alone tells them apart "
            f"{100 * accuracy:.0f} % of the time"
            + (f"; so do those of {listed(others, 5)}" if others else "")
            + ". The figures may reflect how they were recorded."
        )


def _distinct(
    values: Array, members: dict[str, Array], scale: Scale
) -> Iterator[tuple[float, str, object, object]]:
    """Each group that differs enough, and beyond chance: accuracy, name, its value and the rest's."""
    levels, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(levels) < 2 or (scale.least_gap and levels[-1] - levels[0] < scale.least_gap):
        return
    reached = np.cumsum(counts)
    for name, rows in members.items():
        own, others = np.sort(ranks[rows]), len(values) - len(rows)
        if min(len(own), others) < FEWEST_RECORDINGS:
            continue
        if scale.least_gap:
            mine = own[len(own) // 2]
            # How many of the group, and of all, lie below each of its values, and then at or below each.
            inside = np.r_[own.searchsorted(own), own.searchsorted(own, "right")]
            overall = np.r_[reached[own] - counts[own], reached[own]]
        else:
            mine = np.bincount(own).argmax()
            inside, overall = np.count_nonzero(own == mine), counts[mine]
        separation = np.abs(inside / len(own) - (overall - inside) / others).max()
        # The Kolmogorov-Smirnov bound, shared among all groups and traits.
        tests = len(members) * len(SCALES)
        chance = math.sqrt(math.log(2 * tests / FALSE_ALARMS) / 2 * (1 / len(own) + 1 / others))
        if separation < min(chance, 1) or (accuracy := (1 + separation) / 2) < LEAST_ACCURACY:
            continue
        rest = counts - np.bincount(own, minlength=len(counts))
        theirs = np.cumsum(rest).searchsorted(others / 2) if scale.least_gap else rest.argmax()
        if mine != theirs and (not scale.least_gap or abs(levels[mine] - levels[theirs]) >= scale.least_gap):
            yield accuracy, name, levels[mine], levels[theirs]
