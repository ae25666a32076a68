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
from featqual.reading import NO_AUDIO, Column, Segment, Source, Table, TableFile, joined, segments_of
from featqual_formats.archives import ByColumns
from featqual_formats.commands import REFUSAL, decoded_file
from featqual_formats.rows import own_name

SPEED_COPY = re.compile(r"^sp\d\.\d+-")
FIX = "Run utils/fix_data_dir.sh."
BOOKKEEPING = ("utt2spk", "spk2utt", "utt2dur", "utt2num_frames", "utt2num_samples", "utt2uniq")


class DataFolder:
    """The files of a data folder, any of which may be absent."""

    def __init__(self, source: Source, folder: str) -> None:
        self.source, self.folder = source, folder
        self.recordings: dict[str, tuple[str, int]] = {}
        """Each one's audio and channel."""
        self.passed_over: set[str] = set()
        """Speed copies that exist only as commands."""
        self.has_audio = self.has("wav.scp") or not self.has("feats.scp")
        if self.has("wav.scp"):
            self._read_recordings()

    def has(self, name: str) -> bool:
        return Path(self.folder, name).is_file()

    def open(self, name: str, fields: int = 2) -> TableFile:
        path = os.path.join(self.folder, name) if self.has(name) else os.devnull
        return TableFile(path, self.source.encoding, fields=fields)

    def values(self, name: str, keys: list[str], *, complete: bool = False) -> Column:
        """What a file says of each of these keys. If they are `complete`, it may hold no other."""
        file = self.open(name)
        values, listed = file.text(1).renamed(lambda text: " ".join(text.split())), file.cells(0).tolist()
        if listed == keys:  # Kaldi sorts its files alike
            return values
        if complete:
            file.require(Column.of(listed).among(keys), f"no audio is listed for this utterance. {FIX}")
        codes = dict(zip(_distinct_keys(file), values.codes.tolist(), strict=True))
        return Column.of([*values.names, ""], np.fromiter(map(codes.get, keys, repeat(-1)), int))

    def _read_recordings(self) -> None:
        file = self.open("wav.scp")
        for row, (name, place) in enumerate(zip(_distinct_keys(file), file.cells(1), strict=True)):
            decoded = decoded_file(place[:-1]) if place.endswith("|") else (place, 0)
            if decoded and place and not re.search(r"\.ark:\d+$", place):
                path = decoded[0] if "/" in decoded[0] else f"./{decoded[0]}"  # from the recipe's folder
                self.recordings[name] = self.source.audio_at(path, file.path), decoded[1]
            elif SPEED_COPY.match(name) and re.search(r" speed [\d.]+ *\|$", place):
                self.passed_over.add(name)
            elif self.has("feats.scp") and not self.source.needs_audio:
                self.has_audio, self.recordings, self.passed_over = False, {}, set()
                return
            elif decoded:
                raise file.refusal(row, "expected a recording's name and the path of its audio file.")
            else:
                raise file.refusal(row, f"'{place[:120]}' is a command. {REFUSAL}")
        if self.passed_over:
            count = counted(len(self.passed_over), "recording")
            self.source.notes.append(f"Left out: {count} of wav.scp that sox would make at another speed.")

    @cached_property
    def utterances(self) -> tuple[list[str], Table]:
        """Their names, and each one's recording, start, end and channel."""
        if not self.has("segments"):
            names = [*self.recordings, *sorted(self.passed_over)] or _distinct_keys(self.open("feats.scp"))
            return names, _whole(names)
        file = self.open("segments", 5)
        recording, channel = Column.of(file.cells(1).tolist()), file.text(4)
        is_whole = (file.cells(3) != "") & channel.where(re.compile("[0-9]{0,2}").fullmatch)
        file.require(is_whole, "expected UTTERANCE RECORDING START END.")
        if self.recordings:
            known = recording.among({*self.recordings, *self.passed_over})
            file.require(known, f"wav.scp has no such recording. {FIX}")
        start, end = file.times(2), file.times(3)
        channels = np.array([int(name or -1) + 1 for name in channel.names], np.int32)[channel.codes]
        places = {"start": start, "end": np.where(end == -1, np.inf, end), "channel": channels}
        return _distinct_keys(file), Table({"recording": recording, **places})

    def stretches(self, others: Collection[str] = ()) -> tuple[list[str], Table]:
        """The utterances, then those of these recordings that are none: their names, and their segments."""
        names, table = self.utterances
        if others and (more := sorted(set(others).difference(names))):
            names, table = names + more, joined([table, _whole(more)])
        recording = table.text("recording")
        if self.has_audio:
            files = list(map(self._audio_of, recording.names))
            sides = np.array([side for _, side in files], np.int32)[recording.codes]
            table = table.with_columns(
                audio=Column.of((path for path, _ in files), recording.codes),
                channel=np.where(table.numbers("channel"), table.numbers("channel"), sides),
            )
        else:  # each utterance is a matrix of its own
            audio = Column.of(os.path.join(self.folder, name + NO_AUDIO) for name in names)
            table = _whole(names).with_columns(audio=audio, recording=recording)
        speaker = self._speakers(names)
        return names, table.with_columns(
            **self._columns(names, speaker), speaker=_people(names, speaker, table)
        )

    def _audio_of(self, recording: str) -> tuple[str, int]:
        return self.recordings.get(recording) or (self.source.audio_named(recording), 0)

    def _speakers(self, names: list[str]) -> Column:
        if not self.has("utt2spk"):
            file = self.open("spk2utt")
            lines = zip(file.cells(0), file.cells(1), strict=True)
            speakers = {name: speaker for speaker, rest in lines for name in rest.split()}
            return Column.of(speakers.get(name, "") for name in names)
        speaker = self.values("utt2spk", names)
        if names and not any(speaker.counts()) and len(file := self.open("utt2spk")):
            raise file.refusal(0, f"it should name utterances such as '{names[0]}'. {FIX}")
        return speaker

    def _columns(self, names: list[str], speaker: Column) -> dict[str, Column]:
        """What files such as utt2lang and spk2gender say, and what each utterance is a copy of."""
        columns = {}
        for name in sorted(os.listdir(self.folder)):
            if re.fullmatch(r"(utt|spk)2\w+", name) and name not in BOOKKEEPING:
                columns[own_name(name[4:])] = self.values(name, names if name[0] == "u" else speaker.texts())
        if self.has("utt2uniq") or any(map(SPEED_COPY.match, names)):
            originals = Column.of(SPEED_COPY.sub("", name) for name in names)
            columns["origin"] = self.values("utt2uniq", names).otherwise(originals)
        return columns

    def segments(self, table: Table) -> Table:
        """These of the `stretches`, but for the speed copies."""
        if self.passed_over:
            table = table[~table.text("recording").among(self.passed_over)]
        columns = {name: table.columns[name] for name in table if name != "recording"}
        return joined([Table(columns | {"audio": Column(*table.text("audio").known())})])

    def names(self, paths: Collection[str]) -> Iterator[Segment]:
        names, table = self.stretches(self.recordings)
        wanted = table.text("audio").among(paths)
        return segments_of(
            self.segments(table[wanted].with_columns(label=Column.of(compress(names, wanted))))
        )


