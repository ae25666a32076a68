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
"""The chance of any caution where the groups do not differ."""
LEAST_ACCURACY = 0.7
FEWEST_RECORDINGS = 4


class Trait(NamedTuple):
    """How one field of `Traits` is named, shown and compared."""

    name: str
    template: str
    least_gap: float | None
    """The smallest difference between medians that matters; None for a trait that is a category."""


TRAITS = (
    Trait("codec", "{}", None),
    Trait("original sample rate", "{} Hz", None),
    Trait("level", "{:.0f} dB", 11.0),
    Trait("DC offset", "{:.2f} times the RMS", 0.2),
    Trait("clipping", "{:.1f} % of samples", 0.3),
    Trait("padding", "{:.2f} s", 0.1),
)
"""In the order of the fields of `Traits`."""


class Confound(NamedTuple):
    """A group that one trait tells from the rest. The values are medians, or the commonest categories."""

    accuracy: float
    group: str
    group_value: object
    rest_value: object


def confound_cautions(traits: Sequence[Traits], recordings: Array, groups: Column, subject: str) -> list[str]:
    """A sentence for each trait that tells some groups from the rest.

    `recordings` and `groups` are each instance's: an index into `traits`, and a class or a side.
    `subject` starts the sentence, with `{}` for a group's name.
    """
    # A recording counts once in each group that it has instances of.
    pairs = np.unique(groups.codes.astype(np.int64) * len(traits) + recordings)
    group_codes, recordings = np.divmod(pairs, len(traits))
    members = Column(groups.names, group_codes).groups()
    cautions = []
    for trait, values in zip(TRAITS, zip(*traits, strict=True), strict=True):
        confounds = sorted(_confounds(np.array(values)[recordings], members, trait), reverse=True)
        if not confounds:
            continue
        worst = confounds[0]
        group_value, rest_value = map(trait.template.format, (worst.group_value, worst.rest_value))
        sentence = (
            f"{subject.format(worst.group)} differ from the rest in {trait.name} "
            f"({group_value} against {rest_value}), "
            f"which alone tells them apart {100 * worst.accuracy:.0f} % of the time"
        )
        if len(confounds) > 1 and len(members) > 2:  # of two groups, the second is just the rest
            sentence += f"; so do those of {listed((confound.group for confound in confounds[1:]), 5)}"
        cautions.append(sentence + ". The figures may reflect how they were recorded.")
    return cautions


def _confounds(values: Array, members: dict[str, Array], trait: Trait) -> Iterator[Confound]:
    """Each group whose values differ enough from the rest's, and beyond chance."""
    levels, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(levels) < 2 or (trait.least_gap and levels[-1] - levels[0] < trait.least_gap):
        return
    running_counts = np.cumsum(counts)
    for name, rows in members.items():
        group = np.sort(ranks[rows])
        rest_size = len(values) - len(group)
        if min(len(group), rest_size) < FEWEST_RECORDINGS:
            continue
        if trait.least_gap:
            group_level = group[len(group) // 2]
            # How many of the group, and of all, lie below each of its values, and then at or below each.
            in_group = np.r_[group.searchsorted(group), group.searchsorted(group, "right")]
            in_all = np.r_[running_counts[group] - counts[group], running_counts[group]]
        else:
            group_level = np.bincount(group).argmax()
            in_group = np.count_nonzero(group == group_level)
            in_all = counts[group_level]
        separation = np.abs(in_group / len(group) - (in_all - in_group) / rest_size).max()
        accuracy = (1 + separation) / 2
        if separation < _chance_separation(len(group), rest_size, len(members)) or accuracy < LEAST_ACCURACY:
            continue

        rest_counts = counts - np.bincount(group, minlength=len(counts))
        if trait.least_gap:
            rest_level = np.cumsum(rest_counts).searchsorted(rest_size / 2)
            differs = abs(levels[group_level] - levels[rest_level]) >= trait.least_gap
        else:
            rest_level = rest_counts.argmax()
            differs = group_level != rest_level
        if differs:
            yield Confound(accuracy, name, levels[group_level], levels[rest_level])


def _chance_separation(group_size: int, rest_size: int, group_count: int) -> float:
    """The Kolmogorov-Smirnov bound, with `FALSE_ALARMS` shared among all groups and traits."""
    tests = group_count * len(TRAITS)
    return min(math.sqrt(math.log(2 * tests / FALSE_ALARMS) / 2 * (1 / group_size + 1 / rest_size)), 1)
