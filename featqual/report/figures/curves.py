"""Measures along a swept option, the signal-to-noise ratio or the bit rate."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featqual.report.figures import canvas
from featqual.report.figures.canvas import Chart, LineStyle
from featqual.report.names import shared_condition
from featqual.report.quantity import Quantity
from featqual.report.report import Report
from featqual.report.rows import ReportRow, grouped, has_own_name, notation
from featqual.statistics.values import ComponentInfo, Result

MOST_WITH_BANDS = 3
CAPTION = f"The best rows come first in the key. Up to {MOST_WITH_BANDS} curves get bands: 95 % intervals."


class Point(NamedTuple):
    """A result's place in a figure of curves."""

    panel: str
    """The label of its measure."""
    series: str
    """The name of its curve."""
    x: float
    """NaN for a baseline, which holds at every x."""
    result: Result


class SweptOption(NamedTuple):
    """An option that was given a number, such as `order` of the `features` component `mfcc`."""

    role: str
    component: str
    option: str


def sweeps(report: Report) -> Iterator[Chart]:
    """A chart for each numeric option in which rows differ."""
    points_by_option = _swept_points(report.headline_rows)
    for swept, points in points_by_option.items():
        # A row is no baseline if it is part of another sweep of its kind, which has its own figure.
        swept_systems: set[int] = set()
        for other, other_points in points_by_option.items():
            if other.role == swept.role:
                swept_systems.update(point.result.system for point in other_points)
        other_rows = [row for row in report.headline_rows if row.result.system not in swept_systems]
        baselines = _baselines(report, other_rows, points)

        figure = _curves_figure(report, swept.option, points + baselines)
        for axes in figure.axes:
            _set_sweep_ticks(axes, sorted({point.x for point in points}))
        caption = f"{CAPTION} Dashed lines are the rows that were not swept." if baselines else CAPTION
        name = f"sweep-{swept.component}-{swept.option}"
        yield Chart(
            name,
            f"{swept.component} by {swept.option}",
            caption,
            figure,
            condition=shared_condition(report.ranking),
        )


def _swept_points(rows: Sequence[ReportRow]) -> dict[SweptOption, list[Point]]:
    """For each option, the points of the curves that have more than one value of it."""
    candidates: dict[SweptOption, list[Point]] = {}
    for row in rows:
        for swept, point in _points_of(row):
            candidates.setdefault(swept, []).append(point)

    points_by_option: dict[SweptOption, list[Point]] = {}
    for swept, points in candidates.items():
        kept = []
        for curve in grouped(points, lambda point: (point.panel, point.series)).values():
            if len({point.x for point in curve}) > 1:
                kept += curve
        if kept:
            points_by_option[swept] = kept
    return points_by_option


def _points_of(row: ReportRow) -> Iterator[tuple[SweptOption, Point]]:
    """The row as a point of the curve along each number that was typed in it."""
    for role in ("features", "normaliser", "measure"):
        for component in _chosen_components(row, role):
            for option in component.typed:
                value = component.options.get(option)
                if isinstance(value, int | float) and not isinstance(value, bool):
                    panel, series = _curve_names(row, role, component, option)
                    point = Point(panel, series, float(value), row.result)
                    yield SweptOption(role, component.name, option), point


def _chosen_components(row: ReportRow, role: str) -> list[ComponentInfo]:
    if role == "normaliser" and row.result.implied:
        return []
    return row.result.components[role]


def _curve_names(row: ReportRow, role: str, component: ComponentInfo, option: str) -> tuple[str, str]:
    """The panel and the series of a row's curve. `N` stands for the swept value, as in `mfcc:order=N`."""
    general = replace(component, typed=component.typed | {option: "N"})

    def components(of_role: str) -> list[ComponentInfo]:
        return [general if part is component else part for part in _chosen_components(row, of_role)]

    if has_own_name(row.result):
        series = row.result.features
        if role == "features":
            setting = re.escape(f":{option}={component.typed[option]}")
            series = re.sub(f"(?i){setting}(?=:|$)", f":{option}=N", series, count=1)
    else:
        series = notation(components("features"), row.hidden_settings)
    if components("normaliser"):
        series += f", {notation(components('normaliser'))}"
    panel = notation(components("measure")) if role == "measure" else row.result.measure
    return panel, series


def _set_sweep_ticks(axes: Axes, values: list[float]) -> None:
    """A tick at each of the sorted values, if they are few and well apart."""
    if len(values) <= 6 and min(np.diff(values)) > (values[-1] - values[0]) / 10:
        axes.set_xticks(values, [f"{value:g}" for value in values])
    else:
        axes.locator_params(axis="x", nbins=5, integer=all(value.is_integer() for value in values))


def _baselines(report: Report, rows: Sequence[ReportRow], points: list[Point]) -> list[Point]:
    """A level line for each of these rows, in the panels that `points` have."""
    panels = {point.panel for point in points}
    return [
        Point(row.result.measure, report.system_names[row.result.system], math.nan, row.result)
        for row in rows
        if row.result.measure in panels
    ]


