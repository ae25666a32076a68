"""The task that decodes some recordings, and describes them and their instances."""

import hashlib
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.corpus.check.fingerprints import CONTEXT, Fingerprints
from featqual.corpus.check.scan import ZERO, Scan, scan
from featqual.corpus.check.track import Track
from featqual.reading.audio import resample
from featqual.reading.decoders import LOSSLESS

EXCERPT_SECONDS = 30.0

Span = tuple[float, float]


class Sound(NamedTuple):
    """An instance that is not all zeros."""

    digest: bytes
    fingerprint: Array | None = None
    lossy: bool = False


class Examined(NamedTuple):
    scan: Scan
    sounds: list[Sound | None]
    samples: Array | None
    """At the run's rate, if they are to be held for the front ends."""


def examine(
    tasks: list[tuple[Track, list[Span]]], hold: bool, as_published: bool
) -> list[Examined | InputError]:
    answers: list[Examined | InputError] = []
    fingerprints = Fingerprints()
    for track, spans in tasks:
        try:
            found, whole = scan(track, cut_padding=not as_published)
            sounds = [Sound(b"")] * len(spans) if as_published else _sounds(found, whole, spans, fingerprints)
            held = None
            if hold and whole is not None:
                held = resample(whole[found.track.first : found.track.last], track.file_rate, track.rate)
            answers.append(Examined(found, list(sounds), held))
        except InputError as error:
            answers.append(error.with_traceback(None))
    fingerprints.finish()
    return answers


def _sounds(
    found: Scan, whole: Array | None, spans: list[Span], fingerprints: Fingerprints
) -> Iterator[Sound | None]:
    """Instances are judged at the file's rate, since resampling would ring into digital silence."""
    track, rate, lossy = found.track, found.track.file_rate, found.traits.codec != LOSSLESS
    context = round(CONTEXT * rate)
    for _, nearby in groupby(spans, lambda span: span[0] // EXCERPT_SECONDS):
        cuts = [[round(min(max(time * rate, track.first), track.last)) for time in span] for span in nearby]
        first = max(cuts[0][0] - context, track.first)
        last = min(max(end for _, end in cuts) + context, track.last)
        excerpt = track.read(first, last) if whole is None else whole[first:last]
        for start, end in cuts:
            own, margin = excerpt[start - first : end - first], max(context - (end - start), 0) // 2
            if len(own) and (abs(own[len(own) // 2]) > ZERO or np.abs(own).max() > ZERO):
                digest = found.digest if len(own) == found.length else hashlib.sha256(own.data).digest()[:16]
                around = excerpt[max(start - first - margin, 0) : end - first + margin]
                yield Sound(digest, fingerprints.add(around, rate), lossy)
            else:
                yield None
