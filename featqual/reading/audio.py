"""Audio files: their headers, and their samples as a run hears them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.reading.files import suffix, walk

SUFFIXES = (
    *(".wav", ".flac", ".sph", ".nist", ".wv1", ".wv2", ".aiff", ".aif", ".aifc", ".au", ".snd"),
    *(".caf", ".w64", ".rf64", ".ogg", ".oga", ".opus", ".mp3"),
)
"""In order of preference, where one recording is there in two formats."""
SLACK = 0.05
"""How many seconds a time may lie outside its recording."""
CUT_OFF = re.compile(r"data : (\d+) \(should be (\d+)\)")
UNKNOWN_SIZE = 0x7FF00000
"""Programs that write to a pipe declare this many bytes, or more."""


class Header(NamedTuple):
    samples: int
    """Per channel."""
    rate: int
    channels: int = 1


class AudioError(InputError):
    """One file cannot be used. `reason` reads on from its name."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.args[0]} {self.reason}. Repair or replace it."


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    import soundfile

    try:
        with soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path)) as file:
            yield file
    # A damaged header may claim more samples than numpy can hold, and soundfile wants a rate for `.raw`.
    except (soundfile.SoundFileError, ValueError, TypeError, MemoryError) as error:
        if not os.path.exists(path):
            raise AudioError(path, "is missing") from None
        detail = str(getattr(error, "error_string", error)).removeprefix("Error : ").rstrip(".")
        raise AudioError(path, f"cannot be decoded ({detail})") from None


def header(path: str) -> Header:
    """A file of no bytes has no samples, and no rate."""
    try:
        with _opened(path) as file:
            found, log = Header(file.frames, file.samplerate, file.channels), file.extra_info
    except AudioError:
        if os.path.isfile(path) and os.path.getsize(path) == 0:
            return Header(0, 0)
        raise
    # libsndfile reads what is left of a WAV file that was cut off, and says so only in its log.
    sizes = CUT_OFF.search(log)
    if sizes and int(sizes[2]) + SLACK * found.rate < int(sizes[1]) < UNKNOWN_SIZE:
        raise AudioError(path, "is shorter than its header says")
    return found


def decode(path: str) -> Array:
    """(samples, channels) float32."""
    with _opened(path) as file:
        samples: Array = file.read(file.frames, dtype="float32", always_2d=True)
        # An MP3's header holds only an estimate of its length.
        whole = file.format == "MP3" or len(samples) >= file.frames - SLACK * file.samplerate
    if not whole:
        raise AudioError(path, "is shorter than its header says")
    return samples


def mono(path: str, samples: Array, channel: int | None) -> Array:
    """One channel, counted from 1, or the mean of all."""
    count = samples.shape[1]
    if channel and channel > count:
        raise AudioError(path, f"has no channel {channel}")
    if channel or count == 1:
        mixed = np.ascontiguousarray(samples[:, (channel or 1) - 1], np.float32)
    else:
        mixed = sum(samples.T[1:], samples[:, 0]).astype(np.float32) / np.float32(count)
    if not np.isfinite(mixed).all():
        raise AudioError(path, "has NaN or infinite samples")
    return mixed


def resample(samples: Array, rate: int, wanted: int) -> Array:
    if rate == wanted:
        return samples
    import soxr

    resampled: Array = soxr.resample(samples, rate, wanted)
    return resampled


def read_audio(path: Path, rate: int, channel: int | None = None) -> Array:
    """Mono float32 samples at this rate."""
    name = os.fspath(path)
    return resample(mono(name, decode(name), channel), header(name).rate, rate)


def audio_files(folder: Path) -> list[Path]:
    return [Path(file) for file in walk(folder) if suffix(file) in SUFFIXES]
