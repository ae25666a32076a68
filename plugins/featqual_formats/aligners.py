"""What recognisers and aligners write for each recording, where that is no table or TextGrid."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from featqual.reading import Segment, Source, TextFile
from featqual_formats.labels import LabelFiles
from featqual_formats.lhotse import from_records

ANONYMOUS = re.compile(r"SPEAKER_\d+")


@dataclass(frozen=True)
class JsonFiles(LabelFiles):
    suffixes = (".json",)
    often_beside_others = True

    def files(self, source: Source) -> list[str]:
        return source.files_like(self.opening, ".json")


@dataclass(frozen=True)
class Mfa(JsonFiles):
    """The Montreal Forced Aligner's JSON, which is praatio's."""

    name = "mfa"
    opening = r'(?s)\s*\{.*"tiers":.*"entries":'

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        return from_records(
            file, partial(_entries, audio), "Is this the output of the Montreal Forced Aligner?"
        )


def _entries(audio: str, document: dict[str, Any]) -> Iterator[Segment]:
    tiers = document["tiers"]
    for name, tier in tiers.items() if isinstance(tiers, dict) else ((each["name"], each) for each in tiers):
        for *times, label in tier["entries"]:
            if len(times) == 2:  # a point marks no stretch of audio
                yield Segment(audio, str(label), float(times[0]), float(times[1]), tier=str(name))


@dataclass(frozen=True)
class Whisper(JsonFiles):
    """The JSON of Whisper, WhisperX and whisper.cpp: its words, in lower case and without punctuation."""

    name = "whisper"
    speaker_source = "WhisperX's speakers"
    # The whole transcript comes first, and may be longer than what is looked at.
    opening = (
        r'[\s\[]*\{(?:\s*"text": ?"[^\n]{1000}'
        r'|(?s:.*)"(?:segments|words|chunks|word_segments|transcription)": ?\[\s*[{\]])'
    )

    def read(self, source: Source) -> Iterator[Segment]:
        for each in super().read(source):
            # Diarisation numbers the voices of each recording afresh, so they name nobody across recordings.
            is_anonymous = len(source.audio_files) > 1 and ANONYMOUS.fullmatch(each.speaker)
            yield each._replace(speaker="") if is_anonymous else each

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        return from_records(file, partial(_words, audio), "Is this the output of Whisper?")


def _words(audio: str, document: dict[str, Any]) -> Iterator[Segment]:
    phrases = document.get("segments") or document.get("transcription") or [document]
    words = [{"speaker": each.get("speaker")} | word for each in phrases for word in each.get("words") or ()]
    words = words or document.get("word_segments") or document.get("words") or document.get("chunks") or []
    for word in words or phrases:
        written, voice = str(word.get("word", word.get("text", ""))), str(word.get("speaker") or "")
        label = written.strip("".join(each for each in written if unicodedata.category(each)[0] in "PZ"))
        times = word.get("timestamp") or (word.get("start"), word.get("end"))
        if offsets := word.get("offsets"):  # whisper.cpp
            times = offsets["from"] / 1000, offsets["to"] / 1000
        start, end = (math.nan if time is None else float(time) for time in times)
        columns = {"written": written} | ({"voice": voice} if voice else {})
        yield Segment(audio, label.lower(), start, end, voice, "", "words" if words else "text", 0, columns)


@dataclass(frozen=True)
class Partitur(LabelFiles):
    """MAUS's BAS Partitur files: the phones of their MAU lines."""

    name = "partitur"
    time_unit = "samples"
    suffixes = (".par",)
    opening = "LHD:"
    often_beside_others = True

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        for line, text in file.lines():
            if text.startswith("MAU:"):
                if len(fields := text.split()) != 5:
                    raise file.unexpected(line, "MAU: START DURATION WORD LABEL")
                start = file.time(fields[1], line)  # the duration leaves out the first sample
                yield Segment(audio, fields[4], start, start + file.time(fields[2], line) + 1)
