"""Audio files: which they are, their headers, and their samples as a run hears them."""

import math
import os
import re
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.recording import resample
from featqual.reading.decoders import ENDLESS, SLACK, AudioError, Header, opened
from featqual.reading.files import suffix, walk

__all__ = ["SLACK", "AudioError", "Header", "resample"]

SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".flac", ".sph", ".nist", ".wv1", ".wv2", ".aiff", ".aif", ".aifc", ".au"),
    *(".snd", ".caf", ".w64", ".rf64", ".wv", ".ape", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".m4b"),
    *(".aac", ".mka", ".weba", ".webm", ".wma", ".mp2", ".ac3", ".amr", ".3gp", ".mp4", ".m4v", ".mov"),
    *(".mkv", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".flv"),
)
"""In order of preference, where one recording is there in two formats."""
HEADERLESS = (".raw", ".pcm", ".ul", ".al", ".ulaw", ".alaw", ".gsm", ".g722", ".vox", ".sln")
"""Usual for samples with no header."""
SIGNATURES = re.compile(
    rb"(RIFF|RF64)....(WAVE|AVI )|FORM....AIF|....ftyp(M4A|mp4|iso|qt|3gp)|fLaC|OggS|ID3[\2-\4]|NIST_1A|caff"
    rb"|\.snd|\x1a\x45\xdf\xa3|#!AMR|\xff[\xf1\xf2\xf3\xf9\xfa\xfb\xe2\xe3]|ajkg|DSD |FORMDS16",
    re.DOTALL,
)
"""The first bytes of audio and video files."""
CANCELLING = 0.75
"""Channels are out of phase if their sum has under this share of the power that unrelated ones would give."""
LOUDEST = 32
"""Floats that peak higher, 30 dB over full scale, are integers that were not scaled."""


def audio_files(folder: Path) -> list[Path]:
    """Every file below a folder that has the extension of audio or video, sorted."""
    return [Path(file) for file in walk(folder) if suffix(file) in SUFFIXES]


def looks_like_audio(path: str) -> bool:
    """Whether a file starts as audio does, or has an extension that is usual for samples with no header."""
    try:
        with open(path, "rb") as file:
            return suffix(path) in HEADERLESS or bool(SIGNATURES.match(file.read(16)))
    except OSError:
        return False


def header(path: str) -> Header:
    """A file's length, rate and channels. One of no bytes has no samples and no rate. Raises `AudioError`."""
    try:
        with opened(path) as decoder:
            return decoder.header()
    except AudioError:
        if os.path.isfile(path) and os.path.getsize(path) == 0:
            return Header(0, 0)
        raise


def decode(path: str, first: int = 0, last: int = ENDLESS) -> Array:
    """(samples, channels) float32, from the sample `first` up to `last`."""
    with opened(path) as decoder:
        return join_blocks(list(decoder.blocks(first, last)))


def join_blocks(blocks: list[Array]) -> Array:
    """(samples, channels) blocks as one array. A single block is not copied."""
    if not blocks:
        return np.empty((0, 1), np.float32)
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def full_scale(peak: float) -> float:
    """1, unless floats with this peak are integers of 16, 24 or 32 bits. Resampling may add to their peak."""
    if peak <= LOUDEST:
        return 1.0
    return next((scale for scale in (2.0**15, 2.0**23) if peak <= 2 * scale), 2.0**31)


def covariance(samples: Array) -> Array:
    """(channels, channels) of (samples, channels). It is a sum and not a mean, so that blocks add up."""
    centred = np.ascontiguousarray(samples.T)
    centred = centred - centred.mean(axis=1, keepdims=True)
    products: Array = centred @ centred.T
    return products


def channel_to_keep(covariance: Array) -> int | None:
    """The loudest channel, counted from 1, if the channels would cancel in their mean."""
    if covariance.sum() < CANCELLING * covariance.trace():
        return int(covariance.diagonal().argmax()) + 1
    return None


def mono(samples: Array, channel: int | None) -> Array:
    """Float32 from (samples, channels): one channel, counted from 1, or the mean of all."""
    count = samples.shape[1]
    if channel or count == 1:
        return np.ascontiguousarray(samples[:, min(channel or 1, count) - 1], np.float32)
    total = samples[:, 0]
    for other in samples.T[1:]:  # much quicker than NumPy's sum along so short an axis
        total = total + other
    mean: Array = total.astype(np.float32) / np.float32(count)
    return mean


def read_audio(
    path: str | Path, rate: int, channel: int | None = None, start: float = 0.0, end: float = math.inf
) -> Array:
    """Mono float32 samples at `rate` Hz, from `start` to `end` seconds. Raises `InputError`.

    `channel` counts from 1. Without it they are the channels' mean, or the loudest channel if those cancel.
    """
    name = os.fspath(path)
    file_header = header(name)
    if channel and channel > file_header.channels:
        raise AudioError(name, f"has no channel {channel}")
    if not file_header.samples:
        return np.empty(0, np.float32)
    first, last = (round(min(max(time, 0) * file_header.rate, ENDLESS)) for time in (start, end))
    samples = decode(name, first, last)
    if not np.isfinite(samples).all():
        raise AudioError(name, "has NaN or infinite samples")
    samples = samples / full_scale(np.abs(samples).max(initial=0))
    if not channel and samples.shape[1] > 1 and len(samples):
        channel = channel_to_keep(covariance(samples))
    return resample(mono(samples, channel), file_header.rate, rate)
