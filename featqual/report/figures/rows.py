"""Draws values with their intervals in named rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featqual.components.arrays import Array
from featqual.report.entries import grouped
from featqual.report.figures import canvas
from featqual.report.figures.canvas import CHARACTER, LINE, WIDTH, Chart, Look
from featqual.report.numbers import UNDEFINED, Quantity, formatted
from featqual.statistics.values import Estimate

BARS = "Bars are 95 % intervals."
ACROSS = 3
LONG_CHART = 20
MOST_SIDE_BY_SIDE = 6


class Panel(NamedTuple):
    label: str
    quantity: Quantity
    estimates: Sequence[Estimate | None]


def grouped_rows(
    name: str,
    title: str,
    groups: list[str],
    series: dict[str, list[Estimate]],
    quantity: Quantity,
    measure: str,
) -> Chart:
    """The best few systems, close together in each group's row."""
    label = canvas.axis_label(quantity, measure, 60)
    looks = canvas.looks(list(series)[:MOST_SIDE_BY_SIDE], MOST_SIDE_BY_SIDE)
    figure, (axes,), places = _ruled(groups, [label], 0.1 * len(looks) + 0.14)
    for offset, (system, look) in enumerate(looks.items()):
        own = places + 0.1 * (offset - (len(looks) - 1) / 2)
        _draw(axes, Panel(label, quantity, series[system]), own, [look] * len(groups), 4.5)
    _finish(axes, quantity)
    canvas.series_legend(figure, looks)
    extent = f"These are the first {len(looks)} of {len(series)} rows." * (len(looks) < len(series))
    return Chart(name, title, f"{BARS} {extent}", figure)


def dot_plot(labels: list[str], panels: list[Panel], looks: Sequence[Look]) -> Figure:
    figure, grid, places = _ruled(
        labels, [panel.label for panel in panels], 0.31 if len(labels) < 10 else 0.2
    )
    for axes, panel in zip(grid, panels, strict=True):
        values = _draw(axes, panel, places, looks, 5.5)
        texts = formatted(values / panel.quantity.scale, percent=panel.quantity.percent)
        offset, rows = (6.5 * max(map(len, texts)), 0), axes.get_yaxis_transform()
        for place, text in zip(places, texts, strict=True):
            if text == UNDEFINED:
                axes.text(0.5, place, text, transform=rows, ha="center", va="center", color="#666666")
            elif len(panels) < ACROSS:
                axes.annotate(text, (1, place), offset, rows, "offset points", ha="right", va="center")
        _finish(axes, panel.quantity)
    return figure


def _ruled(names: list[str], axis_labels: list[str], pitch: float) -> tuple[Figure, list[Axes], Array]:
    """Panels that share named rows, and each row's place in inches from the top."""
    labels = [canvas.lines(name, 40) for name in canvas.shortened(names, 100)]
    heights = np.array([max(pitch, LINE * canvas.depth(label) + 0.04) for label in labels])
    places = np.cumsum(heights) - heights / 2
    margin = CHARACTER * max(len(line) for label in labels for line in label.split("\n"))
    foot, long = LINE * max(map(canvas.depth, axis_labels)) + 0.35, len(labels) > LONG_CHART
    width = max(WIDTH if len(axis_labels) > 1 else margin + 4.2, margin + 2.3 * len(axis_labels))
    figure = canvas.blank(width, heights.sum() + foot * (1 + long) + 0.1)
    grid = list(figure.subplots(1, len(axis_labels), squeeze=False, gridspec_kw={"wspace": 0.08})[0])
    for axes, label in zip(grid, axis_labels, strict=True):
        axes.hlines(places, 0, 1, transform=axes.get_yaxis_transform(), color="#eee", linewidth=0.6, zorder=0)
        axes.set(ylim=(heights.sum(), 0), yticks=[], xlabel=label, title=label * long)
        axes.tick_params(labeltop=long)
    grid[0].set_yticks(places, labels)
    return figure, grid, places


def _draw(axes: Axes, panel: Panel, places: Array, looks: Sequence[Look], size: float) -> Array:
    values, lows, highs = canvas.bounds(panel.estimates, panel.quantity)
    axes.hlines(places, lows, highs, colors=[look["color"] for look in looks], linewidth=0.28 * size)
    for rows in grouped(range(len(looks)), lambda row: str(looks[row])).values():
        axes.plot(values[rows], places[rows], linestyle="", markersize=size, clip_on=False, **looks[rows[0]])
    return values


def _finish(axes: Axes, quantity: Quantity) -> None:
    """A dotted line marks chance, or for a difference zero."""
    chance = quantity.scale * min(quantity.chances, default=math.nan)
    if quantity.percent and chance != 0:
        axes.set_xlim(0, max(1, axes.get_xlim()[1]))
    if chance == 0 or axes.get_xlim()[0] < chance < axes.get_xlim()[1]:
        axes.axvline(chance, color="#666666", linestyle=":", linewidth=1)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0, pad=6)
