"""NIST's time-marked transcripts, alone or with the Kaldi data folder that they were made from."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featqual import Array, counted
from featqual.reading import Column, Segment, Source, Table, TableFile, joined
from featqual_formats.archives import ByColumns, tiered
from featqual_formats.kaldi import DataFolder

CHANNELS = {"A": 1, "B": 2, "a": 1, "b": 2} | {str(number): number for number in range(65)}


@dataclass(frozen=True)
class Ctm(ByColumns):
    """NIST's time-marked words or phones. A Kaldi data folder gives their audio and speakers."""

    name = "ctm"
    speaker_source = "utt2spk"

    def recognises(self, source: Source) -> bool:
        is_named_so = source.is_file and re.search(r"\bctm\b", Path(source.path).name)
        return bool(is_named_so or source.files(".ctm"))

    def table(self, source: Source) -> Table:
        data = _data_folder(source)
        marks = joined([_marks(path, tier, data) for path, tier in tiered(source, ".ctm")])
        start, end, name = marks.numbers("start"), marks.numbers("end"), marks.text("audio")
        names, stretches = data.stretches(name.names)
        owner, offset = _owners(name, (start + end) / 2, names, stretches, data)
        table = stretches[owner]
        channel = np.where(table.numbers("channel"), table.numbers("channel"), marks.numbers("channel"))
        table = table.with_columns(start=start + offset, end=end + offset, channel=channel)
        if count := int((owner < 0).sum()):
            source.notes.append(f"Left out: {counted(count, 'label')} in no single speaker's utterance.")
        table = table.with_columns(label=marks.text("label"), tier=marks.text("tier"))
        return data.segments(table[owner >= 0])

    def names(self, source: Source, paths: Collection[str]) -> Iterator[Segment]:
        return _data_folder(source).names(paths)


def _data_folder(source: Source) -> DataFolder:
    """The CTM's own folder, or the corpus's where the CTM is given as `--annotations`."""
    folders = (source.folder, source.audio_folder)
    marked = (each for each in folders for name in ("wav.scp", "utt2spk") if Path(each, name).exists())
    return DataFolder(source, next(marked, source.folder))


def _marks(path: str, tier: str, data: DataFolder) -> Table:
    """The lines of one file. `audio` is the name of an utterance or a recording."""
    file = TableFile(path, data.source.encoding, fields=6)
    name, side, label = Column.of(file.cells(0).tolist()), file.text(1), file.text(4)
    kept = ~name.where(lambda text: text.startswith((";;", "#")))
    file.require(~kept | label.where(bool), "expected RECORDING CHANNEL START DURATION LABEL.")
    # Of alternative transcriptions, the first is kept.
    tags = kept & (file.cells(2) == "*")
    kept &= ~tags & ~np.r_[False, label[tags].among(["<ALT>"])][tags.cumsum()]
    if not kept.all():
        file, name, side, label = file[kept], name[kept], side[kept], label[kept]
    if len(sides := data.open("reco2file_and_channel", 3)):
        recordings = dict(zip(_calls(sides.text(1), sides.text(2)), sides.cells(0), strict=True))
        name = Column.of(recordings.get(call, call[0]) for call in _calls(name, side))
    # `ali-to-phones` writes the numbers of the phones.txt beside it. Spoken digits stay under 10.
    symbols, labels = Path(path).with_name("phones.txt"), label.counts()
    if all(map(str.isdigit, labels)) and any(len(each) > 1 for each in labels) and symbols.is_file():
        phones = TableFile(symbols, data.source.encoding, fields=2)
        numbered = dict(zip(phones.cells(1), phones.text(0).texts(), strict=True))
        label = label.renamed(lambda number: numbered.get(number, number))
    # NIST and Kaldi count channels from 1, and lhotse from 0.
    channels = np.array([CHANNELS.get(each, -1) for each in side.names], np.int32)[side.codes]
    start, channel = file.times(2), np.maximum(channels + (0 in channels), 0)
    columns = {"audio": Column(*name.known()), "label": label, "tier": Column.full(len(file), tier)}
    return Table({**columns, "start": start, "end": start + file.times(3), "channel": channel})


def _calls(name: Column, side: Column) -> Iterator[tuple[str, int | None]]:
    return zip(name.texts(), map(CHANNELS.get, side.texts()), strict=True)


def _owners(
    name: Column, time: Array, names: list[str], stretches: Table, data: DataFolder
) -> tuple[Array, Array]:
    """Each label's row of `stretches`, or -1 if its speaker is in doubt; and what to add to its times."""
    rows = {each: row for row, each in enumerate(names)}
    owner = np.array([rows[each] for each in name.names], int)[name.codes]
    offset, speaker = stretches.numbers("start")[owner], stretches.text("speaker").codes
    utterances = data.utterances[1]
    spoken = utterances.text("recording").groups()
    spans = np.c_[utterances.numbers("start"), utterances.numbers("end")]
    for recording, marks in name.groups().items():
        if rows[recording] < len(utterances) or recording not in spoken:
            continue
        turns, marks = spoken[recording], marks[np.argsort(time[marks])]
        found, doubtful = np.full(len(marks), -1), np.zeros(len(marks), bool)
        for turn, (first, last) in zip(turns, np.searchsorted(time[marks], spans[turns]), strict=True):
            doubtful[first:last] |= (found[first:last] >= 0) & (speaker[found[first:last]] != speaker[turn])
            found[first:last] = turn
        if data.has_audio and len(set(speaker[turns])) == 1:
            found[found < 0] = turns[0]
        owner[marks], offset[marks] = np.where(doubtful, -1, found), 0 if data.has_audio else -spans[found, 0]
    return owner, offset
