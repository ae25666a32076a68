"""lhotse's manifests, read as the JSON that they are, since lhotse itself needs torch."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from featqual.reading import CorpusReader, Segment, Source, TextFile
from featqual_formats.commands import REFUSAL, decoded_file
from featqual_formats.rows import own_name

Record = dict[str, Any]
Channels = dict[int, tuple[str, int]]
"""For each channel of a recording: its file, and which of that file's channels it is."""
# A cut holds the other two, so it is looked for first.
KINDS = {"cuts": '"supervisions"', "recordings": '"sources"', "supervisions": '"recording_id"'}
TIERS = {"phone": "phones", "word": "words"}


@dataclass(frozen=True)
class Lhotse(CorpusReader):
    """lhotse's recordings and supervisions, or cuts. The tiers are text, and each kind of alignment."""

    name = "lhotse"
    speaker_source = "the supervisions"
    speakers_from_folders = False

    def recognises(self, source: Source) -> bool:
        return bool(_manifests(source).keys() & {"cuts", "supervisions"})

    def read(self, source: Source) -> Iterator[Segment]:
        manifests = _manifests(source)
        if source.is_file and "cuts" not in manifests:
            manifests = _manifests(Source(source.folder)) | {"supervisions": [source.path]}
        if "supervisions" not in manifests:
            yield from _each(manifests.get("cuts", ()), source, _of_cut)
            return
        recordings: dict[str, Channels] = {}
        yield from _each(manifests.get("recordings", ()), source, partial(_add_recording, recordings))
        yield from _each(manifests["supervisions"], source, partial(_of_supervision, recordings))


def _manifests(source: Source) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in source.files(".jsonl", ".json", ".gz"):
        if source.is_file or (
            os.path.dirname(path) == source.folder and re.search(r"\.jsonl?(\.gz)?$", path)
        ):
            start = source.peek(path)
            if '"id"' in start and (kind := next((kind for kind in KINDS if KINDS[kind] in start), None)):
                found.setdefault(kind, []).append(path)
    return found


def from_records(
    file: TextFile, read: Callable[[Record], Iterable[Segment]], way_out: str
) -> Iterator[Segment]:
    """Refuses JSON that lacks what `read` looks up in it."""
    for line, value in file.records():
        try:
            for record in value if isinstance(value, list) else [value]:
                yield from read(record)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            problem = f"there is no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise file.refusal(line, f"{problem}. {way_out}") from error


def _each(paths: Iterable[str], source: Source, read: Callable[..., Iterable[Segment]]) -> Iterator[Segment]:
    way_out = "Only plain lhotse manifests of audio files can be read."
    for path in paths:
        yield from from_records(source.text(path), partial(read, source, path), way_out)


def _of_cut(source: Source, path: str, cut: Record) -> Iterator[Segment]:
    if "recording" not in cut:
        raise ValueError(f"this {cut.get('type', 'cut')} has no single recording")
    channels = _channels(cut["recording"], path, source)
    for supervision in cut["supervisions"]:
        yield from _segments(supervision, channels, float(cut["start"]))


def _add_recording(known: dict[str, Channels], source: Source, path: str, recording: Record) -> tuple[()]:
    channels = _channels(recording, path, source)
    if known.setdefault(recording["id"], channels) != channels:
        raise ValueError(f"another recording is called '{recording['id']}' too")
    return ()


def _of_supervision(
    known: dict[str, Channels], source: Source, path: str, record: Record
) -> Iterator[Segment]:
    if (name := record["recording_id"]) not in known:
        known[name] = {side: (source.audio_named(name), side + 1) for side in range(8)}
    return _segments(record, known[name], 0.0)


def _channels(recording: Record, path: str, source: Source) -> Channels:
    if any(transform["name"] != "Resample" for transform in recording.get("transforms") or ()):
        raise ValueError("this recording is perturbed, so its times are not those of its file")
    channels = {}
    for each in recording["sources"]:
        if each["type"] not in ("file", "command"):
            raise ValueError(f"the audio is of type {each['type']}")
        decoded = decoded_file(each["source"]) if each["type"] == "command" else (each["source"], 0)
        if decoded is None:
            raise ValueError(REFUSAL)
        audio, several = source.audio_at(decoded[0], path), len(each["channels"]) > 1
        for place, channel in enumerate(each["channels"], 1):
            channels[channel] = audio, place if several else decoded[1]
    return channels


def _segments(supervision: Record, channels: Channels, offset: float) -> Iterator[Segment]:
    wanted = supervision.get("channel", 0)
    places = [channels[channel] for channel in (wanted if isinstance(wanted, list) else [wanted])]
    if len({audio for audio, _ in places}) != 1:
        raise ValueError("this supervision spans several files")
    audio, channel = places[0][0], places[0][1] if len(places) == 1 else 0
    speaker = "" if supervision.get("speaker") is None else str(supervision["speaker"])
    known = {name: supervision.get(name) for name in ("gender", "language")}
    known |= supervision.get("custom") or {}
    columns = {own_name(key): str(each) for key, each in known.items() if isinstance(each, str | int | float)}
    marks: list[tuple[Any, ...]] = []
    if supervision.get("text") is not None:
        marks = [("text", supervision["text"], offset + float(supervision["start"]), supervision["duration"])]
    # An alignment's times count from the recording's start, even in a cut.
    for kind, items in (supervision.get("alignment") or {}).items():
        for item in items:
            values = (item["symbol"], item["start"], item["duration"]) if isinstance(item, dict) else item[:3]
            marks.append((TIERS.get(kind, kind), *values))
    for tier, label, start, duration in marks:
        end = float(start) + float(duration)
        yield Segment(audio, str(label), float(start), end, speaker, "", tier, channel, columns)
