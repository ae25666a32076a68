"""What a reader is given: the corpus's files, and the way from an annotation to its audio."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.reading.audio import SUFFIXES, looks_like_audio
from featqual.reading.files import absolute, below, folders_of, stem, suffix, walk
from featqual.reading.pairing import MORE, NO_AUDIO, Pairing, without_suffix
from featqual.reading.pathindex import PathIndex, endings
from featqual.reading.textfile import TextFile, peek

TimeUnit = Literal["s", "ms", "100ns", "samples"]
MOST_PEEKS = 50
RECIPE_DEPTH = 3


class Source:
    """A corpus on disk. Paths are absolute strings, and folders are listed once, when first needed."""

    def __init__(
        self,
        path: str | Path,
        *,
        audio: str | Path | None = None,
        annotations: str | Path | None = None,
        encoding: str | None = None,
        pattern: str | None = None,
        columns: Mapping[str, str] | None = None,
        frame: Any = None,
    ) -> None:
        self.path = absolute(annotations or path)
        """The folder of annotations, or the one file that the user named."""
        self.is_file = os.path.isfile(self.path)
        self.folder = _folder_of(self.path)
        self.audio_folder = _folder_of(absolute(audio or path))
        self.encoding = encoding
        self.pattern = pattern
        self.columns = dict(columns or {})
        """For each role that `--columns` gives, the column's name."""
        self.frame = frame
        """A DataFrame that stands for a manifest in the folder."""
        self.ignored: set[str] = set()
        """Files that other options name, such as `--metadata`, and so are no annotations."""
        self.chosen = False
        """True once the reader is settled. A file that the user named then counts whatever its suffix."""
        self.needs_audio = True
        """False if the run takes all its features from files."""
        self.time_unit: TimeUnit | None = None
        """A reader sets this where the files themselves tell their unit."""
        self.notes: list[str] = []
        """Sentences for the report."""
        self.unused: dict[str, str] = {}
        """Why each of these audio files gave no segment, as in "has no annotation"."""
        self._audio_given = audio is not None
        self._only_audio = absolute(audio) if audio and os.path.isfile(audio) else None
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._found: dict[tuple[str, str], str] = {}
        self._moved: dict[tuple[str, str], str] = {}

    def files(self, *suffixes: str) -> list[str]:
        """The annotation files with these suffixes, which are given in lower case."""
        if self.is_file:
            return [self.path] if self.chosen or suffix(self.path) in suffixes else []
        return [file for file in self._listed(self.folder, suffixes) if file not in self.ignored]

    def peek(self, file: str) -> str:
        """How a file starts, for telling its format."""
        return peek(file, self.encoding)

    def starts_like(self, files: Iterable[str], form: str) -> bool:
        """Whether any of the first few files has text at its start that this regular expression matches."""
        return any(re.match(form, peek(file)) for file, _ in zip(files, range(MOST_PEEKS), strict=False))

    def files_like(self, form: str, *suffixes: str) -> list[str]:
        """The files with these suffixes that start like this; or the one that the user named."""
        return [file for file in self.files(*suffixes) if self.is_file or re.match(form, peek(file))]

    def with_audio_in(self, folder: str) -> "Source":
        """The source whose audio is in this folder, unless that is not there or the user gave `--audio`."""
        return Source(self.path, audio=folder) if os.path.isdir(folder) and not self._audio_given else self

    def text(self, file: str) -> TextFile:
        return TextFile(file, self.encoding)

    @cached_property
    def audio_files(self) -> list[str]:
        if self._only_audio:
            return [self._only_audio]
        found = self._listed(self.audio_folder, SUFFIXES)
        for ending, files in self._listings[self.audio_folder].items():
            if files and ending not in SUFFIXES and (not ending or looks_like_audio(files[0])):
                reason = "looks like audio, but its extension is not an audio file's"
                self.unused |= dict.fromkeys(filter(looks_like_audio, files), reason)
        return found

    def is_audio(self, path: str) -> bool:
        return suffix(path) in SUFFIXES and os.path.isfile(path)

    def audio_at(self, path: str, file: str) -> str:
        """The audio at a path that `file` gives: relative to `--audio`, to that file or to a folder above."""
        if (path, file) not in self._found:
            self._found[path, file] = self._search(path.strip().replace("\\", "/"), file)
        return self._found[path, file]

    def audio_named(self, name: str) -> str:
        """The audio with this name, in which `_` or `-` may join folders: `bdl_a1` finds `bdl/a1.wav`."""
        if (name, "") not in self._found:
            path = name.replace("\\", "/")
            self._found[name, ""] = self._by_ending(path, "", 1) or self._one(path, [])
        return self._found[name, ""]

    def paired(self, files: list[str]) -> Iterator[tuple[str, str, str]]:
        """For annotations of one recording each: the file, its audio, and the tier in its name, if any.

        They pair by name and by the folders that both sides have: `lab/bdl/a.lab` with `wav/bdl/a.wav`.
        Without audio called `a_words`, `a_words.lab` is the tier `words` of `a.wav`.
        """
        pairing = Pairing(self.audio_files, self.audio_folder, files, self.folder)
        claims: dict[tuple[str, str, str], str] = {}
        for file in files:
            name, tier, found = pairing.candidates(file)
            path = self._one(name, found)
            rival = claims.setdefault((path, tier, suffix(file)), file)
            if rival != file and not MORE.search(stem(file)):
                raise InputError(f"{rival} and {file} both label {path}. Choose one set with --annotations.")
            yield file, path, tier
        if files and not self.is_file:
            used = {os.path.splitext(path)[0] for path, _, _ in claims} | {path for path, _, _ in claims}
            # A recording's twin is a.flac beside a.wav, or a.WAV.wav.
            spare = (path for path in self.audio_files if os.path.splitext(path)[0] not in used)
            self.unused |= dict.fromkeys(spare, "has no annotation")

    def _one(self, name: str, candidates: list[str]) -> str:
        if self._only_audio:
            return self._only_audio
        if not candidates:
            return os.path.join(self.audio_folder, name + NO_AUDIO)
        if len(candidates) == 1:
            return candidates[0]
        if len({os.path.splitext(path)[0] for path in candidates}) > 1:
            named = listed(below(path, self.audio_folder) for path in candidates)
            raise InputError(f"The recording '{name}' could be any of {named}. Narrow it down with --audio.")
        return min(candidates, key=lambda path: SUFFIXES.index(suffix(path)))

    def _search(self, path: str, file: str) -> str:
        folder = self.audio_folder if self._audio_given else os.path.dirname(file)
        if os.path.lexists(direct := os.path.normpath(os.path.join(folder, path))):
            return direct
        # Kaldi and lhotse write paths from a recipe's folder, which holds the data folder.
        is_moved = self._audio_given and folder != os.path.dirname(file)
        above = () if is_moved or "/" not in path else Path(folder).parents[:RECIPE_DEPTH]
        for base in (self.audio_folder, *map(str, above)):
            if os.path.lexists(found := os.path.normpath(os.path.join(base, path))):
                return found
        # A corpus may have moved with its table, but a bare name is too little to tell that by.
        least = 1 if self._audio_given else 2 if re.match(r"/|\w:/", path) else path.count("/") + 1
        return self._by_ending(path.removeprefix("./"), file, least) or direct

    def _by_ending(self, path: str, file: str, least: int) -> str | None:
        """Audio under the path, or at `least` so many of its last names, in any Unicode form and suffix."""
        name = without_suffix(path)
        if candidates := self._index.ending_with(name) or self._by_joined_name.get(name):
            return self._one(name, candidates)
        # The rest must be a whole path below the folder, or slt/a could stand for bdl/a.
        if not (candidates := self._index.at_end_of(name, least)):
            return None
        audio = self._one(name, candidates)
        if (rival := self._moved.setdefault((audio, file), path)) != path:
            raise InputError(f"Both {rival} and {path} lead to {audio}. Give a higher --audio.")
        return audio

    def _name(self, audio: str) -> str:
        return "/".join([*folders_of(audio, self.audio_folder), stem(audio)])

    @cached_property
    def _index(self) -> PathIndex[str]:
        return PathIndex((self._name(audio), audio) for audio in self.audio_files)

    @cached_property
    def _by_joined_name(self) -> dict[str, list[str]]:
        """`bdl/a1.wav` under `bdl_a1` and `bdl-a1`."""
        by_name = defaultdict(list)
        for audio in self.audio_files:
            for ending in endings(self._name(audio)):
                if "/" in ending:
                    by_name[ending.replace("/", "_")].append(audio)
                    by_name[ending.replace("/", "-")].append(audio)
        return by_name

    def _listed(self, folder: str, suffixes: Iterable[str]) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            for file in walk(Path(folder)):
                self._listings[folder][suffix(file)].append(file)
        return sorted(file for each in suffixes for file in self._listings[folder][each])


def _folder_of(path: str) -> str:
    return os.path.dirname(path) if os.path.isfile(path) else path
