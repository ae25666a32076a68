"""lhotse's manifests, read as the JSON that they are, since lhotse itself needs torch."""

import math
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from featqual.reading import CorpusReader, Segment, Source
from featqual_formats.bases import json_records, refusing_bad_record, unreserved
from featqual_formats.commands import REFUSAL, decoded_file

Record = dict[str, Any]
Channels = dict[int, tuple[str, int]]
"""For each channel of a recording: its file, and which of that file's channels it is."""
KEY_OF_KIND = {"cuts": '"supervisions"', "recordings": '"sources"', "supervisions": '"recording_id"'}
"""What tells each kind of manifest. A cut holds the other two, so it is looked for first."""
WAY_OUT = "Only plain lhotse manifests of audio files can be read."
TIERS = {"phone": "phones", "word": "words"}


@dataclass(frozen=True)
class Lhotse(CorpusReader):
    """lhotse's recordings and supervisions, or cuts. The tiers are text, and each kind of alignment."""

    name = "lhotse"
    speaker_source = "the supervisions"
    speakers_from_folders = False
    may_hold_text = True

    def recognises(self, source: Source) -> bool:
        return bool(_manifests(source).keys() & {"cuts", "supervisions"})

    def read(self, source: Source) -> Iterator[Segment]:
        manifests = _manifests(source)
        if source.is_file and "cuts" not in manifests:
            manifests = _manifests(Source(source.folder)) | {"supervisions": [source.path]}
        if "supervisions" in manifests:
            recordings = _read_recordings(manifests.get("recordings", []), source)
            yield from _read_supervisions(manifests["supervisions"], recordings, source)
        else:
            yield from _read_cuts(manifests.get("cuts", []), source)

    def names(self, source: Source, paths: Collection[str]) -> Iterator[Segment]:
        wanted = set(paths)
        for file in map(source.text, _manifests(source).get("cuts", [])):
            for line, cut in json_records(file):
                with refusing_bad_record(file, line, WAY_OUT):
                    yield from (name for name in _cut_names(cut, file.path, source) if name.audio in wanted)


def _manifests(source: Source) -> dict[str, list[str]]:
    """The manifests at the top of the folder, by kind."""
    manifests: dict[str, list[str]] = {}
    for path in source.files(".jsonl", ".json", ".gz"):
        is_json_at_top = os.path.dirname(path) == source.folder and re.search(r"\.jsonl?(\.gz)?$", path)
        if source.is_file or is_json_at_top:
            start = source.peek(path)
            kinds = [kind for kind, key in KEY_OF_KIND.items() if key in start]
            if kinds and '"id"' in start:
                manifests.setdefault(kinds[0], []).append(path)
    return manifests


def _read_cuts(paths: list[str], source: Source) -> Iterator[Segment]:
    for file in map(source.text, paths):
        for line, cut in json_records(file):
            with refusing_bad_record(file, line, WAY_OUT):
                channels = _cut_channels(cut, file.path, source)
                for supervision in cut["supervisions"]:
                    yield from _segments(supervision, channels, float(cut["start"]))


def _cut_channels(cut: Record, manifest: str, source: Source) -> Channels:
    if "recording" in cut:
        return _channels(cut["recording"], manifest, source)
    if "features" in cut:
        return _channels_by_name(cut["features"]["recording_id"], source)
    raise ValueError(f"this {cut.get('type', 'cut')} has no single recording")


def _cut_names(cut: Record, manifest: str, source: Source) -> Iterator[Segment]:
    """The cut's own name, and its recording's."""
    if "features" not in cut and "recording" not in cut:
        return
    channels, numbers = _cut_channels(cut, manifest, source), cut.get("channel", 0)
    audio, channel = (channels[numbers[0]][0], 0) if isinstance(numbers, list) else channels[numbers]
    recording = cut.get("recording") or {"id": cut["features"]["recording_id"]}
    start, end = float(cut["start"]), float(cut["start"]) + float(cut.get("duration", math.inf))
    yield Segment(
        audio,
        cut["id"],
        start,
        math.inf if end >= recording.get("duration", math.inf) else end,
        channel=channel,
    )
    yield Segment(audio, recording["id"])


def _channels_by_name(name: str, source: Source) -> Channels:
    """Those of a recording that no manifest describes: it is the audio file of that name."""
    return {channel: (source.audio_named(name), channel + 1) for channel in range(8)}


def _read_recordings(paths: list[str], source: Source) -> dict[str, Channels]:
    recordings: dict[str, Channels] = {}
    for file in map(source.text, paths):
        for line, recording in json_records(file):
            with refusing_bad_record(file, line, WAY_OUT):
                channels = _channels(recording, file.path, source)
                if recordings.setdefault(recording["id"], channels) != channels:
                    raise ValueError(f"another recording is called '{recording['id']}' too")
    return recordings


def _read_supervisions(
    paths: list[str], recordings: dict[str, Channels], source: Source
) -> Iterator[Segment]:
    for file in map(source.text, paths):
        for line, supervision in json_records(file):
            with refusing_bad_record(file, line, WAY_OUT):
                name = supervision["recording_id"]
                if name not in recordings:
                    recordings[name] = _channels_by_name(name, source)
                yield from _segments(supervision, recordings[name], 0.0)


def _channels(recording: Record, manifest: str, source: Source) -> Channels:
    if any(transform["name"] != "Resample" for transform in recording.get("transforms") or ()):
        raise ValueError("this recording is perturbed, so its times are not those of its file")
    channels = {}
    for entry in recording["sources"]:
        if entry["type"] not in ("file", "command"):
            raise ValueError(f"the audio is of type {entry['type']}")
        decoded = decoded_file(entry["source"]) if entry["type"] == "command" else (entry["source"], 0)
        if decoded is None:
            raise ValueError(REFUSAL)
        path, picked_channel = decoded
        audio = source.audio_at(path, manifest)
        for number, channel in enumerate(entry["channels"], 1):
            channels[channel] = audio, number if len(entry["channels"]) > 1 else picked_channel
    return channels


def _segments(supervision: Record, channels: Channels, offset: float) -> Iterator[Segment]:
    """Its text and its alignments. `offset` is where its cut starts, in seconds."""
    numbers = supervision.get("channel", 0)
    tracks = [channels[number] for number in (numbers if isinstance(numbers, list) else [numbers])]
    if len({audio for audio, _ in tracks}) != 1:
        raise ValueError("this supervision spans several files")
    audio, channel = tracks[0]
    if len(tracks) > 1:
        channel = 0
    speaker = "" if supervision.get("speaker") is None else str(supervision["speaker"])
    facts = {name: supervision.get(name) for name in ("gender", "language")}
    facts |= supervision.get("custom") or {}
    columns = {
        unreserved(name): str(fact) for name, fact in facts.items() if isinstance(fact, str | int | float)
    }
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
        yield Segment(
            audio, str(label), float(start), end, speaker, tier=tier, channel=channel, columns=columns
        )
