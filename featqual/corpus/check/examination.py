"""The task that decodes some recordings, and describes them and their instances."""

import hashlib
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.corpus.check.band import SPEECH_RATE, high_share
from featqual.corpus.check.fingerprints import CONTEXT, Fingerprints
from featqual.corpus.check.scan import Scan, scan_track
from featqual.corpus.check.speeds import Outline, outline_of
from featqual.corpus.check.track import Track
from featqual.reading.decoders import LOSSLESS

EXCERPT_SECONDS = 30.0
"""Of a recording too long to keep, instances that start within so many seconds are decoded together."""

Span = tuple[float, float]
"""A start and an end, in seconds."""


class Sound(NamedTuple):
    """An instance that is not all zeros."""

    digest: bytes
    fingerprint: Array | None = None
    lossy: bool = False
    high_share: float = 0.0
    """Of its energy, the share above the band of speech."""


class Examined(NamedTuple):
    """One recording, with a sound for each span that was asked for; None where that is all zeros."""

    scan: Scan
    sounds: list[Sound | None]
    samples: Array | None
    """At the run's rate, if they are to be held for the front ends."""
    outline: Outline | None
    """None if the recording is too long to keep."""


def examine(
    tasks: list[tuple[Track, list[Span]]], hold: bool, as_published: bool
) -> list[Examined | InputError]:
    """For each track and its instances' spans: what they hold, or why the track cannot be decoded.

    `hold` returns the samples too. `as_published` cuts no padding and judges no instance.
    """
    answers: list[Examined | InputError] = []
    fingerprints = Fingerprints()
    for track, spans in tasks:
        try:
            scan, samples = scan_track(track, cut_padding=not as_published)
            sounds: list[Sound | None]
            if as_published and track.rate <= SPEECH_RATE:
                sounds = [Sound(b"")] * len(spans)
            elif as_published:  # only to learn which band its classes need
                found = _sounds(scan, samples, spans, fingerprints)
                sounds = [Sound(b"", high_share=sound.high_share if sound else 0.0) for sound in found]
            else:
                sounds = list(_sounds(scan, samples, spans, fingerprints))
            held, outline = None, None
            if samples is not None:
                unpadded = samples[scan.track.first : scan.track.last]
                held = scan.track.heard(unpadded) if hold else None
                outline = None if as_published else outline_of(unpadded, scan.track)
            answers.append(Examined(scan, sounds, held, outline))
        except InputError as error:
            answers.append(error.with_traceback(None))
    fingerprints.finish()
    return answers


def _sounds(
    scan: Scan, samples: Array | None, spans: list[Span], fingerprints: Fingerprints
) -> Iterator[Sound | None]:
    """Instances are judged at the file's rate, since resampling would ring into digital silence."""
    track = scan.track
    lossy = scan.traits.codec != LOSSLESS
    context = round(CONTEXT * track.file_rate)

    def sample_at(time: float) -> int:
        return round(min(max(time * track.file_rate, track.first), track.last))

    for _, nearby in groupby(spans, lambda span: span[0] // EXCERPT_SECONDS):
        cuts = [(sample_at(start), sample_at(end)) for start, end in nearby]
        first = max(cuts[0][0] - context, track.first)
        last = min(max(end for _, end in cuts) + context, track.last)
        excerpt = track.read(first, last) if samples is None else samples[first:last]
        for start, end in cuts:
            instance = excerpt[start - first : end - first]
            if not scan.has_sound(instance):
                yield None
                continue
            digest = (
                scan.digest if len(instance) == scan.length else hashlib.sha256(instance.data).digest()[:16]
            )
            margin = max(context - (end - start), 0) // 2
            widened = excerpt[max(start - first - margin, 0) : end - first + margin]
            yield Sound(
                digest, fingerprints.add(widened, track.file_rate), lossy, high_share(instance, track)
            )
