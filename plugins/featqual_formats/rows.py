"""From the rows of a table to segments, a column at a time."""

import math
import os
import re
import shlex
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from featqual import Array, InputError, listed, suggest
from featqual.reading import SUFFIXES, Column, Segment, Source, Table, TableFile
from featqual_formats.layouts import MAUS, PLAIN, RAVEN, UNIT, header_score, key, layout_of, possible_labels

TEXT_ROLES = ("label", "speaker", "item", "tier", "previous", "next", "origin")
RESERVED = {*Segment._fields, *TEXT_ROLES, "id", "path", "recording", "duration"}


def own_name(column: str) -> str:
    """A corpus's own column must not pass for one that means something to featqual."""
    return f"{column}_2" if column.lower() in RESERVED else column


class Rows:
    """One table, with the role of each column settled."""

    def __init__(self, path: str, source: Source) -> None:
        self.source, self.given = source, (given := source.columns)
        content = path if source.frame is None else source.frame
        self.file = TableFile(content, source.encoding, partial(header_score, given=given))
        self.layout = layout_of(self.file.names)
        self.roles = self.layout.roles(self.file.names, given)
        if self.layout is RAVEN:  # it always writes the column Annotation, filled or not
            filled = [name for place, name in enumerate(self.file.names) if any(self.file.cells(place))]
            if possible_labels(filled):
                self.roles = RAVEN.roles(filled, given)
        for role in given.keys() & {"path", "start", "end"} - self.roles.keys():
            way_out = suggest(given[role], filter(None, self.file.names))
            raise InputError(f"--columns: {self.file.path} has no column '{given[role]}'. {way_out}")

    def spare(self) -> list[str]:
        """The columns with no role."""
        return [name for name in self.file.names if name and name not in self.roles.values()]

    def table(self, audio: Column) -> Table:
        if "label" not in self.roles.keys() | self.given.keys():
            raise unknown_roles(self)
        start, end = self._times(audio)
        columns: dict[str, Column | Array] = {"audio": audio, "start": start, "end": end}
        columns["channel"] = self._channels()
        columns |= {role: self.file.text(name) for role, name in self.roles.items() if role in TEXT_ROLES}
        roles = {name: role for role, name in self.roles.items()}
        for name, count in Counter(filter(None, self.file.names)).items():
            if count == 1 and (role := roles.get(name)) in (None, *TEXT_ROLES) and name.lower() != role:
                columns[own_name(name)] = columns[role] if role else self.file.text(name)
        if self.layout is not RAVEN:
            return Table(columns)
        # A selection is listed once for each view.
        selection = self.file.text(self._named("selection") or 0)
        selections = np.c_[selection.codes, columns["channel"], audio.codes]
        return Table(columns)[np.unique(selections, axis=0, return_index=True)[1]]

    def recordings(self, find: Callable[[str], str]) -> Column:
        if "path" not in self.roles:
            raise unknown_roles(self)
        paths = Column.of(self.file.cells(self.roles["path"]).tolist())
        self.file.require(paths.where(str.strip), "expected a path.")
        return paths.renamed(find)

    def _time(self, role: str) -> Array:
        """NaN where there is none. `start (ms)` means what it says."""
        if role not in self.roles:
            return np.full(len(self.file), math.nan)
        times, unit = self.file.times(self.roles[role]), UNIT.search(self.roles[role].lower())
        return times / 1000 if unit and unit[1].startswith("m") else times

    def _times(self, audio: Column) -> tuple[Array, Array]:
        start, end = self._time("start"), self._time("end")
        if options := self.file.named("wav_opts"):  # SpeechBrain's first tables: `start:0 stop:16000`
            column = self.file.text(options)
            start, end = (_option(column, name) for name in ("start", "stop"))
            self.source.time_unit = "samples"
        self._refuse_doubtful_times(audio)
        # Without a start, a duration only describes the file.
        duration = self._time("duration") if "start" in self.roles else math.nan
        duration += self.layout is MAUS  # it leaves out the first sample
        if "start" in self.roles and "end" in self.roles:
            needs_no_end = np.isnan(end) & ((start == 0) | np.isnan(start) | np.isfinite(duration))
            timed = np.isfinite(start + end)
            self.file.require(timed | needs_no_end, "'' is not a time. Give a start and an end.")
        self._tell_unit(start, end, duration)
        start = np.where(np.isnan(start) & np.isfinite(duration), 0.0, start)
        end = np.where(np.isnan(end), start + duration, end)
        if self.layout is RAVEN and (offset := self._named("file_offset")) and "start" not in self.given:
            # Its begin and end run on through all the files that were open together.
            start, end = self.file.numbers(offset), self.file.numbers(offset) + end - start
        # A row with no times is its whole recording, unless other rows mark stretches of that.
        is_marked = np.isin(audio.codes, audio.codes[np.isfinite(start)])
        return np.where(np.isnan(start) & ~is_marked, 0.0, start), np.where(np.isnan(end), math.inf, end)

    def _named(self, name: str) -> str | None:
        return next((column for column in self.file.names if key(column) == key(name)), None)

    def _tell_unit(self, start: Array, end: Array, duration: Array | float) -> None:
        """Only whole numbers are samples or milliseconds, unless a duration shows them to be seconds."""
        is_whisper = self.file.names == ["start", "end", "text"] and self.file.path.endswith(".tsv")
        unit, times = "ms" if is_whisper else self.layout.time_unit, np.nan_to_num(np.r_[start, end])
        if unit and times.any() and (times == times.round()).all() and not np.allclose(end - start, duration):
            self.source.time_unit = unit

    def _refuse_doubtful_times(self, audio: Column) -> None:
        if self.given.keys() & {"start", "end"}:
            return
        offset, timed = self._named("offset"), self.roles.keys() & {"start", "end"}
        if offset and offset not in self.roles.values() and len(timed) < 2:
            raise InputError(
                f"{self.file.path}: '{offset}' may be a start or an end. Give {flag(start=offset)} or "
                f"{flag(end=offset)}."
            )
        if self.layout is RAVEN and len(audio.names) > 1 and not self._named("file_offset"):
            raise InputError(
                f"{self.file.path} covers several files, so its times run on from one to the next. Add the "
                "measurement File Offset in Raven; or, if they do count from each file's start, give "
                f"{flag(start=self.roles['start'])}."
            )
        if 2 * len(audio.names) > len(audio) or (
            "start" in timed and self.roles.keys() & {"end", "duration"}
        ):
            return
        times = [name for name in self.spare() if _holds_times(self.file, name)]
        times.sort(key=lambda name: not re.search("(?i)start|begin|onset|end|stop|offset|time", name))
        if "start" in timed or (self.layout is PLAIN and len(times) > 1):
            roles = ["end"] if "start" in timed else ["start", "end"]
            example = flag(**dict(zip(roles, [*times, "COLUMN"], strict=False)))
            raise InputError(
                f"{self.file.path} has several rows for each recording, but no column called {roles[0]}. Say "
                f"which hold the times, as in {example}; duration is a role too."
            )

    def _channels(self) -> Array:
        if "channel" not in self.roles:
            return np.zeros(len(self.file), np.int32)
        column = self.file.text(self.roles["channel"])
        counted = column.where(re.compile(r"|[0-9]{1,3}(?:[.,]0+)?").fullmatch)
        self.file.require(counted, "this is not a channel. Count from 1, or rename the column.")
        channels = self.file.numbers(self.roles["channel"])
        return np.asarray(np.nan_to_num(channels + (0 in channels)), np.int32)


