"""A corpus as it is being read: the instances that remain, and what was left out and why."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import counted
from featqual.corpus.find import Settings
from featqual.corpus.sample import Dropped
from featqual.reading import NO_AUDIO, TimeUnit
from featqual.reading.audio import AudioError
from featqual.reading.files import below

MOST_LISTED = 1000


@dataclass
class Corpus:
    settings: Settings
    folder: str
    """Recordings' ids are their paths below this."""
    table: Table
    notes: list[str]
    cautions: list[str] = field(default_factory=list)
    needs_audio: bool = True
    has_audio: bool = True
    """False if none was found, and none is needed."""
    speech: Table = field(default_factory=lambda: Table({}))
    """Every labelled stretch but silence, whichever are chosen, with times as the reader gave them."""
    tier: str = ""
    speaker_source: str = ""
    dropped: list[Dropped] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    bad_files: dict[str, str] = field(default_factory=dict)
    """What is wrong with each corrupt or missing file."""

    def name(self, path: str) -> str:
        return below(path, self.folder)

    def is_lost(self, path: str) -> bool:
        """Whether this stands for audio that is needed and was not found."""
        return self.has_audio and path.endswith(NO_AUDIO)

    @property
    def time_unit(self) -> TimeUnit:
        settings = self.settings
        return settings.time_unit or settings.source.time_unit or settings.corpus_reader.time_unit

    def update(self, **columns: Column | Array) -> None:
        self.table = self.table.with_columns(**columns)

    @property
    def ends(self) -> Array:
        """The table keeps an end as it was given, since that is part of the instance's id."""
        ends: Array = np.minimum(self.table.numbers("end"), self.table.numbers("file_duration"))
        return ends

    def ids(self, rows: Array) -> list[str]:
        """A recording's id, then the times unless the instance is all of it."""
        table = self.table[rows]
        spans = zip(table.numbers("start").tolist(), table.numbers("end").tolist(), strict=True)
        times = ("" if span == (0, math.inf) else "@{:.12g}-{:.12g}".format(*span) for span in spans)
        return list(map(str.__add__, table.text("recording").texts(), times))

    def list_dropped(self, ids: Iterable[str], reason: str, detail: str = "") -> None:
        """They are counted under the reason without its detail."""
        dropped = [Dropped(each, reason + detail) for each in ids]
        self.dropped += dropped
        self.left_out += {reason: len(dropped)}

    def keep(self, mask: Array, reason: str = "") -> None:
        """Keep these rows. The others are counted under the reason, if there is one, but not listed."""
        if not mask.all():
            self.left_out += {reason: int((~mask).sum())} if reason else {}
            self.table = self.table[mask]

    def drop(self, mask: Array, reason: str, *, whole_files: bool = False) -> None:
        """Leave these rows out and list them, or list their files if the reason holds for those."""
        ids = self.table.text("recording")[mask].counts() if whole_files else self.ids(mask)
        self.list_dropped(ids, reason)
        self.keep(~mask)

    def add_bad_file(self, path: str, error: InputError) -> None:
        reason = error.reason if isinstance(error, AudioError) else f"cannot be decoded ({error})"
        self.bad_files[path] = reason
        self.list_dropped([self.name(path)], "bad audio file", f": it {reason}")

    def refuse_bad_files(self) -> None:
        if self.settings.skip_bad or not self.bad_files:
            return
        lines = [f"  {self.name(path)} {reason}" for path, reason in sorted(self.bad_files.items())]
        if len(lines) > MOST_LISTED:
            lines[MOST_LISTED:] = [f"  and {len(lines) - MOST_LISTED:,} more"]
        moved = any(path.endswith(NO_AUDIO) or why == "is missing" for path, why in self.bad_files.items())
        raise InputError(
            f"{counted(len(self.bad_files), 'audio file')} in {self.folder} cannot be used:\n"
            + "\n".join(lines)
            + f"\nRepair them, {'say where the audio is with --audio, ' * moved}or leave them out with "
            f"--skip-bad.{' Only `precomputed` features need no audio.' * (moved and not len(self.table))}"
        )
