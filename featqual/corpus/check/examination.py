"""The task that decodes one recording, and describes it and its instances."""

import hashlib
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.corpus.check.confounds import Traits, traits
from featqual.corpus.check.fingerprints import CONTEXT, fingerprint
from featqual.corpus.check.track import ZERO, Scan, Track, scan
from featqual.reading.audio import resample
from featqual.reading.decoders import LOSSLESS

EXCERPT_SECONDS = 30.0

Span = tuple[float, float]
Task = tuple[Track, list[Span]]


class Sound(NamedTuple):
    """An instance that is not all zeros."""

    digest: bytes
    fingerprint: Array | None = None
    lossy: bool = False


@dataclass(frozen=True)
class Examined:
    track: Track
    duration: float
    digest: str
    cancels: bool
    """True if its channels are out of phase."""
    traits: Traits
    sounds: list[Sound | None]
    samples: Array | None
    """At the run's rate, if they are to be held for the front ends."""


def examine_all(tasks: list[Task], hold: bool, as_published: bool) -> list[Examined | InputError]:
    answers: list[Examined | InputError] = []
    for track, spans in tasks:
        try:
            answers.append(_examine(scan(track, cut_padding=not as_published), spans, hold, not as_published))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


def _examine(found: Scan, spans: list[Span], hold: bool, fingerprints: bool) -> Examined:
    """Instances are judged at the file's rate, since resampling would ring into digital silence."""
    track, rate = found.track, found.track.file_rate

    def read(first: int, last: int) -> Array:
        return track.read(first, last) if found.samples is None else found.samples[first:last]

    def within(time: float) -> int:
        return round(min(max(time * rate, track.first), track.last))

    sounds: list[Sound | None] = []
    lossy = found.codec != LOSSLESS
    described, padding = None, (found.length - track.last + track.first) / rate
    for _, nearby in groupby(spans, lambda span: span[0] // EXCERPT_SECONDS):
        cuts = [(within(start), within(end)) for start, end in nearby]
        first, last = (
            within(cuts[0][0] / rate - CONTEXT),
            within(max(end for _, end in cuts) / rate + CONTEXT),
        )
        excerpt = read(first, last)
        described = described or traits(excerpt, found.codec, rate, padding)
        for start, end in cuts:
            own = excerpt[start - first : end - first]
            margin = max(round(CONTEXT * rate) - len(own), 0) // 2
            around = excerpt[max(start - first - margin, 0) : end - first + margin]
            if len(own) == found.length and own.any():
                digest = found.digest
            elif len(own) and np.abs(own).max() > ZERO:
                digest = hashlib.sha256(own.data).digest()[:16]
            else:
                sounds.append(None)
                continue
            sounds.append(Sound(digest, fingerprint(around, rate) if fingerprints else None, lossy))
    assert described
    samples = None
    if hold and found.samples is not None:
        samples = resample(found.samples[track.first : track.last], rate, track.rate)
    return Examined(track, found.length / rate, found.digest.hex(), found.cancels, described, sounds, samples)
