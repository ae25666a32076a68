"""What a choice costs: the verdict's measure against the front ends' size, or against another run's."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from featqual.components.arrays import Array
from featqual.report.comparison import ranked_by_system, system_rows, task_name
from featqual.report.figures import canvas
from featqual.report.figures.canvas import Chart, LineStyle
from featqual.report.names import row_names, shared_condition, shared_measure
from featqual.report.report import Report

MOST_NAMED = 26
"""Enough for the layers of a large encoder. Colours repeat, each time with another marker."""
FRONT: LineStyle = {"color": "#444444", "linestyle": "--", "linewidth": 1}


def size(report: Report) -> Iterator[Chart]:
    """The verdict's measure against the size, if sizes differ, with a line along the front."""
    quantity = report.quantity
    rows = [row for row in report.ranking if math.isfinite(row.result.size * row.result.estimate.value)]
    sizes = np.array([row.result.size for row in rows])
    if len(set(sizes)) < 2:
        return
    values = canvas.values_and_bounds([quantity.estimate_of(row.result) for row in rows], quantity)
    front = pareto_front(sizes, -values[0] if quantity.higher_is_better else values[0])
    names = [report.system_names[row.result.system] for row in rows]
    # The front's rows are the ones to choose among, so they get the first colours.
    front_first = list(dict.fromkeys([*(names[index] for index in front), *names]))
    styles = canvas.series_styles(front_first, max(canvas.coloured_count(len(names)), len(front)))

    figure, (axes,) = canvas.figure_with_panels(1)
    axes.step([*sizes[front], sizes.max()], values[0][[*front, front[-1]]], where="post", **FRONT)
    _draw_points(axes, [styles[name] for name in names], (sizes, sizes, sizes), values)
    axes.set_xlabel("size, values a second")
    axes.set_ylabel(canvas.axis_label(quantity, shared_measure(rows)))
    canvas.set_wide_range(axes, sizes.max() / sizes.min())
    canvas.add_series_legend(figure, {"the front": FRONT} | styles)
    caption = "A row is on the front if every better row is larger. Bars are 95 % intervals."
    yield Chart("size", "Error against size", caption, figure, condition=shared_condition(rows))


def run_against_run(reports: Sequence[Report]) -> Iterator[Chart]:
    """Each later run's verdict measure against the first's, for the systems that both scored."""
    first, *others = reports
    for other in others:
        lines = [line for line in ranked_by_system([first, other]) if len(line) == 2]
        if not lines:
            continue
        names = row_names(system_rows(lines))
        styles = canvas.series_styles(
            names, max(canvas.coloured_count(len(names)), min(len(names), MOST_NAMED))
        )
        figure, (axes,) = canvas.figure_with_panels(1, height=2.9)
        coordinates = []
        for report, set_label in ((first, axes.set_xlabel), (other, axes.set_ylabel)):
            quantity = report.quantity
            estimates = [quantity.estimate_of(line[report.letter].result) for line in lines]
            coordinates.append(canvas.values_and_bounds(estimates, quantity))
            task = canvas.wrap_text(task_name(report), 30)
            set_label(f"{task}\n{canvas.axis_label(quantity, shared_measure(report.ranking))}")
        _draw_points(axes, [styles[name] for name in names], *coordinates)
        canvas.add_series_legend(figure, styles)
        title = f"Run {other.letter} against run {first.letter}"
        yield Chart(f"comparison-{first.letter}-{other.letter}", title, "Bars are 95 % intervals.", figure)


def pareto_front(sizes: Array, losses: Array) -> list[int]:
    """The indices of the points that beat all that are no larger, smallest first."""
    front: list[int] = []
    for index in np.lexsort([losses, sizes]).tolist():
        if not front or losses[index] < losses[front[-1]]:
            front.append(index)
    return front


def _draw_points(axes: Axes, styles: Sequence[LineStyle], xs: Sequence[Array], ys: Sequence[Array]) -> None:
    """A marker with bars for each style. `xs` and `ys` are the values, the lows and the highs."""
    colours = [style["color"] for style in styles]
    axes.hlines(ys[0], xs[1], xs[2], colors=colours, linewidth=0.8)
    axes.vlines(xs[0], ys[1], ys[2], colors=colours, linewidth=0.8)
    for x, y, style in zip(xs[0], ys[0], styles, strict=True):
        axes.plot(x, y, linestyle="", clip_on=False, **style)
    axes.grid()
