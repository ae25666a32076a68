"""Which stored features belong to which recording. It refuses to guess."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from featqual import InputError, Recording, listed
from featqual_external.precomputed.location import Location
from featqual_external.precomputed.sources import (
    find_by_ending,
    find_by_name,
    find_cuts,
    find_elsewhere,
    has_cuts,
)
from featqual_external.precomputed.stored import Store

MOST_LISTED = 5
ROUNDING = 0.01
"""Seconds by which a cut of a whole recording may be shorter than it."""
EXTENSION = re.compile(r"\.[a-z]\w{1,3}$", re.I)
"""Not any suffix, since a recording with no audio has a bare name, which may hold dots."""


class Stretch(NamedTuple):
    """A recording, or one of its utterances, with where its features are. Times are in seconds."""

    location: Location
    name: str
    start: float
    end: float
    """Infinite where there is no audio to tell."""
    by_bare_name: bool = False
    """Whether it was found by the audio file's name alone, without its folders."""

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        return self.end - self.start

    def is_all_of(self, recording: Recording) -> bool:
        """Whether it is the whole recording, and not just an utterance in it."""
        return self.start == 0 and self.end == recording.duration


def find_stretches(store: Store, recording: Recording) -> list[Stretch]:
    """The features of the whole recording, or else of each utterance, in order. Empty if there are none."""
    if has_cuts(store):
        return _by_cuts(store, recording)
    return _by_corpus_names(store, recording) or _by_path(store, recording)


def _by_cuts(store: Store, recording: Recording) -> list[Stretch]:
    stretches = []
    for cut in find_cuts(store, (name for name, _, _ in recording.names), recording.path):
        if not recording.channel or cut.channel in (0, recording.channel):
            end = recording.duration if cut.end > recording.duration - ROUNDING else cut.end
            stretches.append(Stretch(cut.location, cut.recording, cut.start, end))
    whole = [stretch for stretch in stretches if stretch.is_all_of(recording)]
    _only([stretch.location for stretch in whole], recording.id)
    return whole or sorted(stretches, key=lambda stretch: (stretch.start, stretch.end))


def _by_corpus_names(store: Store, recording: Recording) -> list[Stretch]:
    """Under the names that the corpus gives the recording and its utterances, as Kaldi does."""
    stretches = []
    for name, start, end in recording.names:
        if location := _only(find_by_name(store, name), name):
            stretches.append(Stretch(location, name, start, min(end, recording.duration)))
    if not stretches:
        return []
    utterances = {name for name, start, end in recording.names if start > 0 or end < recording.duration}
    if whole := [stretch for stretch in stretches if stretch.name not in utterances]:
        return whole[:1]
    if missing := utterances - {stretch.name for stretch in stretches}:
        raise InputError(
            f"{store.root} has no features for the utterances {listed(sorted(missing), MOST_LISTED)}. "
            "Make them, or run utils/fix_data_dir.sh."
        )
    return sorted(stretches, key=lambda stretch: (stretch.start, stretch.end))


def _by_path(store: Store, recording: Recording) -> list[Stretch]:
    """Under the recording's path, or else its bare name, or else its path in some subfolder or list."""
    paths = [str(recording.relative_path), EXTENSION.sub("", str(recording.relative_path))]
    bare_names = [PurePosixPath(path).name for path in paths]
    for find, names in (
        (find_by_name, paths + bare_names),
        (find_by_ending, paths),
        (partial(find_elsewhere, recording.path), bare_names),
    ):
        for name in dict.fromkeys(names):
            if location := _only(find(store, name), recording.id):
                return [Stretch(location, recording.id, 0.0, recording.duration, name not in paths)]
    return []


def _only(locations: list[Location], owner: str) -> Location | None:
    if len(locations) > 1:
        way_out = "Keep one, or name one with path=."
        if locations[0].file == locations[1].file:
            way_out = "Keep one, or choose a group with :key=NAME or :layer=N."
        raise InputError(f"Both {locations[0]} and {locations[1]} could belong to {owner}. {way_out}")
    return locations[0] if locations else None


def find_all_stretches(store: Store, recordings: Sequence[Recording]) -> dict[Stretch, Recording]:
    """Each with its recording. Refuses one that has no features, and features that two could claim."""
    stem_counts = Counter(PurePosixPath(recording.id).stem for recording in recordings)
    claimed: set[Location] = set()
    owners = {}
    missing = []
    for recording in recordings:
        stretches = find_stretches(store, recording)
        if not stretches:
            missing.append(recording.id)
        shares_its_name = stem_counts[PurePosixPath(recording.id).stem] > 1
        for stretch in stretches:
            if stretch.location in claimed or (stretch.by_bare_name and shares_its_name):
                raise InputError(
                    f"{stretch.location} could belong to {recording.id} or to another recording of that "
                    f"name. Store each one's features under its whole path, as in {recording.id}.npy."
                )
            claimed.add(stretch.location)
            owners[stretch] = recording
    if missing:
        raise InputError(
            f"{store.root} has no features for {listed(missing, MOST_LISTED + 1)}. Store each under its "
            "recording's path or bare name, as .npy, .npz, .pt, .mat, .htk, .h5 or .csv. If one file holds "
            "all, name it as path=, with names=LIST if its lines have no names."
        )
    return owners
