"""Stands in for the audio check where features come from files, and no audio is decoded."""

from functools import partial
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.corpus.check.audio_check import Checked
from featqual.corpus.check.origins import with_origins


class NoAudioCheck:
    """Answers as `AudioCheck` does. Every row is usable, and only times tell which share their sound."""

    def __init__(self, table: Table, rate: int, *, as_published: bool) -> None:
        self.table = table
        self.rate = rate
        self.as_published = as_published
        self.bad_files: dict[str, InputError] = {}
        self.faults: dict[int, tuple[str, int | None]] = {}

    def usable(self, rows: Array) -> Array:
        """A mask of every row."""
        return np.ones(len(self.table), bool)

    def finish(self, rows: Array, sides: Column | None) -> Checked:
        """These rows, with recordings that refuse to give audio."""
        table = self.table[rows]
        files = table[table.text("recording").firsts()]
        names, paths = files.text("recording").texts(), files.text("audio").texts()
        durations = dict(zip(names, files.numbers("file_duration").tolist(), strict=True))
        recordings = {
            name: Recording(name, Path(path), self.rate, durations[name], partial(_refuse_audio, name))
            for name, path in zip(names, paths, strict=True)
        }
        # The name is all that finds a recording's features, so it stands for the hash of its samples.
        digests = {name: f"{name} {duration}" for name, duration in durations.items()}
        if not self.as_published:
            table = with_origins(table)
        return Checked(table, recordings, digests, cautions=[], notes=[])


def _refuse_audio(name: str) -> Array:
    raise InputError(f"{name} has no audio. Say where it is with --audio.")
