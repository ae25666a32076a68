"""Which recording an annotation file is about, by its name and its folders."""

import os
import re
from collections import defaultdict

from featqual.reading.audio import SUFFIXES
from featqual.reading.files import canonical, folders_of, stem, suffix

NO_AUDIO = ".(audio)"
"""Ends the path that stands for audio that was not found, which the core then reports as missing."""
MORE = re.compile(r"(?i)(?:\.[^.]+\.\d+)?\.selections?(?:\.table)?$")
"""What Raven adds to a recording's name. A recording may have several such tables."""
WITH_TIER = re.compile(r"(.+)[._-]([^\W\d_]+)")


def without_suffix(path: str) -> str:
    """Without that of an audio file, or of audio that was not found."""
    return canonical(path[: -len(suffix(path))] if suffix(path) in (*SUFFIXES, NO_AUDIO) else path)


class Pairing:
    def __init__(self, audio: list[str], audio_folder: str, files: list[str], folder: str) -> None:
        self._folder = folder
        folders = {path: folders_of(path, audio_folder) for path in audio}
        self._common = {name for names in folders.values() for name in names}
        self._common &= {name for file in files for name in folders_of(file, folder)}
        self._places: dict[str, dict[tuple[str, ...], list[str]]] = defaultdict(lambda: defaultdict(list))
        for path, names in folders.items():
            self._places[stem(path).lower()][tuple(filter(self._common.__contains__, names))].append(path)

    def candidates(self, file: str) -> tuple[str, str, list[str]]:
        """The recording's name with its folders, the tier in the file's name, and audio that fits best."""
        folders, whole = folders_of(file, self._folder), MORE.sub("", stem(file))
        place = tuple(filter(self._common.__contains__, folders))
        parts = WITH_TIER.fullmatch(whole)
        for name, tier in [(whole, ""), (without_suffix(whole), ""), *([parts.groups()] if parts else [])]:
            name = without_suffix(name) if tier else name  # as in a.wav.words.json
            if found := self._at(place, name):
                found = [path for path in found if stem(path) == name] or found
                found = [path for path in found if os.path.dirname(path) == os.path.dirname(file)] or found
                return os.path.join(*folders, name), tier, found
        return os.path.join(*folders, whole), "", []

    def _at(self, place: tuple[str, ...], name: str) -> list[str]:
        places = self._places.get(name.lower(), {})
        if place in places:
            return places[place]
        # One side may have more folders, as a LibriSpeech chapter's, that only share a name with the other's.
        nested = (
            each for each in places if each and place and (set(place) < set(each) or set(each) < set(place))
        )
        return [path for each in nested for path in places[each]]
