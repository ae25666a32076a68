"""What a reader is given: the corpus's files, and the way from an annotation to its audio."""

import copy
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.reading.audio import SUFFIXES, looks_like_audio
from featqual.reading.files import absolute, below, folders_of, stem, suffix, walk
from featqual.reading.pairing import NO_AUDIO, RAVEN_ENDING, Pairing, without_suffix
from featqual.reading.pathindex import PathIndex, endings
from featqual.reading.textfile import TextFile, peek

TimeUnit = Literal["s", "ms", "100ns", "samples"]
MAX_PEEKS = 50
"""How many files are looked into, to tell whether any has a format."""
RECIPE_DEPTH = 3
"""How far above a table a recipe's folder may be."""


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Source:
    """A corpus on disk. Paths are absolute strings, and folders are listed once, when first needed.

    A reader cannot change it, and returns what it finds as `Contents`.
    """

    path: str
    """The folder of annotations, or the one file that the user named."""
    is_file: bool
    folder: str
    audio_folder: str
    encoding: str | None
    time_unit: str | None
    time_shift: float | None
    """`--time-unit` and `--time-shift`. The core applies them to all the times that a reader returns."""
    pattern: str | None
    columns: Mapping[str, str]
    """For each role that `--columns` gives, the column's name."""
    frame: Any
    """A DataFrame that stands for a manifest in the folder."""
    ignored: frozenset[str]
    """Files that other options name, such as `--metadata`, and so are no annotations."""
    chosen: bool
    """True once the reader is settled. A file that the user named then counts whatever its suffix."""
    needs_audio: bool
    """False if the run takes all its features from files."""
    unused: dict[str, str]
    """Audio files that `paired` or `audio_files` passed over, and why, as in "has no annotation"."""
    _audio_given: bool
    _only_audio: str | None
    _listings: dict[str, dict[str, list[str]]]
    _audio_by_path: dict[tuple[str, str], str]
    _audio_by_name: dict[str, str]
    _old_paths: dict[tuple[str, str], str]

    def __init__(
        self,
        path: str | Path,
        *,
        audio: str | Path | None = None,
        annotations: str | Path | None = None,
        encoding: str | None = None,
        time_unit: str | None = None,
        time_shift: float | None = None,
        pattern: str | None = None,
        columns: Mapping[str, str] | None = None,
        frame: Any = None,
        ignored: Iterable[str] = (),
    ) -> None:
        annotations = absolute(annotations or path)
        vars(self).update(
            path=annotations,
            is_file=os.path.isfile(annotations),
            folder=_folder_of(annotations),
            audio_folder=_folder_of(absolute(audio or path)),
            encoding=encoding,
            time_unit=time_unit,
            time_shift=time_shift,
            pattern=pattern,
            columns=dict(columns or {}),
            frame=frame,
            ignored=frozenset(ignored) - {annotations},
            chosen=False,
            needs_audio=True,
            unused={},
            _audio_given=audio is not None,
            _only_audio=absolute(audio) if audio and os.path.isfile(audio) else None,
            _listings={},
            _audio_by_path={},
            _audio_by_name={},
            _old_paths={},
        )

    def with_reader_chosen(self) -> Self:
        """The same corpus, for the reader that is to read it."""
        return self._copy_with(chosen=True)

    def with_audio_optional(self) -> Self:
        """The same corpus, for a run that takes all its features from files."""
        return self._copy_with(needs_audio=False)

    def _copy_with(self, **changes: bool) -> Self:
        """The copy shares the folders' listings."""
        source = copy.copy(self)
        vars(source).update(changes)
        return source

    def with_audio_in(self, folder: str) -> "Source":
        """The source whose audio is in this folder, unless that is not there or the user gave `--audio`."""
        return Source(self.path, audio=folder) if os.path.isdir(folder) and not self._audio_given else self

    def files(self, *suffixes: str) -> list[str]:
        """The annotation files with these suffixes, which are given in lower case."""
        if self.is_file:
            return [self.path] if self.chosen or suffix(self.path) in suffixes else []
        return [file for file in self._files_in(self.folder, suffixes) if file not in self.ignored]

    def peek(self, file: str) -> str:
        """How a file starts, for telling its format."""
        return peek(file, self.encoding)

    def starts_like(self, files: Iterable[str], form: str) -> bool:
        """Whether any of the first few files has text at its start that this regular expression matches."""
        return any(re.match(form, peek(file)) for file in itertools.islice(files, MAX_PEEKS))

    def files_like(self, form: str, *suffixes: str) -> list[str]:
        """The files with these suffixes that start like this; or the one that the user named."""
        return [file for file in self.files(*suffixes) if self.is_file or re.match(form, peek(file))]

    def text(self, file: str) -> TextFile:
        """A file's text, in the encoding that the user named."""
        return TextFile(file, self.encoding)

    @cached_property
    def audio_files(self) -> list[str]:
        """Every audio file below `audio_folder`, sorted."""
        if self._only_audio:
            return [self._only_audio]
        audio = self._files_in(self.audio_folder, SUFFIXES)
        for ending, files in self._listings[self.audio_folder].items():
            if files and ending not in SUFFIXES and (not ending or looks_like_audio(files[0])):
                for file in filter(looks_like_audio, files):
                    self.unused[file] = "looks like audio, but its extension is not an audio file's"
        return audio

    def is_audio(self, path: str) -> bool:
        """Whether this file exists, and has the suffix of audio."""
        return suffix(path) in SUFFIXES and os.path.isfile(path)

    def audio_at(self, path: str, file: str) -> str:
        """The audio at a path that `file` gives: relative to `--audio`, to that file or to a folder above."""
        if (path, file) not in self._audio_by_path:
            self._audio_by_path[path, file] = self._find_audio(path.strip().replace("\\", "/"), file)
        return self._audio_by_path[path, file]

    def audio_named(self, name: str) -> str:
        """The audio with this name, in which `_` or `-` may join folders: `bdl_a1` finds `bdl/a1.wav`."""
        if name not in self._audio_by_name:
            path = name.replace("\\", "/")
            self._audio_by_name[name] = self._find_by_ending(path, "", 1) or self._choose_audio(path, [])
        return self._audio_by_name[name]

    def paired(self, files: list[str]) -> Iterator[tuple[str, str, str]]:
        """For annotations of one recording each: the file, its audio, and the tier in its name, if any.

        They pair by name and by the folders that both sides have: `lab/bdl/a.lab` with `wav/bdl/a.wav`.
        Without audio called `a_words`, `a_words.lab` is the tier `words` of `a.wav`.
        """
        pairing = Pairing(self.audio_files, self.audio_folder, files, self.folder)
        first_files: dict[tuple[str, str, str], str] = {}
        for file in files:
            name, tier, candidates = pairing.candidates(file)
            audio = self._choose_audio(name, candidates)
            first = first_files.setdefault((audio, tier, suffix(file)), file)
            if first != file and not RAVEN_ENDING.search(stem(file)):
                raise InputError(f"{first} and {file} both label {audio}. Choose one set with --annotations.")
            yield file, audio, tier
        if files and not self.is_file:
            # A second copy of an annotated recording, as a.flac beside a.wav or a.WAV.wav, is not listed.
            annotated = {audio for audio, _, _ in first_files}
            annotated |= {os.path.splitext(audio)[0] for audio in annotated}
            for audio in self.audio_files:
                if os.path.splitext(audio)[0] not in annotated:
                    self.unused[audio] = "has no annotation"

    def _choose_audio(self, name: str, candidates: list[str]) -> str:
        """Candidates may differ only in their suffix. With none, a path that stands for missing audio."""
        if self._only_audio:
            return self._only_audio
        if not candidates:
            return os.path.join(self.audio_folder, name + NO_AUDIO)
        if len(candidates) == 1:
            return candidates[0]
        if len({os.path.splitext(path)[0] for path in candidates}) > 1:
            names = listed(below(path, self.audio_folder) for path in candidates)
            raise InputError(f"The recording '{name}' could be any of {names}. Narrow it down with --audio.")
        return min(candidates, key=lambda path: SUFFIXES.index(suffix(path)))

    def _find_audio(self, path: str, file: str) -> str:
        folder = self.audio_folder if self._audio_given else os.path.dirname(file)
        expected = os.path.normpath(os.path.join(folder, path))
        if os.path.lexists(expected):
            return expected
        bases = [self.audio_folder]
        if "/" in path and folder == os.path.dirname(file):
            # Kaldi and lhotse write paths from a recipe's folder, which holds the data folder.
            bases += map(str, Path(folder).parents[:RECIPE_DEPTH])
        for base in bases:
            candidate = os.path.normpath(os.path.join(base, path))
            if os.path.lexists(candidate):
                return candidate
        if self._audio_given:
            min_names = 1
        elif re.match(r"/|\w:/", path):
            min_names = 2  # a corpus may have moved with its table, but a bare name is too little to tell
        else:
            min_names = path.count("/") + 1
        return self._find_by_ending(path.removeprefix("./"), file, min_names) or expected

    def _find_by_ending(self, path: str, file: str, min_names: int) -> str | None:
        """The audio that ends like the path, or that is its last `min_names` or more names, in any suffix."""
        name = without_suffix(path)
        if candidates := self._index.ending_with(name) or self._by_joined_name.get(name):
            return self._choose_audio(name, candidates)
        # What is left of the path must be a whole path below the folder, or slt/a could stand for bdl/a.
        candidates = self._index.at_end_of(name, min_names)
        if not candidates:
            return None
        audio = self._choose_audio(name, candidates)
        first_path = self._old_paths.setdefault((audio, file), path)
        if first_path != path:
            raise InputError(f"Both {first_path} and {path} lead to {audio}. Give a higher --audio.")
        return audio

    def _name_of(self, audio: str) -> str:
        return "/".join([*folders_of(audio, self.audio_folder), stem(audio)])

    @cached_property
    def _index(self) -> PathIndex[str]:
        return PathIndex((self._name_of(audio), audio) for audio in self.audio_files)

    @cached_property
    def _by_joined_name(self) -> dict[str, list[str]]:
        """`bdl/a1.wav` under `bdl_a1` and `bdl-a1`."""
        by_name = defaultdict(list)
        for audio in self.audio_files:
            for ending in endings(self._name_of(audio)):
                if "/" in ending:
                    by_name[ending.replace("/", "_")].append(audio)
                    by_name[ending.replace("/", "-")].append(audio)
        return by_name

    def _files_in(self, folder: str, suffixes: Iterable[str]) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            for file in walk(Path(folder)):
                self._listings[folder][suffix(file)].append(file)
        return sorted(file for ending in suffixes for file in self._listings[folder][ending])


def _folder_of(path: str) -> str:
    return os.path.dirname(path) if os.path.isfile(path) else path
