"""A scanned file as the `Recording` that front ends hear."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.recording import Recording
from featqual.components.wording import counted
from featqual.corpus.check.scan import Scan, scan_track
from featqual.corpus.check.track import Track
from featqual.reading.reader import CorpusReader
from featqual.reading.segments import Segment
from featqual.reading.source import Source


@dataclass(frozen=True, eq=False)
class _Given(CorpusReader):
    """Stands in for the reader of a file whose samples are at hand."""

    name = "given"
    samples: Array

    def read(self, source: Source) -> Iterable[Segment]:
        return ()

    def decode(self, path: str) -> Array:
        return self.samples


def recording_of_samples(samples: Array, rate: int, run_rate: int, *, as_published: bool) -> Recording:
    """(samples, channels) float32 at `rate` Hz, as a run hears a file of them. Silence leaves no audio."""
    track = Track(_Given(samples), "the audio", None, rate, run_rate)
    scan, _ = scan_track(track, cut_padding=not as_published)
    return recording_of(track.path, scan, scan.track.load(), np.empty((0, 2)))


def recording_of(name: str, scan: Scan, held: Array | None, speech: Array) -> Recording:
    """The recording with this id. `held` and `speech` are its fields of those names."""
    track = scan.track
    duration = scan.length / track.file_rate
    return Recording(
        name,
        Path(track.path),
        track.rate,
        duration,
        track.load,
        held,
        start=track.first / track.file_rate,
        stop=track.last / track.file_rate,
        speech=np.minimum(speech, duration),
        load_part=track.load_part,
        channel=track.channel,
        offset=track.offset,
    )


def digest_of(scan: Scan) -> str:
    """A hash of the file's samples and their rate."""
    return f"{scan.digest.hex()}-{scan.track.file_rate}"


def change_notes(scans: Sequence[Scan]) -> list[str]:
    """Sentences for the report on how what is heard differs from these files."""
    padded = [scan for scan in scans if scan.traits.padding > 0]
    cancelling = [scan for scan in scans if scan.cancels]
    notes = []
    if padded:
        notes.append(f"Digital silence was cut from the edges of {counted(len(padded), 'recording')}.")
    if cancelling:
        notes.append(f"One channel is used of {counted(len(cancelling), 'recording')} whose channels cancel.")
    if unscaled := [scan for scan in scans if scan.track.full_scale != 1]:
        notes.append(
            f"The floats of {counted(len(unscaled), 'recording')} lie far over full scale, as unscaled "
            f"integers do, and were divided by {unscaled[0].track.full_scale:,.0f}."
        )
    return notes
