"""What recognisers and aligners write, where that is no table or TextGrid."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from featqual.reading import CorpusReader, Segment, Source, TextFile
from featqual_formats.bases import LabelFiles, json_records, refusing_bad_record

ANONYMOUS = re.compile(r"SPEAKER_\d+")


@dataclass(frozen=True)
class JsonFiles(LabelFiles):
    """A format with a JSON file for each recording."""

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
        for line, document in json_records(file):
            with refusing_bad_record(file, line, "Is this the output of the Montreal Forced Aligner?"):
                yield from _mfa_segments(document, audio)


def _mfa_segments(document: dict[str, Any], audio: str) -> Iterator[Segment]:
    tiers = document["tiers"]
    named_tiers = tiers.items() if isinstance(tiers, dict) else [(tier["name"], tier) for tier in tiers]
    for name, tier in named_tiers:
        for *times, label in tier["entries"]:
            if len(times) == 2:  # a point marks no stretch of audio
                yield Segment(audio, str(label), float(times[0]), float(times[1]), tier=str(name))


@dataclass(frozen=True)
class Whisper(JsonFiles):
    """The JSON of Whisper, WhisperX and whisper.cpp: its words, in lower case and without punctuation."""

    name = "whisper"
    may_hold_text = True
    speaker_source = "WhisperX's speakers"
    # The whole transcript comes first, and may be longer than what is looked at.
    opening = (
        r'[\s\[]*\{(?:\s*"text": ?"[^\n]{1000}'
        r'|(?s:.*)"(?:segments|words|chunks|word_segments|transcription)": ?\[\s*[{\]])'
    )

    def read(self, source: Source) -> Iterator[Segment]:
        for segment in super().read(source):
            # Diarisation numbers the voices of each recording afresh, so they name nobody across recordings.
            is_anonymous = len(source.audio_files) > 1 and ANONYMOUS.fullmatch(segment.speaker)
            yield segment._replace(speaker="") if is_anonymous else segment

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        for line, document in json_records(file):
            with refusing_bad_record(file, line, "Is this the output of Whisper?"):
                yield from _whisper_segments(document, audio)


def _whisper_segments(document: dict[str, Any], audio: str) -> Iterator[Segment]:
    """The words; or the phrases, if there are no times for words."""
    phrases = document.get("segments") or document.get("transcription") or [document]
    words = []
    for phrase in phrases:
        words += [{"speaker": phrase.get("speaker")} | word for word in phrase.get("words") or ()]
    words = words or document.get("word_segments") or document.get("words") or document.get("chunks") or []
    tier = "words" if words else "text"
    for entry in words or phrases:
        written = str(entry.get("word", entry.get("text", "")))
        punctuation_and_spaces = "".join(char for char in written if unicodedata.category(char)[0] in "PZ")
        label = written.strip(punctuation_and_spaces).lower()
        if offsets := entry.get("offsets"):  # whisper.cpp
            times = offsets["from"] / 1000, offsets["to"] / 1000
        else:
            times = entry.get("timestamp") or (entry.get("start"), entry.get("end"))
        start, end = (math.nan if time is None else float(time) for time in times)
        columns = {"written": written}
        voice = str(entry.get("speaker") or "")
        if voice:
            columns["voice"] = voice
        yield Segment(audio, label, start, end, speaker=voice, tier=tier, columns=columns)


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
                fields = text.split()
                if len(fields) != 5:
                    raise file.unexpected(line, "MAU: START DURATION WORD LABEL")
                start = file.time(fields[1], line)
                end = start + file.time(fields[2], line) + 1  # the duration leaves out the first sample
                yield Segment(audio, fields[4], start, end)


@dataclass(frozen=True)
class LibriSpeech(CorpusReader):
    """Word alignments of LibriSpeech in *.alignment.txt files."""

    name = "librispeech"

    def recognises(self, source: Source) -> bool:
        return any(path.endswith(".alignment.txt") for path in source.files(".txt"))

    def read(self, source: Source) -> Iterator[Segment]:
        for path in source.files(".txt"):
            if source.is_file or path.endswith(".alignment.txt"):
                yield from _librispeech_segments(source.text(path), source)


def _librispeech_segments(file: TextFile, source: Source) -> Iterator[Segment]:
    for line, text in file.lines():
        fields = [field.strip('"').split(",") for field in text.split()]
        if len(fields) != 3 or len(fields[1]) != len(fields[2]):
            raise file.unexpected(line, 'RECORDING "WORD,WORD" "END,END"')
        names, words, times = fields
        audio = source.audio_named(names[0])
        ends = [file.time(time, line) for time in times]
        for word, start, end in zip(words, [0.0, *ends], ends, strict=False):
            yield Segment(audio, word, start, end, tier="words")
