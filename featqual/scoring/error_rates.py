"""From each instance's cost for each class to the errors, with any one jackknife group dropped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind
from featqual.scoring import loops
from featqual.scoring.design import Design
from featqual.scoring.detection import detect
from featqual.scoring.loops import RIGHT, TIED, UNTESTED, WRONG
from featqual.scoring.outcome import (
    TEST_SIDE_WIDENING,
    InstanceScores,
    Jackknife,
    Outcome,
    matrix_type,
    members_of,
    ratio,
    sum_and_count,
)

MOST_COSTS_KEPT = 1 << 21
"""An outcome keeps all its costs only up to this many, unless the verdict rests on detection."""
DETECTION_WIDENING = 1.25
"""On standard errors, since thresholds and slopes rest on few instances. See `benchmarks.calibration`."""


@dataclass(frozen=True)
class Costs:
    """Each instance's cost for each class, and what it would be without each group that it rests on."""

    values: Array
    """(n, C, 1 + slots): the cost, then the cost without each of `groups`. Infinite with no reference."""
    groups: Array
    """(n, C, slots): no group twice, and -1 in the slots that are not needed."""

    @classmethod
    def empty(cls, instance_count: int, class_count: int, *, slots: int) -> "Costs":
        """Infinite costs, each with room for `slots` groups."""
        shape = instance_count, class_count
        return cls(np.full((*shape, 1 + slots), np.inf), np.full((*shape, slots), -1, np.int32))

    def of(self, members: Array) -> "Costs":
        """The costs of these instances."""
        return Costs(self.values[members], self.groups[members])


def mean_of_nearest(distances: Array, k: int) -> Array:
    """Along the last axis: the mean of the k smallest, or of as many as are finite; infinite if none is."""
    nearest = np.sort(distances, axis=-1)[..., :k]
    finite = np.isfinite(nearest)
    count = finite.sum(axis=-1)
    return np.where(count > 0, nearest.sum(axis=-1, where=finite) / np.maximum(count, 1), np.inf)


def classifier_outcome(costs_of: Callable[[Array], Costs], design: Design) -> Outcome:
    """Every kind of error, as a mean over the classes or class pairs that could be tested.

    `costs_of` is asked for one class's members at a time. Time is in proportion to instances times classes.
    """
    codes, class_count = design.codes, len(design.classes)
    dropped_altogether = _ErrorSums(design.group_count, class_count)
    dropped_from_tests = _ErrorSums(design.group_count, class_count)
    directed_errors = np.zeros((class_count, class_count), matrix_type(class_count))
    confusion = np.zeros_like(directed_errors)
    all_costs = np.empty((design.size, class_count), np.float32)

    by_class = members_of(codes.label, class_count)
    scores_by_class = []
    for label, members in enumerate(by_class):
        costs = costs_of(members)
        class_costs = np.ascontiguousarray(costs.values[:, :, 0])
        all_costs[members] = class_costs
        scores = InstanceScores.of(class_costs, codes.label[members])
        scores_by_class.append(scores)
        confusion[label] = _confusion_row(class_costs[scores.is_tested])

        contests = _Contests.of(class_costs, label)
        pair_errors = contests.pair_errors()
        directed_errors[label] = pair_errors
        sums = np.array([*sum_and_count(pair_errors), *sum_and_count(scores.multiclass_error)])
        dropped_altogether.add_class(contests, sums, codes.group[members], costs)
        # A group that is dropped from the test side alone changes no cost.
        fixed_costs = Costs(costs.values, np.empty((len(members), class_count, 0), np.int32))
        dropped_from_tests.add_class(contests, sums, codes.group[members], fixed_costs)

    unknown = np.flatnonzero(design.is_unknown)
    of_unknown = costs_of(unknown)
    all_costs[unknown] = of_unknown.values[:, :, 0]
    scores_by_class.append(InstanceScores.of(all_costs[unknown], codes.label[unknown]))
    scores = _in_instance_order(scores_by_class, [*by_class, unknown])

    full, tested = dropped_altogether.errors(), dropped_from_tests.errors()
    other_errors: dict[ErrorKind, Jackknife] = {
        "multiclass": Jackknife(full["multiclass"], tested["multiclass"])
    }
    detected = detect(all_costs, codes.label, codes.group, design.group_count, design.detection)
    # Detection drops a group from the test side alone, even where the other errors drop its references too.
    widening = DETECTION_WIDENING * (TEST_SIDE_WIDENING if of_unknown.groups.shape[2] else 1)
    for kind, values in detected.errors.items():
        error = Jackknife(values, values, design.detection.chance[kind])
        other_errors[kind] = error.widened(widening, np.ones(design.group_count, bool))
    return Outcome(
        full["pair"],
        tested["pair"],
        other_errors=other_errors,
        # The mean of the two directions, or the one that is defined.
        pairs=(np.fmin(directed_errors, directed_errors.T) + np.fmax(directed_errors, directed_errors.T)) / 2,
        left_out=int(np.count_nonzero((codes.fold >= 0) & ~scores.is_tested & ~design.is_unknown)),
        confusion=confusion,
        costs=all_costs if keeps_costs(design) else np.empty(0, np.float32),
        scores=scores,
        curve=detected.curve,
        target_count=detected.target_count,
    )


