"""What scoring gives for one measure, in a form that the cache can keep. Undefined is NaN."""

from dataclasses import dataclass, field

import numpy as np

from featqual.components.arrays import Array


@dataclass(frozen=True)
class Outcome:
    """`full` and `tested` are (U + 1,): the value with each unit dropped, then with none dropped.

    `full` drops the unit altogether, and is NaN where that would need retraining. `tested` drops it from
    the test side alone. The last four fields are empty for metrics that classify nothing.
    """

    full: Array
    tested: Array
    pairs: Array
    left_out: Array
    multiclass_full: Array = field(default_factory=lambda: np.empty(0))
    multiclass_tested: Array = field(default_factory=lambda: np.empty(0))
    confusion: Array = field(default_factory=lambda: np.empty(0))
    costs: Array = field(default_factory=lambda: np.empty(0))


def ratio(total: Array, count: Array) -> Array:
    """NaN where there is nothing to count."""
    result: Array = np.divide(total, count, out=np.full(np.shape(total), np.nan), where=count > 0)
    return result


def defined_mean(values: Array, axis: int | None = None) -> Array:
    """`np.nanmean` without its warning about nothing being defined."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))
