"""NIST's time-marked transcripts, alone or with the Kaldi data folder that they were made from."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featqual import Array, counted
from featqual.reading import Column, Contents, Segment, Source, Table, TableFile, joined
from featqual_formats.bases import (
    CHANNELS,
    ColumnReader,
    channel_numbers,
    counted_from_one,
    files_with_tiers,
    without_anonymous,
)
from featqual_formats.ctm_clock import in_seconds, typed_rate
from featqual_formats.kaldi import DataFolder

TOKEN_KIND = re.compile(r"(?i)(?:\w+-)?lex|frag|fp|misc|noscore|<?na>?|null|unknown")
NO_SPEAKER = re.compile(r"(?i)<?(?:n/?a|null|none|unknown)>?")


@dataclass(frozen=True)
class Ctm(ColumnReader):
    """NIST's time-marked words or phones. A Kaldi data folder may give their audio and speakers."""

    name = "ctm"
    speaker_source = "the CTM or utt2spk"

    def recognises(self, source: Source) -> bool:
        is_named_so = source.is_file and re.search(r"\bctm\b", Path(source.path).name)
        return bool(is_named_so or source.files(".ctm"))

    def contents(self, source: Source) -> Contents:
        data = _data_folder(source)
        notes = data.notes()
        paths_by_tier = defaultdict(list)
        for path, tier in files_with_tiers(source, ".ctm"):
            paths_by_tier[tier].append(path)
        parts = []
        for tier, paths in paths_by_tier.items():
            marks = joined([_read_marks(path, tier, data) for path in paths])
            marks, note = in_seconds(marks, paths[0], data, self)
            parts.append(marks)
            notes += note
        marks = counted_from_one(joined(parts))
        start, end = marks.numbers("start"), marks.numbers("end")
        name = marks.text("audio")
        names, stretches = data.stretches(name.names)
        rows, offset = _find_stretches(name, (start + end) / 2, names, stretches, data)
        table = stretches[rows]
        rate = typed_rate(source)  # the core applies the typed unit to these sums too
        table = table.with_columns(
            start=(start + offset) * rate,
            end=(end + offset) * rate,
            speaker=marks.text("speaker").otherwise(table.text("speaker")),
            channel=np.where(
                table.numbers("channel") != 0, table.numbers("channel"), marks.numbers("channel")
            ),
            label=marks.text("label"),
            tier=marks.text("tier"),
        )
        if count := np.count_nonzero(rows < 0):
            notes.append(f"Left out: {counted(int(count), 'label')} in no single speaker's utterance.")
        return Contents(without_anonymous(data.segments(table[rows >= 0])), notes)

    def names(self, source: Source, paths: Collection[str]) -> Iterator[Segment]:
        return _data_folder(source).names(paths)


def _data_folder(source: Source) -> DataFolder:
    """The CTM's own folder, or the corpus's where the CTM is given as `--annotations`."""
    for folder in (source.folder, source.audio_folder):
        if Path(folder, "wav.scp").exists() or Path(folder, "utt2spk").exists():
            return DataFolder(source, folder)
    return DataFolder(source, source.folder)


