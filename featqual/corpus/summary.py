"""What `featqual corpus show` says of a corpus, from its annotations and headers."""

from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column, Table
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import visible_columns

COMMONEST = 8


def summarise(corpus: Corpus) -> dict[str, Any]:
    """The `corpus` object of a run's JSON, with more on classes, speakers and audio."""
    table, settings, notes = corpus.table, corpus.settings, [*corpus.cautions, *corpus.notes]
    label, speaker, lengths = table.text("label"), table.text("speaker"), table.numbers("duration")
    files = table[table.text("audio").firsts()]
    if corpus.bad_files:
        notes.append("A run refuses corrupt and missing audio files, unless given --skip-bad.")
    if not corpus.has_audio:
        notes.append("There is no audio, so a run needs --features precomputed:path=…, or else --audio.")
    if count := int((np.isfinite(lengths) & (lengths > (limit := settings.max_duration))).sum()):
        notes.append(f"A run refuses instances over {limit:g} s ({count:,} here); --max-duration lifts that.")
    speakers = _groups(speaker, label, "classes", lengths) if corpus.speaker_source else {}
    classes = _groups(label, speaker, "speakers", lengths)
    return {
        "name": settings.name,
        "instances": len(table),
        "classes": list(classes),
        "speakers": list(speakers),
        "dropped": [{"id": each.id, "reason": each.reason} for each in corpus.dropped],
        "synthetic": settings.corpus_reader.synthetic,
        "left_out": dict(corpus.left_out),
        "reader": settings.corpus_reader.name,
        "speaker_source": corpus.speaker_source,
        "tier": corpus.tier or None,
        "items": len(table.text("item").known()[0]),
        "recordings": len(files),
        "seconds": float(files.numbers("file_duration").sum()) if corpus.has_audio else None,
        "rates": files.text("file_rate").counts() if corpus.has_audio else {},
        "columns": {
            name: _column(table, name) for name in visible_columns(table) if name not in ("start", "end")
        },
        "by_class": classes,
        "by_speaker": speakers,
        "notes": notes,
    }


def _column(table: Table, name: str) -> dict[str, Any]:
    """How many values it has, and the commonest with their counts; for durations, their range."""
    if name == "duration":
        lengths = table.numbers(name)[np.isfinite(table.numbers(name))]
        least, most = (lengths.min().item(), lengths.max().item()) if len(lengths) else (None, None)
        return {"least": least, "most": most}
    known = (column := table.text(name))[column.where(bool)]
    values = int(np.count_nonzero(np.bincount(known.codes)))
    return {"values": values, "unknown": len(column) - len(known), "commonest": known.commonest(COMMONEST)}


def _groups(group: Column, other: Column, noun: str, lengths: Array) -> dict[str, dict[str, Any]]:
    """For each name in a column: its instances, their lengths, and how many names of another they have."""
    known, groups = other.where(bool), {}
    met = dict(zip(group.names, group[known].kinds_of(other[known]).tolist(), strict=True))
    for name, rows in group.groups().items():
        own = np.sort(lengths[rows])
        times = {
            "shortest": own[0],
            "median": (own[len(own) // 2] + own[~(len(own) // 2)]) / 2,
            "longest": own[-1],
        }
        # A whole recording with no audio has no known length.
        finite = {key: round(float(time), 7) if time < np.inf else None for key, time in times.items()}
        groups[name] = {"instances": len(rows), noun: met[name], **finite}
    return groups
