"""What `featqual corpus show` says of a corpus, from its annotations and headers."""

from dataclasses import asdict
from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import visible_columns

MOST_VALUES = 8
"""How many of a column's values are listed."""


def summarise(corpus: Corpus) -> dict[str, Any]:
    """The `corpus` object of a run's JSON, with more on classes, speakers and audio."""
    table, settings = corpus.table, corpus.settings
    label, speaker = table.text("label"), table.text("speaker")
    durations = table.numbers("duration")
    files = table[table.text("audio").firsts()]
    speakers = _describe_groups(speaker, label, "classes", durations) if corpus.speaker_source else {}
    classes = _describe_groups(label, speaker, "speakers", durations)
    columns = [name for name in visible_columns(table) if name not in ("start", "end")]
    return {
        "name": settings.name,
        "instances": len(table),
        "classes": list(classes),
        "speakers": list(speakers),
        "dropped": [{"id": dropped.id, "reason": dropped.reason} for dropped in corpus.dropped],
        "synthetic": settings.corpus_reader.synthetic,
        "left_out": dict(corpus.left_out),
        "reader": settings.corpus_reader.name,
        "speaker_source": corpus.speaker_source,
        "tier": corpus.tier or None,
        "aligned": asdict(corpus.aligned) if corpus.aligned else None,
        "items": len(table.text("item").known()[0]),
        "recordings": len(files),
        "seconds": float(files.numbers("file_duration").sum()) if corpus.has_audio else None,
        "rates": files.text("file_rate").counts() if corpus.has_audio else {},
        "columns": {name: _describe_column(table, name) for name in columns},
        "by_class": classes,
        "by_speaker": speakers,
        "notes": _notes(corpus),
    }


def _notes(corpus: Corpus) -> list[str]:
    notes = [*corpus.cautions, *corpus.notes]
    if corpus.aligned:
        notes.append(
            f"The labels are transcripts. A run aligns their {corpus.aligned.units}, and so times them."
        )
    if corpus.bad_files:
        notes.append("A run refuses corrupt and missing audio files, unless given --skip-bad.")
    if not corpus.has_audio:
        notes.append("There is no audio, so a run needs --features precomputed:path=…, or else --audio.")
    durations, limit = corpus.table.numbers("duration"), corpus.settings.max_duration
    count = np.count_nonzero(np.isfinite(durations) & (durations > limit))
    if count:
        notes.append(f"A run refuses instances over {limit:g} s ({count:,} here); --max-duration lifts that.")
    return notes


def _describe_column(table: Table, name: str) -> dict[str, Any]:
    """How many values it has, and the commonest with their counts; for durations, their range."""
    if name == "duration":
        durations = table.numbers(name)
        finite = durations[np.isfinite(durations)]
        if not len(finite):
            return {"least": None, "most": None}
        return {"least": finite.min().item(), "most": finite.max().item()}
    column = table.text(name)
    known = column[column.where(bool)]
    return {
        "values": int(np.count_nonzero(np.bincount(known.codes))),
        "unknown": len(column) - len(known),
        "commonest": known.commonest(MOST_VALUES),
    }


def _describe_groups(
    column: Column, other: Column, other_noun: str, durations: Array
) -> dict[str, dict[str, Any]]:
    """For each name in a column: its instances, their durations, and how many names of `other` they have."""
    known = other.where(bool)
    other_counts = dict(zip(column.names, column[known].kinds_of(other[known]).tolist(), strict=True))
    return {
        name: {
            "instances": len(rows),
            other_noun: other_counts[name],
            "shortest": _seconds(durations[rows].min()),
            "median": _seconds(np.median(durations[rows])),
            "longest": _seconds(durations[rows].max()),
        }
        for name, rows in column.groups().items()
    }


def _seconds(duration: float) -> float | None:
    """None for a whole recording with no audio, which has no known length."""
    return round(float(duration), 7) if duration < np.inf else None
