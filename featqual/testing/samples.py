"""Seeded input for the checks. Every call builds it afresh, so a component cannot spoil it for the next."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.metrics import Trial
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.tiles import Answer, Task

CLASS_COUNT = 3
SPEAKER_COUNT = 4
TAKES = 2
"""How often each speaker says each class."""
WIDTH = 5
"""The dimensions of a frame."""

# Each instance's class, speaker and name.
LABELS = np.arange(CLASS_COUNT * SPEAKER_COUNT * TAKES) % CLASS_COUNT
SPEAKERS = np.repeat(np.arange(SPEAKER_COUNT), CLASS_COUNT * TAKES)
IDS = np.array([f"instance {index}" for index in range(len(LABELS))], object)


def recordings(*, awkward: bool) -> dict[str, Recording]:
    """Vowels at several rates, or if `awkward`, short, padded and clipped ones. The keys describe them."""
    if awkward:
        clipped = np.clip(9 * _vowel(16000, 0.5) + 0.5, -1, 1)
        return {
            "a tenth of a second": _recording(_vowel(16000, 0.1), 16000),
            "sound amid digital silence": _recording(np.pad(_vowel(16000, 0.2), 4000), 16000),
            "clipped sound with an offset": _recording(clipped, 16000),
        }
    sizes = [(1.0, 16000), (0.63, 16000), (0.71, 8000), (0.5, 44100)]
    return {f"{seconds} s at {rate} Hz": _recording(_vowel(rate, seconds), rate) for seconds, rate in sizes}


def noise_burst() -> Recording:
    """Half a second of noise amid silence, in which a shift in time is easy to measure."""
    return _recording(np.pad(0.1 * np.random.default_rng(0).standard_normal(8000), 4000), 16000)


@cache
def _vowel(rate: int, seconds: float) -> Array:
    """A rising buzz in a little noise. `_recording` copies it."""
    times = np.arange(round(rate * seconds)) / rate
    phase = 2 * np.pi * (120 * times + 20 * times**2)
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20))
    samples: Array = 0.2 * buzz + 0.01 * np.random.default_rng(0).standard_normal(len(times))
    return samples


def _recording(signal: Array, rate: int) -> Recording:
    audio = signal.astype(np.float32)
    return Recording("sample.wav", Path("sample.wav"), rate, len(audio) / rate, audio.copy, audio)


def instances(seed: int, *, fixed_length: bool, awkward: bool = False) -> Sequences:
    """A (T, WIDTH) float32 sequence for each of `LABELS`, random around its class's number.

    If `awkward`, one is constant, two are equal and as short as is allowed, and one has a column of zeros.
    """
    rng = np.random.default_rng(seed)
    lengths = np.full(len(LABELS), 8) if fixed_length else rng.integers(3, 30, len(LABELS))
    sequences = [
        rng.standard_normal((length, WIDTH)) + label for length, label in zip(lengths, LABELS, strict=True)
    ]
    if awkward:
        sequences[0][:] = sequences[0][0]
        if not fixed_length:
            sequences[2] = sequences[2][:2]
        sequences[1] = sequences[2]
        sequences[3][:, 0] = 0
    return Sequences.pack([frames.astype(np.float32) for frames in sequences])


def units(frames: Sequences) -> Sequences:
    """Two streams of discrete units, made from the first two dimensions of these frames."""
    return Sequences(np.abs(frames.values[:, :2] + 1).astype(np.int32), frames.offsets)


class SerialExecutor:
    """An `Executor` without threads or a progress bar."""

    def map(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task], *, total: int, description: str
    ) -> Iterator[Answer]:
        """The function's answer to each task, in order."""
        return map(function, tasks)


def trial(sequences: Sequences) -> Trial:
    """What a corpus metric is given for these `instances`. Each speaker is a fold and a jackknife group."""
    count = len(LABELS)
    columns: dict[str, Column | Array] = {
        "label": Column.of(map(str, LABELS)),
        "speaker": Column.of(map(str, SPEAKERS)),
        "previous": Column.full(count, "sil"),
        "next": Column.full(count, "sil"),
        "duration": sequences.lengths / 100,
    }
    return Trial(
        tests=sequences,
        references=sequences,
        members=np.arange(count),
        labels=LABELS.copy(),
        speakers=SPEAKERS.copy(),
        items=np.full(count, -1),
        folds=SPEAKERS.copy(),
        units=SPEAKERS.copy(),
        class_count=CLASS_COUNT,
        unit_count=SPEAKER_COUNT,
        executor=SerialExecutor(),
        instances=Table(columns),
    )
