"""Which instances are the same audio again."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Table
from featqual.corpus.check.examination import Sound
from featqual.corpus.check.fingerprints import CERTAIN, CONTEXT, LIKELY, candidates, likeness


@dataclass(frozen=True)
class Copies:
    """By rows of the table."""

    originals: dict[int, int] = field(default_factory=dict)
    """For each copy that has its original's label, and so is left out."""
    related: list[tuple[int, int]] = field(default_factory=list)
    """Pairs that share audio, or probably do, and both stay."""


def find_copies(table: Table, sounds: dict[int, Sound]) -> Copies:
    rows = np.array(sorted(sounds), int)
    if len(rows) < 2:
        return Copies()
    table = table[rows]
    digests, stacked, lossy = zip(*map(sounds.__getitem__, rows.tolist()), strict=True)
    fingerprints, label = np.array(stacked), table.text("label").codes.tolist()
    speaker = table.text("speaker").texts()

    # Earlier rows that each row is like, and how much.
    matches: dict[int, dict[int, float]] = defaultdict(dict)
    pairs = candidates(fingerprints, lambda earlier, later: _apart(table, earlier, later))
    for (earlier, later), score in zip(pairs.tolist(), likeness(fingerprints, pairs).tolist(), strict=True):
        if score > LIKELY:
            matches[later][earlier] = score
    firsts: dict[object, int] = {}
    for later, digest in enumerate(digests):
        for key in (digest, (digest, label[later])):
            if (earlier := firsts.setdefault(key, later)) != later:
                matches[later][earlier] = np.inf

    originals: dict[int, int] = {}
    related = []
    for later, scores in sorted(matches.items()):
        for earlier, score in sorted(scores.items()):
            original = originals.get(earlier, earlier)
            # Likeness does not carry over: a chain of clips that overlap ends in other audio.
            if original != earlier and score < np.inf:
                score = likeness(fingerprints, np.array([[original, later]])).item()
            # Only a codec excuses less than certainty. Without one, synthetic takes can come as close.
            same = score > (LIKELY if lossy[original] or lossy[later] else CERTAIN)
            one_label = label[original] == label[later]
            if same and one_label:
                originals.setdefault(later, original)
            # A doubtful pair is kept apart where the speakers' folds would not do it, and it would be a hit.
            if same or not speaker[later] or (one_label and speaker[later] != speaker[original]):
                related.append((original, later))
    return Copies(
        {rows.item(copy): rows.item(original) for copy, original in originals.items()},
        [(rows.item(one), rows.item(originals.get(other, other))) for one, other in related],
    )


def _apart(table: Table, earlier: Array, later: Array) -> Array:
    """False for close neighbours in one recording, whose fingerprints take each other in."""
    recording, gap = (
        table.text("recording").codes,
        table.numbers("start")[later] - table.numbers("end")[earlier],
    )
    apart: Array = (recording[earlier] != recording[later]) | (gap > CONTEXT)
    return apart
