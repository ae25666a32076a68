"""Seeded input for the checks. Every call builds it afresh, so a component cannot spoil it for the next."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array, Sequences
from featqual.components.metrics import Trial
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.tiles import Answer, Task

CLASSES, SPEAKERS, TAKES, WIDTH = 3, 4, 2, 5
LABELS = np.arange(CLASSES * SPEAKERS * TAKES) % CLASSES
VOICES = np.repeat(np.arange(SPEAKERS), CLASSES * TAKES)


def vowel(rate: int, seconds: float) -> Array:
    """A rising buzz in a little noise."""
    times = np.arange(round(rate * seconds)) / rate
    phase = 2 * np.pi * (120 * times + 20 * times**2)
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 20))
    samples: Array = 0.2 * buzz + 0.01 * np.random.default_rng(0).standard_normal(len(times))
    return samples


def sounds(*, awkward: bool) -> dict[str, Recording]:
    """Recordings, by what they are."""
    if awkward:
        signals = {
            "a tenth of a second": (vowel(16000, 0.1), 16000),
            "sound amid digital silence": (np.pad(vowel(16000, 0.2), 4000), 16000),
            "clipped sound with an offset": (np.clip(9 * vowel(16000, 0.5) + 0.5, -1, 1), 16000),
        }
    else:
        sizes = [(1.0, 16000), (0.63, 16000), (0.71, 8000), (0.5, 44100)]
        signals = {f"{seconds} s at {rate} Hz": (vowel(rate, seconds), rate) for seconds, rate in sizes}
    return {name: recording(*signal) for name, signal in signals.items()}


def burst() -> Recording:
    """Noise amid silence, whose place in time is plain."""
    return recording(np.pad(0.1 * np.random.default_rng(0).standard_normal(8000), 4000), 16000)


def recording(signal: Array, rate: int) -> Recording:
    audio = signal.astype(np.float32)
    return Recording("sample.wav", Path("sample.wav"), rate, len(audio) / rate, audio.copy, audio)


def instances(seed: int, *, fixed_length: bool, awkward: bool = False) -> Sequences:
    """float32 frames for each of `LABELS`. Awkward ones are constant, equal or two frames long."""
    rng = np.random.default_rng(seed)
    lengths = np.full(len(LABELS), 8) if fixed_length else rng.integers(3, 30, len(LABELS))
    sequences = [
        rng.standard_normal((length, WIDTH)) + label for length, label in zip(lengths, LABELS, strict=True)
    ]
    if awkward:
        sequences[0][:] = sequences[0][0]
        sequences[1] = sequences[2] = sequences[2] if fixed_length else sequences[2][:2]
        sequences[3][:, 0] = 0
    return Sequences.pack([frames.astype(np.float32) for frames in sequences])


def units(frames: Sequences) -> Sequences:
    """Two streams of units that follow those frames."""
    return Sequences(np.abs(frames.values[:, :2] + 1).astype(np.int32), frames.offsets)


class OneByOne:
    """An `Executor` without threads or a progress bar."""

    def map(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task], *, total: int, description: str
    ) -> Iterator[Answer]:
        return map(function, tasks)


def trial(sequences: Sequences) -> Trial:
    return Trial(
        tests=sequences,
        references=sequences,
        members=np.arange(len(LABELS)),
        labels=LABELS.copy(),
        speakers=VOICES.copy(),
        items=np.full(len(LABELS), -1),
        folds=VOICES.copy(),
        units=VOICES.copy(),
        class_count=CLASSES,
        unit_count=SPEAKERS,
        executor=OneByOne(),
        instances=Table(
            {
                **{
                    name: Column.of(map(str, codes))
                    for name, codes in (("label", LABELS), ("speaker", VOICES))
                },
                **{name: Column.of(["sil"] * len(LABELS)) for name in ("previous", "next")},
                "duration": sequences.lengths / 100,
            }
        ),
    )
