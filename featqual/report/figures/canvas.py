"""What all figures share: the style, the colours, panels, labels and legends."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D

from featqual.components.arrays import Array
from featqual.components.wording import visible
from featqual.record import Record
from featqual.report.entries import condition_name
from featqual.report.layout import wrap
from featqual.report.numbers import Quantity
from featqual.report.setting import corpus_name
from featqual.statistics.values import Estimate

Look = dict[str, Any]

# DejaVu ships with matplotlib and covers IPA. The others, where installed, fill in Chinese and Japanese.
_WIDER_FONTS = {"Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic"}
STYLE: dict[Any, Any] = {
    "font.family": ["sans-serif", *sorted(_WIDER_FONTS.intersection(fontManager.get_font_names()))],
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.06,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "savefig.dpi": 200,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "featqual",
    "pdf.fonttype": 42,
}
# Okabe and Ito's colours, less their second blue, then darker ones. With colour blindness the first six
# stay distinct, and markers tell the rest apart.
COLOURS = [
    *["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000"],
    *["#6a3d9a", "#8c510a", "#999933", "#a50f2d", "#4dd0c4", "#556b55"],
]
GREY = "#a0a0a0"
MARKERS = "os^DvPX"

WIDTH = 7.2
"""Inches: both columns of a page."""
LINE = 0.16
CHARACTER = 0.072


class Chart(NamedTuple):
    name: str
    title: str
    """For the page, which shows it above the figure."""
    caption: str
    figure: Figure


def lines(text: str, characters: int) -> str:
    return "\n".join(wrap(visible(text), characters))


def depth(text: str) -> int:
    return text.count("\n") + 1


def shortened(labels: Sequence[str], characters: int) -> list[str]:
    """Long labels lose their middle, and get their number if that leaves two alike."""
    half = characters // 2
    short = [
        each if len(each) <= characters else f"{each[:half]}…{each[1 - half :]}"
        for each in map(visible, labels)
    ]
    return [f"{each} #{place}" if short.count(each) > 1 else each for place, each in enumerate(short, 1)]


def subject(record: Record) -> str:
    """The corpus, and the first condition unless it is clean."""
    first = record.results[0]
    return corpus_name(record) + f" ({condition_name(first)})" * bool(first.components["condition"])


def blank(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def mark_synthetic(figure: Figure) -> None:
    """A figure travels without its report."""
    figure.suptitle("(synthetic)", x=0.995, horizontalalignment="right", fontsize=7, color="#666666")
    figure.set_figheight(figure.get_figheight() + LINE)


def panels(count: int, height: float = 2.5, across: int = 3) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows, each row `height` inches high."""
    rows = math.ceil(count / (2 if count == 4 else across))
    columns = math.ceil(count / rows)
    figure = blank(WIDTH if columns > 1 else 0.7 * WIDTH, rows * height * (1 if count > 1 else 1.2))
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def panel_characters(figure: Figure) -> int:
    """How much text fits across one panel."""
    grid = figure.axes[0].get_gridspec()
    return int((figure.get_figwidth() / (grid.ncols if grid else 1) - 0.55) / CHARACTER)


def coloured(series: int) -> int:
    """How many series get a look of their own: all of a few, and only the best of many."""
    return series if series <= len(COLOURS) else 6


def looks(series: Sequence[str], most: int) -> dict[str, Look]:
    """A colour and a marker for each of the first `most` series, and grey behind them for the rest."""
    return {
        name: {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)], "zorder": 3}
        if index < most
        else {"color": GREY, "marker": ".", "zorder": 1.5}
        for index, name in enumerate(series)
    }


def legend(figure: Figure, keys: dict[str, Look], longest: int = 100) -> None:
    """Put a legend below the panels, and make room for it."""
    room = int(figure.get_figwidth() / CHARACTER) - 12
    labels = [lines(label, room) for label in shortened(list(keys), longest)]
    widest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (CHARACTER * (widest + 6)))))
    handles = [Line2D([], [], **dict[str, Any](linestyle="") | look) for look in keys.values()]
    shown = figure.legend(
        handles,
        ["key"] * len(labels),
        loc="outside lower center",
        ncols=columns,
        handletextpad=0.4 if any("linestyle" in look for look in keys.values()) else 0.1,
        columnspacing=1,
    )
    for text, label in zip(shown.get_texts(), labels, strict=True):
        text.set_text(label)  # given to `legend`, one that starts with `_` may be dropped
    rows = math.ceil(sum(map(depth, labels)) / columns)
    figure.set_figheight(figure.get_figheight() + 1.2 * LINE * rows + 0.1)


def series_legend(figure: Figure, series: dict[str, Look], longest: int = 100) -> None:
    keys = {name: look for name, look in series.items() if look["color"] != GREY}
    rest = {f"{len(series) - len(keys)} more": {"color": GREY, "marker": "."}} if keys != series else {}
    legend(figure, keys | rest, longest)


def bounds(estimates: Sequence[Estimate | None], quantity: Quantity) -> tuple[Array, Array, Array]:
    """The values, lows and highs as they are drawn."""
    triples = [(each.value, each.low, each.high) if each else (math.nan,) * 3 for each in estimates]
    values, lows, highs = quantity.scale * np.array(triples).T
    return values, lows, highs


def axis_label(quantity: Quantity, measure: str, characters: int = 30) -> str:
    """What the values are, and which way is better."""
    hint = "; ".join(filter(None, [quantity.direction, quantity.by_chance]))
    return f"{lines(quantity.called(shortened([measure], 60)[0]), characters)}\n({hint})"
