"""Results and what is concluded from them, as plain data. An undefined number is NaN."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from featqual.components.arrays import Array
from featqual.components.measures import ERROR_NAMES, ErrorKind
from featqual.scoring.outcome import InstanceScores

ROUNDING = 1e-9
"""Values that differ by less than this share are equal: only the order of a sum sets them apart."""


def size_of(dimensions: int, frame_rate: float) -> float:
    """Values a second, rounded so that 3 dimensions at a hop of 30 ms make exactly 100."""
    return float(f"{dimensions * frame_rate:.8g}")


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval."""

    value: float
    low: float
    high: float
    replicates: Array
    """(groups,): the value with each jackknife group dropped; for anything trained, a calibrated stand-in."""
    test_replicates: Array
    """(groups,): the value with each group dropped from the test side alone; NaN if it is never tested."""
    chance: float = math.nan
    """The value of features that know nothing of the classes."""


@dataclass(frozen=True)
class ComponentInfo:
    """A component as a result records it: alone, or one of several that are joined or chained."""

    name: str
    typed: dict[str, str]
    """The options that the user gave, as they were typed."""
    options: dict[str, Any]
    """Every option in force, as JSON values."""

    @property
    def settings(self) -> list[str]:
        """The typed options, each as `key=value`."""
        return [f"{key}={value}" for key, value in self.typed.items()]


@dataclass(frozen=True)
class Result:
    """One measure of one system in one condition.

    `features`, `normaliser`, `condition` and `measure` are labels to show. The facts are in `components`.
    """

    features: str
    normaliser: str
    """The one in force, even if it was `implied`."""
    condition: str
    """`clean`, the condition as typed, or for `--snr` the ratio in dB, such as `10`."""
    kind: Literal["metric", "classifier"]
    measure: str
    system: int
    """A number that all results of one front end and chosen normaliser share."""
    higher_is_better: bool
    estimate: Estimate
    """The measure's value. A classifier's is its two-class error."""
    pairs: Array
    """(classes, classes), symmetric: the value for each class pair."""
    left_out: int
    """How many instances had no reference; of a pair metric, how many pairs had no value."""
    components: dict[str, list[ComponentInfo]]
    """Those in force, under `features`, `normaliser`, `condition` and `measure`.

    A list is empty where there was none: no normaliser, clean audio, or frames that were given to `score`.
    """
    implied: bool = False
    """True if the measure needed a fixed length, and so was given a normaliser that was not chosen."""
    discrete: bool = False
    """True if the features are units."""
    dimensions: int = 0
    """How many values, or streams of units, a frame has. 0 in a file that does not say."""
    frame_rate: float = math.nan
    """One over the median step between frames. NaN for given frames, and for one vector a recording."""
    shuffled: bool = False
    """True if `chance` was measured, with the labels shuffled."""
    is_error: bool = False
    """True if the value is a rate of errors, which reports show in per cent."""
    is_bit_rate: bool = False
    """True if the value is bits a second."""
    snr: float = math.nan
    """The signal-to-noise ratio in dB, where the condition is added noise alone."""
    other_errors: dict[ErrorKind, Estimate] = field(default_factory=dict)
    """A classifier's errors besides the two-class one, by kind. Empty for a metric."""
    confusion: Array | None = None
    """(classes, classes) counts, true class by row; a tie is shared out. None if nothing was classified."""
    costs: Array | None = None
    """(instances, classes); infinite where a class had no reference. Stored only where it is small."""
    scores: InstanceScores | None = None
    """Each instance's own cost, best rival and errors. None if nothing was classified."""
    false_alarms: float = math.nan
    """The rate at which a classifier's `misses` are counted, if they are."""
    curve: Array | None = None
    """A classifier's misses at each of 81 rates of false alarms, from 0.0001 to 1 in equal ratios."""

    def error_name(self, error: ErrorKind) -> str:
        """What reports call this error."""
        if error == "misses":
            return f"{ERROR_NAMES[error]} at {100 * self.false_alarms:.10g} % false alarms"
        return ERROR_NAMES[error]

    @property
    def multiclass(self) -> Estimate | None:
        """A classifier's multi-class error; None for a metric."""
        return self.other_errors.get("multiclass")

    def estimate_of(self, error: ErrorKind) -> Estimate:
        """A classifier's error of this kind. A metric has only its own value, and gives that."""
        return self.other_errors.get(error, self.estimate)

    @property
    def size(self) -> float:
        """The values a second that the front end gives."""
        return size_of(self.dimensions, self.frame_rate)

    @property
    def chance(self) -> float:
        """The value of features that know nothing of the classes."""
        return self.estimate.chance

    @property
    def class_accuracy(self) -> Array | None:
        """(classes,): the share of each class's instances that were recognised."""
        if self.confusion is None:
            return None
        totals = self.confusion.sum(axis=1, dtype=float)
        totals[totals == 0] = np.nan
        accuracy: Array = self.confusion.diagonal() / totals
        return accuracy


@dataclass(frozen=True)
class Verdict:
    """Which systems lead in one condition, or over the mean of all."""

    by: str
    """The measure that it rests on."""
    error: ErrorKind
    """Which error it rests on, where that measure is a classifier."""
    ranking: list[int]
    """Indices into the results, best first. Over all conditions, they are those of the first."""
    best: list[int]
    """The leader, then all that are too close to call. Empty where none beats chance or none can be named."""
    sentence: str
    condition: str = ""


@dataclass(frozen=True)
class Agreement:
    """How alike a metric and a classifier order the systems."""

    metric: str
    classifier: str
    spearman: float
    """1 is full agreement, whichever way the metric points."""
