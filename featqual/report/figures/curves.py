"""Each measure along a swept option, or along the noise level."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from featqual.record.results import Record, Result
from featqual.registry.syntax import Spec
from featqual.report.entries import Entry, grouped, names
from featqual.report.figures import canvas
from featqual.report.figures.canvas import Chart
from featqual.report.labels import parts
from featqual.report.setting import corpus_name
from featqual.report.text import condition_name, is_error

MOST_WITH_BANDS = 3
CAPTION = f"The best rows come first in the key. Up to {MOST_WITH_BANDS} curves get bands: 95 % intervals."


class Point(NamedTuple):
    panel: str
    series: str
    x: float
    result: Result


def sweeps(experiment: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    first = experiment.results[0].condition
    found = [each for entry in entries if entry.result.condition == first for each in _swept(entry)]
    for (name, option), group in grouped(found, lambda each: each[0]).items():
        curves = grouped((point for _, point in group), lambda point: (point.panel, point.series))
        points = [
            point for curve in curves.values() if len({each.x for each in curve}) > 1 for point in curve
        ]
        if points:
            figure = _curves(f"{name} by {option} on {canvas.subject(experiment)}", option, points)
            steps = sorted({point.x for point in points})
            for axes in figure.axes:
                if len(steps) <= 6 and min(np.diff(steps)) > (steps[-1] - steps[0]) / 8:
                    axes.set_xticks(steps, [f"{step:g}" for step in steps])
                else:
                    axes.locator_params(axis="x", nbins=5, integer=all(step.is_integer() for step in steps))
            yield Chart(f"sweep-{name}-{option}", CAPTION, figure)


def _swept(entry: Entry) -> Iterator[tuple[tuple[str, str], Point]]:
    """The entry as a point of the curve along each of its numeric options."""
    fields = [entry.result.features, entry.chosen_normaliser, entry.result.measure]
    for place, label in enumerate(fields):
        specs = parts(label)
        for spec, option, x in [
            (each, key, _number(value)) for each in specs for key, value in each.options.items()
        ]:
            if math.isfinite(x):
                rest = Spec(spec.name, {key: value for key, value in spec.options.items() if key != option})
                without = fields.copy()
                without[place] = "+".join(str(rest if each is spec else each) for each in specs)
                series = ", ".join(each for each in without[:2] if each != "none")
                yield (spec.name, option), Point(without[2], series, x, entry.result)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def noise(experiment: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    conditions = sorted(
        {result.condition for result in experiment.results},
        key=lambda condition: -math.inf if condition == "clean" else -float(condition),
    )
    if len(conditions) < 2:
        return
    systems = grouped(entries, lambda entry: entry.result.system).values()
    leads = [system[0] for system in systems]
    points = [
        Point(entry.result.measure, name, conditions.index(entry.result.condition), entry.result)
        for name, system in zip(names(leads), systems, strict=True)
        for entry in system
    ]
    figure = _curves(f"Noise on {corpus_name(experiment)}", "signal-to-noise ratio, dB", points)
    for axes in figure.axes:
        axes.set_xticks(range(len(conditions)), conditions)
    first = condition_name(experiment.results[0].condition)
    yield Chart("noise", f"{CAPTION} The verdict is for the first condition ({first}).", figure)


def _curves(title: str, x_label: str, points: list[Point]) -> Figure:
    by_panel = grouped(sorted(points, key=lambda point: point.result.kind), lambda point: point.panel)
    series = list(grouped(points, lambda point: point.series))
    coloured = canvas.coloured(len(series))
    figure, grid = canvas.panels(title, len(by_panel))
    for axes, (measure, panel) in zip(grid, by_panel.items(), strict=True):
        for name, curve in grouped(panel, lambda point: point.series).items():
            curve.sort(key=lambda point: point.x)
            estimates = [point.result.estimate for point in curve]
            triples = [(each.value, each.low, each.high) for each in estimates]
            values, lows, highs = canvas.scale(curve[0].result) * np.array(triples).T
            xs, look = [point.x for point in curve], canvas.look(series.index(name), coloured)
            axes.plot(
                xs,
                values,
                markersize=4,
                clip_on=False,
                linewidth=1.3 if look["color"] != canvas.GREY else 0.5,
                **look,
            )
            if len(series) <= MOST_WITH_BANDS:
                axes.fill_between(xs, lows, highs, color=look["color"], alpha=0.13, linewidth=0)
        axes.set_title(canvas.axis_label(panel[0].result, measure, canvas.panel_characters(figure)))
        axes.set_xlabel(canvas.lines(x_label, 30))
        axes.grid(axis="y")
        if is_error(panel[0].result) and axes.get_ylim()[0] < 0:
            axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    canvas.series_legend(figure, series, coloured)
    return figure
