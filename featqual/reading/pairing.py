"""Which recording an annotation file is about, by its name and its folders."""

import os
import re
from collections import defaultdict

from featqual.reading.audio import SUFFIXES
from featqual.reading.files import canonical, folders_of, stem, suffix

NO_AUDIO = ".(audio)"
"""Ends the path that stands for audio that was not found, which the core then reports as missing."""
RAVEN_ENDING = re.compile(r"(?i)(?:\.[^.]+\.\d+)?\.selections?(?:\.table)?$")
"""What Raven adds to a recording's name. A recording may have several such tables."""
NAME_AND_TIER = re.compile(r"(.+)[._-]([^\W\d_]+)")
Folders = tuple[str, ...]


def without_suffix(path: str) -> str:
    """The path without the suffix of an audio file, or of audio that was not found. Any other stays."""
    ending = suffix(path)
    return canonical(path[: -len(ending)] if ending in (*SUFFIXES, NO_AUDIO) else path)


class Pairing:
    """Pairs the annotation `files` below `folder` with the `audio` files below `audio_folder`.

    Only the names of folders that occur on both sides count: `lab/bdl/a.lab` goes with `wav/bdl/a.wav`.
    """

    def __init__(self, audio: list[str], audio_folder: str, files: list[str], folder: str) -> None:
        self._folder = folder
        audio_folders = {path: folders_of(path, audio_folder) for path in audio}
        self._shared_names = {name for names in audio_folders.values() for name in names}
        self._shared_names &= {name for file in files for name in folders_of(file, folder)}
        self._audio: dict[str, dict[Folders, list[str]]] = defaultdict(lambda: defaultdict(list))
        """By name in lower case, then by shared folders."""
        for path, names in audio_folders.items():
            self._audio[stem(path).lower()][self._shared(names)].append(path)

    def candidates(self, file: str) -> tuple[str, str, list[str]]:
        """The recording's name with its folders, the tier in the file's name, and audio that fits best."""
        folders = folders_of(file, self._folder)
        file_name = RAVEN_ENDING.sub("", stem(file))
        names_and_tiers = [(file_name, ""), (without_suffix(file_name), "")]
        if match := NAME_AND_TIER.fullmatch(file_name):
            names_and_tiers.append((without_suffix(match[1]), match[2]))  # as in a.wav.words.json
        for name, tier in names_and_tiers:
            if paths := self._audio_called(name, self._shared(folders)):
                # The same letter case is preferred, and then the annotation's own folder.
                paths = [path for path in paths if stem(path) == name] or paths
                paths = [path for path in paths if os.path.dirname(path) == os.path.dirname(file)] or paths
                return os.path.join(*folders, name), tier, paths
        return os.path.join(*folders, file_name), "", []

    def _shared(self, folders: list[str]) -> Folders:
        return tuple(name for name in folders if name in self._shared_names)

    def _audio_called(self, name: str, folders: Folders) -> list[str]:
        by_folders = self._audio.get(name.lower(), {})
        if folders in by_folders:
            return by_folders[folders]
        # One side may have more folders, as a LibriSpeech chapter's, that only share a name with the other's.
        paths = []
        for others in by_folders:
            if folders and others and (set(folders) < set(others) or set(others) < set(folders)):
                paths += by_folders[others]
        return paths
