"""Kaldi's data folders."""

import math
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from featqual import InputError, counted
from featqual.reading import NO_AUDIO, CorpusReader, Segment, Source, TextFile
from featqual_formats.commands import REFUSAL, decoded_file
from featqual_formats.rows import own_name

SPEED_COPY = re.compile(r"^sp\d\.\d+-")
BOOKKEEPING = ("utt2spk", "spk2utt", "utt2dur", "utt2num_frames", "utt2num_samples", "utt2uniq")


Utterance = tuple[str, float, float, int]
"""Its recording, start, end and channel."""


class DataFolder:
    """The files of a data folder, any of which may be absent."""

    def __init__(self, source: Source, folder: str) -> None:
        self.source, self.folder = source, folder
        self.has_audio = Path(folder, "wav.scp").exists() or not Path(folder, "feats.scp").exists()
        self.passed_over: set[str] = set()
        """Speed copies that exist only as commands, with their utterances."""

    def open(self, name: str) -> TextFile | None:
        path = Path(self.folder, name)
        return self.source.text(str(path)) if path.is_file() else None

    def table(self, name: str) -> dict[str, str]:
        """Each line's value, by its key."""
        table: dict[str, str] = {}
        if file := self.open(name):
            for line, text in file.lines():
                fields = text.split()
                if (key := fields[0]) in table:
                    raise file.refusal(line, f"'{key}' is listed twice. Keep one of the lines.")
                table[key] = sys.intern(fields[1]) if len(fields) == 2 else " ".join(fields[1:])
        return table

    @cached_property
    def recordings(self) -> dict[str, tuple[str, int]]:
        """Each one's audio and channel."""
        recordings: dict[str, tuple[str, int]] = {}
        if file := self.open("wav.scp"):
            for line, text in file.lines():
                name, *rest = text.split(None, 1)
                if not rest or name in recordings or re.search(r"\.ark:\d+$", text):
                    raise file.unexpected(line, "a new recording's name and the path of its audio file")
                if decoded := decoded_file(rest[0][:-1]) if text.endswith("|") else (rest[0], 0):
                    path = decoded[0] if "/" in decoded[0] else f"./{decoded[0]}"  # from the recipe's folder
                    recordings[name] = self.source.audio_at(path, file.path), decoded[1]
                elif SPEED_COPY.match(name) and re.search(r" speed [\d.]+ *\|$", text):
                    self.passed_over.add(name)
                else:
                    raise file.refusal(line, f"'{rest[0][:120]}' is a command. {REFUSAL}")
        return recordings

    @cached_property
    def utterances(self) -> dict[str, Utterance]:
        return dict(self.read_utterances())

    def read_utterances(self) -> Iterator[tuple[str, Utterance]]:
        recordings, file = self.recordings, self.open("segments")
        if file is None:
            yield from ((name, (name, 0.0, math.inf, 0)) for name in recordings or self.table("feats.scp"))
            return
        for line, text in file.lines():
            name, *fields = text.split()
            if len(fields) != 3 and not (len(fields) == 4 and re.fullmatch("[0-9]{1,2}", fields[3])):
                raise file.unexpected(line, "UTTERANCE RECORDING START END")
            if fields[0] in self.passed_over:
                self.passed_over.add(name)
                continue
            if recordings and fields[0] not in recordings:
                raise file.refusal(line, f"wav.scp has no '{fields[0]}'. Run utils/fix_data_dir.sh.")
            start, end = file.time(fields[1], line), file.time(fields[2], line)
            channel = int(fields[3]) + 1 if len(fields) == 4 else 0
            yield name, (sys.intern(fields[0]), start, math.inf if end == -1 else end, channel)

    @cached_property
    def speakers(self) -> dict[str, str]:
        speakers = self.table("utt2spk")
        # Kaldi's way to say that speakers are unknown is to make each utterance its own.
        return speakers if any(name != speaker for name, speaker in speakers.items()) else {}

    @cached_property
    def columns(self) -> dict[str, dict[str, str]]:
        """What files such as utt2lang and spk2gender say of each utterance, and what it is a copy of."""
        columns = {}
        for name in sorted(os.listdir(self.folder)):
            if re.fullmatch(r"(utt|spk)2\w+", name) and name not in BOOKKEEPING:
                table = self.table(name)
                of_speakers = {each: table.get(speaker, "") for each, speaker in self.speakers.items()}
                columns[own_name(name[4:])] = table if name.startswith("utt") else of_speakers
        names = self.speakers or self.table("utt2spk")
        copies = {name: SPEED_COPY.sub("", name) for name in filter(SPEED_COPY.match, names)}
        copies |= self.table("utt2uniq")
        if copies:
            columns["origin"] = {original: original for original in copies.values()} | copies
        return columns

    def stretch(self, name: str, label: str, utterance: Utterance | None = None) -> Segment:
        """An utterance or a recording."""
        recording, start, end, channel = utterance or self.utterances.get(name) or (name, 0.0, math.inf, 0)
        if self.has_audio:
            audio, side = self.recordings.get(recording) or (self.source.audio_named(recording), 0)
        else:  # each utterance is a matrix of its own
            audio, side, start, end, channel = os.path.join(self.folder, name + NO_AUDIO), 0, 0.0, math.inf, 0
        columns = {column: values.get(name, "") for column, values in self.columns.items()}
        speaker = _person(self.speakers.get(name, ""), recording, audio)
        return Segment(audio, label, start, end, speaker, "", "", channel or side, columns)

    def names(self) -> Iterator[Segment]:
        return (self.stretch(name, name) for name in {**self.utterances, **self.recordings})

    def note_what_was_passed_over(self) -> None:
        if self.passed_over:
            count = counted(len(self.passed_over - self.table("segments").keys()), "recording")
            self.source.notes.append(f"Left out: {count} of wav.scp that sox would make at another speed.")


