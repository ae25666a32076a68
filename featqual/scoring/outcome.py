"""What scoring gives for one measure, in a form that the cache can keep. Undefined is NaN."""

from dataclasses import dataclass, field, fields

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind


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

    def errors(self, kind: ErrorKind) -> Array:
        """(n,): each instance's error of this kind."""
        by_kind = {"pair": self.pair_error, "multiclass": self.multiclass_error}
        return by_kind[kind]

    @classmethod
    def of(cls, costs: Array, labels: Array) -> "InstanceScores":
        """From the (n, C) costs."""
        rows = np.arange(len(labels))
        own, others = costs[rows, labels], costs.copy()
        others[rows, labels] = np.inf
        rival = others.argmin(axis=1)
        rivals = np.isfinite(others).sum(axis=1)
        lower, tied = (others < own[:, None]).sum(axis=1), (others == own[:, None]).sum(axis=1)
        tested = np.isfinite(own) & (rivals > 0)
        return cls(
            own=own.astype(np.float32),
            rival=np.where(rivals > 0, rival, -1).astype(np.int32),
            rival_cost=others[rows, rival].astype(np.float32),
            pair_error=ratio(lower + tied / 2, rivals * tested),
            multiclass_error=ratio(np.where(lower > 0, tied + 1, tied), (tied + 1) * tested),
        )


def _empty() -> Array:
    return np.empty(0)


@dataclass(frozen=True)
class Outcome:
    """`full` and `tested` are (G + 1,): the value with each jackknife group dropped, then with none.

    `full` drops the group altogether; where that would need retraining, its changes are widened instead.
    `tested` drops it from the test side alone, and is NaN for a group that is never tested. The fields from
    `multiclass_full` on are empty for metrics that classify nothing.
    """

    full: Array
    tested: Array
    pairs: Array
    left_out: Array
    chance: Array = field(default_factory=lambda: np.full(2, np.nan))
    """Of the value, and of the multi-class error."""
    multiclass_full: Array = field(default_factory=_empty)
    multiclass_tested: Array = field(default_factory=_empty)
    confusion: Array = field(default_factory=_empty)
    costs: Array = field(default_factory=_empty)
    """(n, C); also empty where that would be large."""
    own: Array = field(default_factory=_empty)
    rival: Array = field(default_factory=_empty)
    rival_cost: Array = field(default_factory=_empty)
    pair_error: Array = field(default_factory=_empty)
    multiclass_error: Array = field(default_factory=_empty)

    def to_arrays(self) -> dict[str, Array]:
        """All that it holds, by name, for the cache."""
        return vars(self)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "Outcome":
        """The inverse of `to_arrays`."""
        return cls(**arrays)

    @property
    def scores(self) -> InstanceScores | None:
        columns = {each.name: vars(self)[each.name] for each in fields(InstanceScores)}
        return InstanceScores(**columns) if self.own.size else None


def matrix_type(classes: int) -> type[np.floating]:
    """Matrices of class pairs keep all their digits only while they are small."""
    return np.float64 if classes <= 512 else np.float32


def ratio(total: Array, count: Array) -> Array:
    """NaN where there is nothing to count."""
    result: Array = np.divide(total, count, out=np.full(np.shape(total), np.nan), where=count > 0)
    return result


def defined_mean(values: Array, axis: int | None = None) -> Array:
    """`np.nanmean` without its warning about nothing being defined."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def sum_and_count(values: Array) -> Array:
    """Of those that are defined."""
    defined = ~np.isnan(values)
    return np.array([values.sum(where=defined), np.count_nonzero(defined)])


def members_of(codes: Array, count: int) -> list[Array]:
    """For each of the codes from 0 to `count` - 1, the indices that have it."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, codes[order].searchsorted(np.arange(count + 1)))[1:-1]
