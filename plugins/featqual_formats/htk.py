"""HTK's label files and master label files, with the labels that HTS gives them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from featqual.reading import CorpusReader, Segment, Source, TextFile
from featqual_formats.archives import tiered
from featqual_formats.labels import WHOLE_TIMES, LabelFiles, interval, timed_lines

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
    opening = WHOLE_TIMES.replace(r"\d+[ \t]+\d+", r"(?!\d{1,4}\t\d{1,4}\s)\d+[ \t]+\d+")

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
        for path, tier in tiered(source, ".mlf"):
            file = source.text(path)
            lines = (each for each in file.lines() if each[1] != "#!MLF!#")
            for line, text in lines:
                named = re.fullmatch(r'"(?:\*[/\\])?([^"*?]+)"', text)
                if not named:
                    raise file.unexpected(line, 'the name of one recording, such as "*/a1.lab"')
                audio = source.audio_named(re.sub(r"\.\w+$", "", _unescaped(named[1])))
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
        phone, state, word = _names(rest)
        if phones and 0 < last_state < state and phone in ("", phones[-1].label):
            phones[-1] = phones[-1]._replace(end=end)
        else:
            phones.append(Segment(audio, phone, start, end, "", "", tier))
        last_state = state
        if word:
            words.append(Segment(audio, word, start, end, "", "", f"{tier} words".strip()))
        elif words and phone not in ("sp", "sil"):
            words[-1] = words[-1]._replace(end=end)
    yield from _without_contexts(phones)
    yield from words


def _without_contexts(phones: list[Segment]) -> Iterator[Segment]:
    """`l-p` is a biphone among triphones, or where it follows `l`. Elsewhere it is a name, as is `ax-h`."""
    in_context = any(IN_CONTEXT.fullmatch(phone.label) for phone in phones)
    before = "sil"
    for phone in phones:
        left, _, label = phone.label.partition("-")
        if found := IN_CONTEXT.fullmatch(phone.label):
            label = found[1]
        elif not (left and label and (in_context or left == before)):
            label = phone.label
        before = before if label == "sp" else label
        yield phone if label == phone.label else phone._replace(label=label)


@lru_cache(maxsize=4096)
def _names(text: str) -> tuple[str, int, str]:
    """From `name [score] {auxname [auxscore]}`: the model, its state (0 if it is whole), and the word."""
    tokens = re.findall(r'"(?:[^"\\]|\\.)+"(?!\S)|\S+', text) or [""]
    names = [_unescaped(tokens[0]), *(_unescaped(each) for each in tokens[1:] if not SCORE.fullmatch(each))]
    state = 0
    if numbered := STATE.fullmatch(names[0]):
        names[0], state = numbered[1], int(numbered[2])
        if len(names) > 1 and names[1] == names[0]:
            del names[1]
    elif re.fullmatch(r"s[2-9]", names[0]) and len(tokens) > 1:  # HVite -f names a model at its first state
        state, names = int(names[0][1]), names[1:] or [""]
    return names[0], state, "".join(names[1:2])


def _unescaped(name: str) -> str:
    """HTK quotes odd names, and writes each byte outside ASCII in octal."""
    if len(name) > 2 and name[0] == name[-1] and name[0] in "\"'":
        name = name[1:-1]
    if "\\" not in name:
        return name
    data = re.sub(
        rb"\\(?:([0-3][0-7][0-7])|([\\'\"]))",
        lambda found: found[2] or bytes([int(found[1], 8)]),
        name.encode(),
    )
    return data.decode(errors="backslashreplace")
