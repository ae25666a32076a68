"""Each metric against a classifier's error, and the instances in two dimensions."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from featqual.components.arrays import Array
from featqual.components.wording import counted, visible
from featqual.record import Record
from featqual.report.entries import Entry, by_measure, in_condition, of_kind
from featqual.report.figures import canvas
from featqual.report.figures.canvas import Chart
from featqual.report.names import system_names
from featqual.report.numbers import Quantity
from featqual.report.scores import correlation

MOST_CLASSES = 42
MOST_VIEWS = 4


def agreement(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    first = in_condition(entries, record.verdict.condition)
    metrics = {name: rows for name, rows in by_measure(of_kind(first, "metric")).items() if len(rows) > 1}
    called = system_names(entries)
    spearman = {(each.metric, each.classifier): each.spearman for each in record.agreement}
    looks = canvas.looks(list(called.values()), canvas.coloured(len(called)))
    for classifier, rows in by_measure(of_kind(first, "classifier")).items():
        if not metrics or len(rows) < 2:
            continue
        decides = classifier == record.verdict.by and record.format_version > 1
        error = Quantity.of(rows[0].result, record.verdict.error if decides else "pair")
        figure, grid = canvas.panels(len(metrics), 2.8)
        for axes, (metric, group) in zip(grid, metrics.items(), strict=True):
            quantity = Quantity.of(group[0].result)
            values = {entry.result.system: quantity.scale * entry.result.estimate.value for entry in group}
            for result in (row.result for row in rows):
                point = values.get(result.system, np.nan), 100 * error.of_result(result).value
                axes.plot(*point, linestyle="", **looks[called[result.system]])
            if (metric, classifier) in spearman:
                axes.set_title(f"agreement {correlation(spearman[metric, classifier])}")
            axes.set_xlabel(canvas.axis_label(quantity, metric))
            axes.margins(0.1)
            axes.locator_params(nbins=4)
            axes.grid()
            if (place := axes.get_subplotspec()) and place.is_first_col():
                axes.set_ylabel(canvas.axis_label(error, classifier))
        canvas.series_legend(figure, looks)
        caption = "Each point is a row of the ranking. Agreement is Spearman's, with 1 for the same order."
        yield Chart(f"agreement-{classifier}", f"Metrics against {classifier}", caption, figure)


def view(record: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    stored = record.view
    # Units have no axes.
    spread = dict(zip(stored.features, stored.points, strict=True))
    spread = {name: points for name, points in spread.items() if np.isfinite(points).any()}
    front_ends = {each.result.features: each.front_end for each in entries if each.result.features in spread}
    if not front_ends or not len(stored.instances):
        return
    shown = list(front_ends)[:MOST_VIEWS]
    labels = record.instances.label[stored.instances]
    present = np.unique(labels).tolist()
    classes = [record.corpus.classes[label] for label in present]
    height, across = (2.6, 3) if len(shown) == 3 else (3.3, 2)
    figure, grid = canvas.panels(len(shown), height, across)
    looks = canvas.looks(classes, MOST_CLASSES)
    for axes, features in zip(grid, shown, strict=True):
        points = spread[features]
        clouds = [points[labels == label] for label in present]
        for cloud, look in zip(clouds, looks.values(), strict=True):
            axes.plot(*cloud.T, linestyle="", markersize=3.5, markeredgewidth=0, alpha=0.7, **look)
        _name_clouds(axes, classes, clouds, np.ptp(points, axis=0))
        axes.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")
        axes.set_title(
            canvas.lines(canvas.shortened([front_ends[features]], 80)[0], canvas.panel_characters(figure))
        )
    canvas.series_legend(figure, looks, 24)
    caption = [
        f"{counted(len(labels), 'instance')} on each front end's first two principal components.",
        "Classes that overlap here may be apart in other dimensions.",
    ]
    if len(shown) < len(front_ends):
        caption.append(f"These are the first {len(shown)} of {len(front_ends)} front ends.")
    yield Chart("instances", "The instances in two dimensions", " ".join(caption), figure)


def _name_clouds(axes: Axes, classes: list[str], clouds: list[Array], extent: Array) -> None:
    """Write each class's name at its median, unless it would cover another's. The legend has them all."""
    written: list[tuple[Array, Array]] = []
    halo = {"boxstyle": "round,pad=0.12", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
    for name, cloud in zip(map(visible, classes), clouds, strict=True):
        centre, reach = np.median(cloud, axis=0), extent * (0.02 * len(name) + 0.01, 0.035)
        clear = all((abs(centre - other) > reach + its).any() for other, its in written)
        if clear and len(name) <= 16 and np.isfinite(centre).all():
            written.append((centre, reach))
            x, y = centre
            axes.text(
                x, y, name, ha="center", va="center", weight="bold", bbox=halo, zorder=4, in_layout=False
            )