def _person(speaker: str, recording: str, audio: str) -> str:
    """Kaldi's LibriSpeech recipe makes each chapter a speaker, which would test people against themselves."""
    if "-" not in speaker:
        return speaker
    *_, reader, chapter = speaker.split("-")
    utterance = f"{reader}-{chapter}-"
    in_layout = f"/{reader}/{chapter}/{utterance}" in audio
    is_named_so = (
        (reader + chapter).isdigit() and recording[:-4].endswith(utterance) and recording[-4:].isdigit()
    )
    return reader if in_layout or is_named_so else speaker


@dataclass(frozen=True)
class Kaldi(CorpusReader):
    """A Kaldi data folder: wav.scp or feats.scp, text (the labels), and optionally segments and utt2spk."""

    name = "kaldi"
    speaker_source = "utt2spk"
    speakers_from_folders = False

    def recognises(self, source: Source) -> bool:
        return _holds(source, "wav.scp")

    def accepts(self, source: Source) -> bool:
        return _holds(source, "feats.scp") and (_holds(source, "text") or _holds(source, "utt2spk"))

    def read(self, source: Source) -> Iterator[Segment]:
        data = DataFolder(source, source.folder)
        file, labels = data.open("text"), data.table("text")
        if file is None and "label" not in source.columns:
            others = "".join(f", or give --columns label={name}" for name in list(data.columns)[:1])
            raise InputError(
                f"{source.folder} has no file called text. Add one, of UTTERANCE LABEL lines{others}."
            )
        for name, utterance in data.read_utterances():
            yield data.stretch(name, labels.pop(name, ""), utterance)
        data.note_what_was_passed_over()
        if file and data.has_audio and (unknown := labels.keys() - data.passed_over):
            line, name = next(
                (line, key) for line, text in file.lines() if (key := text.split()[0]) in unknown
            )
            raise file.refusal(line, f"no audio is listed for '{name}'. Run utils/fix_data_dir.sh.")

    def names(self, source: Source) -> Iterator[Segment]:
        return DataFolder(source, source.folder).names()


def _holds(source: Source, name: str) -> bool:
    named = not source.is_file or Path(source.path).name in ("wav.scp", "feats.scp", "text", "segments")
    return named and Path(source.folder, name).is_file()
