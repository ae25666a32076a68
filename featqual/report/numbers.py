"""Numbers as a reader sees them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from featqual.components.arrays import Array
from featqual.report.blocks import Column
from featqual.statistics.values import Estimate, Result

UNDEFINED = "n/a"
ROWS_AT_ONCE = 20_000
INTERVALS = "Brackets hold 95 % intervals."


class Quantity(NamedTuple):
    """Which of a result's values a column or an axis holds, and how to read it."""

    name: str
    """`two-class error`, `multi-class error`, `error` for a metric that is one, or empty."""
    higher_is_better: bool
    chances: Sequence[float]
    """Each row's level of chance, where it has one. They differ with the sizes and number of the classes."""

    @classmethod
    def of(cls, results: Result | Sequence[Result], error: str = "pair") -> "Quantity":
        """Of results of one measure. `error` chooses between a classifier's two, as `Verdict.error` does."""
        rows = [results] if isinstance(results, Result) else results
        first = rows[0]
        if first.kind == "classifier":
            name = "multi-class error" if error == "multiclass" else "two-class error"
        else:
            name = "error" if first.is_error else ""
        bare = cls(name, first.higher_is_better, ())
        chances = (bare.of_result(each).chance for each in rows if not each.shuffled)
        return bare._replace(chances=sorted(filter(math.isfinite, chances)))

    @property
    def percent(self) -> bool:
        return bool(self.name)

    @property
    def scale(self) -> int:
        return 100 if self.percent else 1

    @property
    def direction(self) -> str:
        return f"{'higher' if self.higher_is_better else 'lower'} is better"

    @property
    def by_chance(self) -> str:
        levels = (self.scale * each for each in [*self.chances[:1], *self.chances[-1:]])
        span = " to ".join(dict.fromkeys(f"{each:.{4 if each > 99.5 else 3}g}" for each in levels))
        return span and f"chance {span}{' %' * self.percent}"

    def called(self, measure: str = "") -> str:
        return f"{measure} {self.name}".strip() + ", %" * self.percent

    def heading(self, measure: str = "") -> list[str]:
        """Short lines for the head of a column. A classifier's table says which way is better."""
        hints = [self.by_chance, self.direction if self.name in ("", "error") else ""]
        hint = ",\n".join(filter(None, hints))
        text = self.called(measure).replace("-class ", "-class\n") + f"\n({hint})" * bool(hint)
        return text.split("\n")

    def of_result(self, result: Result) -> Estimate:
        return (self.name == "multi-class error" and result.multiclass) or result.estimate


def formatted(values: Iterable[float], *, percent: bool) -> list[str]:
    """Numbers that are read together, to one precision that suits the largest."""
    scaled = [100 * value if percent else value for value in values]
    largest = max((abs(value) for value in scaled if math.isfinite(value)), default=0) or 1
    if percent:
        style = "z.2f" if largest < 1 else "z.1f"
    elif 1e-4 <= largest < 1e6:
        style = f"z.{max(0, (2 if largest < 1 else 3) - math.floor(math.log10(largest)))}f"
    else:
        style = "z.2e"
    return [format(value, style) if math.isfinite(value) else UNDEFINED for value in scaled]


def number_column(heading: Sequence[str], values: Iterable[float], *, percent: bool) -> Column:
    return Column(heading, formatted(values, percent=percent), numeric=True)


def estimate_column(heading: Sequence[str], estimates: Sequence[Estimate | None], *, percent: bool) -> Column:
    """`value [low, high]`, padded so that the values line up. A missing estimate is an empty cell."""
    given = [estimate for estimate in estimates if estimate is not None]
    flat = formatted((x for each in given for x in (each.value, each.low, each.high)), percent=percent)
    bounds = [
        "" if UNDEFINED in (low, high) else f" [{low}, {high}]"
        for low, high in zip(flat[1::3], flat[2::3], strict=True)
    ]
    width = max(map(len, bounds), default=0)
    shown = (value + bound.ljust(width) for value, bound in zip(flat[::3], bounds, strict=True))
    return Column(heading, ["" if estimate is None else next(shown) for estimate in estimates], numeric=True)


def number(value: float) -> float | None:
    """For JSON and CSV."""
    return float(value) if math.isfinite(value) else None


def in_batches(
    first: Array, second: Array, values: Array, undefined: str
) -> Iterator[Iterable[tuple[Any, ...]]]:
    """Two classes and a value to a row, as Python's own numbers, of which millions would fill the memory."""
    for start in range(0, len(values), ROWS_AT_ONCE):
        rows, columns, numbers = (
            each[start : start + ROWS_AT_ONCE].tolist() for each in (first, second, values)
        )
        yield zip(
            rows, columns, [each if math.isfinite(each) else undefined for each in numbers], strict=True
        )


def with_bounds(estimate: Estimate, value: str = "value", prefix: str = "") -> dict[str, float | None]:
    return {
        value: number(estimate.value),
        f"{prefix}low": number(estimate.low),
        f"{prefix}high": number(estimate.high),
    }
