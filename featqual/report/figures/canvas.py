"""What all figures share: the style, the colours, panels, labels and legends."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from featqual.components.arrays import Array
from featqual.components.wording import visible
from featqual.report.blocks import Section
from featqual.report.layout import wrap
from featqual.report.quantity import Quantity
from featqual.statistics.values import Estimate

LineStyle = dict[str, Any]
"""How a series is drawn: keywords of matplotlib's `plot`, such as `color` and `marker`."""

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

# Sizes are in inches.
PAGE_WIDTH = 7.2
"""Both columns of a page."""
NARROW_WIDTH = 4.0
"""Of a single panel: about one column, and as much as a phone can show legibly."""
LINE_HEIGHT = 0.16
CHARACTER_WIDTH = 0.072


class Chart(NamedTuple):
    """A figure, and what the page says about it."""

    name: str
    """What its file is named after."""
    title: str
    """For the page, which shows it above the figure."""
    caption: str
    figure: Figure
    section: Section = "Figures"
    condition: str = ""
    """Words for the one condition that it shows, if that must be named."""


def wrap_text(text: str, characters: int) -> str:
    """The text in lines of at most so many characters."""
    return "\n".join(wrap(visible(text), characters))


def line_count(text: str) -> int:
    """How many lines the text has."""
    return text.count("\n") + 1


def longest_line(texts: Sequence[str]) -> int:
    """How many characters the longest line of any of these texts has."""
    return max(len(line) for text in texts for line in text.split("\n"))


def shorten(label: str, characters: int) -> str:
    """The label, without its middle if it has more than so many characters."""
    label = visible(label)
    if len(label) <= characters:
        return label
    half = characters // 2
    return f"{label[:half]}…{label[-(half - 1) :]}"


def shorten_all(labels: Sequence[str], characters: int) -> list[str]:
    """Each label shortened, and given its number if that leaves two alike."""
    short = [shorten(label, characters) for label in labels]
    return [
        f"{label} #{number}" if short.count(label) > 1 else label for number, label in enumerate(short, 1)
    ]


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def mark_corner(figure: Figure, marks: Sequence[str]) -> None:
    """Write each mark in brackets above the figure, which may be shown without its report."""
    characters = int(figure.get_figwidth() / CHARACTER_WIDTH) - 2
    text = "\n".join(wrap_text(f"({mark})", characters) for mark in marks)
    figure.suptitle(text, x=0.005, horizontalalignment="left", fontsize=9, color="#666666")
    figure.set_figheight(figure.get_figheight() + LINE_HEIGHT * line_count(text))


def figure_with_panels(count: int, height: float = 2.5, across: int = 3) -> tuple[Figure, list[Axes]]:
    """A figure and its `count` panels, in rows of up to `across` that are each `height` inches high."""
    if count == 4:
        across = 2
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure_width = PAGE_WIDTH if columns > 1 else NARROW_WIDTH
    figure_height = rows * height if count > 1 else 1.2 * height
    figure = new_figure(figure_width, figure_height)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def panel_characters(figure: Figure) -> int:
    """How many characters fit across one panel."""
    grid = figure.axes[0].get_gridspec()
    columns = grid.ncols if grid else 1
    return int((figure.get_figwidth() / columns - 0.55) / CHARACTER_WIDTH)


def set_wide_range(axes: Axes, ratio: float) -> None:
    """Make the x axis logarithmic, if its largest value is many times its smallest."""
    if ratio > 5:
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 200 else (1,)))


def coloured_count(series_count: int) -> int:
    """How many series get a colour of their own: all of a few, and only the best of many."""
    return series_count if series_count <= len(COLOURS) else 6


def series_styles(names: Sequence[str], coloured: int) -> dict[str, LineStyle]:
    """By name: a colour and a marker for the first `coloured` series, and grey behind them for the rest."""
    styles: dict[str, LineStyle] = {}
    for index, name in enumerate(names):
        if index < coloured:
            colour = COLOURS[index % len(COLOURS)]
            styles[name] = {"color": colour, "marker": MARKERS[index % len(MARKERS)], "zorder": 3}
        else:
            styles[name] = {"color": GREY, "marker": ".", "zorder": 1.5}
    return styles


def add_legend(figure: Figure, styles: dict[str, LineStyle], longest: int = 100) -> None:
    """Put a legend below the panels, and make room for it. Labels are cut to `longest` characters."""
    characters_across = int(figure.get_figwidth() / CHARACTER_WIDTH) - 12
    labels = [wrap_text(label, characters_across) for label in shorten_all(list(styles), longest)]
    column_width = CHARACTER_WIDTH * (longest_line(labels) + 6)
    columns = max(1, min(len(labels), int(figure.get_figwidth() / column_width)))
    markers_only: LineStyle = {"linestyle": ""}
    has_lines = any("linestyle" in style for style in styles.values())
    legend = figure.legend(
        [Line2D([], [], **(markers_only | style)) for style in styles.values()],
        ["key"] * len(labels),
        loc="outside lower center",
        ncols=columns,
        handletextpad=0.4 if has_lines else 0.1,
        columnspacing=1,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # given to `legend`, one that starts with `_` may be dropped
    rows = math.ceil(sum(map(line_count, labels)) / columns)
    figure.set_figheight(figure.get_figheight() + 1.2 * LINE_HEIGHT * rows + 0.1)


def add_series_legend(figure: Figure, styles: dict[str, LineStyle], longest: int = 100) -> None:
    """The same for `series_styles`: the grey series share one key, such as `7 more`."""
    keys = {name: style for name, style in styles.items() if style["color"] != GREY}
    grey_count = len(styles) - len(keys)
    if grey_count:
        keys[f"{grey_count} more"] = {"color": GREY, "marker": "."}
    add_legend(figure, keys, longest)


def values_and_bounds(estimates: Sequence[Estimate | None], quantity: Quantity) -> tuple[Array, Array, Array]:
    """The values, lows and highs in the axis's unit, each (n,); NaN for a missing estimate."""
    numbers = np.full((len(estimates), 3), np.nan)
    for index, estimate in enumerate(estimates):
        if estimate is not None:
            numbers[index] = estimate.value, estimate.low, estimate.high
    values, lows, highs = quantity.scale * numbers.T
    return values, lows, highs


def axis_label(quantity: Quantity, measure: str, characters: int = 30) -> str:
    """What the values are, in lines of so many characters, and which way is better."""
    label = wrap_text(quantity.label(shorten(measure, 60)), characters)
    hint = f"{quantity.direction}; {quantity.chance_text}" if quantity.chances else quantity.direction
    return f"{label}\n({hint})"
