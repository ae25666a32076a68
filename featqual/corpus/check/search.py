"""The search for copies among the rows that have been checked so far."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, starmap
from typing import Any, TypeVar

import numpy as np

from featqual.components.arrays import Array
from featqual.components.table import Table
from featqual.corpus.check.copies import Copies, Pair, between_speakers, find_copies
from featqual.corpus.check.examination import Examined, Sound
from featqual.corpus.check.origins import without_chains
from featqual.corpus.check.speeds import Timing, like_outlines, speed_change
from featqual.corpus.check.waveforms import Agreement, Clip, agreement
from featqual.execution.workers import Workers

BATCH = 16
"""How many pairs one task compares."""
MOST_SEARCHED = 10
"""How many times the sample's size may be decoded, in search of the originals of a speaker's copies."""

Answer = TypeVar("Answer")


class CopySearch:
    """What the checked rows of `table` share. It decodes a suspected pair again, but only once."""

    def __init__(self, table: Table, workers: Workers) -> None:
        self.table = table
        self.workers = workers
        self.copies = Copies()
        """Its related pairs include `speed_pairs`."""
        self.speed_pairs: list[Pair] = []
        """Rows that are the same audio at two speeds."""
        self._agreements: dict[Pair, Agreement] = {}
        self._timings: dict[tuple[str, str], Timing | None] = {}
        """By two recordings."""

    def update(self, sounds: dict[int, Sound], examined: dict[str, Examined], times: Array) -> None:
        """Search the rows of `sounds`. `examined` has their recordings, and `times` every row's span."""
        recording = self.table.text("recording")

        def clip(row: int) -> Clip:
            track = examined[recording.names[recording.codes[row]]].scan.track
            return Clip(track, times.item(row, 0), times.item(row, 1), sounds[row].lossy)

        def compare(pairs: list[Pair]) -> list[Agreement]:
            new = [pair for pair in pairs if pair not in self._agreements]
            answers = self._each(agreement, [(clip(one), clip(other)) for one, other in new])
            self._agreements.update(zip(new, answers, strict=True))
            return [self._agreements[pair] for pair in pairs]

        copies = find_copies(self.table, sounds, compare)
        rows = np.array(sorted(sounds.keys() - copies.originals.keys()), int)
        self.speed_pairs = list(self._speed_pairs(rows, examined, times))
        related = without_chains(self.table.text("label"), rows, copies.related + self.speed_pairs)
        self.copies = Copies(copies.originals, related)

    def rows_to_check(self, is_checked: Array, asked: int) -> Array:
        """Rows that may be the originals of copies, though they are not among the `asked` that were drawn."""
        # Where one speaker's audio is another's, more of it may be.
        copied = [original for original, _ in between_speakers(self.table, self.copies.pairs())]
        wanted = np.isin(self.table.text("speaker").codes, copied)
        if (wanted | is_checked).sum() > MOST_SEARCHED * asked:
            wanted[:] = False
        return np.flatnonzero(wanted & ~is_checked)

    def _speed_pairs(self, rows: Array, examined: dict[str, Examined], times: Array) -> Iterator[Pair]:
        """Pairs of these rows that are the same stretch of one recording at two speeds."""
        places = self.table.text("recording")[rows].groups()
        outlines = {name: outline for name in places if (outline := examined[name].outline)}
        names = list(outlines)
        pairs = [(names[one], names[other]) for one, other in like_outlines(list(outlines.values()))]
        new = sorted(set(pairs) - self._timings.keys())
        tasks = [(outlines[one], outlines[other]) for one, other in new]
        self._timings.update(zip(new, self._each(speed_change, tasks), strict=True))
        for (one, other), timing in self._timings.items():
            if timing and one in places and other in places:
                yield from _same_stretches(rows[places[one]], rows[places[other]], times, timing)

    def _each(self, function: Callable[..., Answer], tasks: Sequence[tuple[Any, ...]]) -> Iterable[Answer]:
        """`function` of each task's arguments, on the workers."""
        batches = [tasks[first : first + BATCH] for first in range(0, len(tasks), BATCH)]
        if not batches:
            return []
        work = partial(_answer_batch, function)
        return chain.from_iterable(self.workers.map(work, batches, total=len(batches), description="Copies"))


def _answer_batch(function: Callable[..., Answer], tasks: Sequence[tuple[Any, ...]]) -> list[Answer]:
    return list(starmap(function, tasks))


def _same_stretches(rows: Array, others: Array, times: Array, timing: Timing) -> Iterator[Pair]:
    """Each of one recording's rows with the row of its copy that mostly coincides with it, if one does."""
    spans = timing.at(times[rows])
    others = others[times[others].mean(axis=1).argsort()]
    places = np.interp(spans.mean(axis=1), times[others].mean(axis=1), np.arange(len(others)))
    nearest = others[places.round().astype(int)]
    earlier, later = np.minimum(spans, times[nearest]), np.maximum(spans, times[nearest])
    coincide = earlier[:, 1] - later[:, 0] > (later[:, 1] - earlier[:, 0]) / 2
    return zip(rows[coincide].tolist(), nearest[coincide].tolist(), strict=True)
