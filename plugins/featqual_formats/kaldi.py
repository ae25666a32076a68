"""Kaldi's data folders."""

import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from featqual import InputError
from featqual.reading import CorpusReader, Segment, Source, TextFile
from featqual_formats.commands import REFUSAL, decoded_file

Utterance = tuple[str, int, float, float, str]
"""Its audio, channel, start, end and speaker."""


@dataclass(frozen=True)
class Kaldi(CorpusReader):
    """A Kaldi data folder: wav.scp, text (the labels), and optionally segments and utt2spk."""

    name = "kaldi"
    speaker_source = "utt2spk"
    speakers_from_folders = False

    def recognises(self, source: Source) -> bool:
        named = not source.is_file or Path(source.path).name in ("wav.scp", "text", "segments")
        return named and Path(source.folder, "wav.scp").is_file()

    def read(self, source: Source) -> Iterator[Segment]:
        recordings, file = _recordings(source), _open(source, "text")
        if file is None:
            raise InputError(f"{source.folder} has no file called text. Add one, of UTTERANCE LABEL lines.")
        labels = _table(file)
        for name, (audio, channel, start, end, speaker) in _utterances(source, recordings):
            yield Segment(audio, labels.pop(name, ""), start, end, speaker, "", "", channel)
        if labels:
            line, name = next(
                (line, key) for line, text in file.lines() if (key := text.split()[0]) in labels
            )
            raise file.refusal(line, f"no audio is listed for '{name}'. Run utils/fix_data_dir.sh.")

    def names(self, source: Source) -> Iterator[Segment]:
        for name, (audio, channel, start, end, _) in named_stretches(source).items():
            yield Segment(audio, name, start, end, channel=channel)


def named_stretches(source: Source) -> dict[str, Utterance]:
    """Every utterance and recording of a data folder, if the source is one."""
    if not Path(source.folder, "wav.scp").exists():
        return {}
    recordings = _recordings(source)
    found = dict(_utterances(source, recordings))
    voices: dict[tuple[str, int], set[str]] = {}
    for audio, channel, _, _, speaker in found.values():
        voices.setdefault((audio, channel), set()).add(speaker)
    for name, recording in recordings.items():
        heard = voices.get(recording, set())
        found.setdefault(name, (*recording, 0.0, math.inf, min(heard) if len(heard) == 1 else ""))
    return found


def _open(source: Source, name: str) -> TextFile | None:
    path = Path(source.folder, name)
    return source.text(str(path)) if path.exists() else None


def _table(file: TextFile) -> dict[str, str]:
    """Each line's value, by its key."""
    table: dict[str, str] = {}
    for line, text in file.lines():
        fields = text.split()
        if fields[0] in table:
            raise file.refusal(line, f"'{fields[0]}' is listed twice. Keep one of the lines.")
        table[fields[0]] = sys.intern(fields[1]) if len(fields) == 2 else " ".join(fields[1:])
    return table


def _recordings(source: Source) -> dict[str, tuple[str, int]]:
    """Each one's audio and channel."""
    file = source.text(str(Path(source.folder, "wav.scp")))
    recordings: dict[str, tuple[str, int]] = {}
    for line, text in file.lines():
        name, *rest = text.split(None, 1)
        if not rest or name in recordings or re.search(r"\.ark:\d+$", text):
            raise file.unexpected(line, "a new recording's name and the path of its audio file")
        decoded = decoded_file(rest[0][:-1]) if text.endswith("|") else (rest[0], 0)
        if decoded is None:
            raise file.refusal(line, f"'{rest[0][:120]}' is a command. {REFUSAL}")
        recordings[name] = source.audio_at(decoded[0], file.path), decoded[1]
    return recordings


def _utterances(source: Source, recordings: dict[str, tuple[str, int]]) -> Iterator[tuple[str, Utterance]]:
    speakers = _table(file) if (file := _open(source, "utt2spk")) else {}
    # Kaldi's way to say that speakers are unknown is to make each utterance its own.
    if all(name == speaker for name, speaker in speakers.items()):
        speakers = {}
    file = _open(source, "segments")
    if file is None:
        for name, (audio, channel) in recordings.items():
            yield name, (audio, channel, 0.0, math.inf, _person(speakers.get(name, ""), audio))
        return
    for line, text in file.lines():
        fields = text.split()
        if len(fields) != 4 and not (len(fields) == 5 and re.fullmatch("[0-9]{1,2}", fields[4])):
            raise file.unexpected(line, "UTTERANCE RECORDING START END")
        if fields[1] not in recordings:
            raise file.refusal(line, f"wav.scp has no '{fields[1]}'. Run utils/fix_data_dir.sh.")
        audio, channel = recordings[fields[1]]
        start, end = file.time(fields[2], line), file.time(fields[3], line)
        channel = int(fields[4]) + 1 if len(fields) == 5 else channel
        speaker = _person(speakers.get(fields[0], ""), audio)
        yield fields[0], (audio, channel, start, math.inf if end == -1 else end, speaker)


@lru_cache(maxsize=1024)
def _person(speaker: str, audio: str) -> str:
    """Kaldi's LibriSpeech recipe makes each chapter a speaker, which would test people against themselves."""
    *_, reader, chapter = ["", *speaker.split("-")]
    return reader if reader and f"/{reader}/{chapter}/{reader}-{chapter}-" in audio else speaker
