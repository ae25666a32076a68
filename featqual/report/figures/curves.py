"""Measures along a swept option, the noise level or the bit rate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from featqual.record.results import Record
from featqual.report.entries import Entry, grouped, in_condition, ranked, snr_of
from featqual.report.figures import canvas
from featqual.report.figures.canvas import Chart
from featqual.report.names import system_names
from featqual.report.numbers import Quantity
from featqual.statistics.values import ComponentInfo, Result

MOST_WITH_BANDS = 3
CAPTION = f"The best rows come first in the key. Up to {MOST_WITH_BANDS} curves get bands: 95 % intervals."
BASELINES = "Dashed lines are the rows that were not swept."
ROLES = ("features", "normaliser", "measure")


class Point(NamedTuple):
    panel: str
    series: str
    x: float
    """NaN for a baseline, which holds at every x."""
    result: Result


def sweeps(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    first = in_condition(entries, record.verdict.condition)
    along, swept = (each for entry in first for each in _along(entry)), {}
    for key, group in grouped(along, lambda each: each[0]).items():
        curves = grouped((point for _, point in group), lambda point: (point.panel, point.series)).values()
        swept[key] = [point for curve in curves if len({each.x for each in curve}) > 1 for point in curve]
    for (role, name, option), points in swept.items():
        if points:
            # A row is no baseline if it is part of another sweep of its kind, which has its own figure.
            taken = {each.result.system for key in swept if key[0] == role for each in swept[key]}
            others = [each for each in first if each.result.system not in taken]
            baselines = _baselines(others, points, entries)
            figure = _curves(record, option, points + baselines)
            steps = sorted({point.x for point in points})
            for axes in figure.axes:
                if len(steps) <= 6 and min(np.diff(steps)) > (steps[-1] - steps[0]) / 10:
                    axes.set_xticks(steps, [f"{step:g}" for step in steps])
                else:
                    axes.locator_params(axis="x", nbins=5, integer=all(step.is_integer() for step in steps))
            caption = f"{CAPTION} {BASELINES * bool(baselines)}"
            yield Chart(f"sweep-{name}-{option}", f"{name} by {option}", caption, figure)


def _along(entry: Entry) -> Iterator[tuple[tuple[str, str, str], Point]]:
    """The entry as a point of the curve along each number that was typed in it."""
    result = entry.result
    components = dict(result.components, normaliser=[]) if result.implied else result.components
    typed = [(role, part, option) for role in ROLES for part in components[role] for option in part.typed]
    for role, part, option in typed:
        if type(x := part.options.get(option)) in (int, float):
            general = replace(part, typed=part.typed | {option: "N"})
            others = components | {role: [general if each is part else each for each in components[role]]}
            series = filter(None, [_name(others["features"], entry.hidden), _name(others["normaliser"])])
            panel = _name(others["measure"]) if role == "measure" else result.measure
            yield (role, part.name, option), Point(panel, ", ".join(series), float(x or 0), result)


def _name(parts: list[ComponentInfo], hidden: frozenset[str] = frozenset()) -> str:
    return "+".join(":".join([part.name, *(s for s in part.settings if s not in hidden)]) for part in parts)


def _baselines(rows: Sequence[Entry], points: list[Point], entries: Sequence[Entry]) -> list[Point]:
    panels, called = {point.panel for point in points}, system_names(entries)
    results = [entry.result for entry in rows if entry.result.measure in panels]
    return [Point(each.measure, called[each.system], math.nan, each) for each in results]


def bit_rate(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    """Front ends that differ only in how many units they have form one curve."""
    rates = {
        each.result.system: each.result.estimate.value
        for each in in_condition(entries, record.verdict.condition)
        if each.result.components["measure"][0].name == "bitrate" and each.result.estimate.value > 0
    }
    rows = [entry for entry in ranked(entries) if entry.result.components["measure"][0].name != "bitrate"]
    points = []
    for entry in (each for each in rows if each.result.system in rates):
        sizes = [point for (*_, option), point in _along(entry) if option in ("kmeans", "codebooks")]
        series = sizes[0].series if sizes else system_names(entries)[entry.result.system]
        points.append(Point(entry.result.measure, series, rates[entry.result.system], entry.result))
    if points:
        baselines = _baselines([each for each in rows if each.result.system not in rates], points, entries)
        figure = _curves(record, "bit rate, bits a second", points + baselines)
        if (span := max(rates.values()) / min(rates.values())) > 5:
            for axes in figure.axes:
                axes.set_xscale("log")
                axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 200 else (1,)))
        caption = f"{CAPTION} {'Dashed lines are the rows that are not units.' * bool(baselines)}"
        yield Chart("bitrate", "Error against bit rate", caption, figure)


def noise_levels(record: Record) -> list[str]:
    """The conditions from the cleanest, if they are levels of one noise; else none."""
    results = {result.condition: result for result in record.results}
    levels = {
        name: snr_of(each) if each.components["condition"] else math.inf for name, each in results.items()
    }
    if None in levels.values() or len(set(levels.values())) < max(2, len(levels)):
        return []
    return sorted(levels, key=lambda name: -(levels[name] or 0))


def noise(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    if not (levels := noise_levels(record)):
        return
    called, results = system_names(entries), [entry.result for entry in entries]
    points = [
        Point(each.measure, called[each.system], levels.index(each.condition), each) for each in results
    ]
    ticks = {each.condition: "clean" if (snr := snr_of(each)) is None else f"{snr:g}" for each in results}
    figure = _curves(record, "signal-to-noise ratio, dB", points)
    for axes in figure.axes:
        axes.set_xticks(range(len(levels)), [ticks[level] for level in levels])
    yield Chart("noise", "Each measure in noise", CAPTION, figure)


def _curves(record: Record, x_label: str, points: list[Point]) -> Figure:
    by_panel = grouped(sorted(points, key=lambda point: point.result.kind), lambda point: point.panel)
    flat = list(grouped((point for point in points if math.isnan(point.x)), lambda point: point.series))
    curved = [name for name in grouped(points, lambda point: point.series) if name not in flat]
    # Baselines keep their colours however many curves there are.
    few = flat[: len(canvas.COLOURS) // 3]
    shown = curved[: canvas.coloured(len(curved) + len(few))]
    looks = canvas.looks([*shown, *few, *curved[len(shown) :], *flat[len(few) :]], len(shown) + len(few))
    looks |= {name: looks[name] | {"marker": "", "linestyle": "--"} for name in flat}
    figure, grid = canvas.panels(len(by_panel))
    for axes, (measure, panel) in zip(grid, by_panel.items(), strict=True):
        quantity = Quantity.of(panel[0].result, record.verdict.error)
        for name, curve in grouped(panel, lambda point: point.series).items():
            curve.sort(key=lambda point: point.x)
            estimates = [quantity.of_result(point.result) for point in curve]
            values, lows, highs = canvas.bounds(estimates, quantity)
            xs, look = [point.x for point in curve], looks[name]
            width = 0.5 if look["color"] == canvas.GREY else 1.3
            if name in flat:
                axes.axhline(values[0], linewidth=width, clip_on=False, **look)
                continue
            axes.plot(xs, values, markersize=4, clip_on=False, linewidth=width, **look)
            if len(curved) <= MOST_WITH_BANDS:
                axes.fill_between(xs, lows, highs, color=look["color"], alpha=0.13, linewidth=0)
        axes.set(xlabel=canvas.lines(x_label, 30), ylabel=canvas.axis_label(quantity, measure, 28))
        axes.grid(axis="y")
        if quantity.percent and axes.get_ylim()[0] < 0:
            axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    canvas.series_legend(figure, looks)
    return figure
