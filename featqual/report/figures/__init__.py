"""The figures, as the bytes of PDF, SVG or PNG files. None holds a title: a paper gives it a caption."""

import io
import itertools
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.style

from featqual.record import Record
from featqual.report.blocks import Picture
from featqual.report.comparison import tagged
from featqual.report.detail import Detail
from featqual.report.entries import entries_of
from featqual.report.figures import curves, intervals, matrices, scatters
from featqual.report.figures.canvas import STYLE, Chart, mark_synthetic

_DRAWINGS = [
    intervals.ranking,
    intervals.importance,
    curves.sweeps,
    curves.bit_rate,
    curves.noise,
    intervals.conditions,
    intervals.other_measures,
    scatters.agreement,
    matrices.class_pairs,
    matrices.confusion,
    scatters.view,
]
# Without a date, one experiment always gives the same bytes.
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def pictures(record: Record, format: str, detail: Detail) -> list[Picture]:
    entries = entries_of(record)
    usual = (chart for draw in _DRAWINGS for chart in draw(record, entries))
    asked = intervals.versus(record, detail), intervals.per(record, detail)
    return _saved(itertools.chain(*asked, usual), format, [record])


def compared_pictures(records: Sequence[Record], format: str) -> list[Picture]:
    return _saved(intervals.side_by_side(records), format, records)


def files(records: Sequence[Record], format: str, detail: Detail) -> dict[str, Picture]:
    """Every figure by its file name, which holds only letters, digits and dashes."""
    several = len(records) > 1
    named = [(picture.name, picture) for picture in compared_pictures(records, format)] if several else []
    for tag, record in tagged(records):
        named += [(f"{tag}-" * several + each.name, each) for each in pictures(record, format, detail)]
    contents: dict[str, Picture] = {}
    for name, picture in named:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:80].strip("-")
        candidates = (f"{stem}{f'-{copy}' * (copy > 1)}.{format}" for copy in itertools.count(1))
        contents[next(each for each in candidates if each not in contents)] = picture
    return contents


def _saved(charts: Iterable[Chart], format: str, records: Sequence[Record]) -> list[Picture]:
    """`charts` is lazy, so that each is drawn under our style and not the user's, which may ask for TeX."""
    # A browser keeps the cells of a tiny image sharp, where some PDF viewers blur them.
    cells: dict[Any, str] = {"image.interpolation": "none" if format == "svg" else "nearest"}
    saved = []
    with matplotlib.style.context(["default", STYLE, cells]):
        for name, title, caption, figure in charts:
            if any(record.corpus.synthetic for record in records):
                mark_synthetic(figure)
            with warnings.catch_warnings(record=True) as raised:
                warnings.filterwarnings("always", "Glyph")
                figure.savefig(buffer := io.BytesIO(), format=format, metadata=_METADATA.get(format))
            # The text of an SVG is set by its viewer, which has fonts of its own.
            boxes = format != "svg" and any("Glyph" in str(each.message) for each in raised)
            saved.append(Picture(name, title, caption.strip(), buffer.getvalue(), boxes))
    return saved
