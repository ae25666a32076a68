"""Which of a result's values a column or an axis holds, and what to call it."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from featqual.components.measures import ErrorKind
from featqual.statistics.values import Estimate, Result

_NO_ESTIMATE = Estimate(math.nan, math.nan, math.nan, np.empty(0), np.empty(0))


class Quantity(NamedTuple):
    """A metric's value, or one of a classifier's errors."""

    error: ErrorKind
    """Which error of a classifier. `pair` is a result's own value, so it is also what a metric has."""
    name: str
    """A classifier's name for that error, `error` for a metric that is one, or empty."""
    of_classifier: bool
    percent: bool
    """True if it is shown in per cent."""
    higher_is_better: bool
    chances: Sequence[float] = ()
    """Each result's level of chance, where it has one. They differ with the classes' sizes and number."""

    @classmethod
    def of(cls, results: Sequence[Result], error: ErrorKind = "pair") -> Self:
        """This error of a classifier's results, or the value of a metric's."""
        first = results[0]
        of_classifier = bool(first.other_errors)
        if of_classifier:
            name = first.error_name(error)
        else:
            error = "pair"
            name = "error" if first.is_error else ""
        quantity = cls(error, name, of_classifier, first.is_error, first.higher_is_better)
        # The value with shuffled labels differs from row to row, so it stands beside each value instead.
        chances = [quantity.estimate_of(result).chance for result in results if not result.shuffled]
        return quantity._replace(chances=[chance for chance in chances if math.isfinite(chance)])

    def estimate_of(self, result: Result) -> Estimate:
        """This quantity in a result. It is NaN if the result lacks this error, as an older file's may."""
        if self.error == "pair":
            return result.estimate
        return result.other_errors.get(self.error, _NO_ESTIMATE)

    @property
    def scale(self) -> int:
        """What a value is multiplied by to be shown."""
        return 100 if self.percent else 1

    @property
    def direction(self) -> str:
        """`higher is better` or `lower is better`."""
        return "higher is better" if self.higher_is_better else "lower is better"

    @property
    def chance_text(self) -> str:
        """Such as `chance 50 %` or `chance 75 to 80 %`; empty if there is no such level."""
        if not self.chances:
            return ""
        lowest = _chance_level(self.scale * min(self.chances))
        highest = _chance_level(self.scale * max(self.chances))
        text = f"chance {lowest}" if lowest == highest else f"chance {lowest} to {highest}"
        return f"{text} %" if self.percent else text

    def name_with(self, measure: str) -> str:
        """Its name after the measure's label, such as `dtw two-class error`."""
        return f"{measure} {self.name}".strip()

    def label(self, measure: str = "") -> str:
        """The same with its unit, such as `dtw two-class error, %`."""
        name = self.name_with(measure)
        return f"{name}, %" if self.percent else name

    def heading(self, measure: str = "") -> list[str]:
        """Short lines for the head of a column."""
        text = self.label(measure).replace("-class ", "-class\n").replace("% false", "%\nfalse")
        hints = [self.chance_text] if self.chances else []
        if not self.of_classifier:  # a classifier's table says in its title which way is better
            hints.append(self.direction)
        if hints:
            text += "\n(" + ",\n".join(hints) + ")"
        return text.split("\n")


def quantities_of(results: Sequence[Result], wanted: Sequence[ErrorKind]) -> list[Quantity]:
    """Those of the `wanted` errors that a classifier's results have, in that order."""
    errors: set[ErrorKind] = {"pair"}
    for result in results:
        errors.update(result.other_errors)
    # One that has the most errors names them.
    fullest_first = sorted(results, key=lambda result: -len(result.other_errors))
    return [Quantity.of(fullest_first, error) for error in dict.fromkeys(wanted) if error in errors]


def _chance_level(level: float) -> str:
    """Three digits, or four where three might round up to 100."""
    return f"{level:.4g}" if level > 99.5 else f"{level:.3g}"
