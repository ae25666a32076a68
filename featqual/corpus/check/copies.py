"""Which instances are the same audio again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Table
from featqual.corpus.check.examination import Sound
from featqual.corpus.check.fingerprints import CERTAIN, CONTEXT, LIKELY, ONE_VOICE, candidates, likeness
from featqual.corpus.check.origins import MOST_OF_A_CLASS, first_linked_rows, large_groups
from featqual.corpus.check.waveforms import Agreement

FEWEST_SHARED = 10
"""With this many copies of another's instances, a speaker is taken to be a second name for that one."""
NEAR_IDENTICAL = 1.97
"""A likeness. If most of a speaker's copies are so close, no codec has hidden the others."""
MOST_COMPARED = 16
"""How many of the other speaker's instances, the nearest in duration, a suspected copy is compared with."""
CROWD = 5
"""Like instances have a background in common if two labels each come from this many recordings."""
FEWEST_PARTIAL = 3
"""If so many of a group of like instances agree only in part, the others are in doubt too."""

Pair = tuple[int, int]


@dataclass(frozen=True)
class Copies:
    """The copies that were found, by rows of the table."""

    originals: dict[int, int] = field(default_factory=dict)
    """The original of each copy that has the same label, and so is left out."""
    related: list[Pair] = field(default_factory=list)
    """Pairs that share audio, or probably do, and both stay."""

    def pairs(self) -> list[Pair]:
        """Each copy that is left out, after its original."""
        return [(original, copy) for copy, original in self.originals.items()]

    def kept(self, row: int) -> int:
        """The row itself, or the one that stays in its place."""
        while row in self.originals:
            row = self.originals[row]
        return row


def between_speakers(table: Table, pairs: list[Pair]) -> dict[Pair, list[Pair]]:
    """Those pairs of rows whose speakers differ, by the codes of their speakers."""
    speaker = table.text("speaker").codes
    found = defaultdict(list)
    for one, other in pairs:
        if speaker[one] != speaker[other]:
            found[speaker.item(one), speaker.item(other)].append((one, other))
    return found


def find_copies(
    table: Table, sounds: dict[int, Sound], compare: Callable[[list[Pair]], list[Agreement]]
) -> Copies:
    """The copies among the rows that `sounds` describes. The earlier row of two is the original.

    `compare` takes pairs of rows, and tells how the waveforms of each agree.
    """
    rows = sorted(sounds)
    if len(rows) < 2:
        return Copies()
    table = table[np.array(rows)]
    fingerprints = np.array([sounds[row].fingerprint for row in rows])
    matches = _matches(table, fingerprints, [sounds[row].digest for row in rows])
    if not matches:
        return Copies()
    agreements = {pair: Agreement.EXACT for pair, score in matches.items() if score == np.inf}
    best = [pair for pair in _best_matches(table, matches) if pair not in agreements]
    agreements.update(zip(best, compare([(rows[one], rows[other]) for one, other in best]), strict=True))
    copies = _judge_matches(table, [sounds[row].lossy for row in rows], matches, agreements)
    copies.originals.update(dict(_degraded_copies(table, fingerprints, copies)))
    # So far the rows are those of the smaller table.
    kept = [rows[copies.kept(place)] for place in range(len(rows))]
    return Copies(
        {rows[copy]: kept[copy] for copy in copies.originals},
        [(kept[one], kept[other]) for one, other in copies.related],
    )


def _matches(table: Table, fingerprints: Array, digests: Sequence[bytes]) -> dict[Pair, float]:
    """Each row with the earlier ones that it is like, and how much: infinitely, if the samples are equal."""
    recording = table.text("recording").codes
    start, end = table.numbers("start"), table.numbers("end")

    def are_apart(earlier: Array, later: Array) -> Array:
        """Close neighbours are alike only because their fingerprints take each other in."""
        mask: Array = (recording[earlier] != recording[later]) | (start[later] - end[earlier] > CONTEXT)
        return mask

    pairs = candidates(fingerprints, are_apart)
    scored = zip(pairs.tolist(), likeness(fingerprints, pairs).tolist(), strict=True)
    matches = {(earlier, later): score for (earlier, later), score in scored if score > LIKELY}
    # Equal samples match the first row that has them, and also the first that has them under this label.
    first_rows: dict[object, int] = {}
    for later, (digest, label) in enumerate(zip(digests, table.text("label").texts(), strict=True)):
        for key in (digest, (digest, label)):
            earlier = first_rows.setdefault(key, later)
            if earlier != later:
                matches[earlier, later] = np.inf
    return matches


