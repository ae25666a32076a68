"""What scoring gives for one measure, in a form that the cache can keep. Undefined is NaN."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ERROR_NAMES, ErrorKind

RARE_TIES = 0.01
"""A share of the instances."""
INSTANCE_ERRORS: tuple[ErrorKind, ...] = ("pair", "multiclass")
"""The errors that each instance has."""
TEST_SIDE_WIDENING = 1.5
"""On standard errors, since an instance's own error does not show its part as a reference or in training."""


@dataclass(frozen=True)
class InstanceScores:
    """How a classifier did on each instance. All are (n,), and errors are NaN where it was not tested."""

    own: Array
    """The cost of its own class; infinite if that had no reference."""
    rival: Array
    """The other class of lowest cost; -1 if there was none."""
    rival_cost: Array
    pair_error: Array
    """The share of the other classes that cost less than its own, ties counting half."""
    multiclass_error: Array
    """1 if another class costs less than its own; else t / (t + 1), where t others tie with its own."""

    @classmethod
    def of(cls, costs: Array, labels: Array) -> "InstanceScores":
        """From the (n, C) costs, which are infinite for a class with no reference, and the (n,) labels.

        An unknown word has the label -1, and so no cost of its own.
        """
        rows, known = np.arange(len(labels)), labels >= 0
        own_costs = np.where(known, costs[rows, labels], np.inf)
        rival_costs = costs.copy()
        rival_costs[rows[known], labels[known]] = np.inf
        best_rivals = rival_costs.argmin(axis=1)
        rival_counts = np.isfinite(rival_costs).sum(axis=1)
        cheaper = (rival_costs < own_costs[:, None]).sum(axis=1)
        tied = (rival_costs == own_costs[:, None]).sum(axis=1)
        is_tested = np.isfinite(own_costs) & (rival_counts > 0)
        return cls(
            own=own_costs.astype(np.float32),
            rival=np.where(rival_counts > 0, best_rivals, -1).astype(np.int32),
            rival_cost=rival_costs[rows, best_rivals].astype(np.float32),
            pair_error=np.where(is_tested, ratio(cheaper + tied / 2, rival_counts), np.nan),
            multiclass_error=np.where(is_tested, np.where(cheaper > 0, 1, tied / (tied + 1)), np.nan),
        )

    @property
    def is_tested(self) -> Array:
        """(n,): true for an instance that had references of its own class and of another."""
        return ~np.isnan(self.pair_error)

    @property
    def margins(self) -> Array:
        """(n,): the cost of its own class less that of its best rival; 0 where it was not tested."""
        margins: Array = np.subtract(
            self.own, self.rival_cost, out=np.zeros(len(self.own)), where=self.is_tested
        )
        return margins

    def errors(self, kind: ErrorKind) -> Array:
        """(n,): each instance's error of this kind, which is not one of `DETECTION_ERRORS`."""
        by_kind = {"pair": self.pair_error, "multiclass": self.multiclass_error}
        return by_kind[kind]


@dataclass(frozen=True)
class Jackknife:
    """One figure. Both arrays are (G + 1,): its value with each jackknife group dropped, then with none."""

    full: Array
    """The group is dropped altogether. Where that would need retraining, the changes are widened instead."""
    tested: Array
    """The group is dropped from the test side alone; NaN for a group that is never tested."""
    chance: float = math.nan
    """The value of features that know nothing of the classes."""

    @property
    def value(self) -> float:
        """With no group dropped."""
        return float(self.full[-1])

    def widened(self, factor: float, is_tested: Array) -> Self:
        """With `factor` times the standard error, and NaN in `tested` outside the (G,) mask `is_tested`."""
        full = self.full + (factor - 1) * (self.full - self.value)
        return replace(self, full=full, tested=np.where(np.append(is_tested, True), self.tested, np.nan))


