"""What `featqual corpus show` says of a corpus, from its annotations and headers."""

from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column
from featqual.corpus.read import Corpus


def summarise(corpus: Corpus) -> dict[str, Any]:
    """The `corpus` object of a run's JSON, with more on classes, speakers and audio."""
    table, settings, notes = corpus.table, corpus.settings, list(corpus.notes)
    label, speaker, lengths = table.text("label"), table.text("speaker"), table.numbers("duration")
    files = table[np.unique(table.text("audio").codes, return_index=True)[1]]
    if corpus.bad_files:
        notes.append("A run refuses corrupt and missing audio files, unless given --skip-bad.")
    if count := int((lengths > (limit := settings.max_duration)).sum()):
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
        "seconds": float(files.numbers("file_duration").sum()),
        "rates": files.text("file_rate").counts(),
        "by_class": classes,
        "by_speaker": speakers,
        "notes": notes,
    }


def _groups(group: Column, other: Column, noun: str, lengths: Array) -> dict[str, dict[str, float]]:
    """For each name in a column: its instances, their lengths, and how many names of another they have."""
    counts = group.counts()
    sizes = np.array(list(counts.values()), int)
    firsts = np.cumsum(sizes) - sizes
    ordered = lengths[np.lexsort([lengths, group.codes])]
    known = other.where(bool)
    met = group[known].kinds_of(other[known])
    columns = {
        "instances": sizes,
        noun: met[np.unique(group.codes)],
        "shortest": ordered[firsts].round(7),
        "median": ((ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2).round(7),
        "longest": ordered[firsts + sizes - 1].round(7),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {name: dict(zip(columns, row, strict=True)) for name, row in zip(counts, rows, strict=True)}
