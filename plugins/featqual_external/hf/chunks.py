"""Cutting recordings into the chunks that a model hears, and putting chunks into batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from featqual import Array
from featqual_external.hf.checkpoints import Framing

MARGIN_FRAMES = 3
"""How many frames are kept on either side of a span."""


class Chunk(NamedTuple):
    """A stretch of audio that the model hears at once."""

    audio: Array
    kept_frames: Array
    """The indices of the frames that it supplies, counted from its own first."""


def chunks(count: int, size: int) -> Iterator[tuple[int, int, int]]:
    """Cover `count` frames with chunks of `size`: where each starts, and the range that it supplies.

    A tenth of a chunk at either end is context only, except at the ends of the recording.
    """
    margin = size // 10
    first = 0
    while first < count:
        start = max(0, min(first - margin, count - size))
        last = count if start + size >= count else start + size - margin
        yield start, first, last
        first = last


def frames_near(spans: Array | None, times: Array) -> Array:
    """The indices of the frames in or near these (n, 2) spans of seconds. No spans ask for all."""
    if spans is None or not len(spans):
        return np.arange(len(times))
    is_near = np.zeros(len(times), bool)
    for first, last in np.searchsorted(times, spans):
        is_near[max(0, first - MARGIN_FRAMES) : last + MARGIN_FRAMES] = True
    return np.flatnonzero(is_near)


def cut_into_chunks(
    audio: Array, rate: int, spans: Array | None, framing: Framing, seconds: float
) -> tuple[Array, list[Chunk]]:
    """The times of the frames near the spans, and the chunks of `seconds` that supply them, in order."""
    stride, centre, field = framing
    shortest = field + stride + 1  # enough for two frames
    if len(audio) < shortest:
        audio = np.pad(audio, (0, shortest - len(audio)))
    frame_count = 1 + (len(audio) - field) // stride
    chunk_frames = int(seconds * rate) // stride
    times = (np.arange(frame_count) * stride + centre) / rate
    kept = frames_near(spans, times)
    needed_chunks = []
    for start, first, last in chunks(frame_count, chunk_frames):
        low, high = np.searchsorted(kept, [first, last])
        if low < high:
            samples = audio[start * stride : (start + chunk_frames) * stride + field - 1]
            needed_chunks.append(Chunk(samples, kept[low:high] - start))
    return times[kept], needed_chunks


def batches(lengths: Sequence[int], capacity: float, least_share: float) -> list[list[int]]:
    """Indices in groups of up to `capacity` samples once padded, none under `least_share` of its longest."""
    groups: list[list[int]] = []
    longest = np.inf
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if lengths[index] < least_share * longest or (len(groups[-1]) + 1) * longest > capacity:
            groups.append([])
            longest = lengths[index]
        groups[-1].append(index)
    return groups