def _read_marks(path: str, tier: str, data: DataFolder) -> Table:
    """The lines of one file. `audio` is the name of an utterance or a recording."""
    file = TableFile(path, data.source.encoding, fields=8)
    name, side, label = Column.of(file.cells(0).tolist()), file.text(1), file.text(4)
    is_comment = name.where(lambda text: text.startswith((";;", "#")))
    file.require(is_comment | label.where(bool), "expected RECORDING CHANNEL START DURATION LABEL.")
    # Of alternative transcriptions, the first is kept: each later one follows the tag <ALT>.
    is_tag = ~is_comment & (file.cells(2) == "*")
    tag_is_alt = np.r_[False, label[is_tag].among(["<ALT>"])]
    follows_alt = tag_is_alt[is_tag.cumsum()]
    kept = ~(is_comment | is_tag | follows_alt)
    if not kept.all():
        file, name, side, label = file[kept], name[kept], side[kept], label[kept]
    name = _recordings_of_sides(name, side, data)
    label = _named_phones(label, Path(path).with_name("phones.txt"), data.source)
    # The last of eight fields is the speaker, after a confidence and the kind of token.
    has_speaker = file.text(6).where(TOKEN_KIND.fullmatch) & ~file.text(7).where(NO_SPEAKER.fullmatch)
    speaker = file.text(7).replaced(~has_speaker, Column.full(len(file)))
    start = file.times(2)
    return Table(
        {
            "audio": Column(*name.known()),
            "label": label,
            "tier": Column.full(len(file), tier),
            "start": start,
            "end": start + file.times(3),
            "channel": channel_numbers(side),
            "speaker": speaker,
        }
    )


def _recordings_of_sides(name: Column, side: Column, data: DataFolder) -> Column:
    """The recording that `reco2file_and_channel` gives for each file and side; or else the file's name."""

    def pairs(files: Column, sides: Column) -> Iterator[tuple[str, int | None]]:
        return zip(files.texts(), map(CHANNELS.get, sides.texts()), strict=True)

    table = data.open("reco2file_and_channel", 3)
    if not len(table):
        return name
    recordings = dict(zip(pairs(table.text(1), table.text(2)), table.cells(0), strict=True))
    return Column.of(recordings.get((file, channel), file) for file, channel in pairs(name, side))


def _named_phones(label: Column, symbols: Path, source: Source) -> Column:
    """`ali-to-phones` writes the numbers of the phones.txt beside it. Spoken digits stay under 10."""
    labels = label.counts()
    are_numbers = all(map(str.isdigit, labels)) and any(len(text) > 1 for text in labels)
    if not (are_numbers and symbols.is_file()):
        return label
    table = TableFile(symbols, source.encoding, fields=2)
    phones = dict(zip(table.cells(1), table.text(0).texts(), strict=True))
    return label.renamed(lambda number: phones.get(number, number))


def _find_stretches(
    name: Column, time: Array, names: list[str], stretches: Table, data: DataFolder
) -> tuple[Array, Array]:
    """Each label's row of `stretches`, or -1 if its speaker is in doubt; and what to add to its times.

    A label belongs to the utterance that it names. If it names a recording, it belongs to the utterance in
    which its `time` lies.
    """
    row_of = {stretch: row for row, stretch in enumerate(names)}
    rows = np.array([row_of[stretch] for stretch in name.names], int)[name.codes]
    offset = stretches.numbers("start")[rows]
    speaker = stretches.text("speaker").codes
    _, utterances = data.utterances
    turns_of = utterances.text("recording").groups()
    spans = np.column_stack([utterances.numbers("start"), utterances.numbers("end")])
    for recording, labels in name.groups().items():
        is_utterance = row_of[recording] < len(utterances)
        if is_utterance or recording not in turns_of:
            continue
        turns = turns_of[recording]
        labels = labels[np.argsort(time[labels])]
        label_turns = np.full(len(labels), -1)
        has_two_speakers = np.zeros(len(labels), bool)
        for turn, (first, last) in zip(turns, np.searchsorted(time[labels], spans[turns]), strict=True):
            earlier_turns = label_turns[first:last]
            has_two_speakers[first:last] |= (earlier_turns >= 0) & (speaker[earlier_turns] != speaker[turn])
            label_turns[first:last] = turn
        if data.has_audio and len(set(speaker[turns])) == 1:  # labels between turns are that speaker's too
            label_turns[label_turns < 0] = turns[0]
        rows[labels] = np.where(has_two_speakers, -1, label_turns)
        # Without audio, each utterance is a matrix of its own, whose times start at 0.
        offset[labels] = 0 if data.has_audio else -spans[label_turns, 0]
    return rows, offset