def _distinct_keys(file: TableFile) -> list[str]:
    keys: list[str] = file.cells(0).tolist()
    if len(set(keys)) < len(keys):
        firsts = np.isin(np.arange(len(keys)), Column.of(keys).firsts())
        file.require(firsts, f"'{keys[firsts.argmin()]}' is listed twice. Keep one of the lines.")
    return keys


def _whole(names: list[str]) -> Table:
    start, channel = np.zeros(len(names)), np.zeros(len(names), np.int32)
    return Table({"recording": Column.of(names), "start": start, "end": start + np.inf, "channel": channel})


def _people(names: list[str], speaker: Column, table: Table) -> Column:
    """Kaldi makes each utterance a speaker where none are known, and each chapter one in LibriSpeech."""
    if all(each in ("", name) for name, each in zip(names, speaker.texts(), strict=True)):
        return Column.full(len(names))
    first, readers = table[speaker.firsts()], {}
    places = map("{} {}".format, first.text("audio").texts(), first.text("recording").texts())
    for name, place in zip(speaker.counts(), places, strict=True):
        found = re.search(r"(?:^|-)(\d+)-(\d+)$", name)
        if found and re.search(r"/{0}/{1}/{0}-{1}-|\b{0}-{1}-\d{{4}}$".format(*found.groups()), place):
            readers[name] = found[1]
    return speaker.renamed(lambda name: readers.get(name, name))


@dataclass(frozen=True)
class Kaldi(ByColumns):
    """A Kaldi data folder: wav.scp or feats.scp, text (the labels), and optionally segments and utt2spk."""

    name = "kaldi"
    speaker_source = "utt2spk"
    speakers_from_folders = False

    def recognises(self, source: Source) -> bool:
        return _holds(source, "wav.scp") and (_holds(source, "text") or not source.files(".ctm"))

    def accepts(self, source: Source) -> bool:
        return _holds(source, "feats.scp") and (_holds(source, "text") or _holds(source, "utt2spk"))

    def table(self, source: Source) -> Table:
        data = DataFolder(source, source.folder)
        names, table = data.stretches()
        if not data.has("text") and "label" not in source.columns:
            own = (name for name in table if name not in (*Segment._fields, "recording", "origin"))
            other = "".join(f", or give --columns label={name}" for name in list(own)[:1])
            raise InputError(
                f"{source.folder} has no file called text. Add one, of UTTERANCE LABEL lines{other}."
            )
        label = data.values("text", names, complete=data.has_audio)
        return data.segments(table.with_columns(label=label))

    def names(self, source: Source, paths: Collection[str]) -> Iterator[Segment]:
        return DataFolder(source, source.folder).names(paths)


def _holds(source: Source, name: str) -> bool:
    named = not source.is_file or Path(source.path).name in ("wav.scp", "feats.scp", "text", "segments")
    return named and Path(source.folder, name).is_file()
