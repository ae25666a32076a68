"""An alignment as Praat's TextGrids, one for each recording, and an index of what else is known of those."""

import json
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from featqual.cache.atomic import refuse_shared_paths
from featqual.components.arrays import Array
from featqual.components.table import Column
from featqual.corpus.read.columns import STANDARD, visible_columns
from featqual.corpus.transcripts.marks import Marks
from featqual.corpus.transcripts.script import ROW, Script
from featqual.corpus.transcripts.stage import item_column, word_column

Interval = tuple[float, float, str]


def textgrid_paths(script: Script) -> dict[str, Path]:
    """By recording: its path below the recordings' common folder, with the extension replaced."""
    names = sorted({*script.table.text("recording").counts(), *script.left_out})
    common = posixpath.commonpath([posixpath.dirname(name) for name in names])
    paths = {
        name: Path(posixpath.relpath(name, common or ".")).with_suffix(".TextGrid")
        for name in script.table.text("recording").counts()
    }
    refuse_shared_paths(paths)
    return paths


def textgrids(script: Script, marks: Marks) -> Iterator[tuple[str, str]]:
    """Each aligned recording, with the text of its TextGrid. Several speakers have tiers of their own."""
    table, rows = script.table, marks.rows.repeat(marks.sizes)
    words, symbols = word_column(script, marks), Column.of(script.symbols, marks.symbol)
    starts_word = np.zeros(len(rows), bool)
    starts_word[marks.word_starts] = True
    for name, places in table.text("recording")[rows].groups().items():
        duration = table.numbers("file_duration")[rows[places[0]]]
        speakers = table.text("speaker")[rows[places]].groups()
        tiers = {}
        for speaker, own in speakers.items():
            chosen = places[own]
            start, end = marks.start[chosen], marks.end[chosen]
            firsts = np.flatnonzero(starts_word[chosen])
            prefix = f"{speaker} - " if len(speakers) > 1 else ""
            word_ends = np.maximum.reduceat(end, firsts)
            tiers[f"{prefix}words"] = _intervals(start[firsts], word_ends, words[chosen[firsts]], duration)
            tiers[prefix + script.speller.tier] = _intervals(start, end, symbols[chosen], duration)
        yield name, "\n".join([*_lines(tiers, duration), ""])


def _intervals(start: Array, end: Array, label: Column, duration: float) -> list[Interval]:
    """In order and with the gaps filled, as Praat needs them. Where utterances overlap, the earlier wins."""
    intervals: list[Interval] = []
    latest = 0.0
    spans = np.round([start, end], 6).clip(0, duration).tolist()
    for first, last, text in sorted(zip(*spans, label.texts(), strict=True)):
        if first > latest:
            intervals.append((latest, first, ""))
        if last > max(first, latest):
            intervals.append((max(first, latest), last, text))
        latest = max(latest, last)
    return [*intervals, (latest, duration, "")] if latest < duration else intervals


def _lines(tiers: dict[str, list[Interval]], duration: float) -> Iterator[str]:
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n'
    yield f"xmin = 0\nxmax = {duration}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:"
    for tier, (name, intervals) in enumerate(tiers.items(), 1):
        yield f'    item [{tier}]:\n        class = "IntervalTier"\n        name = {_quoted(name)}'
        yield f"        xmin = 0\n        xmax = {duration}\n        intervals: size = {len(intervals)}"
        for number, (start, end, text) in enumerate(intervals, 1):
            yield f"        intervals [{number}]:\n            xmin = {start}\n            xmax = {end}"
            yield f"            text = {_quoted(text)}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def index_lines(script: Script, paths: dict[str, Path], folder: Path) -> Iterator[str]:
    """For each TextGrid, a line of JSON: its audio and channel, and the columns that hold for all of it."""
    table = script.table.with_columns(item=item_column(script))
    own = [name for name in visible_columns(table) if name not in (*STANDARD, "tier", "channel", ROW)]
    columns = {name: table.text(name) for name in ("speaker", "item", *own)}
    for name, rows in table.text("recording").groups().items():
        if name in paths:
            values = {heading: set(column[rows].texts()) for heading, column in columns.items()}
            entry = {
                "textgrid": paths[name].as_posix(),
                "audio": os.path.relpath(table.text("audio")[rows].texts()[0], folder.resolve()),
                "channel": int(table.numbers("channel")[rows[0]]),
                "columns": {heading: texts.pop() for heading, texts in values.items() if len(texts) == 1},
            }
            yield json.dumps(entry) + "\n"
