"""Class against class: the value of each pair, and confusion."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from featqual.components.arrays import Array
from featqual.report.drilldown import MOST_CLASSES_IN_MATRIX, hardest_pairs
from featqual.report.figures import canvas
from featqual.report.figures.canvas import CHARACTER_WIDTH, LINE_HEIGHT, Chart
from featqual.report.names import row_names, shared_condition, shared_measure
from featqual.report.quantity import Quantity
from featqual.report.report import Report, classifying
from featqual.report.rows import ReportRow

MOST_CLASSES_WITH_NUMBERS = 14
"""Up to so many classes, a cell has its value written in it, and a figure has room for several rows."""
MOST_HEAT_MAPS = 6
LONGEST_TICK = 24


class _Selection(NamedTuple):
    """The rows and the classes that fit in a figure."""

    rows: list[ReportRow]
    classes: list[int]
    """Indices into the corpus's classes."""
    caveats: list[str]
    """Sentences on what does not fit."""


def class_pairs(report: Report) -> Iterator[Chart]:
    """Heat maps of the ranking's measure for each class pair, if it has such values."""
    rows = report.ranking
    shown = _select(report, rows)
    quantity = Quantity.of([rows[0].result])
    cells = np.ix_(shown.classes, shown.classes)
    matrices = quantity.scale * np.array([row.result.pairs[cells] for row in shown.rows])
    matrices[:, np.eye(len(shown.classes), dtype=bool)] = np.nan
    defined = matrices[np.isfinite(matrices)]
    if not defined.size:
        return
    limits = (0, max(10, defined.max())) if quantity.percent else (defined.min(), defined.max())
    figure = _heat_maps(
        [report.classes[index] for index in shown.classes],
        dict(zip(row_names(rows), matrices, strict=False)),
        "YlOrBr_r" if quantity.higher_is_better else "YlOrBr",
        Normalize(*limits),
        canvas.axis_label(quantity, shared_measure(rows)),
    )
    caption = ["The stronger the colour, the harder the pair; grey cells have no value.", *shown.caveats]
    yield Chart("pairs", "Class pairs", " ".join(caption), figure, condition=shared_condition(rows))


def confusion(report: Report) -> Iterator[Chart]:
    """Heat maps of confusion, if anything classifies."""
    rows = classifying(report.headline_rows)
    if not rows:
        return
    shown = _select(report, rows)
    counts = np.array([np.asarray(row.result.confusion)[shown.classes] for row in shown.rows])
    totals = counts.sum(axis=2, keepdims=True)
    percentages = 100 * counts[:, :, shown.classes] / np.where(totals > 0, totals, np.nan)
    figure = _heat_maps(
        [report.classes[index] for index in shown.classes],
        dict(zip(row_names(rows), percentages, strict=False)),
        "Blues",
        PowerNorm(0.5, 0, 100),  # on a linear scale, the mistakes among many classes would be white
        "% of the class's instances",
        y_label="class",
        x_label="taken for",
    )
    title = f"Classes that {shared_measure(rows) or 'each classifier'} confuses"
    caption = ["The diagonal is each class's accuracy.", *shown.caveats]
    yield Chart("confusion", title, " ".join(caption), figure, condition=shared_condition(rows))


def _select(report: Report, rows: list[ReportRow]) -> _Selection:
    class_count = len(report.classes)
    shown = rows[:MOST_HEAT_MAPS] if class_count <= MOST_CLASSES_WITH_NUMBERS else rows[:1]
    pairs = hardest_pairs(rows[0].result, MOST_CLASSES_IN_MATRIX**2)
    hardest_first = list(dict.fromkeys(pairs.ravel().tolist()))
    classes = sorted(hardest_first[:MOST_CLASSES_IN_MATRIX])
    caveats = []
    if len(shown) < len(rows):
        caveats.append(f"This shows the first {len(shown)} of {len(rows)} rows.")
    if len(classes) < class_count:
        caveats.append(f"Of {class_count:,} classes, these {len(classes)} form the hardest pairs.")
    return _Selection(shown, classes, caveats)


def _heat_maps(
    classes: list[str],
    matrices: dict[str, Array],
    colour_map: str,
    norm: Normalize,
    colour_label: str,
    y_label: str = "",
    x_label: str = "",
) -> Figure:
    """A panel for each (classes, classes) matrix, under its name, and one colour bar for all."""
    ticks = canvas.shorten_all(classes, LONGEST_TICK)
    has_numbers = len(ticks) <= MOST_CLASSES_WITH_NUMBERS

    # The size of one panel, in inches: a square of cells, with its ticks, labels and heading.
    cell_side = 0.25 if has_numbers else 0.135
    side = max(1.5, len(ticks) * cell_side)
    margin = 0.35 + LINE_HEIGHT if x_label else 0.35
    tick_width = CHARACTER_WIDTH * max(map(len, ticks))
    ticks_fit_upright = tick_width < 0.9 * side / len(ticks)
    tick_height = LINE_HEIGHT if ticks_fit_upright else tick_width
    names = canvas.shorten_all(list(matrices), 70)
    headings = [canvas.wrap_text(name, int(side / CHARACTER_WIDTH) + 3) for name in names]
    panel_width = side + margin + tick_width
    panel_height = side + margin + tick_height + LINE_HEIGHT * max(map(canvas.line_count, headings))

    most_across = max(1, min(3, int(9 / panel_width)))
    rows = math.ceil(len(matrices) / most_across)
    across = math.ceil(len(matrices) / rows)
    figure = canvas.new_figure(max(3.6, across * panel_width + 1), max(2.3, rows * panel_height))
    figure.set_layout_engine("compressed")

    for index, (heading, matrix) in enumerate(zip(headings, matrices.values(), strict=True)):
        axes = figure.add_subplot(rows, across, index + 1)
        image = axes.imshow(matrix, cmap=colour_map, norm=norm)
        axes.set_xticks(range(len(ticks)), ticks, rotation=0 if ticks_fit_upright else 90, fontsize=8)
        axes.set_yticks(range(len(ticks)), ticks, fontsize=8)
        axes.set(title=heading, ylabel=y_label, xlabel=x_label, facecolor="#dddddd")
        axes.tick_params(length=0)
        axes.spines[:].set(visible=True, color="#cccccc")
        if has_numbers:
            brightness = image.to_rgba(matrix)[..., :3].mean(axis=-1)
            _write_values(axes, matrix, brightness, norm.vmax or 0)
    bar = figure.colorbar(image, ax=figure.axes, shrink=min(1, 2.4 / (rows * side)), aspect=20, pad=0.03)
    bar.set_label(colour_label)
    if isinstance(norm, PowerNorm):
        bar.set_ticks([0, 5, 20, 50, 100])
    return figure


def _write_values(axes: Axes, matrix: Array, brightness: Array, largest: float) -> None:
    """Zeros stay blank, so that the eye finds the errors."""
    size = 9 if len(matrix) < 5 else 7.5
    for row, column in np.argwhere(np.isfinite(matrix) & (matrix != 0)):
        text = _cell_text(matrix[row, column], largest)
        colour = "white" if brightness[row, column] < 0.5 else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=size, color=colour, in_layout=False)


def _cell_text(value: float, largest: float) -> str:
    """A value in about three characters, to the precision that suits the top of the colour scale."""
    if 10 <= abs(largest) < 1000:
        text = f"{value:.0f}"
    elif 2 <= largest < 10:
        text = f"{value:.1f}"
    else:
        text = f"{value:.2g}"
    if text == "0" and largest > 0:
        return "<1"
    if 0 < largest < 1:
        return text.replace("0.", ".")
    return text
