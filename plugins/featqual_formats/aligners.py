"""What aligners write, where that is no table or TextGrid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from featqual.reading import TIME_UNIT, CorpusReader, Segment, Source, TextFile
from featqual_formats.bases import JsonFiles, LabelFiles, json_records, refusing_bad_record, with_edges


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
        segments = [
            Segment(audio, str(label), float(times[0]), float(times[1]), tier=str(name))
            for *times, label in tier["entries"]
            if len(times) == 2  # a point marks no stretch of audio
        ]
        yield from with_edges(
            segments, float(document.get("start", math.nan)), float(document.get("end", math.nan))
        )


@dataclass(frozen=True)
class Gentle(JsonFiles):
    """The JSON of the Gentle aligner, as the tiers phones and words."""

    name = "gentle"
    # The whole transcript comes first, and may be longer than what is looked at.
    opening = r'\s*\{(?:\s*"transcript": ?"[^\n]{4000}|(?s:.*)"case": ?"(?:success|not-found-in-\w+)")'

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        for line, document in json_records(file):
            with refusing_bad_record(file, line, "Is this the output of Gentle?"):
                for word in document["words"]:
                    yield from _gentle_segments(word, audio)


def _gentle_segments(word: dict[str, Any], audio: str) -> Iterator[Segment]:
    """A word that was not found has no times. One that Gentle cannot pronounce has the one phone `oov_S`."""
    start, end = (float(word.get(key, math.nan)) for key in ("start", "end"))
    yield Segment(audio, (word.get("word") or word["alignedWord"]).lower(), start, end, tier="words")
    for phone in word.get("phones", ()):
        end = start + float(phone["duration"])
        yield Segment(
            audio, "spn" if phone["phone"] == "oov_S" else phone["phone"], start, end, tier="phones"
        )
        start = end


@dataclass(frozen=True)
class Partitur(LabelFiles):
    """MAUS's BAS Partitur files: the phones of their MAU lines."""

    name = "partitur"
    time_unit = "samples"
    suffixes = (".par",)
    opening = "LHD:"
    often_beside_others = True

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        columns = {}
        for line, text in file.lines():
            if text.startswith("SAM:"):  # the audio may have been resampled since
                rate = file.time(text.removeprefix("SAM:"), line)
                if not 1 <= rate < 1e9:
                    raise file.unexpected(line, "SAM: RATE")
                columns = {TIME_UNIT: f"1/{round(rate)}"}
            elif text.startswith("MAU:"):
                fields = text.split()
                if len(fields) != 5:
                    raise file.unexpected(line, "MAU: START DURATION WORD LABEL")
                start = file.time(fields[1], line)
                end = start + file.time(fields[2], line) + 1  # the duration leaves out the first sample
                yield Segment(audio, fields[4], start, end, columns=columns)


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
