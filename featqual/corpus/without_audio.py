"""Stands in for the audio check where features come from files, and no audio is decoded."""

from functools import partial
from pathlib import Path

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.corpus.check import Checked, with_origins


class NoAudioCheck:
    """Every row is usable, and only times tell which share their sound."""

    def __init__(self, table: Table, rate: int, *, as_published: bool) -> None:
        self.table, self.rate, self.as_published = table, rate, as_published
        self.bad_files: dict[str, InputError] = {}
        self.faults: dict[int, tuple[str, int | None]] = {}

    def usable(self, rows: Array) -> Array:
        return np.ones(len(self.table), bool)

    def finish(self, rows: Array, sides: Column | None) -> Checked:
        table = self.table[rows]
        files = table[table.text("recording").firsts()]
        names, paths = files.text("recording").texts(), files.text("audio").texts()
        durations = dict(zip(names, files.numbers("file_duration").tolist(), strict=True))
        recordings = {
            name: Recording(name, Path(path), self.rate, durations[name], partial(_refuse, name))
            for name, path in zip(names, paths, strict=True)
        }
        # The name is all that finds a recording's features, so it stands for the hash of its samples.
        digests = {name: f"{name} {duration}" for name, duration in durations.items()}
        return Checked(table if self.as_published else with_origins(table), recordings, digests, [], [])


def _refuse(name: str) -> Array:
    raise InputError(f"{name} has no audio. Say where it is with --audio.")
