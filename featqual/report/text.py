"""Numbers and names as a reader sees them."""

import math
import re
from collections.abc import Iterable, Sequence

from featqual.record.results import Estimate, Result
from featqual.report.blocks import Column

UNDEFINED = "n/a"


def pieces(label: str) -> list[str]:
    """A label cut after each separator, where a line may break."""
    return re.split(r"(?<=[:+/ ])(?=.)", label)


def wrap(label: str, width: int) -> list[str]:
    """A label as lines that break between its options. A piece longer than the width is cut."""
    if len(label) <= width:
        return [label]
    lines = [""]
    for piece in pieces(label):
        for start in range(0, len(piece), width):
            part = piece[start : start + width]
            if len(lines[-1] + part.rstrip()) > width:
                lines.append("")
            lines[-1] += part
    return [line.rstrip() for line in lines]


def condition_name(condition: str) -> str:
    return condition if condition == "clean" else f"{condition} dB"


def direction(result: Result) -> str:
    return f"{'higher' if result.higher_is_better else 'lower'} is better"


def is_error(result: Result) -> bool:
    """Whether the value is a two-class error, which is shown in per cent."""
    return result.kind == "classifier" or (result.chance == 0.5 and not result.higher_is_better)


def figures(values: Iterable[float], *, percent: bool) -> list[str]:
    """Numbers that are read together, to one precision that suits the largest."""
    scaled = [100 * value if percent else value for value in values]
    largest = max((abs(value) for value in scaled if math.isfinite(value)), default=0) or 1
    if percent:
        style = "z.2f" if largest < 1 else "z.1f"
    elif 1e-4 <= largest < 1e6:
        style = f"z.{max(0, (2 if largest < 1 else 3) - math.floor(math.log10(largest)))}f"
    else:
        style = "z.2e"
    return [format(value, style) if math.isfinite(value) else UNDEFINED for value in scaled]


def number_column(heading: Sequence[str], values: Iterable[float], *, percent: bool) -> Column:
    return Column(heading, figures(values, percent=percent), numeric=True)


def estimate_column(heading: Sequence[str], estimates: Sequence[Estimate | None], *, percent: bool) -> Column:
    """`value [low, high]`, padded so that the values line up. A missing estimate is an empty cell."""
    given = [estimate for estimate in estimates if estimate is not None]
    flat = figures((x for each in given for x in (each.value, each.low, each.high)), percent=percent)
    bounds = [
        "" if UNDEFINED in (low, high) else f" [{low}, {high}]"
        for low, high in zip(flat[1::3], flat[2::3], strict=True)
    ]
    width = max(map(len, bounds), default=0)
    shown = (value + bound.ljust(width) for value, bound in zip(flat[::3], bounds, strict=True))
    return Column(heading, ["" if estimate is None else next(shown) for estimate in estimates], numeric=True)
