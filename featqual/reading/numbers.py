"""Numbers as people and spreadsheets write them."""

import math
import re

CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d?(?:[.,]\d+)?)", re.ASCII)
GROUPED = re.compile(r"\d{1,3}(?:([ .,'’\xa0\u202f])\d{3})(?:\1\d{3})*(?:(?!\1)[.,](\d+))?", re.ASCII)
"""Digits in threes, as in 1,234.5 and 1.234,5."""
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Numbers:
    """Reads the numbers of one file, which has one decimal mark: a point or a comma."""

    def __init__(self) -> None:
        self.decimal_mark = ""

    def read(self, text: str) -> float:
        """NaN for what is no number, and a ValueError if its mark may as well separate thousands."""
        try:
            value = float(text)
            if self.decimal_mark == ".":
                return value
            mark = "." if "." in text else ""
        except ValueError:
            value, mark = _local_number(text.strip())
        if mark and mark != self.decimal_mark:
            if self.decimal_mark and EITHER_WAY.fullmatch(text.strip()):
                raise ValueError(
                    f"'{text}' is ambiguous, since other numbers have '{self.decimal_mark}' as their decimal "
                    "mark. Write them with one decimal mark and no thousands separator."
                )
            self.decimal_mark = self.decimal_mark or mark
        return value


def _local_number(text: str) -> tuple[float, str]:
    """The value, or NaN, and the decimal mark if that is in doubt."""
    try:
        return float(text.replace(",", ".").replace("−", "-")), "," if "," in text else ""
    except ValueError:
        if clock := CLOCK.fullmatch(text):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")), ""
        if grouped := GROUPED.fullmatch(text):
            digits = text[: grouped.start(2) - 1] if grouped[2] else text
            return float(f"{digits.replace(grouped[1], '')}.{grouped[2] or 0}"), ""
        return math.nan, ""
