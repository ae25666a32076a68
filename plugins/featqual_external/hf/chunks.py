"""Cutting recordings into the chunks that a model hears, and putting chunks into batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from featqual import Array
from featqual_external.hf.checkpoints import Framing


class Chunk(NamedTuple):
    audio: Array
    wanted: Array
    """The indices of the frames that it supplies."""


def chunks(count: int, size: int) -> Iterator[tuple[int, int, int]]:
    """Cover `count` frames with chunks of `size`: where each starts, and the range that it supplies.

    A tenth of a chunk at either end is context only, except at the ends of the recording.
    """
    margin, first = size // 10, 0
    while first < count:
        start = max(0, min(first - margin, count - size))
        last = count if start + size >= count else start + size - margin
        yield start, first, last
        first = last


def frames_near(spans: Array | None, times: Array) -> Array:
    """The indices of the frames within these spans, and of three on either side. None asks for all."""
    if spans is None or not len(spans):
        return np.arange(len(times))
    wanted = np.zeros(len(times), bool)
    for first, last in np.searchsorted(times, spans):
        wanted[max(0, first - 3) : last + 3] = True
    return np.flatnonzero(wanted)


def divide(
    audio: Array, rate: int, spans: Array | None, framing: Framing, seconds: float
) -> tuple[Array, list[Chunk]]:
    """The times of the frames that are wanted, and the chunks that supply them, in order."""
    stride, centre, field = framing
    if (lacking := field + stride + 1 - len(audio)) > 0:
        audio = np.pad(audio, (0, lacking))
    count, size = 1 + (len(audio) - field) // stride, int(seconds * rate) // stride
    times = (np.arange(count) * stride + centre) / rate
    kept, found = frames_near(spans, times), []
    for start, first, last in chunks(count, size):
        low, high = np.searchsorted(kept, [first, last])
        if low < high:
            found.append(
                Chunk(audio[start * stride : (start + size) * stride + field - 1], kept[low:high] - start)
            )
    return times[kept], found


def batches(lengths: Sequence[int], room: float, shortest: float) -> list[list[int]]:
    """Indices in groups that fit the room once padded, none under the `shortest` share of the longest."""
    groups: list[list[int]] = []
    longest = np.inf
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if lengths[index] < shortest * longest or (len(groups[-1]) + 1) * longest > room:
            groups.append([])
            longest = lengths[index]
        groups[-1].append(index)
    return groups
