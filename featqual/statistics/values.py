"""What the statistics give, and what they need to know of a result. Undefined is NaN."""

import math
from dataclasses import dataclass
from typing import Literal, Protocol

from featqual.components.arrays import Array

Error = Literal["pair", "multiclass"]
ROUNDING = 1e-9
"""Values that differ by less than this share are equal: only the order of a sum sets them apart."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval."""

    value: float
    low: float
    high: float
    replicates: Array
    """(G,): the value with each jackknife group dropped; for anything trained, a calibrated stand-in."""
    test_replicates: Array
    """(G,): the value with each group dropped from the test side alone; NaN for one that is never tested."""
    chance: float = math.nan
    """The value of features that know nothing of the classes."""


@dataclass(frozen=True)
class Verdict:
    """Which systems lead in one condition, or over the mean of all."""

    by: str
    """The measure that it rests on."""
    error: Error
    ranking: list[int]
    """Indices into the results, best first. Over all conditions, they are those of the first."""
    best: list[int]
    """The leader, then all that are too close to call. Empty where none beats chance or none can be named."""
    sentence: str
    condition: str = ""


@dataclass(frozen=True)
class Agreement:
    metric: str
    classifier: str
    spearman: float
    """1 is full agreement, whichever way the metric points."""


class Scored(Protocol):
    """One measure of one system in one condition."""

    @property
    def system(self) -> int: ...
    @property
    def condition(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def measure(self) -> str: ...
    @property
    def higher_is_better(self) -> bool: ...
    @property
    def estimate(self) -> Estimate: ...
    @property
    def multiclass(self) -> Estimate | None: ...


def estimate_of(result: Scored, error: Error) -> Estimate:
    """The multi-class error if that is asked for and the result has one; else its own value."""
    return (error == "multiclass" and result.multiclass) or result.estimate
