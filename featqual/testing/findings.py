"""How a check ends."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featqual.components.arrays import Array


@dataclass(frozen=True)
class Finding:
    """How one check of one component ended."""

    kind: str
    component: str
    check: str
    status: Literal["passed", "failed", "skipped"]
    reason: str = ""


class Failure(AssertionError):
    """The component breaks its contract."""


class Skip(Exception):
    """The check lacks something that only the user can give."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Failure(otherwise)


def require_shape(what: str, array: object, shape: tuple[int, ...]) -> None:
    require(isinstance(array, np.ndarray), f"{what} must be a NumPy array, not {type(array).__name__}")
    found = np.asarray(array)
    require(found.shape == shape, f"{what} must have the shape {shape}, not {found.shape}")
    require(found.dtype.kind in "fiu", f"{what} must hold real numbers, not {found.dtype}")


def require_close(first: Array, second: Array, otherwise: str) -> None:
    """Equal up to float32 rounding in another order of operations."""
    require(np.shape(first) == np.shape(second), f"{otherwise}: shapes {np.shape(first)}, {np.shape(second)}")
    first, second = np.ravel(first), np.ravel(second)
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    apart = np.flatnonzero(~np.isclose(first, second, rtol=1e-4, atol=1e-5 * scale, equal_nan=True))
    if len(apart):
        raise Failure(f"{otherwise}: {first[apart[0]]:.6g} against {second[apart[0]]:.6g}")
