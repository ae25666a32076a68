"""What all figures share: the style, the colours, panels, titles and legends."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D

from featqual.components.wording import visible
from featqual.record.results import Record, Result
from featqual.report.setting import corpus_name
from featqual.report.text import direction, is_error, wrap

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
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000"]
GREY = "#a0a0a0"
MARKERS = "os^DvP"

WIDTH = 7.2
"""Inches: both columns of a page."""
LINE = 0.16
CHARACTER = 0.072


class Chart(NamedTuple):
    name: str
    caption: str
    figure: Figure


def lines(text: str, characters: int) -> str:
    return "\n".join(wrap(visible(text), characters))


def depth(text: str) -> int:
    return text.count("\n") + 1


def subject(experiment: Record) -> str:
    """The corpus, and the noise where the first condition has any."""
    first = experiment.results[0].condition
    return corpus_name(experiment) + ("" if first == "clean" else f" at {first} dB SNR")


def canvas(title: str, width: float, height: float) -> Figure:
    """A figure with this much room below its title."""
    shown = lines(title, int(width / CHARACTER / 1.25))
    figure = Figure(figsize=(width, height + 1.2 * LINE * depth(shown) + 0.1), layout="constrained")
    figure.suptitle(shown, x=0.015, horizontalalignment="left", fontsize=10, fontweight="bold")
    return figure


def panels(title: str, count: int, height: float = 2.5, across: int = 3) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows, each row `height` inches high."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    figure = canvas(title, WIDTH if columns > 1 else 0.75 * WIDTH, rows * height)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def panel_characters(figure: Figure) -> int:
    """How much text fits across one panel."""
    grid = figure.axes[0].get_gridspec()
    return int((figure.get_figwidth() / (grid.ncols if grid else 1) - 0.55) / CHARACTER)


def coloured(series: int) -> int:
    """How many series get a look of their own: all of a few, and only the best of many."""
    return series if series <= 12 else 6


def look(index: int, most: int) -> dict[str, Any]:
    """A colour and a marker for each of the first `most` series, and grey behind them for the rest."""
    if index >= most:
        return {"color": GREY, "marker": ".", "zorder": 1.5}
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)], "zorder": 3}


def legend(figure: Figure, keys: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """Put a legend below the panels, and make room for it."""
    labels = [lines(label, int(figure.get_figwidth() / CHARACTER) - 12) for label, _ in keys]
    widest = max(len(line) for label in labels for line in label.split("\n"))
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (CHARACTER * (widest + 6)))))
    handles = [Line2D([], [], linestyle="", **style) for _, style in keys]
    shown = figure.legend(
        handles,
        ["key"] * len(labels),
        loc="outside lower center",
        ncols=columns,
        handletextpad=0.1,
        columnspacing=1,
    )
    for text, label in zip(shown.get_texts(), labels, strict=True):
        text.set_text(label)  # given to `legend`, one that starts with `_` may be dropped
    rows = math.ceil(sum(map(depth, labels)) / columns)
    figure.set_figheight(figure.get_figheight() + 1.2 * LINE * rows + 0.1)


def series_legend(figure: Figure, names: Sequence[str], most: int) -> None:
    rest = [(f"{len(names) - most} more", look(most, most))] if len(names) > most else []
    legend(figure, [*((name, look(index, most)) for index, name in enumerate(names[:most])), *rest])


def scale(result: Result) -> int:
    return 100 if is_error(result) else 1


def axis_label(result: Result, measure: str | None = None, characters: int = 30) -> str:
    """What the values are, and which way is better."""
    measure = result.measure if measure is None else measure.strip()
    if not is_error(result):
        return f"{lines(measure, characters)}\n({direction(result)})"
    error = "two-class error" if result.kind == "classifier" else "error"
    return f"{lines(f'{measure} {error}, %'.strip(), characters)}\n(lower is better; chance 50 %)"
