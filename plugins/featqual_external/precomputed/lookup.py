"""Which stored features belong to which recording. It refuses to guess."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from featqual import InputError, Recording, listed
from featqual_external.precomputed.sources import Source, deeper, named

MOST_LISTED = 5
EXTENSION = re.compile(r"\.[a-z]\w{1,3}$", re.I)
"""Not any suffix, since a recording with no audio has a bare name, which may hold dots."""


class Stretch(NamedTuple):
    """A recording, or one of its utterances, with its features."""

    source: Source
    name: str
    start: float
    end: float
    """Infinite where there is no audio to tell."""
    bare: bool = False
    """Whether it was found by the audio file's name alone."""


def stretches(root: Path, recording: Recording) -> list[Stretch]:
    """The features of the whole recording, or else of each utterance, in order. Empty if there are none."""
    own = [
        Stretch(source, name, start, min(end, recording.duration))
        for name, start, end in recording.names
        if (source := _only(named(root, name), name))
    ]
    utterances = {name for name, start, end in recording.names if start > 0 or end < recording.duration}
    if whole := [each for each in own if each.name not in utterances]:
        return whole[:1]
    if own:
        if missing := utterances - {each.name for each in own}:
            raise InputError(
                f"{root} has no features for the utterances {listed(sorted(missing), MOST_LISTED)}. "
                "Make them, or run utils/fix_data_dir.sh."
            )
        return sorted(own, key=lambda each: (each.start, each.end))
    path = recording.relative_path
    paths = [str(path), EXTENSION.sub("", str(path))]
    names = dict.fromkeys([*paths, *(PurePosixPath(each).name for each in paths)])
    for find, name in [*((named, name) for name in names), *((deeper, name) for name in paths)]:
        if source := _only(find(root, name), recording.id):
            return [Stretch(source, recording.id, 0.0, recording.duration, name not in paths)]
    return []


def _only(found: list[Source], owner: str) -> Source | None:
    if len(found) > 1:
        raise InputError(f"Both {found[0]} and {found[1]} could belong to {owner}. Keep one.")
    return found[0] if found else None


def all_stretches(root: Path, recordings: Sequence[Recording]) -> list[Stretch]:
    """Refuses a recording that has no features, and features that two recordings could claim."""
    namesakes = Counter(PurePosixPath(recording.id).stem for recording in recordings)
    found: dict[Source, Stretch] = {}
    missing = []
    for recording in recordings:
        own = stretches(root, recording)
        if not own:
            missing.append(recording.id)
        for each in own:
            if each.source in found or (each.bare and namesakes[PurePosixPath(recording.id).stem] > 1):
                raise InputError(
                    f"{each.source} could belong to {recording.id} or to another recording of that name. "
                    f"Store each one's features under its whole path, as in {recording.id}.npy."
                )
            found[each.source] = each
    if missing:
        raise InputError(
            f"{root} has no features for {listed(missing, MOST_LISTED + 1)}. Store each under its "
            "recording's path or bare name, as .npy, .npz, .pt, .mat, .htk, .h5 or .csv, or in an archive."
        )
    return list(found.values())
