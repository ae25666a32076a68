"""The columns of a result. To add one to the report, add a line to `RESULT_COLUMNS`."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from featqual.report.blocks import ReportColumn
from featqual.report.numbers import UNDEFINED, number_column
from featqual.report.unrounded import error_values, finite_or_none
from featqual.statistics.values import Result


class ResultColumn(NamedTuple):
    """One fact about every result."""

    key: str
    """Its name in JSON and CSV."""
    value_of: Callable[[Result], str | float | None]
    """Gives one of Python's own values: text, a number, a bool, or `None` where it is undefined."""
    heading: str = ""
    """With a heading, it is also a column of the ranking: in the terminal, Markdown, LaTeX and the page."""


# For example: ResultColumn("margin", lambda result: result.estimate.high - result.estimate.value, "margin")
RESULT_COLUMNS = [
    ResultColumn("higher_is_better", lambda result: bool(result.higher_is_better)),
    ResultColumn("chance", lambda result: result.chance),
    ResultColumn("left_out", lambda result: int(result.left_out)),
    ResultColumn("discrete", lambda result: bool(result.discrete)),
    ResultColumn("dimensions", lambda result: int(result.dimensions) or None),
    ResultColumn("frame_rate", lambda result: result.frame_rate),
    ResultColumn("size", lambda result: result.size),
    ResultColumn("false_alarms", lambda result: result.false_alarms),
]


def result_labels(result: Result) -> dict[str, str]:
    """What names a result in JSON and CSV."""
    return {
        "features": result.features,
        "normaliser": result.normaliser,
        "condition": result.condition,
        "kind": result.kind,
        "measure": result.measure,
    }


def result_values(result: Result) -> dict[str, Any]:
    """A result as a row of CSV or an item of JSON: its labels, its estimates, then `RESULT_COLUMNS`."""
    values: dict[str, Any] = result_labels(result) | error_values({"pair": result.estimate})
    for error, estimate in result.other_errors.items():
        values |= error_values({error: estimate})
        values[f"{error}_chance"] = finite_or_none(estimate.chance)
    for column in RESULT_COLUMNS:
        value = column.value_of(result)
        values[column.key] = finite_or_none(value) if isinstance(value, float) else value
    return values


def ranking_columns(results: Sequence[Result]) -> list[ReportColumn]:
    """Those of `RESULT_COLUMNS` that have a heading, with a cell for each result."""
    return [
        _shown_column(column.heading, [column.value_of(result) for result in results])
        for column in RESULT_COLUMNS
        if column.heading
    ]


def _shown_column(heading: str, values: list[Any]) -> ReportColumn:
    if any(isinstance(value, float) for value in values):
        numbers = [math.nan if value is None else value for value in values]
        return number_column([heading], numbers, percent=False)
    cells = [UNDEFINED if value is None else str(value) for value in values]
    return ReportColumn([heading], cells, numeric=not any(isinstance(value, str) for value in values))
