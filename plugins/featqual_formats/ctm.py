"""NIST's time-marked transcripts, alone or with the Kaldi data folder that they were made from."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

from featqual import counted
from featqual.reading import CorpusReader, Segment, Source, TextFile
from featqual_formats.archives import tiered
from featqual_formats.kaldi import DataFolder

CHANNELS = {"A": 1, "B": 2, "a": 1, "b": 2} | {str(number): number for number in range(65)}


@dataclass(frozen=True)
class Ctm(CorpusReader):
    """NIST's time-marked words or phones. A Kaldi data folder gives their audio and speakers."""

    name = "ctm"
    speaker_source = "utt2spk"

    def recognises(self, source: Source) -> bool:
        return bool(
            source.files(".ctm") or (source.is_file and re.search(r"\bctm\b", Path(source.path).name))
        )

    def read(self, source: Source) -> Iterator[Segment]:
        data, unclaimed = _data_folder(source), 0
        turns = Turns(data)
        for path, tier in tiered(source, ".ctm"):
            file = source.text(path)
            # NIST and Kaldi count channels from 1, and lhotse from 0.
            first_channel = 0 if re.search(r"(?m)^\S+[ \t]+0[ \t]", file.text) else 1
            phones = _numbered_phones(file, source)
            for name, channel, start, end, label in _marks(file):
                if (found := turns.find(name, channel, (start + end) / 2)) is None:
                    unclaimed += 1
                    continue
                (audio, _, _, _, speaker, _, _, side, columns), offset = found
                side = side or (CHANNELS[channel] + 1 - first_channel if channel in CHANNELS else 0)
                label = phones.get(label, label)
                yield Segment(audio, label, offset + start, offset + end, speaker, "", tier, side, columns)
        data.note_what_was_passed_over()
        if unclaimed:
            source.notes.append(f"Left out: {counted(unclaimed, 'label')} in no single speaker's utterance.")

    def names(self, source: Source) -> Iterator[Segment]:
        return _data_folder(source).names()


def _data_folder(source: Source) -> DataFolder:
    """The CTM's own folder, or the corpus's where the CTM is given as `--annotations`."""
    folders = (source.folder, source.audio_folder)
    marked = (each for each in folders for name in ("wav.scp", "utt2spk") if Path(each, name).exists())
    return DataFolder(source, next(marked, source.folder))


def _numbered_phones(file: TextFile, source: Source) -> dict[str, str]:
    """`ali-to-phones` writes the numbers of the phones.txt beside it. Spoken digits stay under 10."""
    labels = [label for *_, label in islice(_marks(file), 1000)]
    if not all(label.isdigit() for label in labels) or all(len(label) == 1 for label in labels):
        return {}
    symbols = DataFolder(source, str(Path(file.path).parent)).table("phones.txt")
    return {number: phone for phone, number in symbols.items()}


def _marks(file: TextFile) -> Iterator[tuple[str, str, float, float, str]]:
    alternative = False
    for line, text in file.lines():
        if text.startswith((";;", "#")):
            continue
        if len(fields := text.split()) < 5:
            raise file.unexpected(line, "RECORDING CHANNEL START DURATION LABEL")
        name, channel, begin, duration, label = fields[:5]
        if begin == "*":  # of alternative transcriptions, the first is kept
            alternative = label == "<ALT>"
        elif not alternative:
            start = file.time(begin, line)
            yield name, channel, start, start + file.time(duration, line), label


class Turns:
    """Who speaks when. A CTM names an utterance, a recording, or a file and one of its sides."""

    def __init__(self, data: DataFolder) -> None:
        self._data, self._stretches = data, dict[str, Segment]()
        self._sides = {
            tuple(value.split()): name for name, value in data.table("reco2file_and_channel").items()
        }
        self._turns: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
        for name, (recording, start, end, _) in sorted(data.utterances.items(), key=lambda each: each[1]):
            self._turns[recording].append((start, end, name))
        self._reach = {
            name: list(accumulate((turn[1] for turn in turns), max)) for name, turns in self._turns.items()
        }
        self._voices = {
            name: {data.speakers.get(turn[2]) for turn in turns} for name, turns in self._turns.items()
        }

    def _stretch(self, name: str) -> Segment:
        if name not in self._stretches:
            self._stretches[name] = self._data.stretch(name, "")
        return self._stretches[name]

    def find(self, name: str, channel: str, time: float) -> tuple[Segment, float] | None:
        """A label's utterance, and what to add to its times. None if its speaker is in doubt."""
        name = self._sides.get((name, channel), name)
        if name in self._data.passed_over:
            return None
        if name in self._data.utterances or name not in self._turns:
            return (stretch := self._stretch(name)), stretch.start
        turns, around = self._turns[name], []
        place = bisect_right(turns, (time, time))
        while place and self._reach[name][place - 1] > time:
            place -= 1
            around += [turns[place]] * (turns[place][1] > time)
        if not around and self._data.has_audio and len(self._voices[name]) == 1:
            around = turns[:1]
        if len({self._data.speakers.get(turn[2]) for turn in around}) != 1:
            return None
        return self._stretch(around[0][2]), 0.0 if self._data.has_audio else -around[0][0]
