"""Praat's TextGrids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from featqual.reading import Segment, TextFile
from featqual_formats.labels import LabelFiles

WAY_OUT = "Open it in Praat, and save it as a text file."
VALUE = re.compile(r'(?:[^-"0-9!\[]+|\[\d*\]|!.*)*+("[^"]*(?:""[^"]*)*+"(?!\S)|".*"|\S*)')
"""Praat reads only numbers and quoted texts. All else is a comment, so its long and short forms are one."""
WIDTHS = {'"IntervalTier"': 3, '"TextTier"': 2}
"""How many values an entry of each kind of tier has."""


@dataclass(frozen=True)
class TextGrid(LabelFiles):
    """Praat TextGrids, long or short, as the Montreal Forced Aligner writes them too."""

    name = "textgrid"
    suffixes = (".textgrid",)

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        if "ooTextFile" not in file.text[:100]:
            raise file.refusal(1, f"this is not a TextGrid in text form. {WAY_OUT}")
        try:
            yield from _intervals(list(filter(None, VALUE.findall(file.text))), audio)
        except (ValueError, IndexError) as error:
            raise file.refusal(
                1, f"the TextGrid that starts here is damaged or cut off. {WAY_OUT}"
            ) from error


def _intervals(values: list[str], audio: str) -> Iterator[Segment]:
    """Scripts often declare too few tiers or intervals, which is harmless. With too many, some are lost."""
    firsts, names = [place for place, value in enumerate(values) if value in WIDTHS], [""]
    if len(firsts) < int(values[firsts[0] - 1]):
        raise ValueError
    for number, (first, last) in enumerate(pairwise([*firsts, len(values)]), 1):
        kind, name, _, _, count, *entries = values[first:last]
        if len(entries) < WIDTHS[kind] * int(count) or (entries and not entries[-1].endswith('"')):
            raise ValueError
        if WIDTHS[kind] == 3:  # a point marks no stretch of audio
            # Praat lets tiers share a name, or have none; --tier must still tell them apart.
            name = name[1:-1].replace('""', '"')
            names.append(name := f"{name}#{number}" if name in names else name)
            for start, end, text in zip(entries[::3], entries[1::3], entries[2::3], strict=True):
                start = "0" if start[0] == "-" else start
                yield Segment(audio, text[1:-1].replace('""', '"'), float(start), float(end), "", "", name)
