"""Audio without annotations."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from featqual import InputError, listed
from featqual.reading import SET_FOLDER, CorpusReader, Segment, Source, TableFile
from featqual_formats.rows import Rows, unknown_roles

# Corpora that are known by the ends of their paths.
LAYOUTS = {
    "Speech Commands": r"/(?P<label>[^/]+)/[^/]+_nohash_\d+\.\w+$",
    "ESC-50": r"/(?P<fold>[1-5])-(?P<origin>\d+)-[A-Z]-(?P<label>\d+)\.\w+$",
    "ESC-10": r"/(?P<label>[^/]+)/(?P<fold>[1-5])-(?P<origin>\d+)-[A-Z]\.\w+$",
    "UrbanSound8K": r"/fold(?P<fold>\d+)/(?P<origin>\d+)-(?P<label>\d)-\d+-\d+\.\w+$",
}
NO_CLASS = re.compile(r"/_(?:background_noise|silence|unknown)_/")
ABOUT = re.compile(r"(?i)readme|licen[cs]e|copying|attribution|credits|(?:md5|sha\d*|check)sums|.*_list\.txt")
"""Files that name recordings, and label none."""
TEXTS = ("", ".txt", ".lab", ".json", ".lst", ".list", ".dat", ".gz", ".xml", ".yaml", ".yml")
TEXTS_OF_SPEECH = (".srt", ".vtt", ".stm", ".rttm", ".trn", ".trs", ".cha")


@dataclass(frozen=True)
class Folder(CorpusReader):
    """One instance per audio file, labelled by --pattern, or else by its folder: {label}/FILE."""

    name = "folder"
    speakers_from_folders = False

    def defaults(self, source: Source) -> Mapping[str, object]:
        known = "" if _labelled_otherwise(source) else _known_layout(source)
        return {"split": "fold"} if "<fold>" in known and "speaker" not in source.columns else {}

    def read(self, source: Source) -> Iterator[Segment]:
        if not source.audio_files:
            odd = "".join(f" {path} {reason}." for path, reason in list(source.unused.items())[:1])
            raise InputError(
                f"There is no audio in {source.audio_folder}.{odd} Give a folder of WAV, FLAC, MP3 or other "
                "audio files, or a manifest."
            )
        if _labelled_otherwise(source):
            return (Segment(path, "") for path in source.audio_files)
        if known := _known_layout(source):
            return _by_layout(source, known)
        _refuse_unread_labels(source)
        return _by_folder(source)


def _labelled_otherwise(source: Source) -> bool:
    return bool(re.search(r"(?i)\{label[}:]", source.pattern or "")) or "label" in source.columns


def _known_layout(source: Source) -> str:
    """That of most files, so that a stray one does not hide it."""
    files = source.audio_files[:: len(source.audio_files) // 50 + 1]
    paths = list(filterfalse(NO_CLASS.search, map(_slashed, files)))
    counts = {form: sum(bool(re.search(form, path)) for path in paths) for form in LAYOUTS.values()}
    return next((form for form, count in counts.items() if 2 * count > len(paths)), "")


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def _by_layout(source: Source, form: str) -> Iterator[Segment]:
    sets = {  # Speech Commands lists its official sets
        name: Path(file).name.removesuffix("_list.txt")
        for file in source.files(".txt")
        if file.endswith("_list.txt")
        for _, name in source.text(file).lines()
    }
    for path in source.audio_files:
        found = re.search(form, _slashed(path))
        if not found or NO_CLASS.search(_slashed(path)):
            source.unused[path] = "is not in a class's folder, or not named as the others are"
            continue
        columns = found.groupdict() | ({"set": sets.get(found[0][1:], "training")} if sets else {})
        yield Segment(path, columns.pop("label"), columns=columns)


def _refuse_unread_labels(source: Source) -> None:
    """Folders are as often speakers or days as classes, so no table may lie unread beside them."""
    places = (os.path.splitext(path)[0].rsplit(os.sep, 2)[-2:] for path in source.audio_files)
    folders = {name: folder for folder, name in places}
    way_out = "If the folders are the classes, give --pattern '{label}/*'."
    for path in source.files(*{*TableFile.SUFFIXES, *TEXTS, *TEXTS_OF_SPEECH}):
        name, suffix = os.path.splitext(os.path.basename(path))
        text = source.peek(path).strip()
        if "\0" in text and suffix.lower() not in TableFile.SUFFIXES:
            continue
        if name in folders:
            # Neither features nor a transcript that agrees with the folder says anything new.
            if text.lower() != folders[name].lower() and re.search(r"[^\W\d_eE]", text.rpartition("\n")[2]):
                raise InputError(
                    f"{path} may hold the labels of its recording, but not in a form that featqual knows. If "
                    f"it is a table, name its label, start and end with --columns. {way_out}"
                )
        elif text and not ABOUT.match(name + suffix):
            names_audio = not folders.keys().isdisjoint(re.split(r"[\s\"',;:=<>|/\\.]+", text))
            if suffix.lower() not in TEXTS or names_audio:
                more = " With that, --metadata joins such a table's other columns."
                raise InputError(f"{_why_unread(path, source)} {way_out}{more}")


def _why_unread(path: str, source: Source) -> InputError:
    try:
        return unknown_roles(Rows(path, source))
    except InputError as error:
        return error


def _by_folder(source: Source) -> Iterator[Segment]:
    top = os.path.join(source.audio_folder, "")
    places = {path: tuple(path.removeprefix(top).split(os.sep)[:-1]) for path in source.audio_files}
    classes = _classes(set(places.values()) - {()}, source)
    for path, folders in places.items():
        if not folders and classes:
            source.unused[path] = "is not in a class's folder"
        elif folders not in classes or "{speaker}/" in (source.pattern or "").lower():
            example = path.removeprefix(top)
            form = "{speaker}/{label}/{take}" if folders else "{label}_{speaker}_{take}"
            raise InputError(
                f"{source.audio_folder} has no annotations that featqual recognises, and nothing says what "
                f"the label of {example} is. Say where label and speaker sit in the path, as in "
                f"--pattern '{form}{Path(path).suffix}', or where the labels are with --annotations."
            )
        else:
            label, part = classes[folders]
            yield Segment(path, label, columns={"set": part} if part else {})


def _classes(places: set[tuple[str, ...]], source: Source) -> dict[tuple[str, ...], tuple[str, str]]:
    """The label and the set of each folder that is LABEL, SET/LABEL or LABEL/SET."""
    classes: dict[tuple[str, ...], tuple[str, str]] = {}
    way_out = "Say where the label is with --pattern, or give a table of paths and labels."
    is_one_tree = len({folders[:-2] for folders in places}) == 1
    for folders in places:
        sets = [name for name in folders[-2:] if SET_FOLDER.fullmatch(name)]
        if len(folders) == 1:
            classes[folders] = folders[0], ""
        elif sets and is_one_tree:
            classes[folders] = folders[-2] if folders[-1] == sets[0] else folders[-1], sets[0]
    labels, parts = ({each[place] for each in classes.values()} for place in (0, 1))
    named = sorted(filter(SET_FOLDER.fullmatch, labels))
    if len(named) > 1 or (named and (len(labels) == 1 or named[0].lower().startswith(("train", "test")))):
        raise InputError(
            f"{source.audio_folder} has no labels: {listed(named)} would be parts of a corpus, and not "
            f"classes. {way_out}"
        )
    if len(parts) > 1 and len(labels) == len(classes):
        raise InputError(
            f"The folders in {listed(sorted(filter(None, parts)))} of {source.audio_folder} share no name, "
            f"so they are more likely speakers than classes. {way_out}"
        )
    return classes
