"""Finds copies among instances that come as frames, with no audio."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from featqual.components.arrays import Sequences
from featqual.corpus.check.origins import with_linked_origins, without_chains
from featqual.corpus.sample import Sample

FEWEST_VALUES = 8
"""Frames with fewer different values may be equal by chance, as units may."""


def with_equal_frames_linked(sample: Sample, features: Iterable[Sequences]) -> Sample:
    """The sample with one origin for instances that have the very same frames in all real-valued features."""
    real = [sequences for sequences in features if not sequences.discrete]
    table = sample.instances
    pairs = without_chains(table.text("label"), np.arange(len(table)), list(_equal_pairs(real)))
    if not pairs:
        return sample
    count = len(np.unique(pairs))
    note = f"{count:,} instances have the same frames as others, and are not tested against those."
    linked = with_linked_origins(table, pairs, lambda rows: table.text("id")[rows].texts())
    return replace(sample, instances=linked, notes=[*sample.notes, note])


def _equal_pairs(features: list[Sequences]) -> Iterator[tuple[int, int]]:
    first_rows: dict[tuple[int, ...], int] = {}
    for row, arrays in enumerate(zip(*features, strict=True)):
        earlier = first_rows.setdefault(tuple(zlib.crc32(array.data) for array in arrays), row)
        is_equal = earlier != row and all(np.array_equal(each[earlier], each[row]) for each in features)
        if is_equal and max(len(np.unique(array)) for array in arrays) >= FEWEST_VALUES:
            yield earlier, row
