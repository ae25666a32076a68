"""Each metric against a classifier's error, and the instances in two dimensions."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from featqual.components.arrays import Array
from featqual.components.wording import counted, visible
from featqual.report.figures import canvas
from featqual.report.figures.canvas import Chart
from featqual.report.names import shared_condition
from featqual.report.numbers import format_correlation
from featqual.report.quantity import Quantity
from featqual.report.report import Report
from featqual.report.rows import ReportRow, by_measure, classifier_rows, metric_rows

MOST_COLOURED_CLASSES = 42
MOST_FRONT_ENDS = 4
LONGEST_CLOUD_NAME = 16


def agreement(report: Report) -> Iterator[Chart]:
    """For each classifier, a panel of its error against each metric, if there are several systems."""
    first_rows = report.first_condition_rows
    metrics = {metric: rows for metric, rows in by_measure(metric_rows(first_rows)).items() if len(rows) > 1}
    for classifier, rows in by_measure(classifier_rows(first_rows)).items():
        if metrics and len(rows) > 1:
            yield _agreement_chart(report, classifier, rows, metrics)


def _agreement_chart(
    report: Report, classifier: str, rows: list[ReportRow], metrics: dict[str, list[ReportRow]]
) -> Chart:
    record, names = report.record, report.system_names
    correlations = {pair.metric: pair.spearman for pair in record.agreement if pair.classifier == classifier}
    # The error that was correlated: the verdict's for the judge, except in format 1, or else two-class.
    by_verdict = classifier == record.verdict.by and record.format_version > 1
    error = Quantity.of([rows[0].result], report.error if by_verdict else "pair")
    styles = canvas.series_styles(list(names.values()), canvas.coloured_count(len(names)))

    figure, all_axes = canvas.figure_with_panels(len(metrics), 2.8)
    for axes, (metric, group) in zip(all_axes, metrics.items(), strict=True):
        quantity = Quantity.of([group[0].result])
        metric_values = {row.result.system: row.result.estimate.value for row in group}
        for row in rows:
            x = quantity.scale * metric_values.get(row.result.system, np.nan)
            y = error.scale * error.estimate_of(row.result).value
            axes.plot(x, y, linestyle="", **styles[names[row.result.system]])
        if metric in correlations:
            axes.set_title(f"agreement {format_correlation(correlations[metric])}")
        axes.set_xlabel(canvas.axis_label(quantity, metric))
        axes.margins(0.1)
        axes.locator_params(nbins=4)
        axes.grid()
        place = axes.get_subplotspec()
        if place is not None and place.is_first_col():
            axes.set_ylabel(canvas.axis_label(error, classifier))
    canvas.add_series_legend(figure, styles)
    caption = "Each point is a row of the ranking. Agreement is Spearman's, with 1 for the same order."
    return Chart(
        f"agreement-{classifier}",
        f"Metrics against {classifier}",
        caption,
        figure,
        condition=shared_condition(rows),
    )


def instances(report: Report) -> Iterator[Chart]:
    """Some instances on the first two principal components of the best few front ends."""
    view = report.record.view
    points_of = {
        features: points
        for features, points in zip(view.features, view.points, strict=True)
        if np.isfinite(points).any()  # units have no principal components
    }
    titles = {row.result.features: row.front_end for row in report.rows if row.result.features in points_of}
    if not titles or not len(view.instances):
        return
    shown = list(titles)[:MOST_FRONT_ENDS]
    labels = report.record.instances.label[view.instances]
    distinct_labels = np.unique(labels).tolist()
    classes = [report.classes[label] if label >= 0 else "(unknown)" for label in distinct_labels]
    styles = canvas.series_styles(classes, MOST_COLOURED_CLASSES)

    if len(shown) == 3:
        figure, all_axes = canvas.figure_with_panels(3, height=2.6, across=3)
    else:
        figure, all_axes = canvas.figure_with_panels(len(shown), height=3.3, across=2)
    for axes, features in zip(all_axes, shown, strict=True):
        points = points_of[features]
        clouds = [points[labels == label] for label in distinct_labels]
        for cloud, style in zip(clouds, styles.values(), strict=True):
            axes.plot(*cloud.T, linestyle="", markersize=3.5, markeredgewidth=0, alpha=0.7, **style)
        _name_clouds(axes, classes, clouds, np.ptp(points, axis=0))
        axes.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")
        title = canvas.shorten(titles[features], 80)
        axes.set_title(canvas.wrap_text(title, canvas.panel_characters(figure)))
    canvas.add_series_legend(figure, styles, longest=24)

    caption = [
        f"{counted(len(labels), 'instance')} on each front end's first two principal components.",
        "Classes that overlap here may be apart in other dimensions.",
    ]
    if len(shown) < len(titles):
        caption.append(f"These are the first {len(shown)} of {len(titles)} front ends.")
    condition = "clean audio" if report.rows[0].has_conditions else ""
    yield Chart(
        "instances", "The instances in two dimensions", " ".join(caption), figure, condition=condition
    )


def _name_clouds(axes: Axes, classes: list[str], clouds: list[Array], extent: Array) -> None:
    """Write each class's name at its median, unless it would cover another's. The legend has them all.

    A cloud is a class's (n, 2) points, and `extent` is the width and height of all points.
    """
    boxes: list[tuple[Array, Array]] = []  # the centre and half the size of each name written
    halo = {"boxstyle": "round,pad=0.12", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
    for name, cloud in zip(map(visible, classes), clouds, strict=True):
        centre = np.median(cloud, axis=0)
        half_size = extent * (0.02 * len(name) + 0.01, 0.035)
        is_clear = all(
            (abs(centre - other_centre) > half_size + other_half_size).any()
            for other_centre, other_half_size in boxes
        )
        if is_clear and len(name) <= LONGEST_CLOUD_NAME and np.isfinite(centre).all():
            boxes.append((centre, half_size))
            x, y = centre
            axes.text(
                x, y, name, ha="center", va="center", weight="bold", bbox=halo, zorder=4, in_layout=False
            )
