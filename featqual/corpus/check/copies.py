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
NEAR_IDENTICAL = 1.97
"""A likeness. If most of a speaker's copies are so close, no codec has hidden the others."""
MOST_COMPARED = 16
"""How many of the other speaker's instances, the nearest in duration, a suspected copy is compared with."""


@dataclass(frozen=True)
class Copies:
    """The copies that were found, by rows of the table."""

    originals: dict[int, int] = field(default_factory=dict)
    """The original of each copy that has the same label, and so is left out."""
    related: list[tuple[int, int]] = field(default_factory=list)
    """Pairs that share audio, or probably do, and both stay."""

    def between_speakers(self, table: Table) -> dict[tuple[int, int], list[tuple[int, int]]]:
        """Each original and its copy, by the codes of their speakers where those differ."""
        speaker = table.text("speaker").codes
        pairs = defaultdict(list)
        for copy, original in self.originals.items():
            if speaker[original] != speaker[copy]:
                pairs[speaker.item(original), speaker.item(copy)].append((original, copy))
        return pairs


def find_copies(table: Table, sounds: dict[int, Sound]) -> Copies:
    """The copies among the rows that `sounds` describes. The earlier row of two is the original."""
    rows = sorted(sounds)
    if len(rows) < 2:
        return Copies()
    table = table[np.array(rows)]
    fingerprints = np.array([sounds[row].fingerprint for row in rows])
    matches = _matches(table, fingerprints, [sounds[row].digest for row in rows])
    copies = _judge_matches(table, fingerprints, [sounds[row].lossy for row in rows], matches)
    copies.originals.update(dict(_degraded_copies(table, fingerprints, copies)))
    # So far the rows are those of the smaller table.
    kept = [rows[_first_original(copies.originals, place)] for place in range(len(rows))]
    return Copies(
        {rows[copy]: kept[copy] for copy in copies.originals},
        [(kept[one], kept[other]) for one, other in copies.related],
    )


def _first_original(originals: dict[int, int], row: int) -> int:
    while row in originals:
        row = originals[row]
    return row


def _matches(table: Table, fingerprints: Array, digests: Sequence[bytes]) -> dict[int, dict[int, float]]:
    """For each row, the earlier ones that it is like, and how much: infinitely, if the samples are equal."""
    recording = table.text("recording").codes
    start, end = table.numbers("start"), table.numbers("end")

    def are_apart(earlier: Array, later: Array) -> Array:
        """Close neighbours are alike only because their fingerprints take each other in."""
        mask: Array = (recording[earlier] != recording[later]) | (start[later] - end[earlier] > CONTEXT)
        return mask

    matches: dict[int, dict[int, float]] = defaultdict(dict)
    pairs = candidates(fingerprints, are_apart)
    for (earlier, later), score in zip(pairs.tolist(), likeness(fingerprints, pairs).tolist(), strict=True):
        if score > LIKELY:
            matches[later][earlier] = score
    # Equal samples match the first row that has them, and also the first that has them under this label.
    first_rows: dict[object, int] = {}
    for later, (digest, label) in enumerate(zip(digests, table.text("label").texts(), strict=True)):
        for key in (digest, (digest, label)):
            earlier = first_rows.setdefault(key, later)
            if earlier != later:
                matches[later][earlier] = np.inf
    return matches


def _judge_matches(
    table: Table, fingerprints: Array, lossy: Sequence[bool], matches: dict[int, dict[int, float]]
) -> Copies:
    label, speaker = table.text("label").texts(), table.text("speaker").texts()
    copies = Copies()
    for later, scores in sorted(matches.items()):
        for earlier, score in sorted(scores.items()):
            original = copies.originals.get(earlier, earlier)
            # A chain of clips that overlap ends in other audio, so compare with the original itself.
            if original != earlier and score < np.inf:
                score = likeness(fingerprints, np.array([[original, later]])).item()
            # A lossy codec lowers a copy's likeness. Without one the bar is higher, since two takes of
            # synthetic speech can pass the lower one.
            threshold = LIKELY if lossy[original] or lossy[later] else CERTAIN
            same_audio = score > threshold
            same_label = label[original] == label[later]
            if same_audio and same_label:
                copies.originals.setdefault(later, original)
            # A doubtful pair is kept apart wherever it could lower an error.
            if same_audio or not speaker[later] or (same_label and speaker[later] != speaker[original]):
                copies.related.append((original, later))
    return copies


def _degraded_copies(table: Table, fingerprints: Array, copies: Copies) -> Iterator[tuple[int, int]]:
    """Each further copy, with its original, that a poor codec has made too unlike it to be found so far.

    It looks only at a speaker who is a second name for another, where less likeness is proof enough.
    """
    speaker, label = table.text("speaker").codes, table.text("label").codes
    duration = table.numbers("end") - table.numbers("start")
    kept = ~np.isin(np.arange(len(table)), list(copies.originals))
    for (first_speaker, second_speaker), pairs in copies.between_speakers(table).items():
        if len(pairs) < FEWEST_SHARED or np.median(likeness(fingerprints, np.array(pairs))) > NEAR_IDENTICAL:
            continue
        originals = np.flatnonzero(kept & (speaker == first_speaker))
        for row in np.flatnonzero(kept & (speaker == second_speaker)).tolist():
            compared = originals[(label[originals] == label[row]) & (originals < row)]
            compared = compared[np.abs(duration[compared] - duration[row]).argsort()[:MOST_COMPARED]]
            scores = likeness(fingerprints, np.column_stack([compared, np.full(len(compared), row)]))
            if scores.max(initial=0) > ONE_VOICE:
                yield row, compared.item(scores.argmax())
