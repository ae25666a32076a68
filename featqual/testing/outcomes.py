"""How a check ends, and the assertions that end one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featqual.components.arrays import Array


@dataclass(frozen=True)
class Finding:
    """How one check of one component ended."""

    kind: str
    """The component's kind, such as `features` or `metric`; `plugin` where a plugin did not load."""
    component: str
    check: str
    status: Literal["passed", "failed", "skipped"]
    reason: str = ""
    """Why it failed or was skipped."""


class Failure(AssertionError):
    """The component breaks its contract."""


class Skip(Exception):
    """The check lacks something that only the user can give."""


def require(condition: object, message: str) -> None:
    """Fail with this message unless the condition is true."""
    if not condition:
        raise Failure(message)


def require_equal(first: list[Array], second: list[Array], message: str) -> None:
    """Fail unless the two lists hold exactly the same arrays. NaN equals NaN."""
    for one, other in zip(first, second, strict=True):
        require(np.array_equal(one, other, equal_nan=one.dtype.kind == "f"), message)


def require_close(first: Array, second: Array, message: str) -> None:
    """Fail unless two arrays are equal, up to float32 rounding in another order of operations."""
    require(np.shape(first) == np.shape(second), f"{message}: shapes {np.shape(first)}, {np.shape(second)}")
    first, second = np.ravel(first), np.ravel(second)
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    differing = np.flatnonzero(~np.isclose(first, second, rtol=1e-4, atol=1e-5 * scale, equal_nan=True))
    if len(differing):
        index = differing[0]
        raise Failure(f"{message}: {first[index]:.6g} against {second[index]:.6g}")
