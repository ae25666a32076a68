"""The DET figure: misses against false alarms, on axes where normal scores give straight lines."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from featqual.report.figures import canvas
from featqual.report.figures.canvas import Chart
from featqual.report.names import shared_condition
from featqual.report.report import Report
from featqual.scoring.detection import CURVE_RATES

TICKS = np.array([0.01, 0.1, 1, 5, 20, 50, 80, 95])
"""In per cent."""


def det(report: Report) -> Iterator[Chart]:
    """A curve for each row of the ranking, if that is of a classifier."""
    curves = {
        report.system_names[row.result.system]: row.result.curve
        for row in report.ranking
        if row.result.curve is not None and np.isfinite(row.result.curve).all()
    }
    if not curves:
        return
    # No rate below one in all the tested instances has been measured.
    lowest = np.clip(1 / np.count_nonzero(report.record.instances.fold >= 0), CURVE_RATES[0], 0.05)
    shown = (lowest <= CURVE_RATES) & (CURVE_RATES <= 0.6)
    highest = np.clip(max(curve[shown][0] for curve in curves.values()), 0.55, 0.99)
    styles = canvas.series_styles(list(curves), canvas.coloured_count(len(curves)))

    figure, (axes,) = canvas.figure_with_panels(1, height=3)
    axes.axline((0, 0), slope=1, color=canvas.GREY, linestyle=":", linewidth=1)
    for name, curve in curves.items():
        misses = ndtri(curve[shown].clip(lowest, 0.995))
        axes.plot(ndtri(CURVE_RATES[shown]), misses, markevery=8, markersize=4, linewidth=1.3, **styles[name])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(TICKS / 100), [f"{tick:g}" for tick in TICKS])
    axes.set(xlim=ndtri([lowest, 0.6]), ylim=ndtri([lowest, highest]) + np.array([-0.1, 0.1]))
    axes.set(xlabel="false alarms, %", ylabel="misses, %")
    axes.grid()
    canvas.add_series_legend(figure, styles)
    averaged = "keywords" if report.record.corpus.keywords else "classes"
    caption = (
        f"Each curve is the mean over the {averaged}; lower is better. On the dotted line the two are equal."
    )
    yield Chart(
        "det", "Misses against false alarms", caption, figure, condition=shared_condition(report.ranking)
    )
