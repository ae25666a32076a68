"""What a file gives, and what the user asks of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featqual import Array

USUAL_HOP = 0.02


class Store(NamedTuple):
    """Where features lie, with the options of `precomputed` that say which and whose they are."""

    root: Path
    names: Path | None = None
    key: str | None = None
    layer: int | None = None
    columns: str | None = None
    fill: float | None = None


class Stored(NamedTuple):
    """One recording's features as a file holds them."""

    values: Array
    clock: Mapping[str, Array] = {}
    """Its frames' times by role: `time` for their centres, `start` or `end`."""
    time_unit: str = ""
    """That of `clock`, if its name or its format says."""
    hop: float | None = None
    """Seconds between frames, if the file says."""
    usual_hop: float = USUAL_HOP
    headings: tuple[str, ...] = ()
    """The features' names, if it is a table with a header."""
    may_have_header: bool = False
    """True if its first row counts the columns, as pandas' header does, and could also be a frame."""
    is_one_layer: bool = False
    """True if `layer` has chosen it by its name."""


def is_whole(values: Array) -> bool:
    """Whether every value is a whole number, whatever its type."""
    return bool((values == np.rint(values)).all())


def infer_type(values: Array) -> Array:
    """Whole numbers as integers and one column as a vector, for formats that do not tell these apart."""
    if values.dtype.kind == "f" and is_whole(values) and np.abs(values).max(initial=0) < 2**31:
        values = values.astype(np.int32)
    return values[:, 0] if values.shape[1:] == (1,) else values
