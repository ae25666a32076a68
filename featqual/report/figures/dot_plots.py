"""Draws values with their intervals in named rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featqual.components.arrays import Array
from featqual.report.figures import canvas
from featqual.report.figures.canvas import CHARACTER_WIDTH, LINE_HEIGHT, NARROW_WIDTH, PAGE_WIDTH, LineStyle
from featqual.report.numbers import UNDEFINED, format_numbers
from featqual.report.quantity import Quantity
from featqual.report.rows import grouped
from featqual.statistics.values import Estimate

BARS_NOTE = "Bars are 95 % intervals."
MOST_PANELS_ACROSS = 3
MOST_ROWS_WITH_ONE_AXIS = 20
"""A longer chart repeats its axis at the top."""
MOST_SYSTEMS_IN_A_ROW = 6


class Panel(NamedTuple):
    """One axis of a dot plot."""

    label: str
    quantity: Quantity
    estimates: Sequence[Estimate | None]
    """One for each row."""


def dot_plot(names: list[str], panels: list[Panel], styles: Sequence[LineStyle]) -> Figure:
    """Panels side by side, with a dot and a bar in each row. Each row has a name and a style."""
    row_height = 0.31 if len(names) < 10 else 0.2
    figure, all_axes, positions = _figure_with_rows(names, [panel.label for panel in panels], row_height)
    for axes, panel in zip(all_axes, panels, strict=True):
        values = _draw_estimates(axes, panel, positions, styles, marker_size=5.5)
        texts = format_numbers(values / panel.quantity.scale, percent=panel.quantity.percent)
        along_row = axes.get_yaxis_transform()  # x runs from 0 to 1 across the panel
        for position, text in zip(positions, texts, strict=True):
            if text == UNDEFINED:
                axes.text(0.5, position, text, transform=along_row, ha="center", va="center", color="#666666")
            elif len(panels) < MOST_PANELS_ACROSS:  # there is room for the value at the right
                axes.annotate(
                    text,
                    xy=(1, position),
                    xycoords=along_row,
                    xytext=(6.5 * max(map(len, texts)), 0),
                    textcoords="offset points",
                    ha="right",
                    va="center",
                )
        _finish_axes(axes, panel.quantity)
    return figure


def grouped_dot_plot(
    groups: list[str], systems: dict[str, list[Estimate]], quantity: Quantity, measure: str
) -> tuple[Figure, str]:
    """A figure with the first few systems close together in each group's row, and its caption.

    `systems` gives, by name, an estimate for each group.
    """
    label = canvas.axis_label(quantity, measure)
    styles = canvas.series_styles(list(systems)[:MOST_SYSTEMS_IN_A_ROW], MOST_SYSTEMS_IN_A_ROW)
    figure, (axes,), positions = _figure_with_rows(groups, [label], 0.1 * len(styles) + 0.14)
    for index, (system, style) in enumerate(styles.items()):
        offset = 0.1 * (index - (len(styles) - 1) / 2)
        panel = Panel(label, quantity, systems[system])
        _draw_estimates(axes, panel, positions + offset, [style] * len(groups), marker_size=4.5)
    _finish_axes(axes, quantity)
    canvas.add_series_legend(figure, styles)
    caption = BARS_NOTE
    if len(styles) < len(systems):
        caption += f" These are the first {len(styles)} of {len(systems)} rows."
    return figure, caption


def _figure_with_rows(
    names: list[str], axis_labels: list[str], row_height: float
) -> tuple[Figure, list[Axes], Array]:
    """A figure, its panels, which share named rows, and each row's position in inches from the top."""
    labels = [
        canvas.wrap_text(name, 20 if len(axis_labels) == 1 else 40) for name in canvas.shorten_all(names, 100)
    ]
    heights = np.array([max(row_height, LINE_HEIGHT * canvas.line_count(label) + 0.04) for label in labels])
    positions = np.cumsum(heights) - heights / 2

    axis_on_top_too = len(labels) > MOST_ROWS_WITH_ONE_AXIS
    axis_height = LINE_HEIGHT * max(map(canvas.line_count, axis_labels)) + 0.35
    if axis_on_top_too:
        axis_height *= 2
    labels_width = CHARACTER_WIDTH * canvas.longest_line(labels)
    if len(axis_labels) == 1:
        width = max(NARROW_WIDTH, labels_width + 2.6)
    else:
        width = max(PAGE_WIDTH, labels_width + 2.3 * len(axis_labels))
    figure = canvas.new_figure(width, heights.sum() + axis_height + 0.1)

    all_axes = list(figure.subplots(1, len(axis_labels), squeeze=False, gridspec_kw={"wspace": 0.08})[0])
    for axes, label in zip(all_axes, axis_labels, strict=True):
        along_row = axes.get_yaxis_transform()
        axes.hlines(positions, 0, 1, transform=along_row, color="#eee", linewidth=0.6, zorder=0)
        axes.set(ylim=(heights.sum(), 0), yticks=[], xlabel=label, title=label if axis_on_top_too else "")
        axes.tick_params(labeltop=axis_on_top_too)
    all_axes[0].set_yticks(positions, labels)
    return figure, all_axes, positions


def _draw_estimates(
    axes: Axes, panel: Panel, positions: Array, styles: Sequence[LineStyle], marker_size: float
) -> Array:
    """Draw each row's bar and dot, and return the values in the axis's unit."""
    values, lows, highs = canvas.values_and_bounds(panel.estimates, panel.quantity)
    colours = [style["color"] for style in styles]
    axes.hlines(positions, lows, highs, colors=colours, linewidth=0.28 * marker_size)
    for rows in grouped(range(len(styles)), lambda row: str(styles[row])).values():  # one call for each style
        style = styles[rows[0]]
        axes.plot(values[rows], positions[rows], linestyle="", markersize=marker_size, clip_on=False, **style)
    return values


def _finish_axes(axes: Axes, quantity: Quantity) -> None:
    """A dotted line marks chance, or for a difference zero. An axis of errors starts at 0."""
    chance = quantity.scale * min(quantity.chances, default=math.nan)
    if quantity.percent and chance != 0:
        axes.set_xlim(0, max(1, axes.get_xlim()[1]))
    if chance == 0 or axes.get_xlim()[0] < chance < axes.get_xlim()[1]:
        axes.axvline(chance, color="#666666", linestyle=":", linewidth=1)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0, pad=6)
