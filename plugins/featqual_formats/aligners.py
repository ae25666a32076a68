"""What recognisers and aligners write for each recording, where that is no table or TextGrid."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from featqual.reading import CorpusReader, Segment, Source
from featqual_formats.lhotse import checked

ANONYMOUS = re.compile(r"SPEAKER_\d+")


@dataclass(frozen=True)
class JsonFiles(CorpusReader):
    opening: ClassVar[str]

    def accepts(self, source: Source) -> bool:
        return source.starts_like(source.files(".json"), self.opening)

    def documents(self, source: Source) -> Iterator[tuple[Any, Any, str]]:
        """Each file's content, a context in which a fault in it is refused, and its audio."""
        for path, audio, _ in source.paired(source.files_like(self.opening, ".json")):
            file = source.text(path)
            for line, document in file.records():
                yield document, checked(file, line, f"Is this the output of {self.name}?"), audio


@dataclass(frozen=True)
class Mfa(JsonFiles):
    """The Montreal Forced Aligner's JSON, which is praatio's."""

    name = "mfa"
    opening = r'(?s)\s*\{.*"tiers":.*"entries":'

    def read(self, source: Source) -> Iterator[Segment]:
        for document, checking, audio in self.documents(source):
            with checking:
                tiers = document["tiers"]
                for name, tier in (
                    tiers.items() if isinstance(tiers, dict) else ((t["name"], t) for t in tiers)
                ):
                    for *times, label in tier["entries"]:
                        if len(times) == 2:  # a point marks no stretch of audio
                            yield Segment(audio, str(label), float(times[0]), float(times[1]), tier=str(name))


@dataclass(frozen=True)
class Whisper(JsonFiles):
    """The JSON of Whisper and WhisperX: its words, in lower case and without punctuation."""

    name = "whisper"
    speaker_source = "WhisperX's speakers"
    # The whole transcript comes first, and may be longer than what is looked at.
    opening = (
        r'\s*\{(?:\s*"text": ?"[^\n]{1000}|(?s:.*)"(?:segments|words|chunks|word_segments)": ?\[\s*[{\]])'
    )

    def read(self, source: Source) -> Iterator[Segment]:
        for document, checking, audio in self.documents(source):
            with checking:
                phrases = document.get("segments") or []
                words = [
                    {"speaker": phrase.get("speaker")} | word
                    for phrase in phrases
                    for word in phrase.get("words") or ()
                ]
                words = (
                    words or document.get("word_segments") or document.get("words") or document.get("chunks")
                )
                for each in words or phrases:
                    yield _word(each, audio, "words" if words else "text", len(source.audio_files) == 1)


def _word(word: dict[str, Any], audio: str, tier: str, only_recording: bool) -> Segment:
    written, voice = str(word.get("word", word.get("text", ""))), str(word.get("speaker") or "")
    marks = "".join(each for each in written if unicodedata.category(each)[0] in "PZ")
    times = word.get("timestamp") or (word.get("start"), word.get("end"))
    start, end = (math.nan if time is None else float(time) for time in times)
    # Diarisation numbers the voices of each recording afresh, so the numbers name nobody across recordings.
    speaker = voice if only_recording or not ANONYMOUS.fullmatch(voice) else ""
    columns = {"written": written} | ({"voice": voice} if voice else {})
    return Segment(audio, written.strip(marks).lower(), start, end, speaker, "", tier, columns=columns)


@dataclass(frozen=True)
class Partitur(CorpusReader):
    """MAUS's BAS Partitur files: the phones of their MAU lines."""

    name = "partitur"
    time_unit = "samples"

    def accepts(self, source: Source) -> bool:
        return source.starts_like(source.files(".par"), "LHD:")

    def read(self, source: Source) -> Iterator[Segment]:
        for path, audio, _ in source.paired(source.files(".par")):
            file = source.text(path)
            for line, text in file.lines():
                if text.startswith("MAU:"):
                    if len(fields := text.split()) != 5:
                        raise file.unexpected(line, "MAU: START DURATION WORD LABEL")
                    start = file.time(fields[1], line)  # the duration leaves out the first sample
                    yield Segment(audio, fields[4], start, start + file.time(fields[2], line) + 1)