def bit_rate(report: Report) -> Iterator[Chart]:
    """The verdict's measure against the bit rate, if any system has one."""
    rates = {
        row.result.system: row.result.estimate.value
        for row in report.headline_rows
        if row.result.is_bit_rate and row.result.estimate.value > 0
    }
    swept = _swept_points(report.ranking).keys()
    points = []
    rows_without_rate = []
    for row in report.ranking:
        result = row.result
        if result.is_bit_rate:
            continue
        if result.system in rates:
            points.append(
                Point(result.measure, _bit_rate_series(report, row, swept), rates[result.system], result)
            )
        else:
            rows_without_rate.append(row)
    if not points:
        return

    baselines = _baselines(report, rows_without_rate, points)
    figure = _curves_figure(report, "bit rate, bits a second", points + baselines)
    for axes in figure.axes:
        canvas.set_wide_range(axes, max(rates.values()) / min(rates.values()))
    caption = f"{CAPTION} Dashed lines are the rows that are not units." if baselines else CAPTION
    yield Chart(
        "bitrate", "Error against bit rate", caption, figure, condition=shared_condition(report.ranking)
    )


def _bit_rate_series(report: Report, row: ReportRow, swept: Collection[SweptOption]) -> str:
    """Front ends form one curve if they differ only in `kmeans`, or else only in some swept option."""
    series = {option: point.series for option, point in _points_of(row) if option.role == "features"}
    candidates = [option for option in series if option.option == "kmeans"]
    candidates += [option for option in series if option in swept]
    return series[candidates[0]] if candidates else report.system_names[row.result.system]


def snr_levels(report: Report) -> dict[str, float]:
    """Each condition's signal-to-noise ratio in dB, from the cleanest; clean audio's is infinite.

    It is empty unless there are several conditions, and each has a ratio of its own.
    """
    levels = {
        result.condition: result.snr if result.components["condition"] else math.inf
        for result in report.record.results
    }
    ratios = list(levels.values())
    if len(ratios) < 2 or any(map(math.isnan, ratios)) or len(set(ratios)) < len(ratios):
        return {}
    return dict(sorted(levels.items(), key=lambda level: -level[1]))


def snr_curves(report: Report) -> Iterator[Chart]:
    """Each measure along the signal-to-noise ratio, if the conditions are levels of it."""
    levels = snr_levels(report)
    if not levels:
        return
    positions = {condition: position for position, condition in enumerate(levels)}
    points = []
    for row in report.rows:
        result = row.result
        series = report.system_names[result.system]
        points.append(Point(result.measure, series, positions[result.condition], result))
    figure = _curves_figure(report, "signal-to-noise ratio, dB", points)
    ticks = ["clean" if snr == math.inf else f"{snr:g}" for snr in levels.values()]
    for axes in figure.axes:
        axes.set_xticks(range(len(levels)), ticks)
    yield Chart("noise", "Each measure in noise", CAPTION, figure)


def _curves_figure(report: Report, x_label: str, points: list[Point]) -> Figure:
    """A panel for each measure, with a curve or a dashed baseline for each series."""
    baselines = list(dict.fromkeys(point.series for point in points if math.isnan(point.x)))
    curves = list(dict.fromkeys(point.series for point in points if point.series not in baselines))
    styles = _curve_styles(curves, baselines)
    classifiers_first = sorted(points, key=lambda point: point.result.kind)
    panels = grouped(classifiers_first, lambda point: point.panel)

    figure, all_axes = canvas.figure_with_panels(len(panels))
    for axes, (measure, panel_points) in zip(all_axes, panels.items(), strict=True):
        quantity = Quantity.of([panel_points[0].result], report.error)
        for series, curve in grouped(panel_points, lambda point: point.series).items():
            curve.sort(key=lambda point: point.x)
            xs = [point.x for point in curve]
            estimates = [quantity.estimate_of(point.result) for point in curve]
            values, lows, highs = canvas.values_and_bounds(estimates, quantity)
            style = styles[series]
            width = 0.5 if style["color"] == canvas.GREY else 1.3
            if series in baselines:
                axes.axhline(values[0], linewidth=width, clip_on=False, **style)
                continue
            axes.plot(xs, values, markersize=4, clip_on=False, linewidth=width, **style)
            if len(curves) <= MOST_WITH_BANDS:
                axes.fill_between(xs, lows, highs, color=style["color"], alpha=0.13, linewidth=0)
        axes.set(xlabel=canvas.wrap_text(x_label, 30), ylabel=canvas.axis_label(quantity, measure, 28))
        axes.grid(axis="y")
        if quantity.percent and axes.get_ylim()[0] < 0:
            axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    places = list(report.system_names)
    best_first = sorted(points, key=lambda point: places.index(point.result.system))
    canvas.add_series_legend(figure, {point.series: styles[point.series] for point in best_first})
    return figure


def _curve_styles(curves: list[str], baselines: list[str]) -> dict[str, LineStyle]:
    """By series. The first few baselines keep their colours however many curves there are."""
    coloured_baselines = baselines[: len(canvas.COLOURS) // 3]
    coloured_curves = curves[: canvas.coloured_count(len(curves) + len(coloured_baselines))]
    coloured = coloured_curves + coloured_baselines
    grey = [series for series in curves + baselines if series not in coloured]
    styles = canvas.series_styles(coloured + grey, len(coloured))
    for series in baselines:
        styles[series] |= {"marker": "", "linestyle": "--"}
    return styles