def keeps_costs(design: Design) -> bool:
    """Whether an outcome holds every instance's cost for every class."""
    return design.detection.decides or design.size * len(design.classes) <= MOST_COSTS_KEPT


@dataclass(frozen=True)
class _Contests:
    """The members of one class, each with its own class set against each rival."""

    label: int
    results: Array
    """(members, C): `RIGHT`, `TIED`, `WRONG` or `UNTESTED`."""
    counts_by_rival: Array
    """(C, 4): how often each result occurs."""
    counts_by_member: Array
    """(members, 4)."""

    @classmethod
    def of(cls, costs: Array, label: int) -> "_Contests":
        own_costs = costs[:, label, None]
        results = np.full(costs.shape, RIGHT, np.int8)
        np.putmask(results, costs == own_costs, TIED)
        np.putmask(results, costs < own_costs, WRONG)
        np.putmask(results, ~(np.isfinite(costs) & np.isfinite(own_costs)), UNTESTED)
        results[:, label] = UNTESTED
        occurs = results == np.array([UNTESTED, RIGHT, TIED, WRONG], np.int8)[:, None, None]
        return cls(label, results, occurs.sum(axis=1).T.copy(), occurs.sum(axis=2).T.copy())

    def pair_errors(self) -> Array:
        """(C,): the class's two-class error against each rival."""
        right, tied, wrong = self.counts_by_rival[:, [RIGHT, TIED, WRONG]].T
        return ratio(wrong + tied / 2, right + tied + wrong)


class _ErrorSums:
    """Adds up the errors class by class: with each of the G groups dropped, then with none."""

    def __init__(self, group_count: int, class_count: int) -> None:
        self._group_count = group_count
        # (G + 1, 2): the sum and the count of the defined errors, of class pairs and of classes.
        self._pair = np.zeros((group_count + 1, 2))
        self._multiclass = np.zeros((group_count + 1, 2))
        self._rival_scratch = np.zeros((group_count, class_count, 4), np.int32)

    def add_class(self, contests: _Contests, sums: Array, member_groups: Array, costs: Costs) -> None:
        """`sums` is the sum and count of the class's pair errors, then of its members' multi-class ones."""
        pair_sums = np.tile(sums[:2], (self._group_count + 1, 1))
        member_sums = np.tile(sums[2:], (self._group_count + 1, 1))
        loops.drop_groups(
            costs.values,
            costs.groups,
            member_groups,
            contests.label,
            contests.results,
            contests.counts_by_rival,
            contests.counts_by_member,
            self._rival_scratch,
            np.zeros((self._group_count, 4), np.int32),
            pair_sums,
            member_sums,
        )
        self._pair += pair_sums
        is_tested = member_sums[:, 1] > 0
        self._multiclass[is_tested, 0] += member_sums[is_tested, 0] / member_sums[is_tested, 1]
        self._multiclass[is_tested, 1] += 1

    def errors(self) -> dict[ErrorKind, Array]:
        """(G + 1,) for each kind. Clipped, since taking a group out of a sum leaves rounding behind."""
        return {
            "pair": ratio(self._pair[:, 0], self._pair[:, 1]).clip(0, 1),
            "multiclass": ratio(self._multiclass[:, 0], self._multiclass[:, 1]).clip(0, 1),
        }


def _confusion_row(costs: Array) -> Array:
    """(C,): how many of the instances with these (n, C) costs are taken for each class. A tie is shared."""
    is_lowest = costs == costs.min(axis=1, keepdims=True)
    counts: Array = (1 / is_lowest.sum(axis=1)) @ is_lowest
    return counts


def _in_instance_order(scores_by_class: Sequence[InstanceScores], by_class: list[Array]) -> InstanceScores:
    order = np.argsort(np.concatenate(by_class))
    columns = {}
    for column in fields(InstanceScores):
        values = np.concatenate([getattr(scores, column.name) for scores in scores_by_class])
        columns[column.name] = values[order]
    return InstanceScores(**columns)
