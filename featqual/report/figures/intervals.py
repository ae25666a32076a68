"""Values with their intervals, one system or group to a row."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featqual.components.arrays import Array
from featqual.components.wording import counted
from featqual.record import Record
from featqual.report import versus as comparing
from featqual.report.comparison import file_name, merged_entries, tags
from featqual.report.detail import Detail
from featqual.report.entries import (
    Entry,
    abbreviations,
    by_condition,
    by_measure,
    by_system,
    deciding,
    entries_of,
    grouped,
    in_condition,
    names,
    of_kind,
    ranked,
    shared_measure,
    system_names,
)
from featqual.report.figures import canvas
from featqual.report.figures.canvas import CHARACTER, COLOURS, LINE, WIDTH, Chart, Look
from featqual.report.figures.curves import noise_levels
from featqual.report.groups import compared
from featqual.report.numbers import UNDEFINED, Quantity, formatted
from featqual.report.scores import deciding_quantity, quantities
from featqual.report.setting import corpus_name
from featqual.statistics.values import Estimate

LEADING = {"color": COLOURS[0], "marker": "o"}
BEHIND = {"color": "#666666", "marker": "o", "markerfacecolor": "white"}
PLAIN = {"color": "#444444", "marker": "o"}
FINDINGS = {"better": LEADING, "undecided": BEHIND, "worse": {"color": COLOURS[1], "marker": "s"}}
BARS = "Bars are 95 % intervals."
ACROSS = 3
LONG_CHART = 20
MOST_SIDE_BY_SIDE = 6


class Panel(NamedTuple):
    label: str
    quantity: Quantity
    estimates: Sequence[Estimate | None]


def ranking(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    rows, corpus = ranked(entries), record.corpus
    sizes = [counted(len(record.instances.table), "instance"), counted(len(corpus.classes), "class")]
    sizes += [counted(len(corpus.speakers), "speaker")] if corpus.speakers else []
    looks = [LEADING if entry.best else BEHIND for entry in rows]
    figure = _rows(names(rows), _panels(rows, record.verdict.error), looks)
    if len(rows) > 1 and (best := looks.count(LEADING)):
        keys = {"leads" if best == 1 else "leads, or is too close to call": LEADING}
        canvas.legend(figure, keys | ({"worse than the leader": BEHIND} if best < len(rows) else {}))
    paired = "The verdict rests on paired differences, so bars may overlap where it finds a gap."
    caption = " ".join([BARS, *[paired] * (len(rows) > 1), *abbreviations(rows)])
    yield Chart("ranking", f"Front ends on {canvas.subject(record)}: {', '.join(sizes)}", caption, figure)


def other_measures(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    """The metrics, and the classifiers where there are several."""
    for kind in ("classifier", "metric"):
        shown = of_kind(in_condition(entries, record.verdict.condition), kind)
        systems = by_system(shown)
        if len(systems) < 2 or all(entry.rank for entry in shown):
            continue
        panels = []
        for group in by_measure(shown).values():
            panel = _panels(group, record.verdict.error)[0]
            estimates = dict(zip(by_system(group), panel.estimates, strict=True))
            panels.append(panel._replace(estimates=list(map(estimates.get, systems))))
        labels = list(system_names(shown).values())
        for start in range(0, len(panels), ACROSS):
            figure = _rows(labels, panels[start : start + ACROSS], [PLAIN] * len(labels))
            yield Chart(f"{kind}s", f"Each {kind}", f"Rows are in the order of the ranking. {BARS}", figure)


def conditions(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    if len(record.verdicts) < 2 or noise_levels(record):
        return
    rows, quantity, called = deciding(entries), deciding_quantity(record), system_names(entries)
    series = {
        called[system]: [quantity.of_result(entry.result) for entry in group]
        for system, group in by_system(rows).items()
    }
    label = canvas.axis_label(quantity, shared_measure(rows), 60)
    yield _grouped_rows("conditions", "Each condition", list(by_condition(rows)), series, label, quantity)


def per(record: Record, detail: Detail) -> Iterator[Chart]:
    called, error = system_names(entries_of(record)), record.verdict.error
    for systems in compared(record, detail):
        first, result = systems[0], systems[0].entry.result
        if result.condition == record.verdict.condition:
            quantity = Quantity.of(result, error)
            series = {called[each.entry.result.system]: each.errors[error] for each in systems}
            name, title = f"per-{first.column}-{result.measure}", f"{result.measure} per {first.column}"
            label = canvas.axis_label(quantity, result.measure, 60)
            yield _grouped_rows(name, title, list(first.sizes), series, label, quantity)


def versus(record: Record, detail: Detail) -> Iterator[Chart]:
    if found := comparing.differences(record, detail):
        quantity, meaning = deciding_quantity(record)._replace(chances=[0]), comparing.meaning(record, found)
        label = f"{canvas.lines(meaning, 60)}\n({quantity.direction})"
        panel = Panel(label, quantity, [each.estimate for each in found])
        figure = _rows(names([each.entry for each in found]), [panel], [FINDINGS[e.finding] for e in found])
        canvas.legend(
            figure, {name: FINDINGS[name] for name in FINDINGS if name in {e.finding for e in found}}
        )
        yield Chart("versus", "Paired differences", "Bars are paired 95 % intervals.", figure)


def importance(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    if record.tune and record.tune.importance:
        options, shares = zip(*sorted(record.tune.importance.items(), key=lambda pair: pair[1]), strict=True)
        figure = canvas.blank(0.75 * WIDTH, 0.27 * len(options) + 0.7)
        axes = figure.add_subplot()
        bars = axes.barh(range(len(options)), [100 * share for share in shares], color=COLOURS[0], height=0.6)
        axes.bar_label(bars, fmt="%.0f", padding=3)
        axes.set_yticks(range(len(options)), canvas.shortened(options, 36))
        axes.set_xlabel("share of the variation among the trials, %")
        yield Chart("importance", "Which options mattered", "From the search's own scores.", figure)


def side_by_side(records: Sequence[Record]) -> Iterator[Chart]:
    """A chart for each measure that more than one experiment has."""
    keys = {
        tag: f"{tag}: {corpus_name(r)}, {file_name(r)}" for tag, r in zip(tags(records), records, strict=True)
    }
    looks = canvas.looks(list(keys.values()), len(keys))
    for measure, rows in by_measure(merged_entries(records)).items():
        if len({entry.run for entry in rows}) > 1:
            panels = _panels(rows, records[0].verdict.error)
            figure = _rows(names(rows), panels, [looks[keys[entry.run]] for entry in rows])
            canvas.series_legend(figure, looks)
            caption = " ".join([BARS, *abbreviations(rows)])
            yield Chart(f"comparison-{measure}", f"{measure} in each run", caption, figure)


def _panels(rows: Sequence[Entry], error: str) -> list[Panel]:
    return [
        Panel(
            canvas.axis_label(each, shared_measure(rows)), each, [each.of_result(row.result) for row in rows]
        )
        for each in quantities(rows, error)
    ]


def _grouped_rows(
    name: str,
    title: str,
    groups: list[str],
    series: dict[str, list[Estimate]],
    label: str,
    quantity: Quantity,
) -> Chart:
    """The best few systems, close together in each group's row."""
    looks = canvas.looks(list(series)[:MOST_SIDE_BY_SIDE], MOST_SIDE_BY_SIDE)
    figure, (axes,), places = _ruled(groups, [label], 0.1 * len(looks) + 0.14)
    for offset, (system, look) in enumerate(looks.items()):
        own = places + 0.1 * (offset - (len(looks) - 1) / 2)
        _draw(axes, Panel(label, quantity, series[system]), own, [look] * len(groups), 4.5)
    _finish(axes, quantity)
    canvas.series_legend(figure, looks)
    extent = f"These are the first {len(looks)} of {len(series)} rows." * (len(looks) < len(series))
    return Chart(name, title, f"{BARS} {extent}", figure)


def _rows(labels: list[str], panels: list[Panel], looks: Sequence[Look]) -> Figure:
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
