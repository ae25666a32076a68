"""Numbers as people and spreadsheets write them."""

import math
import re
from contextlib import suppress

CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d?(?:[.,]\d+)?)", re.ASCII)
TIME_SPAN = re.compile(r"(\d{1,4}) days?,?(?: (\S+))?", re.ASCII)
"""As pandas writes it: `0 days 00:00:01.5`."""
GROUPED = re.compile(r"\d{1,3}(?:([ .,'’\xa0\u202f])\d{3})(?:\1\d{3})*(?:(?!\1)[.,](\d+))?", re.ASCII)
"""Digits in threes, as in 1,234.5 and 1.234,5."""
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""1.234 and 1,234, whose mark may be decimal or separate thousands."""


class Numbers:
    """Reads the numbers of one file, which has one decimal mark: a point or a comma."""

    def __init__(self) -> None:
        self.decimal_mark = ""

    def read(self, text: str) -> float:
        """The number, or NaN if the text is none. Raises ValueError if its mark may separate thousands."""
        try:
            value = float(text)
            if self.decimal_mark == ".":
                return value
            mark = "." if "." in text else ""
        except ValueError:
            value, mark = _local_number(text.strip())
        if mark and mark != self.decimal_mark:
            if self.decimal_mark and AMBIGUOUS.fullmatch(text.strip()):
                raise ValueError(
                    f"'{text}' is ambiguous, since other numbers have '{self.decimal_mark}' as their decimal "
                    "mark. Write them with one decimal mark and no thousands separator."
                )
            self.decimal_mark = self.decimal_mark or mark
        return value


def _local_number(text: str) -> tuple[float, str]:
    """A number that `float` refuses, or NaN; and "," if a lone comma was taken for its decimal mark."""
    with suppress(ValueError):
        value = float(text.replace(",", ".").replace("−", "-"))
        return value, "," if "," in text else ""
    if clock := CLOCK.fullmatch(text):
        hours, minutes, seconds = clock.groups("0")
        return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", ".")), ""
    if span := TIME_SPAN.fullmatch(text):
        return 86_400 * int(span[1]) + _local_number(span[2] or "0")[0], ""
    if grouped := GROUPED.fullmatch(text):
        thousands_mark, fraction = grouped.groups()
        whole = text[: grouped.start(2) - 1] if fraction else text
        return float(f"{whole.replace(thousands_mark, '')}.{fraction or 0}"), ""
    return math.nan, ""
