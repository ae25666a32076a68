"""What `featqual corpus show` says of a corpus, from its annotations and headers."""

from typing import Any

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Column
from featqual.corpus.inventory import Inventory


def summarise(inventory: Inventory) -> dict[str, Any]:
    """The `corpus` object of a run's JSON, with more on classes, speakers and audio."""
    table, headers, ledger = inventory.table, inventory.headers, inventory.ledger
    lengths = headers.ends(table) - table.start
    used = np.flatnonzero(np.bincount(table.audio.codes))
    rates, files = np.unique(headers.rate[used], return_counts=True)
    notes = list(ledger.notes)
    if ledger.bad:
        notes.append("A run refuses corrupt and missing audio files, unless given --skip-bad.")
    if count := int((lengths > (limit := inventory.settings.max_duration)).sum()):
        notes.append(f"A run refuses instances over {limit:g} s ({count:,} here); --max-duration lifts that.")
    speakers = _groups(table.speaker, table.label, "classes", lengths) if inventory.speaker_source else {}
    classes = _groups(table.label, table.speaker if speakers else None, "speakers", lengths)
    return {
        "name": inventory.settings.name,
        "instances": len(table),
        "classes": list(classes),
        "speakers": list(speakers),
        "dropped": [{"id": each.id, "reason": each.reason} for each in ledger.dropped],
        "synthetic": inventory.reader.synthetic,
        "left_out": dict(ledger.left_out),
        "reader": inventory.reader.name,
        "speaker_source": inventory.speaker_source,
        "tier": inventory.tier or None,
        "items": len(table.item.counts().keys() - {""}),
        "recordings": len(used),
        "seconds": float(headers.duration[used].sum()),
        "rates": dict(zip(map(str, rates.tolist()), files.tolist(), strict=True)),
        "by_class": classes,
        "by_speaker": speakers,
        "notes": notes,
    }


def _groups(group: Column, other: Column | None, noun: str, lengths: Array) -> dict[str, dict[str, float]]:
    """For each name in a column: its instances, their lengths, and how many names of another they have."""
    counts = group.counts()
    sizes = np.array(list(counts.values()), int)
    firsts = np.cumsum(sizes) - sizes
    ordered = lengths[np.lexsort([lengths, group.codes])]
    met = group.kinds_of(other) if other else np.zeros(len(group.names), int)
    columns = {
        "instances": sizes,
        noun: met[np.unique(group.codes)],
        "shortest": ordered[firsts].round(7),
        "median": ((ordered[firsts + (sizes - 1) // 2] + ordered[firsts + sizes // 2]) / 2).round(7),
        "longest": ordered[firsts + sizes - 1].round(7),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {name: dict(zip(columns, row, strict=True)) for name, row in zip(counts, rows, strict=True)}
