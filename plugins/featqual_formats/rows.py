"""From the rows of a table to segments, a column at a time."""

import math
import os
import re
import shlex
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from featqual import Array, InputError, listed, shortened, suggest
from featqual.reading import (
    CLIPPED,
    NO_COLUMN,
    SUFFIXES,
    TIME_UNIT,
    Column,
    Source,
    Table,
    TableFile,
    TimeUnit,
    is_text_name,
    rival_speakers,
)
from featqual_formats.bases import TEXT_ROLES, channel_numbers, unreserved
from featqual_formats.layouts import (
    MAUS,
    NEMO,
    PLAIN,
    RAVEN,
    UNIT,
    header_score,
    key,
    layout_of,
    possible_labels,
)
from featqual_formats.whisper import LOUDER_CHANNEL

LONGEST_TURN = 60
"""Seconds. A longer one is in milliseconds."""
TIME_WORD = re.compile("(?i)start|begin|onset|end|stop|offset|time")


class Rows:
    """One table, with the role of each column settled."""

    def __init__(self, path: str, source: Source) -> None:
        self.source = source
        self.given = source.columns
        """The columns that `--columns` names, by role."""
        content = path if source.frame is None else source.frame
        self.file = TableFile(content, source.encoding, partial(header_score, given=self.given))
        self.layout = layout_of(self.file.names)
        wanted = dict(self.given)
        if key(wanted.get("label", "")) == "speaker" and "speaker" not in wanted:
            del wanted["label"]  # featqual labels the rows once it has settled the speakers
        self.roles = self.layout.roles(self.file.names, wanted)
        """The table's columns, by role."""
        if self.layout is RAVEN:  # it always writes the column Annotation, filled or not
            filled = [name for index, name in enumerate(self.file.names) if any(self.file.cells(index))]
            if possible_labels(filled):
                self.roles = RAVEN.roles(filled, wanted)
        self._louder_channel = None
        """The column that whisper.cpp calls the speaker."""
        is_typed = "speaker" in self.given
        if "speaker" in self.roles and not is_typed and self._is_whispers:
            self._louder_channel = self.roles.pop("speaker")
        for role in ("path", "start", "end"):
            if self.given.get(role, NO_COLUMN) != NO_COLUMN and role not in self.roles:
                way_out = suggest(self.given[role], filter(None, self.file.names))
                raise InputError(f"--columns: {self.file.path} has no column '{self.given[role]}'. {way_out}")

    @property
    def applied_roles(self) -> list[str]:
        """The roles that have a column here, and the one that `--columns` names if it names any."""
        return [role for role, name in self.roles.items() if key(self.given.get(role, name)) == key(name)]

    @property
    def may_be_text(self) -> bool:
        """Whether the column of labels is called as one of transcripts is."""
        return is_text_name(self.roles.get("label", ""))

    def without_role(self) -> list[str]:
        """The names of the columns that have no role."""
        return [name for name in self.file.names if name and name not in self.roles.values()]

    def audio(self, find: Callable[[str], str]) -> Column:
        """Each row's audio file, as `find` gives it for the path in that row."""
        if "path" not in self.roles:
            raise self.unknown_roles()
        paths = Column.of(self.file.cells(self.roles["path"]).tolist())
        self.file.require(paths.where(str.strip), "expected a path.")
        return paths.renamed(find)

    def table(self, audio: Column) -> Table:
        """The segments, given each row's audio file."""
        if "label" not in self.roles and "label" not in self.given:
            raise self.unknown_roles()
        self._refuse_rival_speakers()
        start, end, unit = self._times(audio)
        channel = self._channels()
        table = Table(
            {"audio": audio, "start": start, "end": end, "channel": channel, **self._text_columns()}
        )
        if unit:
            table = table.with_columns(**{TIME_UNIT: Column.full(len(table), unit)})
        if self.layout.clips:
            table = table.with_columns(**{CLIPPED: Column.full(len(table), "yes")})
        if self.layout is RAVEN:  # it lists a selection once for each view
            selection = self.file.text(self._column("selection") or 0)
            keys = np.column_stack([selection.codes, channel, audio.codes])
            _, first_rows = np.unique(keys, axis=0, return_index=True)
            return table[first_rows]
        return table

    def _refuse_rival_speakers(self) -> None:
        if "speaker" in self.given or "{speaker}" in (self.source.pattern or ""):
            return
        speaker = self.roles.get("speaker")
        if rival := rival_speakers(speaker, self.without_role(), self.file.text):
            raise InputError(
                f"{self.file.path}: either {speaker} or {rival} may be the speakers. Say which, as in "
                f"{_columns_flag(speaker=rival)}."
            )

    def _column(self, name: str) -> str | None:
        return next((column for column in self.file.names if key(column) == key(name)), None)

    def _text_columns(self) -> dict[str, Column]:
        """Each role of text; then every column of text under its own name, for `--where` and the like."""
        columns = {role: self.file.text(name) for role, name in self.roles.items() if role in TEXT_ROLES}
        role_of = {name: role for role, name in self.roles.items()}
        for name, count in Counter(self.file.names).items():
            if not name or count > 1:
                continue
            role = role_of.get(name)
            if role is None:
                columns[unreserved(name)] = self.file.text(name)
            elif role in TEXT_ROLES and name.lower() != role:
                columns[unreserved(name)] = columns[role]
        return columns

    def _channels(self) -> Array:
        """As they are written, or -1."""
        if self._louder_channel:
            return channel_numbers(self.file.text(self._louder_channel))
        if "channel" not in self.roles:
            return np.full(len(self.file), -1, np.int32)
        column = self.file.text(self.roles["channel"])
        is_channel = column.where(re.compile(r"|[0-9]{1,3}(?:[.,]0+)?").fullmatch)
        self.file.require(is_channel, "this is not a channel. Count from 1, or rename the column.")
        return np.asarray(np.nan_to_num(self.file.numbers(self.roles["channel"]), nan=-1), np.int32)

    def _time(self, role: str) -> Array:
        """NaN where there is none. Among times in seconds, a column such as `start (ms)` becomes so too."""
        if role not in self.roles:
            return np.full(len(self.file), math.nan)
        times = self.file.times(self.roles[role])
        return times / 1000 if _is_in_ms(self.roles[role]) and not self._all_in_ms() else times

    def _all_in_ms(self) -> bool:
        names = [self.roles[role] for role in ("start", "end", "duration") if role in self.roles]
        return "start" in self.roles and all(map(_is_in_ms, names))

    def _times(self, audio: Column) -> tuple[Array, Array, TimeUnit | None]:
        """Each row's start and end, and their unit if it is not seconds."""
        start, end = self._time("start"), self._time("end")
        unit: TimeUnit | None = None
        if options := self.file.named("wav_opts"):  # SpeechBrain's first tables: `start:0 stop:16000`
            start = _wav_option(self.file.text(options), "start")
            end = _wav_option(self.file.text(options), "stop")
            unit = "samples"
        if not self.given.keys() & {"start", "end"}:
            self._refuse_doubtful_offsets(audio)
            self._refuse_unnamed_times(audio)
        # Without a start, a duration only describes the file. NeMo starts at 0 then.
        duration = self._time("duration") if "start" in self.roles or self.layout is NEMO else math.nan
        if self.layout is MAUS:  # it leaves out the first sample
            duration = duration + 1
        if "start" in self.roles and "end" in self.roles:
            has_both = np.isfinite(start + end)
            needs_no_end = np.isnan(end) & ((start == 0) | np.isnan(start) | np.isfinite(duration))
            self.file.require(has_both | needs_no_end, "'' is not a time. Give a start and an end.")
        unit = "ms" if self._all_in_ms() else self._layout_unit(start, end, duration) or unit
        start = np.where(np.isnan(start) & np.isfinite(duration), 0.0, start)
        end = np.where(np.isnan(end), start + duration, end)
        if self.layout is RAVEN and "start" not in self.given and (offsets := self._column("file_offset")):
            # Its begin and end run on through all the files that were open together.
            offset = self.file.numbers(offsets)
            end = offset + end - start
            start = offset
        if self.layout.clips:
            end = np.where(end == start, math.nan, end)
        # A row with no times is its whole recording, unless other rows mark stretches of that.
        has_stretches = np.isin(audio.codes, audio.codes[np.isfinite(start)])
        start = np.where(np.isnan(start) & ~has_stretches, 0.0, start)
        return start, np.where(np.isnan(end), math.inf, end), unit

    @cached_property
    def _is_whispers(self) -> bool:
        """Whisper's TSV, or whisper.cpp's CSV, whose times step by 10 ms."""
        file = self.file
        if file.names == ["start", "end", "speaker", "text"]:
            if not file.text("speaker").among(LOUDER_CHANNEL).all():
                return False
        elif file.names != ["start", "end", "text"]:
            return False
        elif file.path.endswith(".tsv"):
            return True
        times = np.array([file.numbers("start"), file.numbers("end")])
        return bool((times % 10 == 0).all() and np.diff(times, axis=0).max(initial=0) > LONGEST_TURN)

    def _layout_unit(self, start: Array, end: Array, duration: Array | float) -> TimeUnit | None:
        """Only whole numbers are samples or milliseconds, unless a duration shows them to be seconds."""
        unit = "ms" if self._is_whispers else self.layout.time_unit
        if unit is None:
            return None
        times = np.nan_to_num(np.concatenate([start, end]))
        if not times.any() and self.layout is not MAUS:  # MAUS's duration is in samples even from 0
            return None
        if (times != times.round()).any() or np.allclose(end - start, duration):
            return None
        return unit

    def _refuse_doubtful_offsets(self, audio: Column) -> None:
        offset = self._column("offset")
        if offset and offset not in self.roles.values() and not {"start", "end"} <= self.roles.keys():
            raise InputError(
                f"{self.file.path}: '{offset}' may be a start or an end. Give {_columns_flag(start=offset)} "
                f"or {_columns_flag(end=offset)}."
            )
        if self.layout is RAVEN and len(audio.names) > 1 and not self._column("file_offset"):
            raise InputError(
                f"{self.file.path} covers several files, so its times run on from one to the next. Add the "
                "measurement File Offset in Raven; or, if they do count from each file's start, give "
                f"{_columns_flag(start=self.roles['start'])}."
            )

    def _refuse_unnamed_times(self, audio: Column) -> None:
        """Several rows for each recording are stretches of it, so their times must be known."""
        has_start = "start" in self.roles
        has_times = has_start and ("end" in self.roles or "duration" in self.roles)
        if has_times or len(audio) < 2 * len(audio.names):
            return
        candidates = [name for name in self.without_role() if _looks_like_times(self.file, name)]
        candidates.sort(key=lambda name: not TIME_WORD.search(name))
        if has_start or (self.layout is PLAIN and len(candidates) > 1):
            missing = ["end"] if has_start else ["start", "end"]
            example = _columns_flag(**dict(zip(missing, [*candidates, "COLUMN"], strict=False)))
            raise InputError(
                f"{self.file.path} has several rows for each recording, but no column called {missing[0]}. "
                f"Say which hold the times, as in {example}; duration is a role too."
            )

    def unknown_roles(self) -> InputError:
        """The refusal of a table whose path or label is not known, with the likeliest `--columns`."""
        file, roles = self.file, self.roles
        if not file.names:
            return InputError(f"{file.path} is empty. Export it again.")
        stems = {Path(path).stem for path in self.source.audio_files}

        def is_audio(cell: str) -> bool:
            return os.path.splitext(cell.strip())[1].lower() in SUFFIXES or os.path.basename(cell) in stems

        titles = file.names
        columns = [file.cells(index)[:1000].tolist() for index in range(len(titles))]
        if not file.has_header and len(file) > 1 and not any(is_audio(cells[0]) for cells in columns):
            # The first row is a header whose names are all unknown.
            titles = [cells[0].strip() for cells in columns]
            columns = [cells[1:] for cells in columns]
        values = {title: set(cells) for title, cells in zip(titles, columns, strict=True) if title}
        guesses = {}
        if "path" not in roles and "start" not in roles:  # a column of audio files, or else the most varied
            likeness = {name: (all(map(is_audio, cells)), len(cells)) for name, cells in values.items()}
            guesses["path"] = max(likeness, key=likeness.__getitem__, default="COLUMN")
        labels = possible_labels(titles)
        if "label" not in roles:  # a column with a label's name, or else the least varied
            taken = {*roles.values(), *guesses.values()}
            free = [name for name in values if len(values[name]) > 1 and name not in taken]
            least_varied = min(free, key=lambda name: len(values[name]), default="COLUMN")
            guesses["label"] = labels[0] if labels else least_varied
        guesses = guesses or {"path": "COLUMN"}
        if len(labels) > 1 and "label" in guesses:
            problem = f"any of {listed(labels)} may be the label"
        else:
            problem = f"nothing says which column is the {' and which the '.join(guesses)}"
        return InputError(
            f"{file.path}, line 1: {problem}. Its columns are {listed(values, 20)}. Say which, as in "
            f"{_columns_flag(**guesses)}; the other roles are speaker, item, start and end."
        )


def _is_in_ms(column: str) -> bool:
    unit = UNIT.search(column.lower())
    return bool(unit and unit[1].startswith("m"))


def _wav_option(options: Column, name: str) -> Array:
    matches = (re.search(rf"\b{name}:(\d{{1,15}})", text) for text in options.names)
    values: Array = np.array([float(match[1]) if match else math.nan for match in matches])[options.codes]
    return values


def _looks_like_times(file: TableFile, column: str) -> bool:
    first_cells = file.cells(file.names.index(column))[:50]
    return len(set(first_cells)) > 1 and all(re.fullmatch(r"[\d.,:]+", cell.strip()) for cell in first_cells)


def _columns_flag(**columns: str) -> str:
    return "--columns " + shlex.quote(",".join(f"{role}={shortened(name)}" for role, name in columns.items()))
