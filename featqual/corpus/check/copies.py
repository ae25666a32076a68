"""Which instances are the same audio again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Table
from featqual.corpus.check.examination import Sound
from featqual.corpus.check.fingerprints import CERTAIN, CONTEXT, LIKELY, ONE_VOICE, candidates, likeness

FEWEST_SHARED = 10
"""With this many copies of another's instances, a speaker is taken to be a second name for that one."""
FLAWLESS = 1.97
"""Where most copies are so alike, the others would have been found as well."""
MOST_COMPARED = 16


@dataclass(frozen=True)
class Copies:
    """By rows of the table."""

    originals: dict[int, int] = field(default_factory=dict)
    """For each copy that has its original's label, and so is left out."""
    related: list[tuple[int, int]] = field(default_factory=list)
    """Pairs that share audio, or probably do, and both stay."""

    def between_speakers(self, table: Table) -> dict[tuple[int, int], list[tuple[int, int]]]:
        """Each original and its copy, by the codes of their speakers where those differ."""
        speaker, found = table.text("speaker").codes, defaultdict(list)
        for copy, original in self.originals.items():
            if speaker[original] != speaker[copy]:
                found[speaker.item(original), speaker.item(copy)].append((original, copy))
        return found


def find_copies(table: Table, sounds: dict[int, Sound]) -> Copies:
    rows = sorted(sounds)
    if len(rows) < 2:
        return Copies()
    table = table[np.array(rows)]
    digests, stacked, lossy = zip(*map(sounds.__getitem__, rows), strict=True)
    fingerprints = np.array(stacked)
    copies = _judge(table, fingerprints, lossy, _matches(table, fingerprints, digests))
    copies.originals.update(dict(_poor_copies(table, fingerprints, copies)))
    kept = [rows[_original(copies.originals, place)] for place in range(len(rows))]
    return Copies(
        {rows[copy]: kept[copy] for copy in copies.originals},
        [(kept[one], kept[other]) for one, other in copies.related],
    )


def _original(originals: dict[int, int], row: int) -> int:
    while row in originals:
        row = originals[row]
    return row


def _matches(table: Table, fingerprints: Array, digests: Sequence[bytes]) -> dict[int, dict[int, float]]:
    """For each row, the earlier ones that it is like, and how much: infinitely, if the samples are equal."""
    recording, start, end = table.text("recording").codes, table.numbers("start"), table.numbers("end")

    def apart(earlier: Array, later: Array) -> Array:
        """Close neighbours are alike only because their fingerprints take each other in."""
        mask: Array = (recording[earlier] != recording[later]) | (start[later] - end[earlier] > CONTEXT)
        return mask

    matches: dict[int, dict[int, float]] = defaultdict(dict)
    pairs = candidates(fingerprints, apart)
    for (earlier, later), score in zip(pairs.tolist(), likeness(fingerprints, pairs).tolist(), strict=True):
        if score > LIKELY:
            matches[later][earlier] = score
    firsts: dict[object, int] = {}
    for later, (digest, label) in enumerate(zip(digests, table.text("label").texts(), strict=True)):
        for key in (digest, (digest, label)):
            if (earlier := firsts.setdefault(key, later)) != later:
                matches[later][earlier] = np.inf
    return matches


def _judge(
    table: Table, fingerprints: Array, lossy: Sequence[bool], matches: dict[int, dict[int, float]]
) -> Copies:
    copies, label, speaker = Copies(), table.text("label").texts(), table.text("speaker").texts()
    for later, scores in sorted(matches.items()):
        for earlier, score in sorted(scores.items()):
            original = copies.originals.get(earlier, earlier)
            # Likeness does not carry over: a chain of clips that overlap ends in other audio.
            if original != earlier and score < np.inf:
                score = likeness(fingerprints, np.array([[original, later]])).item()
            # Only a codec excuses less than certainty. Without one, synthetic takes can come as close.
            same = score > (LIKELY if lossy[original] or lossy[later] else CERTAIN)
            one_label = label[original] == label[later]
            if same and one_label:
                copies.originals.setdefault(later, original)
            # A doubtful pair is kept apart wherever it could lower an error.
            if same or not speaker[later] or (one_label and speaker[later] != speaker[original]):
                copies.related.append((original, later))
    return copies


def _poor_copies(table: Table, fingerprints: Array, copies: Copies) -> Iterator[tuple[int, int]]:
    """Under a speaker's second name, less likeness shows a copy. This finds those of the poorest codecs."""
    speaker, label = table.text("speaker").codes, table.text("label").codes
    length = table.numbers("end") - table.numbers("start")
    kept = ~np.isin(np.arange(len(table)), list(copies.originals))
    for (first, second), pairs in copies.between_speakers(table).items():
        if len(pairs) < FEWEST_SHARED or np.median(likeness(fingerprints, np.array(pairs))) > FLAWLESS:
            continue
        earlier = np.flatnonzero(kept & (speaker == first))
        for row in np.flatnonzero(kept & (speaker == second)).tolist():
            alike = earlier[(label[earlier] == label[row]) & (earlier < row)]
            alike = alike[np.abs(length[alike] - length[row]).argsort()[:MOST_COMPARED]]
            scores = likeness(fingerprints, np.c_[alike, np.full(len(alike), row)])
            if scores.max(initial=0) > ONE_VOICE:
                yield row, alike.item(scores.argmax())
