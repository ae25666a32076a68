"""Each metric against a classifier's error, and the instances in two dimensions."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from featqual.components.arrays import Array
from featqual.components.wording import counted, visible
from featqual.record.results import Record
from featqual.report.entries import Entry, grouped, names
from featqual.report.figures import canvas
from featqual.report.figures.canvas import COLOURS, MARKERS, Chart
from featqual.report.scores import correlation
from featqual.report.setting import corpus_name

MOST_CLASSES = len(COLOURS) * len(MARKERS)
MOST_VIEWS = 4


def agreement(experiment: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    first = experiment.results[0].condition
    measures = grouped(
        (entry for entry in entries if entry.result.condition == first), lambda entry: entry.result.measure
    )
    metrics = {name: group for name, group in measures.items() if group[0].result.kind == "metric"}
    spearman = {(each.metric, each.classifier): each.spearman for each in experiment.agreement}
    for classifier, rows in measures.items():
        if classifier in metrics or not metrics or len(rows) < 2:
            continue
        title = f"Metrics against {classifier} on {canvas.subject(experiment)}"
        coloured = canvas.coloured(len(rows))
        figure, grid = canvas.panels(title, len(metrics), 2.8)
        for axes, (metric, group) in zip(grid, metrics.items(), strict=True):
            scale = canvas.scale(group[0].result)
            values = {entry.result.system: scale * entry.result.estimate.value for entry in group}
            for index, row in enumerate(rows):
                point = values.get(row.result.system, np.nan), 100 * row.result.estimate.value
                axes.plot(*point, linestyle="", **canvas.look(index, coloured))
            if (metric, classifier) in spearman:
                axes.set_title(f"agreement {correlation(spearman[metric, classifier])}")
            axes.set_xlabel(canvas.axis_label(group[0].result))
            axes.margins(0.1)
            axes.locator_params(nbins=4)
            axes.grid()
            if (place := axes.get_subplotspec()) and place.is_first_col():
                axes.set_ylabel(canvas.axis_label(rows[0].result))
        canvas.series_legend(figure, names(rows), coloured)
        caption = "Each point is a row of the ranking. Agreement is Spearman's, with 1 for the same order."
        yield Chart(f"agreement-{classifier}", caption, figure)


def view(experiment: Record, entries: Sequence[Entry]) -> Iterator[Chart]:
    stored = experiment.view
    front_ends = {
        each.result.features: each.front_end for each in entries if each.result.features in stored.features
    }
    if not front_ends or not len(stored.instances):
        return
    shown = list(front_ends)[:MOST_VIEWS]
    labels = experiment.instances.label[stored.instances]
    present = np.unique(labels).tolist()
    classes = [experiment.corpus.classes[label] for label in present]
    height, across = (2.6, 3) if len(shown) == 3 else (3.3, 2)
    figure, grid = canvas.panels(f"Instances of {corpus_name(experiment)}", len(shown), height, across)
    for axes, features in zip(grid, shown, strict=True):
        points = stored.points[stored.features.index(features)]
        clouds = [points[labels == label] for label in present]
        for index, cloud in enumerate(clouds):
            look = canvas.look(index, MOST_CLASSES)
            axes.plot(*cloud.T, linestyle="", markersize=3.5, markeredgewidth=0, alpha=0.7, **look)
        _name_clouds(axes, classes, clouds, np.ptp(points, axis=0))
        axes.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")
        axes.set_title(canvas.lines(front_ends[features], canvas.panel_characters(figure)))
    canvas.series_legend(figure, classes, MOST_CLASSES)
    caption = [
        f"{counted(len(labels), 'instance')} on each front end's first two principal components.",
        "Classes that overlap here may be apart in other dimensions.",
        *[f"These are the first {len(shown)} of {len(front_ends)} front ends."]
        * (len(shown) < len(front_ends)),
    ]
    yield Chart("instances", " ".join(caption), figure)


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
                x,
                y,
                name,
                ha="center",
                va="center",
                weight="bold",
                bbox=halo,
                zorder=4,
                in_layout=False,
            )
