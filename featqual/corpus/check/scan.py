"""One pass over a whole recording, a block at a time: its length, padding, traits and a hash."""

import hashlib
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.corpus.check.track import Track
from featqual.reading import audio
from featqual.reading.decoders import LOSSLESS, AudioError, opened

LEAST_PADDING = 0.05
"""Seconds of digital silence at a recording's edge that are cut."""
ZERO = 1e-10
"""Far below one bit of any file."""
CODED_ZERO = 1.5 / 32768
"""After a lossy codec, silence may still change by a step of 16 bits."""


class Traits(NamedTuple):
    """Of a recording and not of an instance, since level is a real cue between phones."""

    codec: str
    rate: int
    level: float
    """In dB of full scale, without the padding."""
    offset: float
    """The mean, as a share of the RMS."""
    clipping: float
    """The share of samples at the peak."""
    padding: float


class Scan(NamedTuple):
    track: Track
    """Without its padding, and with one channel chosen if the channels cancel."""
    cancels: bool
    length: int
    """The file's, in samples."""
    traits: Traits
    digest: bytes


def scan(track: Track, cut_padding: bool) -> tuple[Scan, Array | None]:
    """Also gives what `read(0, length)` would, if that came in one block."""
    if not track.in_a_file:
        return _scan(track, [track.reader.decode(track.path)], LOSSLESS, cut_padding)
    with opened(track.path) as decoder:
        return _scan(track, decoder.blocks(), decoder.codec, cut_padding)


def _scan(track: Track, blocks: Iterable[Array], codec: str, cut_padding: bool) -> tuple[Scan, Array | None]:
    digest, covariances, peaks = hashlib.sha256(), [], [(0.0, 0)]
    block, length, first, last, total, energy = np.empty((0, 1), np.float32), 0, 0, 0, 0.0, 0.0
    zero = ZERO if codec == LOSSLESS else CODED_ZERO
    for block in blocks:
        if track.channel:
            block = audio.mono(block, track.channel)[:, None]
        samples, channels = np.ascontiguousarray(block, np.float32).ravel(), block.shape[1]
        digest.update(samples.data)
        sizes = np.abs(samples)
        if not math.isfinite(peak := float(sizes.max(initial=0))):
            raise AudioError(track.path, "has NaN or infinite samples")
        # A codec's filters ring on smoothly into silence, so there it is the changes that must stop.
        sound = sizes if codec == LOSSLESS else np.abs(np.diff(block, axis=0, prepend=block[:1])).ravel()
        if len(sound) and (sound[0] > zero or sound.max() > zero):
            before, after = (0 if each[0] > zero else (each > zero).argmax() for each in (sound, sound[::-1]))
            first = first if last else length + int(before) // channels
            last = length + len(block) - int(after) // channels
            total += float(samples.sum()) / channels
            energy += float(samples @ samples) / channels
            peaks.append((peak, int(np.count_nonzero(sizes >= 0.999 * peak)) // channels - 1))
            if channels > 1:
                covariances.append(audio.covariance(block))
        length += len(block)

    rate, least = track.file_rate, round(LEAST_PADDING * track.file_rate)
    if not (cut_padding and first >= least):
        first = 0
    if not (cut_padding and 0 < last <= length - least):
        last = length
    digest.update(b"%d %d %d" % (rate, first, last))
    kept = audio.channel_to_keep(np.sum(covariances, axis=0)) if covariances else None
    track = track._replace(channel=track.channel or kept, first=first, last=last)

    count = max(last - first, 1)
    spread = math.sqrt(max(energy / count - (total / count) ** 2, ZERO**2))
    clipped = sum(number for peak, number in peaks if peak >= 0.999 * max(peaks)[0])
    padding = (length - last + first) / rate
    traits = Traits(codec, rate, 20 * math.log10(spread), total / count / spread, clipped / count, padding)
    whole = audio.mono(block, kept) if len(block) == length else None
    return Scan(track, bool(kept), length, traits, digest.digest()[:16]), whole
