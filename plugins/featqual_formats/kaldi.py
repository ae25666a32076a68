"""Kaldi's data folders."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from pathlib import Path

import numpy as np

from featqual import InputError, counted
from featqual.reading import (
    NO_AUDIO,
    Column,
    Contents,
    Segment,
    Source,
    Table,
    TableFile,
    joined,
    segments_of,
)
from featqual_formats.bases import ColumnReader, unreserved
from featqual_formats.commands import REFUSAL, decoded_file

SPEED_COPY = re.compile(r"^sp\d\.\d+-")
FIX = "Run utils/fix_data_dir.sh."
BOOKKEEPING = ("utt2spk", "spk2utt", "utt2dur", "utt2num_frames", "utt2num_samples", "utt2uniq")
"""These files give no column of their own."""


class DataFolder:
    """The files of a data folder, any of which may be absent."""

    def __init__(self, source: Source, folder: str) -> None:
        self.source = source
        self.folder = folder
        self.recordings: dict[str, tuple[str, int]] = {}
        """Each one's audio and channel."""
        self.speed_copies: set[str] = set()
        """Recordings at another speed that exist only as commands, and so are left out."""
        self.has_audio = self.has("wav.scp") or not self.has("feats.scp")
        if self.has("wav.scp"):
            self._read_recordings()

    def has(self, name: str) -> bool:
        """Whether the folder has this file."""
        return Path(self.folder, name).is_file()

    def open(self, name: str, fields: int = 2) -> TableFile:
        """One of the files, as a table of so many fields. It is empty if the file is absent."""
        path = os.path.join(self.folder, name) if self.has(name) else os.devnull
        return TableFile(path, self.source.encoding, fields=fields)

    def values(self, name: str, keys: list[str], *, complete: bool = False) -> Column:
        """What a file says of each of these keys. With `complete`, any other key in it is refused."""
        file = self.open(name)
        values = file.text(1).renamed(lambda text: " ".join(text.split()))
        file_keys = file.cells(0).tolist()
        if file_keys == keys:  # the usual and fast case, since Kaldi sorts its files alike
            return values
        if complete:
            file.require(Column.of(file_keys).among(keys), f"no audio is listed for this utterance. {FIX}")
        codes = dict(zip(_distinct_keys(file), values.codes.tolist(), strict=True))
        unknown = len(values.names)
        return Column.of([*values.names, ""], np.fromiter(map(codes.get, keys, repeat(unknown)), int))

    def _read_recordings(self) -> None:
        file = self.open("wav.scp")
        for row, (name, entry) in enumerate(zip(_distinct_keys(file), file.cells(1), strict=True)):
            decoded = decoded_file(entry[:-1]) if entry.endswith("|") else (entry, 0)
            if decoded and entry and not re.search(r"\.ark:\d+$", entry):
                path, channel = decoded
                if "/" not in path:
                    path = f"./{path}"  # so that it is looked for in the recipe's folder too
                self.recordings[name] = self.source.audio_at(path, file.path), channel
            elif SPEED_COPY.match(name) and re.search(r" speed [\d.]+ *\|$", entry):
                self.speed_copies.add(name)
            elif self.has("feats.scp") and not self.source.needs_audio:
                self.has_audio = False
                self.recordings.clear()
                self.speed_copies.clear()
                return
            elif decoded:
                raise file.refusal(row, "expected a recording's name and the path of its audio file.")
            else:
                raise file.refusal(row, f"'{entry[:120]}' is a command. {REFUSAL}")

    def notes(self) -> list[str]:
        """Sentences for the report, on what is left out."""
        if not self.speed_copies:
            return []
        count = counted(len(self.speed_copies), "recording")
        return [f"Left out: {count} of wav.scp that sox would make at another speed."]

    @cached_property
    def utterances(self) -> tuple[list[str], Table]:
        """Their names, and each one's recording, start, end and channel."""
        if not self.has("segments"):
            names = [*self.recordings, *sorted(self.speed_copies)] or _distinct_keys(self.open("feats.scp"))
            return names, _whole_recordings(names)
        file = self.open("segments", 5)
        recording = Column.of(file.cells(1).tolist())
        channel = file.text(4)
        is_complete = (file.cells(3) != "") & channel.where(re.compile("[0-9]{0,2}").fullmatch)
        file.require(is_complete, "expected UTTERANCE RECORDING START END.")
        if self.recordings:
            known = recording.among({*self.recordings, *self.speed_copies})
            file.require(known, f"wav.scp has no such recording. {FIX}")
        start, end = file.times(2), file.times(3)
        # Kaldi counts these channels from 0, and an end of -1 is the recording's.
        channels = np.array([int(name) + 1 if name else 0 for name in channel.names], np.int32)[channel.codes]
        columns = {"start": start, "end": np.where(end == -1, np.inf, end), "channel": channels}
        return _distinct_keys(file), Table({"recording": recording, **columns})

    def stretches(self, recordings: Collection[str] = ()) -> tuple[list[str], Table]:
        """The names and segments of the utterances, then of each of these recordings that is no utterance."""
        names, table = self.utterances
        others = sorted(set(recordings).difference(names)) if recordings else []
        if others:
            names = names + others
            table = joined([table, _whole_recordings(others)])
        recording = table.text("recording")
        if self.has_audio:
            files = list(map(self.audio_of, recording.names))
            file_channels = np.array([channel for _, channel in files], np.int32)[recording.codes]
            table = table.with_columns(
                audio=Column.of((path for path, _ in files), recording.codes),
                channel=np.where(table.numbers("channel") != 0, table.numbers("channel"), file_channels),
            )
        else:  # each utterance is a matrix of its own
            audio = Column.of(os.path.join(self.folder, name + NO_AUDIO) for name in names)
            table = _whole_recordings(names).with_columns(audio=audio, recording=recording)
        speaker = self._speakers(names)
        return names, table.with_columns(
            **self._columns(names, speaker), speaker=_real_speakers(names, speaker, table)
        )

    def audio_of(self, recording: str) -> tuple[str, int]:
        """A recording's file and channel."""
        return self.recordings.get(recording) or (self.source.audio_named(recording), 0)

    def _speakers(self, names: list[str]) -> Column:
        if not self.has("utt2spk"):
            file = self.open("spk2utt")
            lines = zip(file.cells(0), file.cells(1), strict=True)
            speakers = {name: speaker for speaker, rest in lines for name in rest.split()}
            return Column.of(speakers.get(name, "") for name in names)
        speaker = self.values("utt2spk", names)
        if names and not any(speaker.counts()):
            file = self.open("utt2spk")
            if len(file):
                raise file.refusal(0, f"it should name utterances such as '{names[0]}'. {FIX}")
        return speaker

    def _columns(self, names: list[str], speaker: Column) -> dict[str, Column]:
        """What files such as utt2lang and spk2gender say, and what each utterance is a copy of."""
        columns = {}
        for name in sorted(os.listdir(self.folder)):
            match = re.fullmatch(r"(utt|spk)2(\w+)", name)
            if match and name not in BOOKKEEPING:
                keys = names if match[1] == "utt" else speaker.texts()
                columns[unreserved(match[2])] = self.values(name, keys)
        if self.has("utt2uniq") or any(map(SPEED_COPY.match, names)):
            originals = Column.of(SPEED_COPY.sub("", name) for name in names)
            columns["origin"] = self.values("utt2uniq", names).otherwise(originals)
        return columns

    def segments(self, table: Table) -> Table:
        """These rows of `stretches` as a reader returns them, without the speed copies."""
        if self.speed_copies:
            table = table[~table.text("recording").among(self.speed_copies)]
        columns = {name: table.columns[name] for name in table if name != "recording"}
        return joined([Table(columns | {"audio": Column(*table.text("audio").known())})])

    def names(self, paths: Collection[str]) -> Iterator[Segment]:
        """The utterances and recordings in these audio files, with Kaldi's names as their labels."""
        names, table = self.stretches(self.recordings)
        in_paths = table.text("audio").among(paths)
        table = table[in_paths].with_columns(label=Column.of(compress(names, in_paths)))
        return segments_of(self.segments(table))


