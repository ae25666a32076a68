"""Kaldi's data folders."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np

from featqual import InputError, counted
from featqual.reading import NO_AUDIO, Column, Segment, Source, Table, TableFile, joined, segments_of
from featqual_formats.archives import ByColumns
from featqual_formats.commands import REFUSAL, decoded_file
from featqual_formats.rows import own_name

SPEED_COPY = re.compile(r"^sp\d\.\d+-")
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
            file.require(
                Column.of(listed).among(keys), "no audio is listed for it. Run utils/fix_data_dir.sh."
            )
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
            elif self.has("feats.scp"):
                self.source.notes.append(
                    f"The audio of wav.scp cannot be read without running '{place[:80]}'."
                )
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
            file.require(known, "wav.scp has no such recording. Run utils/fix_data_dir.sh.")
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
            files = [
                self.recordings.get(name) or (self.source.audio_named(name), 0) for name in recording.names
            ]
            sides = np.array([side for _, side in files], np.int32)[recording.codes]
            table = table.with_columns(
                audio=Column.of((path for path, _ in files), recording.codes),
                channel=np.where(table.numbers("channel"), table.numbers("channel"), sides),
            )
        else:  # each utterance is a matrix of its own
            audio = Column.of(os.path.join(self.folder, name + NO_AUDIO) for name in names)
            table = _whole(names).with_columns(audio=audio, recording=recording)
        return names, table.with_columns(**self._columns(names, table))

    def _columns(self, names: list[str], table: Table) -> dict[str, Column]:
        """Speakers, what files such as utt2lang and spk2gender say, and what each utterance is a copy of."""
        speaker, columns = self.values("utt2spk", names), {}
        if not self.has("utt2spk"):
            file = self.open("spk2utt")
            speakers = {
                each: name
                for name, rest in zip(file.cells(0), file.cells(1), strict=True)
                for each in rest.split()
            }
            speaker = Column.of(speakers.get(name, "") for name in names)
        for name in sorted(os.listdir(self.folder)):
            if re.fullmatch(r"(utt|spk)2\w+", name) and name not in BOOKKEEPING:
                columns[own_name(name[4:])] = self.values(name, names if name[0] == "u" else speaker.texts())
        if self.has("utt2uniq") or any(map(SPEED_COPY.match, names)):
            originals = Column.of(SPEED_COPY.sub("", name) for name in names)
            columns["origin"] = self.values("utt2uniq", names).otherwise(originals)
        if names and not any(speaker.counts()) and len(file := self.open("utt2spk")):
            raise file.refusal(
                0, f"it should name utterances such as '{names[0]}'. Run utils/fix_data_dir.sh."
            )
        # Kaldi's way to say that speakers are unknown is to make each utterance its own.
        if all(each in ("", name) for name, each in zip(names, speaker.texts(), strict=True)):
            return columns
        first = table[speaker.firsts()]
        places = zip(
            speaker.counts(), first.text("recording").texts(), first.text("audio").texts(), strict=True
        )
        people = {place[0]: _person(*place) for place in places}
        return columns | {"speaker": speaker.renamed(lambda name: people.get(name, name))}

    def segments(self, table: Table) -> Table:
        """These of the `stretches`, but for the speed copies."""
        if self.passed_over:
            table = table[~table.text("recording").among(self.passed_over)]
        columns = {name: table.columns[name] for name in table if name != "recording"}
        return joined([Table(columns | {"audio": Column(*table.text("audio").known())})])

    def names(self) -> Iterator[Segment]:
        names, table = self.stretches(self.recordings)
        return segments_of(self.segments(table.with_columns(label=Column.of(names))))


def _distinct_keys(file: TableFile) -> list[str]:
    keys: list[str] = file.cells(0).tolist()
    if len(set(keys)) < len(keys):
        firsts = np.isin(np.arange(len(keys)), Column.of(keys).firsts())
        file.require(firsts, f"'{keys[firsts.argmin()]}' is listed twice. Keep one of the lines.")
    return keys


def _whole(names: list[str]) -> Table:
    zeros = np.zeros(len(names), np.int32)
    return Table(
        {"recording": Column.of(names), "start": zeros + 0.0, "end": zeros + np.inf, "channel": zeros}
    )


def _person(speaker: str, recording: str, audio: str) -> str:
    """Kaldi's LibriSpeech recipe makes each chapter a speaker, which would test people against themselves."""
    found = re.search(r"(?:^|-)(\d+)-(\d+)$", speaker)
    form = r"/{0}/{1}/{0}-{1}-|\b{0}-{1}-\d{{4}}$"
    return found[1] if found and re.search(form.format(*found.groups()), f"{audio} {recording}") else speaker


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
            others = "".join(f", or give --columns label={name}" for name in list(own)[:1])
            raise InputError(
                f"{source.folder} has no file called text. Add one, of UTTERANCE LABEL lines{others}."
            )
        label = data.values("text", names, complete=data.has_audio)
        return data.segments(table.with_columns(label=label))

    def names(self, source: Source) -> Iterator[Segment]:
        return DataFolder(source, source.folder).names()


def _holds(source: Source, name: str) -> bool:
    named = not source.is_file or Path(source.path).name in ("wav.scp", "feats.scp", "text", "segments")
    return named and Path(source.folder, name).is_file()
