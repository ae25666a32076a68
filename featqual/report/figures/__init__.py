"""The figures, as the bytes of PDF, SVG or PNG files. None holds a title: a paper gives it a caption."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.text import Text

from featqual.report.blocks import Picture
from featqual.report.comparison import same_classes
from featqual.report.figures import curves, detection, intervals, matrices, scatters, tradeoffs
from featqual.report.figures.canvas import STYLE, Chart, mark_corner
from featqual.report.report import Report

# Each takes a report and yields its charts: none, if the report has nothing for it.
_DRAWINGS = [
    intervals.versus,
    intervals.per_group,
    intervals.ranking,
    tradeoffs.size,
    detection.det,
    intervals.importance,
    curves.sweeps,
    curves.bit_rate,
    curves.snr_curves,
    intervals.conditions,
    intervals.other_measures,
    scatters.agreement,
    matrices.class_pairs,
    matrices.confusion,
    scatters.instances,
]
SMALLEST_LEGIBLE_POINTS = 7.5
"""Ten pixels of a page."""
PIXELS_AN_INCH = 96
# Without a date, one experiment always gives the same bytes.
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def report_pictures(report: Report, format: str) -> list[Picture]:
    """Every figure of one experiment, in the format `pdf`, `svg` or `png`."""
    charts = (chart for draw in _DRAWINGS for chart in draw(report))
    return _draw_pictures(charts, format, report.record.corpus.synthetic)


def comparison_pictures(reports: Sequence[Report], format: str) -> list[Picture]:
    """The figures that put several experiments side by side."""
    synthetic = any(report.record.corpus.synthetic for report in reports)
    draw = intervals.side_by_side if same_classes(reports) else tradeoffs.run_against_run
    return _draw_pictures(draw(reports), format, synthetic)


def pictures_by_file_name(reports: Sequence[Report], format: str) -> dict[str, Picture]:
    """Every figure by its file name, which holds only letters, digits and dashes before its ending."""
    named = []
    if len(reports) > 1:
        named += [(picture.name, picture) for picture in comparison_pictures(reports, format)]
    for report in reports:
        prefix = f"{report.letter}-" if report.letter else ""
        named += [(prefix + picture.name, picture) for picture in report_pictures(report, format)]

    pictures: dict[str, Picture] = {}
    for name, picture in named:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:80].strip("-")
        file_name = f"{stem}.{format}"
        copy = 1
        while file_name in pictures:
            copy += 1
            file_name = f"{stem}-{copy}.{format}"
        pictures[file_name] = picture
    return pictures


def _draw_pictures(charts: Iterator[Chart], format: str, synthetic: bool) -> list[Picture]:
    """`charts` is lazy, so that each is drawn under our style and not the user's, which may ask for TeX."""
    # A browser keeps the cells of a tiny image sharp, where some PDF viewers blur them.
    image_style: dict[Any, str] = {"image.interpolation": "none" if format == "svg" else "nearest"}
    pictures = []
    with matplotlib.style.context(["default", STYLE, image_style]):
        for chart in charts:
            marks = ["synthetic"] if synthetic else []
            if chart.condition:
                marks.append(chart.condition)
            if marks:
                mark_corner(chart.figure, marks)
            file = io.BytesIO()
            with warnings.catch_warnings(record=True) as caught:
                warnings.filterwarnings("always", "Glyph")
                chart.figure.savefig(file, format=format, metadata=_METADATA.get(format))
            # The text of an SVG is set by its viewer, which has fonts of its own.
            lacks_glyphs = format != "svg" and any("Glyph" in str(warning.message) for warning in caught)
            pictures.append(
                Picture(
                    chart.name,
                    ", ".join(filter(None, [chart.title, chart.condition])),
                    chart.caption,
                    chart.section,
                    file.getvalue(),
                    lacks_glyphs,
                    _least_width(chart.figure),
                )
            )
    return pictures


def _least_width(figure: Figure) -> int:
    """`Picture.least_width`."""
    sizes = [
        text.get_fontproperties().get_size_in_points() for text in figure.findobj(Text) if text.get_text()
    ]
    scale = min(1, SMALLEST_LEGIBLE_POINTS / min(sizes))
    return round(scale * figure.get_figwidth() * PIXELS_AN_INCH)
