"""Numbers as JSON and CSV hold them: unrounded, and `None` where they are undefined."""

import math
from collections.abc import Iterable, Iterator, Mapping

from featqual.components.arrays import Array
from featqual.components.measures import ErrorKind
from featqual.statistics.values import Estimate

BATCH_SIZE = 20_000


def finite_or_none(value: float) -> float | None:
    """Python's own float, or `None` for NaN and infinity."""
    return float(value) if math.isfinite(value) else None


def error_keys(error: ErrorKind) -> tuple[str, str, str]:
    """The keys of this error's value and of its interval's low and high ends."""
    if error == "pair":
        return "value", "low", "high"
    value_key = "multiclass_error" if error == "multiclass" else error
    return value_key, f"{error}_low", f"{error}_high"


def estimate_values(estimate: Estimate, keys: tuple[str, str, str]) -> dict[str, float | None]:
    """The value, and the low and high ends of its interval, under these three keys."""
    numbers = estimate.value, estimate.low, estimate.high
    return {key: finite_or_none(number) for key, number in zip(keys, numbers, strict=True)}


def error_values(estimates: Mapping[ErrorKind, Estimate]) -> dict[str, float | None]:
    """The value and interval of each kind of error, under its keys."""
    values: dict[str, float | None] = {}
    for error, estimate in estimates.items():
        values |= estimate_values(estimate, error_keys(error))
    return values


def in_batches(
    first: Array, second: Array, values: Array, undefined: str
) -> Iterator[Iterable[tuple[int, int, float | str]]]:
    """Batches of (class index, class index, value) from three (n,) arrays, with `undefined` for NaN.

    Python's own numbers print quickly, but millions of them at once would fill the memory.
    """
    for start in range(0, len(values), BATCH_SIZE):
        batch = slice(start, start + BATCH_SIZE)
        numbers = [value if math.isfinite(value) else undefined for value in values[batch].tolist()]
        yield zip(first[batch].tolist(), second[batch].tolist(), numbers, strict=True)
