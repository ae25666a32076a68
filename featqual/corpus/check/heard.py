"""A scanned file as the `Recording` that front ends hear."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.recording import Recording
from featqual.components.wording import counted
from featqual.corpus.check.scan import Scan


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
    return notes
