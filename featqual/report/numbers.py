"""Numbers as a reader sees them: rounded, and lined up in columns."""

import math
from collections.abc import Iterable, Sequence

from featqual.report.blocks import ReportColumn
from featqual.statistics.values import Estimate

UNDEFINED = "n/a"
INTERVALS_NOTE = "Brackets hold 95 % intervals."


def format_numbers(values: Iterable[float], *, percent: bool) -> list[str]:
    """Numbers that are read together, to one precision that suits the largest. `percent` takes fractions."""
    scaled = [100 * value if percent else value for value in values]
    largest = max((abs(value) for value in scaled if math.isfinite(value)), default=0) or 1
    # `z` prints a negative number that rounds to zero without its sign.
    if percent:
        style = "z.2f" if largest < 1 else "z.1f"
    elif 1e-4 <= largest < 1e6:
        significant_digits = 3 if largest < 1 else 4
        decimals = significant_digits - 1 - math.floor(math.log10(largest))
        style = f"z.{max(0, decimals)}f"
    else:
        style = "z.2e"
    return [format(value, style) if math.isfinite(value) else UNDEFINED for value in scaled]


def format_correlation(correlation: float) -> str:
    """A correlation to two decimals."""
    return f"{correlation:z.2f}" if math.isfinite(correlation) else UNDEFINED


def number_column(heading: Sequence[str], values: Iterable[float], *, percent: bool) -> ReportColumn:
    """A column of numbers, all to one precision."""
    return ReportColumn(heading, format_numbers(values, percent=percent), numeric=True)


def estimate_column(
    heading: Sequence[str], estimates: Sequence[Estimate | None], *, percent: bool
) -> ReportColumn:
    """A column of `value [low, high]`, padded so that the values line up. `None` is an empty cell."""
    present = {index: estimate for index, estimate in enumerate(estimates) if estimate is not None}
    numbers = []
    for estimate in present.values():
        numbers += [estimate.value, estimate.low, estimate.high]
    texts = format_numbers(numbers, percent=percent)
    values, lows, highs = texts[0::3], texts[1::3], texts[2::3]

    intervals = [
        "" if UNDEFINED in (low, high) else f" [{low}, {high}]" for low, high in zip(lows, highs, strict=True)
    ]
    width = max(map(len, intervals), default=0)
    cells = [""] * len(estimates)
    for index, value, interval in zip(present, values, intervals, strict=True):
        cells[index] = value + interval.ljust(width)
    return ReportColumn(heading, cells, numeric=True)
