"""HTK's label files and master label files, with the labels that HTS gives them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from featqual.reading import CorpusReader, Segment, Source, TextFile
from featqual_formats.bases import LabelFiles, files_with_tiers
from featqual_formats.labels import TITLE, interval, timed_lines

IN_CONTEXT = re.compile(r"(?:[^-+]+-)?([^+]+)\+.+")
"""The triphone `l-p+r`, the biphone `p+r`, and the start of an HTS full-context label."""
STATE = re.compile(r"(.+)\[(\d{1,3})\]")
SCORE = re.compile(r"[-+]?\d*\.\d+(?:e[-+]?\d+)?|-\d+")


@dataclass(frozen=True)
class Htk(LabelFiles):
    """HTK and HTS label files. Triphones and full-context labels give their phone, and states are joined."""

    name = "htk"
    time_unit = "100ns"
    suffixes = (".lab", ".rec")
    # Small whole numbers between tabs are Audacity's seconds.
    opening = TITLE + r"(?!\d{1,4}\t\d{1,4}\s)\d+[ \t]+\d+[ \t]+\S"

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        return _transcription(file, timed_lines(file), audio, tier)


@dataclass(frozen=True)
class Mlf(CorpusReader):
    """HTK master label files with times."""

    name = "mlf"
    time_unit = "100ns"

    def recognises(self, source: Source) -> bool:
        return bool(source.files(".mlf"))

    def read(self, source: Source) -> Iterator[Segment]:
        for path, tier in files_with_tiers(source, ".mlf"):
            file = source.text(path)
            lines = ((line, text) for line, text in file.lines() if text != "#!MLF!#")
            for line, text in lines:
                name = re.fullmatch(r'"(?:\*[/\\])?([^"*?]+)"', text)
                if not name:
                    raise file.unexpected(line, 'the name of one recording, such as "*/a1.lab"')
                audio = source.audio_named(re.sub(r"\.\w+$", "", _unescaped(name[1])))
                yield from _transcription(file, _until_full_stop(file, line, lines), audio, tier)


def _until_full_stop(file: TextFile, first: int, lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    body: list[tuple[int, str]] = []
    for line, text in lines:
        if text == ".":
            return body
        body.append((line, text))
    raise file.refusal(first, "these labels never end. Is the file cut off? Add a line with a full stop.")


def _transcription(
    file: TextFile, lines: Iterable[tuple[int, str]], audio: str, tier: str
) -> Iterator[Segment]:
    """The lowest level, and any level above it as the tier `words`. Of several alternatives, the first."""
    phones: list[Segment] = []
    words: list[Segment] = []
    last_state = 0
    for line, text in lines:
        if text == "///":
            break
        start, end, rest = interval(file, line, text)
        phone, state, word = _parse_label(rest)
        is_next_state = 0 < last_state < state
        if is_next_state and phone in ("", phones[-1].label):
            phones[-1] = phones[-1]._replace(end=end)
        else:
            phones.append(Segment(audio, phone, start, end, tier=tier))
        last_state = state
        if word:
            words.append(Segment(audio, word, start, end, tier=f"{tier} words".strip()))
        elif words and phone not in ("sp", "sil"):
            words[-1] = words[-1]._replace(end=end)
    yield from _without_contexts(phones)
    yield from words


def _without_contexts(phones: list[Segment]) -> Iterator[Segment]:
    """`l-p` is a biphone among triphones, or where it follows `l`. Elsewhere it is a name, as is `ax-h`."""
    has_triphones = any(IN_CONTEXT.fullmatch(phone.label) for phone in phones)
    previous = "sil"
    for phone in phones:
        left, _, right = phone.label.partition("-")
        if match := IN_CONTEXT.fullmatch(phone.label):
            label = match[1]
        elif left and right and (has_triphones or left == previous):
            label = right
        else:
            label = phone.label
        if label != "sp":  # contexts reach across a short pause
            previous = label
        yield phone if label == phone.label else phone._replace(label=label)


@lru_cache(maxsize=4096)
def _parse_label(text: str) -> tuple[str, int, str]:
    """From `name [score] {auxname [auxscore]}`: the model, its state (0 if it is whole), and the word."""
    tokens = re.findall(r'"(?:[^"\\]|\\.)+"(?!\S)|\S+', text) or [""]
    model = _unescaped(tokens[0])
    others = [_unescaped(token) for token in tokens[1:] if not SCORE.fullmatch(token)]
    state = 0
    if match := STATE.fullmatch(model):
        model, state = match[1], int(match[2])
        if others and others[0] == model:
            del others[0]
    elif re.fullmatch(r"s[2-9]", model) and len(tokens) > 1:  # HVite -f names a model at its first state
        state = int(model[1])
        model = others.pop(0) if others else ""
    return model, state, others[0] if others else ""


def _unescaped(name: str) -> str:
    """HTK quotes odd names, and writes each byte outside ASCII in octal."""
    if len(name) > 2 and name[0] == name[-1] and name[0] in "\"'":
        name = name[1:-1]
    if "\\" not in name:
        return name
    data = re.sub(
        rb"\\(?:([0-3][0-7][0-7])|([\\'\"]))",
        lambda match: match[2] or bytes([int(match[1], 8)]),
        name.encode(),
    )
    return data.decode(errors="backslashreplace")
