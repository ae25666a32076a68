"""From each instance's cost for each class to the errors, with any one jackknife group dropped."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from featqual.components.arrays import Array
from featqual.scoring import loops
from featqual.scoring.design import Design
from featqual.scoring.outcome import InstanceScores, Outcome, matrix_type, members_of, ratio, sum_and_count

MOST_COSTS_KEPT = 1 << 21


@dataclass(frozen=True)
class Costs:
    """Each instance's cost for each class, and what it would be without each group that it rests on."""

    values: Array
    """(n, C, 1 + m): the cost, then the cost without each of `groups`. Infinite with no reference."""
    groups: Array
    """(n, C, m): no group twice, and -1 in places that are not needed."""

    @classmethod
    def empty(cls, instances: int, classes: int, groups: int) -> "Costs":
        shape = instances, classes
        return cls(np.full((*shape, 1 + groups), np.inf), np.full((*shape, groups), -1, np.int32))

    def of(self, members: Array) -> "Costs":
        return Costs(self.values[members], self.groups[members])


def errors(costs_of: Callable[[Array], Costs], design: Design) -> Outcome:
    """Pair and multi-class errors, each a mean over the classes and class pairs that could be tested.

    `costs_of` is asked for one class's members at a time. Time is in proportion to instances times classes.
    """
    classes, groups, codes = len(design.classes), design.group_count, design.codes
    # For dropping a group altogether, and from the test side: sums and counts of the defined error rates.
    pair, multiclass = np.zeros((2, 2, groups + 1, 2))
    directed, confusion = np.zeros((2, classes, classes), matrix_type(classes))
    kept = np.empty((design.size, classes) if design.size * classes <= MOST_COSTS_KEPT else 0, np.float32)
    room = np.zeros((2, groups, classes + 1, 4), np.int32)
    by_class, scores = members_of(codes.label, classes), []
    for own, members in enumerate(by_class):
        costs = costs_of(members)
        plain = np.ascontiguousarray(costs.values[:, :, 0])
        scores.append(found := InstanceScores.of(plain, codes.label[members]))
        tested = ~np.isnan(found.pair_error)
        lowest = plain[tested] == plain[tested].min(axis=1, keepdims=True)
        confusion[own] = (1 / lowest.sum(axis=1)) @ lowest
        if kept.size:
            kept[members] = plain

        results, counts = _results(plain, own)
        by_rival = counts[:classes]
        rates = ratio(by_rival[:, loops.WRONG] + by_rival[:, loops.TIED] / 2, by_rival[:, 1:].sum(axis=1))
        directed[own] = rates
        whole = np.array([*sum_and_count(rates), *sum_and_count(found.multiclass_error)])
        for side, dropped in enumerate((costs.groups, np.empty((len(members), classes, 0), np.int32))):
            sums = np.tile(whole, (groups + 1, 1))
            loops.drop_groups(
                costs.values, dropped, codes.group[members], own, results, counts, room[side], sums
            )
            pair[side] += sums[:, :2]
            defined = sums[:, 3] > 0
            multiclass[side, defined, 0] += sums[defined, 2] / sums[defined, 3]
            multiclass[side, defined, 1] += 1

    (full, tested), (multiclass_full, multiclass_tested) = (
        ratio(each[..., 0], each[..., 1]).clip(0, 1) for each in (pair, multiclass)
    )
    order = np.argsort(np.concatenate(by_class))
    columns = {name: np.concatenate([vars(each)[name] for each in scores])[order] for name in vars(scores[0])}
    return Outcome(
        full=full,
        tested=tested,
        # The mean of the two directions, or the one that is defined.
        pairs=(np.fmin(directed, directed.T) + np.fmax(directed, directed.T)) / 2,
        left_out=np.isnan(columns["pair_error"][codes.fold >= 0]).sum(),
        multiclass_full=multiclass_full,
        multiclass_tested=multiclass_tested,
        confusion=confusion.copy(),
        costs=kept,
        **columns,
    )


def _results(costs: Array, own: int) -> tuple[Array, Array]:
    """Each member's result against each class; and how often each occurs, by class and then by member."""
    mine = costs[:, own, None]
    results = np.int8(loops.RIGHT) + (costs <= mine) + (costs < mine)
    results *= np.isfinite(costs) & np.isfinite(mine)
    results[:, own] = loops.UNTESTED
    occurs = results == np.arange(4, dtype=np.int8)[:, None, None]
    return results, np.hstack([occurs.sum(axis=1), occurs.sum(axis=2)]).T.copy()