def _distinct_keys(file: TableFile) -> list[str]:
    keys: list[str] = file.cells(0).tolist()
    if len(set(keys)) < len(keys):
        is_first = np.isin(np.arange(len(keys)), Column.of(keys).firsts())
        row = int(is_first.argmin())
        raise file.refusal(row, f"'{keys[row]}' is listed twice. Keep one of the lines.")
    return keys


def _whole_recordings(names: list[str]) -> Table:
    return Table(
        {
            "recording": Column.of(names),
            "start": np.zeros(len(names)),
            "end": np.full(len(names), np.inf),
            "channel": np.zeros(len(names), np.int32),
        }
    )


def _real_speakers(names: list[str], speaker: Column, table: Table) -> Column:
    """Kaldi makes each utterance a speaker where none are known, and each chapter one in LibriSpeech."""
    if all(who in ("", utterance) for utterance, who in zip(names, speaker.texts(), strict=True)):
        return Column.full(len(names))
    first_rows = table[speaker.firsts()]
    paths, recordings = first_rows.text("audio").texts(), first_rows.text("recording").texts()
    readers = {}
    for name, path, recording in zip(speaker.counts(), paths, recordings, strict=True):
        if match := re.search(r"(?:^|-)(\d+)-(\d+)$", name):
            reader, chapter = match.groups()
            in_path = f"/{reader}/{chapter}/{reader}-{chapter}-" in path
            if in_path or re.search(rf"\b{reader}-{chapter}-\d{{4}}$", recording):
                readers[name] = reader
    return speaker.renamed(lambda name: readers.get(name, name))


@dataclass(frozen=True)
class Kaldi(ColumnReader):
    """A Kaldi data folder: wav.scp or feats.scp, text (the labels), and optionally segments and utt2spk."""

    name = "kaldi"
    speaker_source = "utt2spk"
    speakers_from_folders = False

    def recognises(self, source: Source) -> bool:
        return _has_file(source, "wav.scp") and (_has_file(source, "text") or not source.files(".ctm"))

    def accepts(self, source: Source) -> bool:
        return _has_file(source, "feats.scp") and (_has_file(source, "text") or _has_file(source, "utt2spk"))

    def contents(self, source: Source) -> Contents:
        data = DataFolder(source, source.folder)
        names, table = data.stretches()
        if not data.has("text") and "label" not in source.columns:
            columns = [name for name in table if name not in (*Segment._fields, "recording", "origin")]
            other = f", or give --columns label={columns[0]}" if columns else ""
            raise InputError(
                f"{source.folder} has no file called text. Add one, of UTTERANCE LABEL lines{other}."
            )
        label = data.values("text", names, complete=data.has_audio)
        return Contents(data.segments(table.with_columns(label=label)), data.notes(), may_be_text=True)

    def names(self, source: Source, paths: Collection[str]) -> Iterator[Segment]:
        return DataFolder(source, source.folder).names(paths)


def _has_file(source: Source, name: str) -> bool:
    is_data_folder = not source.is_file or Path(source.path).name in (
        "wav.scp",
        "feats.scp",
        "text",
        "segments",
    )
    return is_data_folder and Path(source.folder, name).is_file()
