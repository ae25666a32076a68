"""Each system's value with its interval, one system to a row."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featqual.components.arrays import Array
from featqual.components.wording import counted
from featqual.record.results import Estimate, Record
from featqual.report.comparison import merged_entries, tags
from featqual.report.entries import Entry, abbreviations, grouped, names, ranked, shared_measure
from featqual.report.figures import canvas
from featqual.report.figures.canvas import CHARACTER, COLOURS, LINE, WIDTH, Chart
from featqual.report.setting import corpus_name
from featqual.report.text import UNDEFINED, figures

LEADING = {"color": COLOURS[0], "marker": "o"}
BEHIND = {"color": "#666666", "marker": "o", "markerfacecolor": "white"}
PLAIN = {"color": "#444444", "marker": "o"}
BARS = "Bars are 95 % intervals."
METRICS_ACROSS = 3
LONG_CHART = 20


class Panel(NamedTuple):
    label: str
    scale: int
    chance: float
    estimates: list[Estimate | None]


def ranking(experiment: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    if not (rows := ranked(entries)):
        return
    corpus = experiment.corpus
    sizes = [counted(len(experiment.instances.id), "instance"), counted(len(corpus.classes), "class")]
    sizes += [counted(len(corpus.speakers), "speaker")] if corpus.speakers else []
    title = f"Front ends on {canvas.subject(experiment)}: {', '.join(sizes)}"
    looks = [LEADING if entry.best else BEHIND for entry in rows]
    panels = _panels(rows)[:: -1 if experiment.verdict.error == "multiclass" else 1]
    figure = _rows(title, rows, panels, looks)
    if len(rows) > 1 and (best := looks.count(LEADING)):
        keys = [("leads" if best == 1 else "leads, or is too close to call", LEADING)]
        canvas.legend(figure, keys + [("worse than the leader", BEHIND)] * (best < len(rows)))
    paired = "The verdict rests on paired differences, so bars may overlap where it finds a gap."
    yield Chart("ranking", " ".join([BARS, *[paired] * (len(rows) > 1), *abbreviations(rows)]), figure)


def metrics(experiment: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    first = experiment.results[0].condition
    shown = [each for each in entries if each.result.kind == "metric" and each.result.condition == first]
    shown = [entry for entry in shown if not entry.rank]
    systems = grouped(shown, lambda entry: entry.result.system)
    if len(systems) < 2:
        return
    panels = []
    for group in grouped(shown, lambda entry: entry.result.measure).values():
        estimates = {entry.result.system: entry.result.estimate for entry in group}
        panels.append(_panels(group)[0]._replace(estimates=list(map(estimates.get, systems))))
    rows = [system[0] for system in systems.values()]
    for start in range(0, len(panels), METRICS_ACROSS):
        title = f"Metrics on {canvas.subject(experiment)}"
        figure = _rows(title, rows, panels[start : start + METRICS_ACROSS], [PLAIN] * len(rows))
        yield Chart("metrics", f"Rows are in the order of the ranking. {BARS}", figure)


def side_by_side(experiments: Sequence[Record]) -> Iterator[Chart]:
    """A chart for each measure that more than one experiment has."""
    letters = tags(experiments)
    keys = [
        f"{tag}: {corpus_name(each)}, {each.path.name}"
        for tag, each in zip(letters, experiments, strict=True)
    ]
    for measure, rows in grouped(merged_entries(experiments), lambda entry: entry.result.measure).items():
        if len({entry.run for entry in rows}) > 1:
            looks = [canvas.look(letters.index(entry.run), len(letters)) for entry in rows]
            figure = _rows(f"{measure} in each run", rows, _panels(rows), looks)
            canvas.series_legend(figure, keys, len(keys))
            yield Chart(f"comparison-{measure}", " ".join([BARS, *abbreviations(rows)]), figure)


def _panels(rows: Sequence[Entry]) -> list[Panel]:
    results = [entry.result for entry in rows]
    lead = results[0]
    estimates: list[Estimate | None] = [result.estimate for result in results]
    panels = [
        Panel(canvas.axis_label(lead, shared_measure(rows)), canvas.scale(lead), lead.chance, estimates)
    ]
    if lead.kind == "classifier":
        label = "multi-class error, %\n(lower is better)"
        panels.append(Panel(label, 100, math.nan, [result.multiclass for result in results]))
    return panels


def _rows(
    title: str, entries: Sequence[Entry], panels: list[Panel], looks: Sequence[dict[str, Any]]
) -> Figure:
    labels = [canvas.lines(name, 40) for name in names(entries)]
    pitch = 0.15 if len(labels) < 10 else 0.04
    heights = np.array([LINE * canvas.depth(label) + pitch for label in labels])
    places = np.cumsum(heights) - heights / 2
    margin = CHARACTER * max(len(line) for label in labels for line in label.split("\n"))
    foot = LINE * max(canvas.depth(panel.label) for panel in panels) + 0.35
    long = len(labels) > LONG_CHART
    width = max(WIDTH, margin + 2.3 * len(panels))
    figure = canvas.canvas(title, width, heights.sum() + foot * (1 + long) + 0.1)
    grid = figure.subplots(1, len(panels), squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for axes, panel in zip(grid, panels, strict=True):
        _draw(axes, panel, places, looks, numbered=len(panels) < METRICS_ACROSS)
        axes.set(ylim=(heights.sum(), 0), yticks=[])
        if long:
            axes.set_title(panel.label)
            axes.tick_params(labeltop=True)
    grid[0].set_yticks(places, labels)
    return figure


def _draw(
    axes: Axes, panel: Panel, places: Array, looks: Sequence[dict[str, Any]], *, numbered: bool
) -> None:
    triples = [(each.value, each.low, each.high) if each else (math.nan,) * 3 for each in panel.estimates]
    values, lows, highs = panel.scale * np.array(triples).T
    axes.hlines(places, 0, 1, transform=axes.get_yaxis_transform(), color="#eeeeee", linewidth=0.6, zorder=0)
    axes.hlines(places, lows, highs, colors=[look["color"] for look in looks], linewidth=1.6)
    for rows in grouped(range(len(looks)), lambda row: str(looks[row])).values():
        axes.plot(values[rows], places[rows], linestyle="", markersize=5.5, clip_on=False, **looks[rows[0]])
    texts = figures(values / panel.scale, percent=panel.scale == 100)
    offset = (6.5 * max(map(len, texts)), 0)
    for place, text in zip(places, texts, strict=True):
        if numbered or text == UNDEFINED:
            axes.annotate(
                text,
                (1, place),
                offset,
                axes.get_yaxis_transform(),
                "offset points",
                ha="right",
                va="center",
            )
    if panel.scale == 100:
        axes.set_xlim(0, max(1, axes.get_xlim()[1]))
    if axes.get_xlim()[0] < panel.scale * panel.chance < axes.get_xlim()[1]:
        axes.axvline(panel.scale * panel.chance, color="#666666", linestyle=":", linewidth=1)
    axes.set_xlabel(panel.label)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0, pad=6)
