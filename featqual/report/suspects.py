"""`--suspects`: the instances that the run's systems agree are something else."""

from typing import Any, NamedTuple

from featqual.components.errors import InputError
from featqual.record import Record
from featqual.report.blocks import Block, Column, Paragraph, Table
from featqual.report.detail import Detail
from featqual.report.numbers import number
from featqual.statistics.instances import InstanceScores, suspects


class Suspect(NamedTuple):
    instance: int
    taken_for: int
    votes: int
    """How many of the results that were heard took it for that class."""


def witnesses(record: Record) -> list[InstanceScores]:
    """The scores of every classifier and of n3, in the first condition."""
    first = [each for each in record.results if each.condition == record.verdict.condition]
    if not (scores := [each.scores for each in first if each.scores]):
        raise InputError("--suspects needs a classifier or n3, and this run has neither.")
    return scores


def suspects_of(record: Record, detail: Detail) -> list[Suspect]:
    """The most suspect first."""
    if not detail.suspects:
        return []
    columns = suspects(witnesses(record), record.instances.label, detail.suspects)
    return list(map(Suspect, *(each.tolist() for each in columns)))


def suspect_records(record: Record, detail: Detail) -> list[dict[str, Any]]:
    instances, classes = record.instances, record.corpus.classes
    paths = {name: file.path for name, file in record.recordings.items() if file.digest}
    return [
        {
            "id": instances.id[row],
            "recording": instances.recording[row],
            "path": paths.get(instances.recording[row]),
            "start": float(instances.start[row]),
            "end": number(instances.end[row]) or None,  # unknown where there is no audio
            "speaker": [*record.corpus.speakers, None][instances.speaker[row]],
            "label": classes[instances.label[row]],
            "taken_for": classes[taken_for],
            "votes": votes,
        }
        for row, taken_for, votes in suspects_of(record, detail)
    ]


def suspect_table(record: Record, detail: Detail) -> list[Block]:
    if not (found := suspect_records(record, detail)):
        return [Paragraph("No instance is taken for another class.")] if detail.suspects else []
    voters = len(witnesses(record))
    if all(each["end"] for each in found):
        keys = [Column(["recording"], [each["recording"] for each in found])]
        for edge in "start", "end":
            keys.append(Column([f"{edge}, s"], [f"{each[edge]:.2f}" for each in found], numeric=True))
    else:
        keys = [Column(["instance"], [each["id"] for each in found])]
    values = [
        Column(["label"], [each["label"] for each in found]),
        Column(["taken for"], [each["taken_for"] for each in found]),
        Column(["by"], [f"{each['votes']} of {voters}" for each in found], numeric=True),
    ]
    note = "Each classifier and n3 votes once for each system. Listen before you relabel: some are just hard."
    return [Table("Suspects, the likeliest wrong label or boundary first", keys, values, note)]