def _option(column: Column, name: str) -> Array:
    found = (re.search(rf"\b{name}:(\d{{1,15}})", text) for text in column.names)
    values: Array = np.array([float(each[1]) if each else math.nan for each in found])[column.codes]
    return values


def _holds_times(file: TableFile, column: str) -> bool:
    first = file.cells(file.names.index(column))[:50]
    return len(set(first)) > 1 and all(re.fullmatch(r"[\d.,:]+", cell.strip()) for cell in first)


def flag(**columns: str) -> str:
    return "--columns " + shlex.quote(",".join(f"{role}={name}" for role, name in columns.items()))


def unknown_roles(rows: Rows) -> InputError:
    """The refusal of a table whose path or label is not known, with the likeliest `--columns`."""
    file, roles = rows.file, rows.roles
    if not (titles := file.names):
        return InputError(f"{file.path} is empty. Export it again.")
    stems = {Path(path).stem for path in rows.source.audio_files}

    def is_audio(cell: str) -> bool:
        return os.path.splitext(cell.strip())[1].lower() in SUFFIXES or os.path.basename(cell) in stems

    samples = [file.cells(place)[:1000].tolist() for place in range(len(titles))]
    if not file.has_header and len(file) > 1 and not any(is_audio(cells[0]) for cells in samples):
        titles, samples = [cells[0].strip() for cells in samples], [cells[1:] for cells in samples]
    values = {title: set(cells) for title, cells in zip(titles, samples, strict=True) if title}
    guess = {}
    if "path" not in roles and "start" not in roles:
        likeness = {name: (all(map(is_audio, cells)), len(cells)) for name, cells in values.items()}
        guess["path"] = max(likeness, key=likeness.__getitem__, default="COLUMN")
    labels = possible_labels(titles)
    if "label" not in roles:
        free = (name for name in values if len(values[name]) > 1 and name not in {**roles, **guess}.values())
        guess["label"] = (labels or sorted(free, key=lambda name: len(values[name])) or ["COLUMN"])[0]
    problem = f"nothing says which column is the {' and which the '.join(guess) or 'path'}"
    if len(labels) > 1 and "label" in guess:
        problem = f"any of {listed(labels)} may be the label"
    return InputError(
        f"{file.path}, line 1: {problem}. Its columns are {listed(values, 20)}. Say which, as in "
        f"{flag(**guess or {'path': 'COLUMN'})}; the other roles are speaker, item, start and end."
    )
