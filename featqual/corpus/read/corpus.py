"""A corpus as it is being read: the instances that remain, and what was left out and why."""

import math
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import LONGEST_NAME, counted, listed, shortened
from featqual.corpus.find import Settings
from featqual.corpus.sample import Alignment, Dropped
from featqual.reading import NO_AUDIO, TIME_UNIT, parquet
from featqual.reading.audio import AudioError
from featqual.reading.clocks import PER_SECOND, per_second
from featqual.reading.files import below

MAX_LISTED = 1000
VOICE = "_voice"
"""The column of each row's speaker as its annotation or its tier calls them, where a file has several."""


@dataclass
class Corpus:
    """The instances that remain, in `table`. Each step of reading adds columns, or leaves rows out."""

    has_times: ClassVar[bool] = True
    """False for rows that come with their frames, which lie on no tier."""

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
    spans: Table | None = None
    """`spans_of` each audio file, by its code; None if there is nothing to check."""
    shifts: dict[str, float] = field(default_factory=dict)
    """By audio file: seconds to add to the times of an annotation that does not start at 0."""
    turns: Table | None = None
    """The rows of every tier in files with several speakers; None if there is nothing to settle."""
    own_channels: dict[tuple[str, str], int] = field(default_factory=dict)
    """By audio file and speaker, where they have one."""
    applied_roles: Collection[str] = ()
    """The roles that the reader has given to columns itself."""
    may_be_text: bool = False
    """That of `Contents`."""
    has_sentences: bool = False
    """True if its labels are classes, though they have several words."""
    aligned: Alignment | None = None
    unknown: set[str] = field(default_factory=set)
    """The labels of `--unknown`. Their rows keep them until the sample is drawn."""
    speaker_is_label: bool = False
    tier: str = ""
    speaker_source: str = ""
    dropped: list[Dropped] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many instances or files were left out, by reason."""
    bad_files: dict[str, str] = field(default_factory=dict)
    """What is wrong with each corrupt or missing file."""

    def name(self, path: str) -> str:
        """An audio file's path below the corpus's folder."""
        return below(path, self.folder)

    @property
    def paths(self) -> Column:
        """Each row's audio file, whose path may follow a known layout."""
        return self.table.text("audio")

    def is_lost(self, path: str) -> bool:
        """Whether this stands for audio that is needed and was not found."""
        return self.has_audio and path.endswith(NO_AUDIO)

    def time_units(self) -> Column:
        """The unit that each row's times were read in: that of `--time-unit`, its file or its reader."""
        settings = self.settings
        default = settings.corpus_reader.time_unit
        return self.table.text(TIME_UNIT).renamed(lambda unit: str(settings.time_unit or unit or default))

    def units_per_second(self, rate: Array | int) -> Array:
        """For each row, how many of its units of time make a second. For samples, that is `rate`."""
        units = self.time_units()
        try:
            counts = np.array(list(map(per_second, units.names)))[units.codes]
        except (ValueError, ZeroDivisionError):
            raise InputError(
                f"The reader gives times in {listed(map(repr, units.names))}. It must use one of "
                f"{listed(PER_SECOND)}, or the seconds in a unit."
            ) from None
        return np.where(units.among(["samples"]), rate, counts)

    def time_shifts(self) -> Array | float:
        """Seconds to add to each row's times."""
        if not self.shifts:
            return self.settings.time_shift or 0.0
        audio = self.table.text("audio")
        return np.asarray(np.array([self.shifts.get(path, 0.0) for path in audio.names])[audio.codes])

    @property
    def time_unit(self) -> str | None:
        """The unit that all times were read in; None if the files differ."""
        units = list(self.time_units().counts())
        return units[0] if len(units) == 1 else None

    def of_classes(self, table: Table) -> Table:
        """Those of these rows that are no unknown words."""
        return table[~table.text("label").among(self.unknown)] if self.unknown else table

    def update(self, **columns: Column | Array) -> None:
        """Add these columns, or replace those of their names."""
        self.table = self.table.with_columns(**columns)

    @property
    def ends(self) -> Array:
        """Each row's end, cut off at its recording's. The table keeps it as given, as part of the id."""
        ends: Array = np.minimum(self.table.numbers("end"), self.table.numbers("file_duration"))
        return ends

    def ids(self, rows: Array) -> list[str]:
        """A recording's id, then the times unless the instance is all of it."""
        table = self.table[rows]
        spans = zip(table.numbers("start").tolist(), table.numbers("end").tolist(), strict=True)
        times = ("" if span == (0, math.inf) else "@{:.12g}-{:.12g}".format(*span) for span in spans)
        return list(map(str.__add__, table.text("recording").texts(), times))

    def naming_speakers(self, column: str) -> str:
        """The flag or keyword that makes this column the speakers."""
        frame = self.settings.source.frame
        if frame is not None and parquet.FILE not in frame.attrs:
            return f'columns={{"speaker": "{column}"}}'
        return f"--columns {shlex.quote(f'speaker={column}')}"

    def list_dropped(self, ids: Iterable[str], reason: str, detail: str = "") -> None:
        """List these instances or files as left out. They are counted under the reason without its detail."""
        dropped = [Dropped(name, reason + detail) for name in ids]
        self.dropped += dropped
        self.left_out += {reason: len(dropped)}

    def left_out_sentence(self) -> str:
        """The count for each reason, as a refusal gives them. Empty if nothing was left out."""
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in self.left_out.items())
        return f"Left out: {reasons}." if reasons else ""

    def keep(self, mask: Array, reason: str = "") -> None:
        """Keep these rows. The others are counted under the reason, if there is one, but not listed."""
        if mask.all():
            return
        if reason:
            self.left_out[reason] += int((~mask).sum())
        self.table = self.table[mask]

    def drop(self, mask: Array, reason: str, *, whole_files: bool = False) -> None:
        """Leave these rows out and list them, or list their files if the reason holds for those."""
        ids = self.table.text("recording")[mask].counts() if whole_files else self.ids(mask)
        self.list_dropped(ids, reason)
        self.keep(~mask)

    def add_bad_file(self, path: str, error: InputError) -> None:
        """List a file that is missing or cannot be decoded."""
        reason = error.reason if isinstance(error, AudioError) else f"cannot be decoded ({error})"
        self.bad_files[path] = reason
        self.list_dropped([self.name(path)], "bad audio file", f": it {reason}")

    def add_bad_files(self, errors: Mapping[str, InputError]) -> None:
        """List those of these files that are not listed yet."""
        for path in sorted(errors.keys() - self.bad_files):
            self.add_bad_file(path, errors[path])

    def refuse_bad_files(self) -> None:
        """Raise an `InputError` that lists the bad files, if there are any and `--skip-bad` is not given."""
        if self.settings.skip_bad or not self.bad_files:
            return
        lines = [
            f"  {shortened(self.name(path), LONGEST_NAME)} {reason}"
            for path, reason in sorted(self.bad_files.items())
        ]
        if len(lines) > MAX_LISTED:
            lines[MAX_LISTED:] = [f"  and {len(lines) - MAX_LISTED:,} more"]
        way_out = "Repair them, or leave them out with --skip-bad."
        if any(path.endswith(NO_AUDIO) or reason == "is missing" for path, reason in self.bad_files.items()):
            way_out = "Repair them, say where the audio is with --audio, or leave them out with --skip-bad."
            if not len(self.table):
                way_out += " Only `precomputed` features need no audio."
        heading = f"{counted(len(self.bad_files), 'audio file')} in {self.folder} cannot be used:"
        raise InputError("\n".join([heading, *lines, way_out]))
