"""Python's values as the text that a CSV file would hold: those of JSON, a DataFrame and `featqual.score`."""

import math
from typing import Any


def texts_of(values: list[Any]) -> list[str]:
    """Each value as text. A missing one is empty, and a whole number is the same whatever its type."""
    try:
        texts = {value: _text(value) for value in set(values)}
    except TypeError:  # lists and the like, which no set can hold
        return list(map(_text, values))
    return list(map(texts.__getitem__, values))


def plain(value: Any) -> Any:
    """An array, a tensor or a scalar of NumPy, pandas, torch or Arrow as Python's own list or value."""
    for method in ("tolist", "as_py"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value


def _text(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    value = plain(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    return "" if _is_missing(value) else str(value)


def _is_missing(value: Any) -> bool:
    """None, or pandas' NaT or NA. They are told without pandas, which is slow to import."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA is neither true nor false
        return True
