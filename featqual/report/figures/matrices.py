"""Class against class: the value of each pair, and confusion."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from featqual.components.arrays import Array
from featqual.record import Record
from featqual.report.drilldown import MOST_CLASSES_IN_MATRIX, hardest_pairs
from featqual.report.entries import Entry, in_condition, ranked, recognising
from featqual.report.figures import canvas
from featqual.report.figures.canvas import CHARACTER, LINE, Chart
from featqual.report.names import names, shared_measure
from featqual.report.numbers import Quantity

MOST_CLASSES_WITH_NUMBERS = 14
LONGEST_TICK = 24


def class_pairs(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    rows = ranked(entries)
    shown, kept, extent = _selection(record, rows)
    quantity = Quantity.of(shown[0].result)
    matrices = quantity.scale * np.array([entry.result.pairs[np.ix_(kept, kept)] for entry in shown])
    matrices[:, np.eye(len(kept), dtype=bool)] = np.nan
    defined = matrices[np.isfinite(matrices)]
    if not defined.size:
        return
    limits = (0, max(10, defined.max())) if quantity.percent else (defined.min(), defined.max())
    figure = _heat_maps(
        [record.corpus.classes[index] for index in kept],
        dict(zip(names(rows), matrices, strict=False)),
        "YlOrBr_r" if quantity.higher_is_better else "YlOrBr",
        Normalize(*limits),
        canvas.axis_label(quantity, shared_measure(rows)),
    )
    caption = f"Darker pairs are harder to tell apart; grey cells have no value. {extent}"
    yield Chart("pairs", "Class pairs", caption, figure)


def confusion(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    if not (rows := in_condition(recognising(entries), record.verdict.condition)):
        return
    shown, kept, extent = _selection(record, rows)
    counts = np.array([entry.result.confusion[kept] for entry in shown if entry.result.confusion is not None])
    totals = counts.sum(axis=2, keepdims=True)
    shares = 100 * counts[:, :, kept] / np.where(totals > 0, totals, np.nan)
    figure = _heat_maps(
        [record.corpus.classes[index] for index in kept],
        dict(zip(names(rows), shares, strict=False)),
        "Blues",
        PowerNorm(0.5, 0, 100),  # on a linear scale, the mistakes among many classes would be white
        "% of the class's instances",
        axis_names=("class", "taken for"),
    )
    title = f"Classes that {shared_measure(rows) or 'each classifier'} confuses"
    yield Chart("confusion", title, f"The diagonal is each class's accuracy. {extent}", figure)


def _selection(record: Record, rows: list[Entry]) -> tuple[list[Entry], list[int], str]:
    """The rows and the classes that fit in a figure, and a sentence on what does not."""
    count = len(record.corpus.classes)
    shown = rows[: 6 if count <= MOST_CLASSES_WITH_NUMBERS else 1]
    hardest_first = dict.fromkeys(hardest_pairs(rows[0].result, MOST_CLASSES_IN_MATRIX**2).ravel().tolist())
    kept = sorted(list(hardest_first)[:MOST_CLASSES_IN_MATRIX])
    extent = []
    if len(shown) < len(rows):
        extent.append(f"This shows the first {len(shown)} of {len(rows)} rows.")
    if len(kept) < count:
        extent.append(f"Of {count:,} classes, these {len(kept)} form the hardest pairs.")
    return shown, kept, " ".join(extent)


def _heat_maps(
    classes: list[str],
    matrices: dict[str, Array],
    colours: str,
    norm: Normalize,
    meaning: str,
    axis_names: tuple[str, str] = ("", ""),
) -> Figure:
    ticks = canvas.shortened(classes, LONGEST_TICK)
    numbered = len(ticks) <= MOST_CLASSES_WITH_NUMBERS
    longest = max(map(len, ticks))
    side = max(1.5, len(ticks) * (0.23 if numbered else 0.135))
    upright = CHARACTER * longest < 0.9 * side / len(ticks)
    margin = 0.35 + LINE * any(axis_names)
    across = min(len(matrices), max(1, min(3, int(9 / (side + margin + CHARACTER * longest)))))
    rows = math.ceil(len(matrices) / across)
    across = math.ceil(len(matrices) / rows)
    headings = [
        canvas.lines(name, int(side / CHARACTER) + 3) for name in canvas.shortened(list(matrices), 70)
    ]
    height = (
        side + margin + (LINE if upright else CHARACTER * longest) + LINE * max(map(canvas.depth, headings))
    )
    width = across * (side + margin + CHARACTER * longest) + 1
    figure = canvas.blank(max(width, 3.6), max(2.3, rows * height))
    figure.set_layout_engine("compressed")
    for index, (heading, matrix) in enumerate(zip(headings, matrices.values(), strict=True)):
        axes = figure.add_subplot(rows, across, index + 1)
        image = axes.imshow(matrix, cmap=colours, norm=norm)
        axes.set_xticks(range(len(ticks)), ticks, rotation=0 if upright else 90, fontsize=8)
        axes.set_yticks(range(len(ticks)), ticks, fontsize=8)
        axes.set(title=heading, ylabel=axis_names[0], xlabel=axis_names[1], facecolor="#dddddd")
        axes.tick_params(length=0)
        axes.spines[:].set(visible=True, color="#cccccc")
        if numbered:
            _write_values(axes, matrix, image.to_rgba(matrix)[..., :3].mean(axis=-1), norm.vmax or 0)
    bar = figure.colorbar(image, ax=figure.axes, shrink=min(1, 2.4 / (rows * side)), aspect=20, pad=0.03)
    bar.set_label(meaning)
    if isinstance(norm, PowerNorm):
        bar.set_ticks([0, 5, 20, 50, 100])
    return figure


def _write_values(axes: Axes, matrix: Array, brightness: Array, largest: float) -> None:
    """Zeros stay blank, so that the eye finds the errors."""
    style = ".0f" if 10 <= abs(largest) < 1000 else ".1f" if 2 <= largest < 10 else ".2g"
    size = 9 if len(matrix) < 5 else 6.5
    for row, column in np.argwhere(np.isfinite(matrix) & (matrix != 0)):
        text = format(matrix[row, column], style)
        text = "<1" if text == "0" and largest > 0 else text.replace("0.", ".") if 0 < largest < 1 else text
        colour = "white" if brightness[row, column] < 0.5 else "black"
        axes.text(column, row, text, ha="center", va="center", fontsize=size, color=colour, in_layout=False)
