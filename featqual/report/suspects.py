"""`--suspects`: the instances that the run's systems agree are something else."""

import math
from typing import Any, NamedTuple

import numpy as np

from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.record import Record
from featqual.report.blocks import Block, Paragraph, ReportColumn, ReportTable
from featqual.report.report import Report
from featqual.report.unrounded import finite_or_none
from featqual.scoring.outcome import InstanceScores
from featqual.statistics.suspects import suspects


class Suspect(NamedTuple):
    """An instance that may have a wrong label."""

    instance: int
    """Its index in the table of instances."""
    taken_for: int
    """An index into the classes."""
    votes: int
    """How many of the voting results took it for that class."""


class Location(NamedTuple):
    """Where an instance is. Of frames that were given to `score`, only the id may be known."""

    id: str
    recording: str
    """Empty where it is unknown."""
    start: float
    """Seconds; NaN where it is unknown, as is `end`."""
    end: float


def locate(record: Record, instance: int) -> Location:
    """The location of the instance at this index."""
    table = record.instances.table

    def text(name: str) -> str:
        column = table.text(name)
        return column.names[int(column.codes[instance])]

    def seconds(name: str) -> float:
        column = table.columns.get(name)  # a user's own column of this name may hold text
        return float(column[instance]) if isinstance(column, np.ndarray) else math.nan

    return Location(text("id"), text("recording"), seconds("start"), seconds("end"))


def voting_scores(record: Record) -> list[InstanceScores]:
    """The instances' scores from every result that classifies, on clean audio."""
    # In a condition, the instances that are taken for another class are those that it harms most.
    results = [result for result in record.results if not result.components["condition"]]
    if not results:
        raise InputError(
            "--suspects judges labels by clean audio, and this run has only "
            f"{listed(dict.fromkeys(result.condition for result in record.results), 3)}. "
            "Repeat it with --condition clean."
        )
    scores = [result.scores for result in results if result.scores]
    if not scores:
        raise InputError("--suspects needs a classifier or n3, and this run has neither.")
    return scores


def find_suspects(report: Report) -> list[Suspect]:
    """As many as `--suspects` asks for, the surest first."""
    record, count = report.record, report.detail.suspects
    if not count:
        return []
    instances, taken_for, votes = suspects(voting_scores(record), record.neighbour_margins, count)
    return list(map(Suspect, instances.tolist(), taken_for.tolist(), votes.tolist()))


def suspect_items(report: Report) -> list[dict[str, Any]]:
    """For JSON and CSV: an item for each suspect."""
    record = report.record
    paths = {recording: file.path for recording, file in record.recordings.items() if file.digest}
    items = []
    for suspect in find_suspects(report):
        location = locate(record, suspect.instance)
        speaker = record.instances.speaker[suspect.instance]
        items.append(
            {
                "id": location.id,
                "recording": location.recording or None,
                "path": paths.get(location.recording),
                "start": finite_or_none(location.start),
                "end": finite_or_none(location.end) or None,  # without audio it may be 0 or infinite
                "speaker": record.corpus.speakers[speaker] if speaker >= 0 else None,
                "label": report.classes[record.instances.label[suspect.instance]],
                "taken_for": report.classes[suspect.taken_for],
                "votes": suspect.votes,
            }
        )
    return items


def suspect_blocks(report: Report) -> list[Block]:
    """The table of suspects, or that there is none; nothing without `--suspects`."""
    if not report.detail.suspects:
        return []
    items = suspect_items(report)
    if not items:
        return [Paragraph("No instance is taken for another class.")]
    if any(None in (item["recording"], item["start"], item["end"]) for item in items):
        keys = [ReportColumn(["instance"], [item["id"] for item in items])]
    else:
        keys = [
            ReportColumn(["recording"], [item["recording"] for item in items]),
            ReportColumn(["start, s"], [f"{item['start']:.2f}" for item in items], numeric=True),
            ReportColumn(["end, s"], [f"{item['end']:.2f}" for item in items], numeric=True),
        ]
    voters = len(voting_scores(report.record))
    columns = [
        ReportColumn(["label"], [item["label"] for item in items]),
        ReportColumn(["taken for"], [item["taken_for"] for item in items]),
        ReportColumn(["by"], [f"{item['votes']} of {voters}" for item in items], numeric=True),
    ]
    note = "Each classifier votes once for each system. Listen before you relabel: some are just hard."
    subject = "Suspects in clean audio" if report.rows[0].has_conditions else "Suspects"
    return [ReportTable(f"{subject}, the likeliest wrong label or boundary first", keys, columns, note)]
