"""SubRip and WebVTT subtitles."""

import html
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from featqual.reading import Segment, Source, TextFile
from featqual_formats.bases import TIMED_FORMATS, LabelFiles

TIMES_LINE = re.compile(r"(?m)^([ \t]*\d(?:.*-->|[\d:]+:\d\d[.,]\d{3}).*)")
"""A cue's times, even if they are damaged."""
TIMES = re.compile(r"\s*(\S+?)\s*-->\s*(\S+)")
NUMBER = re.compile(r"(?m)^[ \t\ufeff]*\d+\s*\Z")
"""That of the next cue."""
TAG = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt|\d[\d:.]+)(?:[.\s][^<>]*)?>|\{\\[^{}]*\}")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]+)>|^\[(SPEAKER_\d+)\]:|^\((speaker [\d?])\)")
"""WebVTT's own mark, WhisperX's and whisper.cpp's."""
TIMED_WORD = re.compile(r"<\d[\d:.]+><c>")
"""It marks YouTube's automatic captions, in which each cue first repeats the line before."""


@dataclass(frozen=True)
class Subtitles(LabelFiles):
    """SubRip (.srt) and WebVTT (.vtt) subtitles. A cue's voice is its speaker."""

    name = "subtitles"
    suffixes = (".srt", ".vtt")
    opening = r"(?s)\s*WEBVTT|.*?-->"
    often_beside_others = True
    yields_to = (*TIMED_FORMATS, "chat", "stm")
    may_hold_text = True
    speaker_source = "the cues' voices"

    def files(self, source: Source) -> list[str]:
        # Where a recording has both, the .vtt is listed last, and may name voices.
        return list({os.path.splitext(path)[0]: path for path in super().files(source)}.values())

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        repeats_lines = TIMED_WORD.search(file.text)
        shown = ""
        for start, end, text in _cues(file):
            voices = {html.unescape("".join(names)).strip() for names in VOICE.findall(text)}
            plain = html.unescape(TAG.sub("", VOICE.sub("", text)))
            lines = [" ".join(line.split()) for line in plain.split("\n") if line.strip()]
            new = lines[1:] if repeats_lines and lines[:1] == [shown] else lines
            shown = lines[-1] if lines else ""
            speaker = voices.pop() if len(voices) == 1 else ""
            yield Segment(audio, " ".join(new), start, end, speaker, tier=tier)


def _cues(file: TextFile) -> Iterator[tuple[float, float, str]]:
    """Each cue's start, end and text."""
    above, *parts = TIMES_LINE.split(file.text)
    is_vtt, is_numbered = above.lstrip().startswith("WEBVTT"), NUMBER.search(above)
    line = above.count("\n") + 1
    for place, (times, body) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        match = TIMES.match(times)
        if not match:
            raise file.unexpected(line, "START --> END")
        text = body
        if is_vtt:  # notes and the next cue's name follow an empty line
            text = body.partition("\n\n")[0]
        elif is_numbered and 2 * place < len(parts):
            text = NUMBER.sub("", body)
        yield file.time(match[1], line), file.time(match[2], line), text
        line += body.count("\n")
