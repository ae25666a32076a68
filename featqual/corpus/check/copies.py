"""Which instances are the same audio again."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from featqual.components.table import Table
from featqual.corpus.check.examination import Sound
from featqual.corpus.check.fingerprints import CONTEXT, candidates, same_audio


@dataclass(frozen=True)
class Copies:
    """By rows of the table."""

    originals: dict[int, int] = field(default_factory=dict)
    """For each copy that has its original's label, and so is left out."""
    related: list[tuple[int, int]] = field(default_factory=list)
    """Pairs that share audio and both stay, the earlier first."""


def find_copies(table: Table, sounds: dict[int, Sound]) -> Copies:
    rows = np.array(sorted(sounds), int)
    copies = Copies()
    if len(rows) < 2:
        return copies
    digests, fingerprints = zip(*map(sounds.__getitem__, rows.tolist()), strict=True)
    stacked, label = np.array(fingerprints), table.text("label").codes[rows].tolist()
    recording = table.text("recording").codes[rows]
    start, end = table.numbers("start")[rows], table.numbers("end")[rows]

    # Close neighbours in one recording are alike because their fingerprints take in each other.
    pairs = candidates(stacked, lambda a, b: (recording[a] != recording[b]) | (start[b] - end[a] > CONTEXT))
    matches = defaultdict(list)
    for earlier, later in pairs[same_audio(stacked, pairs)].tolist():
        matches[later].append(earlier)

    originals: dict[int, int] = {}
    firsts: dict[object, int] = {}
    for later, digest in enumerate(digests):
        exact = {firsts.setdefault(key, later) for key in ((digest, label[later]), digest)} - {later}
        kept = []
        for earlier in sorted({*exact, *matches.get(later, ())}):
            original = originals.get(earlier, earlier)
            # Likeness does not carry over: a chain of clips that overlap ends in other audio.
            direct = (
                original == earlier or earlier in exact or same_audio(stacked, np.array([[original, later]]))
            )
            if direct and label[original] == label[later]:
                originals.setdefault(later, original)
            kept.append(original)
        own = originals.get(later, later)
        copies.related.extend((rows.item(other), rows.item(own)) for other in kept if other != own)
    copies.originals.update((rows.item(copy), rows.item(original)) for copy, original in originals.items())
    return copies
