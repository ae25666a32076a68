"""What every metric and classifier declares, and the checks that all their answers share."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from featqual.components.arrays import Array
from featqual.components.base import Component, defining_class
from featqual.components.errors import PluginError

Cover = Literal["sample", "labelled", "recordings"]
ErrorKind = Literal["pair", "multiclass", "eer", "misses"]
"""The errors of a classifier. Its own value is the first."""
ERROR_NAMES: dict[ErrorKind, str] = {
    "pair": "two-class error",
    "multiclass": "multi-class error",
    "eer": "equal error rate",
    "misses": "misses",
}
"""What reports call each kind of error."""
DETECTION_ERRORS: tuple[ErrorKind, ...] = ("eer", "misses")
"""These come from a threshold on each class's score, so no single instance has a value of them."""


@dataclass(frozen=True)
class FrameConsumer(Component):
    """A measure or a normaliser: it is given a front end's frames."""

    reads: ClassVar[Literal["values", "units", "both"]] = "values"
    """Whether it treats real-valued frames rightly, or discrete units, or both."""
    fair_to_frame_rates: ClassVar[bool] = False
    """True if it works on equal steps of time. Otherwise a verdict across frame rates has a note."""

    @property
    def trained(self) -> bool:
        """True if it is fitted to each fold's training side."""
        return False

    def objection(self, discrete: bool) -> str | None:
        """Why it cannot take discrete units (or real values, if not `discrete`); None if it can."""
        if discrete and self.reads == "values":
            return f"{self.name} treats frames as magnitudes, and units are categories"
        if not discrete and self.reads == "units":
            return f"{self.name} needs discrete units, such as those of kmeans=100"
        return None


@dataclass(frozen=True)
class Measure(FrameConsumer):
    """A metric or a classifier."""

    higher_is_better: ClassVar[bool]
    is_share: ClassVar[bool] = False
    """True if it lies in [0, 1], so that its interval does too."""
    is_error: ClassVar[bool] = False
    """True if it is a rate of errors, which reports show in per cent."""
    is_bit_rate: ClassVar[bool] = False
    """True if it is bits a second, against which reports plot the verdict's measure."""
    chance: ClassVar[float | None] = None
    """The value of features that know nothing of the classes, if it is fixed."""
    fixed_length: ClassVar[bool] = False
    """True if all instances must have the same number of frames. A default normaliser is then implied."""
    depends_on_scale: ClassVar[bool] = False
    """True if stretching one dimension of the frames can change it. A verdict that rests on it says so."""
    classifies: ClassVar[bool] = False
    """True if it gives each instance a cost for each class, and its value is the two-class error."""
    verdict_error: ClassVar[ErrorKind] = "pair"
    """The error that a verdict on this classifier rests on, unless `--by` says otherwise."""
    instability: ClassVar[float] = 1.5
    """Of a classifier: 1 suits a model of class means, and 1.5 one that learns single instances.

    It widens the intervals that are found without training again.
    """
    for_mixings: ClassVar[str | None] = None
    """For a classifier that is blind to a linear mixing of the frames: the one to recommend on such a tie."""
    most_folds: ClassVar[int | None] = None
    """Of a classifier that is slow to train: it gets only so many folds, unless `--folds` is given."""
    covers: ClassVar[Cover] = "sample"
    """What a corpus metric scores: the sample, all instances of its classes, or its whole recordings."""

    @property
    def error_of(self) -> str | None:
        """The name of the classifier that is scored in its place, if there is one."""
        return None

    @property
    def is_nearest_neighbour(self) -> bool:
        """True if it takes an instance for the class of its nearest reference. Its chance has a formula."""
        return False

    def check(self, labels: Array, speakers: Array) -> None:
        """Raise `InputError`, before any work, if a sample with these codes cannot be scored."""


def overridden_after(component: Component, method: str, *batch_forms: str) -> bool:
    """True if a subclass replaces a working `method`, but inherits all of its `batch_forms`.

    The batch forms then compute the old method's answer, and must not be called in its place.
    """
    cls = type(component)
    method_class = defining_class(cls, method)
    if method_class is None:
        return False
    replaced = getattr(super(method_class, component), method, None)
    if replaced is None or getattr(replaced, "__isabstractmethod__", False):
        return False
    batch_class = defining_class(cls, *batch_forms)
    return batch_class is None or cls.__mro__.index(method_class) < cls.__mro__.index(batch_class)


def check_shape(component: Component, values: Array, expected: tuple[int, ...], where: str) -> None:
    """Raise `PluginError` unless the `values` that a component returned for `where` have this shape."""
    if np.shape(values) != expected:
        raise PluginError(
            f"{component.name} returned the wrong shape, {np.shape(values)} in place of {expected}, "
            f"for {where}."
        )


def check_finite(component: Component, values: Array, ids: Array) -> None:
    """Raise `PluginError` for the first of the n instances in `ids` whose (n, ...) values are not finite."""
    finite = np.isfinite(values).reshape(len(ids), -1).all(axis=1)
    if not finite.all():
        raise PluginError(f"{component.name} returned NaN or infinity for {ids[finite.argmin()]}.")
