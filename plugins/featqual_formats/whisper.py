"""What Whisper, WhisperX and whisper.cpp write as JSON."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from featqual.reading import Segment, TextFile
from featqual_formats.bases import JsonFiles, json_records, refusing_bad_record

LOUDER_CHANNEL = {"0": 1, "1": 2, "?": 0}
"""What whisper.cpp calls the speaker is the channel that is louder, if either is."""
SPECIAL_TOKEN = re.compile(r"\[_.*\]|<\|.*\|>")
Entry = dict[str, Any]


@dataclass(frozen=True)
class Whisper(JsonFiles):
    """The JSON of Whisper, WhisperX and whisper.cpp: its words, in lower case and without punctuation."""

    name = "whisper"
    yields_to = ("gentle",)
    may_hold_text = True
    speaker_source = "WhisperX's speakers"
    # The whole transcript comes first, and may be longer than what is looked at.
    opening = (
        r'[\s\[]*\{(?:\s*"text": ?"[^\n]{1000}'
        r'|(?s:.*)"(?:segments|words|chunks|word_segments|transcription)": ?\[\s*[{\]])'
    )

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        for line, document in json_records(file):
            with refusing_bad_record(file, line, "Is this the output of Whisper?"):
                yield from _segments(document, audio)


def _segments(document: Entry, audio: str) -> Iterator[Segment]:
    """The words; or the phrases, if there are no times for words."""
    phrases = document.get("segments") or document.get("transcription") or [document]
    words = []
    for phrase in phrases:
        own = phrase.get("words") or _words_of_tokens(phrase)
        words += [{"speaker": phrase.get("speaker")} | word for word in own]
    words = words or document.get("word_segments") or document.get("words") or document.get("chunks") or []
    tier = "words" if words else "text"
    for entry in words or phrases:
        written = str(entry.get("word", entry.get("text", "")))
        label = _bare(written).lower()
        if offsets := entry.get("offsets"):  # whisper.cpp
            times = offsets["from"] / 1000, offsets["to"] / 1000
        else:
            times = entry.get("timestamp") or (entry.get("start"), entry.get("end"))
        start, end = (math.nan if time is None else float(time) for time in times)
        speaker, channel = str(entry.get("speaker") or ""), 0
        columns = {"written": written} | ({"voice": speaker} if speaker else {})
        if offsets and speaker in LOUDER_CHANNEL:
            speaker, channel = "", LOUDER_CHANNEL[speaker]
        yield Segment(audio, label, start, end, speaker, tier=tier, channel=channel, columns=columns)


def _words_of_tokens(phrase: Entry) -> list[Entry]:
    """whisper.cpp's `-ojf` has times for pieces of words. A space starts a word; punctuation is silent."""
    words: list[Entry] = []
    for token in phrase.get("tokens") or ():
        if not isinstance(token, dict) or "offsets" not in token or SPECIAL_TOKEN.fullmatch(token["text"]):
            continue
        if not words or token["text"].startswith(" "):
            words.append({"text": "", "offsets": dict(token["offsets"])})
        words[-1]["text"] += token["text"]
        if _bare(token["text"]):
            words[-1]["offsets"]["to"] = token["offsets"]["to"]
    return words


def _bare(text: str) -> str:
    """Without the punctuation and the spaces around it."""
    return text.strip("".join(char for char in text if unicodedata.category(char)[0] in "PZ"))