def _best_matches(table: Table, matches: dict[Pair, float]) -> list[Pair]:
    """Each row's best match, and its best with the same label. Only these are worth decoding again."""
    label = table.text("label").codes
    best, best_of_label = {}, {}
    for earlier, later in sorted(matches, key=matches.__getitem__):
        best[later] = earlier, later
        if label[earlier] == label[later]:
            best_of_label[later] = earlier, later
    return sorted({*best.values(), *best_of_label.values()})


def _judge_matches(
    table: Table, lossy: Sequence[bool], matches: dict[Pair, float], agreements: dict[Pair, Agreement]
) -> Copies:
    label, speaker = table.text("label").texts(), table.text("speaker").texts()
    closest = np.full(len(table), -1)
    for (_, later), each in agreements.items():
        closest[later] = max(closest[later], each)
    group = first_linked_rows(len(table), agreements)
    in_crowd = _spans_labels(table, group, closest != Agreement.EXACT)
    in_doubt = _is_doubtful(table, group, closest)
    copies = Copies()
    for (earlier, later), score in sorted(matches.items()):
        agreement = agreements.get((earlier, later))
        if agreement != Agreement.EXACT and (in_crowd[earlier] or in_crowd[later]):
            continue
        # A lossy codec lowers a copy's likeness. Without one the bar is higher, since two takes of
        # synthetic speech can pass the lower one.
        threshold = LIKELY if lossy[earlier] or lossy[later] else CERTAIN
        same_audio = score > threshold and closest[later] != Agreement.PARTIAL
        certain = agreement == Agreement.EXACT or (agreement == Agreement.CLOSE and not in_doubt[later])
        same_label = label[earlier] == label[later]
        if same_audio and certain and same_label:
            copies.originals.setdefault(later, earlier)
        # A doubtful pair is kept apart wherever it could lower an error.
        if same_audio or (same_label and (not speaker[later] or speaker[later] != speaker[earlier])):
            copies.related.append((earlier, later))
    return copies


def _spans_labels(table: Table, group: Array, counted: Array) -> Array:
    """A mask of the rows whose group of like rows is a crowd, and so has a prompt or a noise in common.

    The copies of a recording have one label, or one each. Only the `counted` rows make a crowd.
    """
    members = np.array([group, table.text("label").codes, table.text("recording").codes])
    cells, sizes = np.unique(np.unique(members[:, counted], axis=1)[:2], axis=1, return_counts=True)
    return np.bincount(cells[0, sizes >= CROWD], minlength=len(table))[group] > 1


def _is_doubtful(table: Table, group: Array, closest: Array) -> Array:
    """A mask of the rows whose group is most of a class, or has several whose `closest` match is partial."""
    distinct = closest != Agreement.EXACT
    doubtful = large_groups(group[distinct], table.text("label").codes[distinct], MOST_OF_A_CLASS)
    partial = np.bincount(group[closest == Agreement.PARTIAL], minlength=len(table))
    mask: Array = np.isin(group, doubtful) | (partial[group] >= FEWEST_PARTIAL)
    return mask


def _degraded_copies(table: Table, fingerprints: Array, copies: Copies) -> Iterator[Pair]:
    """Each further copy, with its original, that a poor codec has made too unlike it to be found so far.

    It looks only at a speaker who is a second name for another, where less likeness is proof enough.
    """
    speaker, label = table.text("speaker").codes, table.text("label").codes
    duration = table.numbers("end") - table.numbers("start")
    kept = ~np.isin(np.arange(len(table)), list(copies.originals))
    for (first_speaker, second_speaker), pairs in between_speakers(table, copies.pairs()).items():
        if len(pairs) < FEWEST_SHARED or np.median(likeness(fingerprints, np.array(pairs))) > NEAR_IDENTICAL:
            continue
        originals = np.flatnonzero(kept & (speaker == first_speaker))
        for row in np.flatnonzero(kept & (speaker == second_speaker)).tolist():
            compared = originals[(label[originals] == label[row]) & (originals < row)]
            compared = compared[np.abs(duration[compared] - duration[row]).argsort()[:MOST_COMPARED]]
            scores = likeness(fingerprints, np.column_stack([compared, np.full(len(compared), row)]))
            if scores.max(initial=0) > ONE_VOICE:
                yield row, compared.item(scores.argmax())
