"""Where a run's recordings lie, so that a report can play them while they are unchanged."""

from collections.abc import Mapping
from pathlib import Path

from featqual.components.errors import InputError
from featqual.components.recording import Recording
from featqual.record.results import AudioFile
from featqual.registry.sources import file_digest

LARGEST_HASHED = 2**26
"""Bytes. A run may decode only a little of a larger file, so that is known by its size and date."""


def audio_files(recordings: Mapping[str, Recording]) -> dict[str, AudioFile]:
    """What a record keeps of each recording, by id."""
    files = {}
    for name, recording in recordings.items():
        digest = _digest(recording.path)
        path = str(recording.path.absolute()) if digest else name
        files[name] = AudioFile(path, recording.channel or 0, digest)
    return files


def require_unchanged(file: AudioFile) -> None:
    """Raise `InputError` unless the recording is where and what it was in the run."""
    digest = _digest(Path(file.path))
    if not digest:
        raise InputError("this recording has moved, or is missing, since the run.")
    if digest != file.digest:
        raise InputError("this recording has changed since the run.")


def _digest(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        status = path.stat()
        if status.st_size > LARGEST_HASHED or not path.is_file():
            return f"{status.st_size} bytes at {status.st_mtime:.0f}"
        return file_digest(path)[:32]
    except (OSError, ValueError):
        return ""
