"""Texts with no times: a file beside each clip, or LibriSpeech's lists."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from featqual.reading import CorpusReader, Segment, Source
from featqual_formats.bases import TIMED_FORMATS

LIST_ENDING = ".trans.txt"
WORDS = re.compile(r"[^\W\d_eE]")
"""A file of numbers alone holds features or times."""
TIMES = re.compile(r"[\d.]+\s+[\d.]+\s")
MOST_PEEKS = 20


@dataclass(frozen=True)
class Transcripts(CorpusReader):
    """What is said in each clip: in a .lab or .txt of its name, or in LibriSpeech's .trans.txt."""

    name = "transcripts"
    speaker_source = "the transcripts"
    may_hold_text = True
    yields_to = (*TIMED_FORMATS, "subtitles", "chat", "stm")

    def accepts(self, source: Source) -> bool:
        if _lists(source):
            return True
        files = _own_files(source)
        if source.is_file or 2 * len(files) <= len(source.audio_files):
            return False
        texts = {path: source.peek(path).strip() for path in files[:: len(files) // MOST_PEEKS + 1]}
        # A text that is its folder's name says nothing new, and that folder is a class and no speaker.
        own = [text for path, text in texts.items() if text.lower() != Path(path).parent.name.lower()]
        spoken = [text for text in own if WORDS.search(text) and not TIMES.match(text)]
        return 2 * len(spoken) > len(texts)

    def read(self, source: Source) -> Iterator[Segment]:
        lists = _lists(source)
        for path in lists:
            for _, line in source.text(path).lines():
                name, *words = line.split()
                yield Segment(source.audio_named(name), " ".join(words))
        if not lists:
            for path, audio, tier in source.paired(_own_files(source)):
                yield Segment(audio, " ".join(source.text(path).text.split()), tier=tier)


def _lists(source: Source) -> list[str]:
    return [path for path in source.files(".txt") if path.lower().endswith(LIST_ENDING)]


def _own_files(source: Source) -> list[str]:
    """Those that are called after some recording, as `a.lab` and `a.normalized.txt` are. A .lab wins."""
    names = {Path(path).stem.lower() for path in source.audio_files}
    by_stem = {os.path.splitext(path)[0]: path for path in source.files(".txt") + source.files(".lab")}
    return [
        path
        for stem, path in sorted(by_stem.items())
        if {os.path.basename(stem).lower(), Path(stem).stem.lower()} & names
    ]