@dataclass(frozen=True, kw_only=True)
class Outcome(Jackknife):
    """All that one measure found.

    As a `Jackknife` it is the main figure: a metric's value, or a classifier's two-class error.
    """

    other_errors: dict[ErrorKind, Jackknife] = field(default_factory=dict)
    """A classifier's other kinds of error. Empty for a metric."""
    pairs: Array
    """(C, C), symmetric: the main figure for each class pair."""
    left_out: int = 0
    """How many instances a classifier could not test, or how many pairs a pair metric left undefined."""
    confusion: Array = field(default_factory=lambda: np.empty(0))
    """(C, C): how many instances of each row's class were taken for each column's. Empty for a metric."""
    costs: Array = field(default_factory=lambda: np.empty(0))
    """(n, C): each instance's cost for each class. Empty for a metric, and where it would be large."""
    scores: InstanceScores | None = None
    """None for a metric."""
    curve: Array = field(default_factory=lambda: np.empty(0))
    """The misses at each of detection's `CURVE_RATES`. Empty for a metric."""
    target_count: int = 0
    """How many instances of the keywords were tested."""

    def error(self, kind: ErrorKind) -> Jackknife:
        """A classifier's error of this kind."""
        return self if kind == "pair" else self.other_errors[kind]

    @property
    def has_few_ties(self) -> bool:
        """True for a classifier under which an instance's own class hardly ever ties with its best rival."""
        if self.scores is None:
            return False
        is_tied = (self.scores.own == self.scores.rival_cost) & np.isfinite(self.scores.own)
        return bool(np.mean(is_tied) < RARE_TIES)

    def with_chance(self, levels: Mapping[ErrorKind, float]) -> "Outcome":
        """A classifier's outcome with these chance levels. Its other errors keep theirs."""
        other_errors = {
            kind: replace(error, chance=levels.get(kind, error.chance))
            for kind, error in self.other_errors.items()
        }
        return replace(self, chance=levels["pair"], other_errors=other_errors)

    def to_arrays(self) -> dict[str, Array]:
        """All that it holds, by name, for the cache."""
        arrays = {"pairs": self.pairs, "confusion": self.confusion, "costs": self.costs}
        arrays |= {"curve": self.curve, "target_count": np.array(self.target_count)}
        arrays["left_out"] = np.array(self.left_out)
        for name, figure in [("main", self), *self.other_errors.items()]:
            arrays[f"{name}_full"] = figure.full
            arrays[f"{name}_tested"] = figure.tested
            arrays[f"{name}_chance"] = np.array(figure.chance)
        if self.scores is not None:
            arrays.update(vars(self.scores))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Outcome":
        """The inverse of `to_arrays`."""

        def figure(name: str) -> tuple[Array, Array, float]:
            return arrays[f"{name}_full"], arrays[f"{name}_tested"], float(arrays[f"{name}_chance"])

        scores = None
        if "rival" in arrays:
            scores = InstanceScores(**{column.name: arrays[column.name] for column in fields(InstanceScores)})
        return cls(
            *figure("main"),
            other_errors={kind: Jackknife(*figure(kind)) for kind in ERROR_NAMES if f"{kind}_full" in arrays},
            pairs=arrays["pairs"],
            left_out=int(arrays["left_out"]),
            confusion=arrays["confusion"],
            costs=arrays["costs"],
            scores=scores,
            curve=arrays["curve"],
            target_count=int(arrays["target_count"]),
        )


def matrix_type(classes: int) -> type[np.floating]:
    """The type of a (classes, classes) matrix. It keeps all its digits only while it is small."""
    return np.float64 if classes <= 512 else np.float32


def ratio(total: Array, count: Array) -> Array:
    """`total / count` as float64, and NaN where the count is not positive."""
    result: Array = np.divide(total, count, out=np.full(np.shape(total), np.nan), where=count > 0)
    return result


def defined_mean(values: Array, axis: int | None = None) -> Array:
    """`np.nanmean` without its warning about nothing being defined."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def sum_and_count(values: Array) -> Array:
    """(2,): the sum of the values that are not NaN, and how many those are."""
    defined = ~np.isnan(values)
    return np.array([values.sum(where=defined), np.count_nonzero(defined)])


def members_of(codes: Array, count: int) -> list[Array]:
    """For each code from 0 to `count` - 1, the sorted indices that have it. Other codes are in none."""
    order = np.argsort(codes, kind="stable")
    starts = codes[order].searchsorted(np.arange(count + 1))
    return np.split(order, starts)[1:-1]
