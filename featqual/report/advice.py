"""What a report's figure means, and what to do next."""

import shlex
from contextlib import suppress

from featqual.components.errors import InputError
from featqual.components.measures import ErrorKind
from featqual.record.hdf5 import newest_run
from featqual.report.blocks import Block, Paragraph, Verbatim
from featqual.report.names import shared_measure
from featqual.report.report import Report
from featqual.report.versus import full_name

_MEANINGS: dict[ErrorKind, str] = {
    "multiclass": "how often {} names the wrong class",
    "pair": "how often {} picks the wrong one of two classes",
    "eer": "how often {} misses a keyword at equally many false alarms",
    "misses": "how often {} misses a keyword at that rate of false alarms",
}


def meaning(report: Report) -> Paragraph:
    """What the ranking's figure is, and that it is not the reader's own error."""
    measure = shared_measure(report.ranking) or "each system"
    if not report.quantity.of_classifier:
        return Paragraph(
            f"{measure} compares front ends; it is not the error that your recogniser will have."
        )
    words = _MEANINGS[report.error]
    if report.record.corpus.speaker_is_label:
        words = words.replace("keyword", "speaker")
    return Paragraph(f"The error is {words.format(measure)}; your recogniser's will differ.")


def next_command(report: Report) -> list[Block]:
    """The most useful command after this report; nothing where there is no file, or `tune` has its own."""
    record, detail = report.record, report.detail
    if record.path is None or record.tune:
        return []
    if len(record.verdict.best) > 1 and record.corpus.units == "speakers" and not detail.versus:
        purpose, flags = "to settle it", ["--versus", full_name(report.ranking[0])]
    elif report.classifying_rows and not detail.classes:
        purpose, flags = "to see where it fails", ["--classes"]
    else:
        purpose, flags = "for the figures", ["--out", "report.html"]
    file = [str(record.path)]
    with suppress(InputError, OSError):
        if newest_run().samefile(record.path):  # which `featqual report` opens by default
            file = []
    return [Verbatim(f"Next, {purpose}", shlex.join(["featqual", "report", *file, *flags]))]
