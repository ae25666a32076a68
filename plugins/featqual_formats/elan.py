"""ELAN's annotation files."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from featqual import InputError
from featqual.reading import CorpusReader, Segment, Source


@dataclass(frozen=True)
class Elan(CorpusReader):
    """ELAN's .eaf files. A tier's participant is its speaker."""

    name = "elan"
    time_unit = "ms"
    may_hold_text = True
    speaker_source = "the tiers' participants"

    def recognises(self, source: Source) -> bool:
        files = source.files(".eaf")
        # DoReCo gives the same annotations as TextGrids too.
        return bool(files) and not (Path(files[0]).name.startswith("doreco_") and source.files(".textgrid"))

    def read(self, source: Source) -> Iterator[Segment]:
        from pympi import Eaf

        for path, same_name, _ in source.paired(source.files(".eaf")):
            try:
                document = Eaf(path, suppress_version_warning=True)
                audio, origin = _audio_and_origin(document, path, same_name, source)
                segments = list(_segments(document, audio, origin))
            except InputError:
                raise
            except Exception as error:  # pympi raises this very class, and whatever a missing attribute does
                line = getattr(error.__context__, "position", (1,))[0]
                raise InputError(
                    f"{path}, line {line}: this is not a whole ELAN file. Open it in ELAN, and save it again."
                ) from error
            yield from segments


def _audio_and_origin(document: Any, path: str, same_name: str, source: Source) -> tuple[str, float]:
    """The audio of the same name, or else the linked audio; and the millisecond in it that is time 0."""
    origins: dict[str, float] = {}
    for medium in document.media_descriptors:
        linked = unquote(medium.get("RELATIVE_MEDIA_URL") or medium.get("MEDIA_URL") or "")
        for link in (linked.removeprefix("file:"), linked.rpartition("/")[2]):
            origins.setdefault(source.audio_at(link, path), float(medium.get("TIME_ORIGIN") or 0))
    audio = next(filter(source.is_audio, [same_name, *origins]), same_name)
    return audio, origins.get(audio, 0.0)


def _segments(document: Any, audio: str, origin: float) -> Iterator[Segment]:
    slots = {slot: math.nan if time is None else time + origin for slot, time in document.timeslots.items()}
    spans: dict[str, tuple[float, float]] = {}
    parents: dict[str, str] = {}
    for aligned, referring, _, _ in document.tiers.values():
        spans |= {key: (slots[start], slots[end]) for key, (start, end, *_) in aligned.items()}
        # The parts of a symbolic subdivision have no times: ELAN only draws them evenly spaced.
        siblings = Counter(parent for parent, *_ in referring.values())
        parents |= {key: parent for key, (parent, *_) in referring.items() if siblings[parent] == 1}
    for tier, (aligned, referring, _, _) in document.tiers.items():
        speaker = _participant(document, tier)
        labels = {key: label for key, (_, _, label, *_) in aligned.items()}
        labels |= {key: label for key, (_, label, *_) in referring.items()}
        for key, label in labels.items():
            ancestor = key
            for _ in document.tiers:  # no chain is longer, unless it is a loop
                ancestor = parents.get(ancestor, ancestor)
            start, end = spans.get(ancestor, (math.nan, math.nan))
            yield Segment(audio, label, start, end, speaker, tier=tier)


def _participant(document: Any, tier: str) -> str:
    """A tier's own, or that of the nearest tier above it."""
    for _ in document.tiers:  # no chain is longer, unless it is a loop
        attributes = document.tiers[tier][2]
        if attributes.get("PARTICIPANT") or attributes.get("PARENT_REF") not in document.tiers:
            return attributes.get("PARTICIPANT") or ""
        tier = attributes["PARENT_REF"]
    return ""
