"""Praat's TextGrids."""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from featqual import InputError
from featqual.reading import ALIGNED_INDEX, Segment, Source, TextFile
from featqual_formats.bases import LabelFiles, json_records, refusing_bad_record, with_edges
from featqual_formats.praat_binary import is_binary, text_values

WAY_OUT = "Open it in Praat, and save it as a text file."
VALUE = re.compile(r'(?:[^-"0-9!\[]+|\[\d*\]|!.*)*+("[^"]*(?:""[^"]*)*+"(?!\S)|".*"|\S*)')
"""Praat reads only numbers and quoted texts. All else is a comment, so its long and short forms are one."""
VALUES_PER_ENTRY = {'"IntervalTier"': 3, '"TextTier"': 2}


@dataclass(frozen=True)
class TextGrid(LabelFiles):
    """Praat TextGrids, long, short or binary, as the Montreal Forced Aligner writes them too."""

    name = "textgrid"
    suffixes = (".textgrid",)
    may_hold_text = True

    def read(self, source: Source) -> Iterator[Segment]:
        index = dict(_index_entries(source))
        for path, audio, tier in source.paired(self.files(source)):
            known = index.get(path)
            # The audio may have moved since it was aligned, so that which is found by its name comes first.
            if known and not source.is_audio(audio) and source.is_audio(known.audio):
                audio = known.audio
            for each in (
                _binary(path, audio) if is_binary(path) else self.segments(source.text(path), audio, tier)
            ):
                if known:
                    each = known._replace(
                        audio=audio, label=each.label, start=each.start, end=each.end, tier=each.tier
                    )
                yield each

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        if "ooTextFile" not in file.text[:100]:
            raise file.refusal(1, f"this is not a TextGrid in text form. {WAY_OUT}")
        try:
            yield from _intervals(list(filter(None, VALUE.findall(file.text))), audio)
        except (ValueError, IndexError) as error:
            raise file.refusal(
                1, f"the TextGrid that starts here is damaged or cut off. {WAY_OUT}"
            ) from error


def _binary(path: str, audio: str) -> list[Segment]:
    try:
        return list(_intervals(list(text_values(path)), audio))
    except (ValueError, LookupError, struct.error) as error:
        raise InputError(f"{path} is a binary file of Praat's, but no whole TextGrid. {WAY_OUT}") from error


def _index_entries(source: Source) -> Iterator[tuple[str, Segment]]:
    """Each TextGrid that `featqual align` wrote here, with what holds for all its segments."""
    path = os.path.join(source.folder, ALIGNED_INDEX)
    if not os.path.isfile(path):
        return
    file = source.text(path)
    for line, entry in json_records(file):
        with refusing_bad_record(file, line, "Align again, or delete this file."):
            columns = dict(entry["columns"])
            roles = {role: columns.pop(role, "") for role in ("speaker", "item")}
            audio = os.path.normpath(os.path.join(os.path.realpath(source.folder), entry["audio"]))
            known = Segment(audio, "", channel=int(entry["channel"]), columns=columns, **roles)
            yield os.path.normpath(os.path.join(source.folder, entry["textgrid"])), known


def _intervals(values: list[str], audio: str) -> Iterator[Segment]:
    """Scripts often declare too few tiers or intervals, which is harmless. With too many, some are lost."""
    tier_starts = [index for index, value in enumerate(values) if value in VALUES_PER_ENTRY]
    declared_tiers = int(values[tier_starts[0] - 1])
    if len(tier_starts) < declared_tiers:
        raise ValueError
    taken_names = {""}
    for number, (first, last) in enumerate(pairwise([*tier_starts, len(values)]), 1):
        kind, name, xmin, xmax, count, *entries = values[first:last]
        if len(entries) < VALUES_PER_ENTRY[kind] * int(count) or (entries and not entries[-1].endswith('"')):
            raise ValueError
        if kind == '"TextTier"':  # a point marks no stretch of audio
            continue
        tier = _unquoted(name)
        if tier in taken_names:  # Praat lets tiers share a name, or have none; --tier must tell them apart
            tier = f"{tier}#{number}"
        taken_names.add(tier)
        segments = [
            Segment(audio, _unquoted(text), float(start) + 0.0, float(end), tier=tier)  # -0 becomes 0
            for start, end, text in zip(entries[::3], entries[1::3], entries[2::3], strict=True)
        ]
        yield from with_edges(segments, float(xmin), float(xmax))


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"')
