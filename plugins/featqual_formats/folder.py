"""Audio without annotations."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from featqual import InputError, listed
from featqual.reading import (
    SET_FOLDER,
    Contents,
    CorpusReader,
    Segment,
    Source,
    layout_fields,
    layouts_giving,
)
from featqual_formats.unread import check_tables_above, refuse_unread_labels

NO_CLASS = re.compile(r"/_(?:background_noise|silence|unknown)_/")
"""Speech Commands' folders that hold no word."""
Folders = tuple[str, ...]


@dataclass(frozen=True)
class Folder(CorpusReader):
    """One instance per audio file, labelled by --pattern, or else by its folder: {label}/FILE."""

    name = "folder"
    speakers_from_folders = False

    def defaults(self, source: Source) -> Mapping[str, object]:
        if _labelled_otherwise(source) or "speaker" in source.columns:
            return {}
        layout = _known_layout(source)
        if layout and any("fold" in layout_fields(layout, path) for path in _some_audio(source)):
            return {"split": "fold"}
        return {}

    def contents(self, source: Source) -> Contents:
        table = self.table(source)
        reason = "is not in a class's folder"
        if _known_layout(source):
            reason += ", or not named as the others are"
        left_out = set(source.audio_files).difference(table.text("audio").names)
        is_by_folder = not (_labelled_otherwise(source) or _known_layout(source))
        cautions = list(check_tables_above(source, table)) if is_by_folder else []
        return Contents(table, unused=dict.fromkeys(left_out, reason), cautions=cautions)

    def read(self, source: Source) -> Iterator[Segment]:
        if not source.audio_files:
            hint = next((f" {path} {reason}." for path, reason in source.unused.items()), "")
            raise InputError(
                f"There is no audio in {source.audio_folder}.{hint} Give a folder of WAV, FLAC, MP3 or other "
                "audio files, or a manifest."
            )
        if _labelled_otherwise(source):
            return (Segment(path, "") for path in source.audio_files)
        if layout := _known_layout(source):
            return _by_layout(source, layout)
        refuse_unread_labels(source)
        return _by_folder(source)


def _labelled_otherwise(source: Source) -> bool:
    return bool(re.search(r"(?i)\{label[}:]", source.pattern or "")) or "label" in source.columns


def _some_audio(source: Source) -> list[str]:
    """Up to 50 files from all over the corpus."""
    step = len(source.audio_files) // 50 + 1
    return [path for path in source.audio_files[::step] if not _has_no_class(path)]


def _has_no_class(path: str) -> bool:
    return bool(NO_CLASS.search(path.replace(os.sep, "/")))


def _known_layout(source: Source) -> str:
    layouts = layouts_giving("label", _some_audio(source))
    return layouts[0] if layouts else ""


def _by_layout(source: Source, layout: str) -> Iterator[Segment]:
    sets: dict[str, str] = {}  # Speech Commands lists its official sets, as LABEL/FILE
    for file in source.files(".txt"):
        if file.endswith("_list.txt"):
            set_name = Path(file).name.removesuffix("_list.txt")
            sets |= {name: set_name for _, name in source.text(file).lines()}
    for path in source.audio_files:
        fields = layout_fields(layout, path)
        if fields and not _has_no_class(path):
            columns = {name: text for name, text in fields.items() if name not in ("label", "speaker")}
            if sets:
                columns["set"] = sets.get("/".join(path.split(os.sep)[-2:]), "training")
            yield Segment(path, fields["label"], columns=columns)


def _by_folder(source: Source) -> Iterator[Segment]:
    top = os.path.join(source.audio_folder, "")
    folders_of = {path: tuple(path.removeprefix(top).split(os.sep)[:-1]) for path in source.audio_files}
    classes = _classes(set(folders_of.values()) - {()}, source)
    for path, folders in folders_of.items():
        if classes and not folders:  # a stray file at the top
            continue
        if folders not in classes or "{speaker}/" in (source.pattern or "").lower():
            example = path.removeprefix(top)
            form = "{speaker}/{label}/{take}" if folders else "{label}_{speaker}_{take}"
            raise InputError(
                f"{source.audio_folder} has no annotations that featqual recognises, and nothing says what "
                f"the label of {example} is. Say where label and speaker sit in the path, as in "
                f"--pattern '{form}{Path(path).suffix}', or where the labels are with --annotations."
            )
        label, set_name = classes[folders]
        yield Segment(path, label, columns={"set": set_name} if set_name else {})


def _classes(all_folders: set[Folders], source: Source) -> dict[Folders, tuple[str, str]]:
    """The label and the set of each folder that is LABEL, SET/LABEL or LABEL/SET."""
    classes: dict[Folders, tuple[str, str]] = {}
    way_out = "Say where the label is with --pattern, or give a table of paths and labels."
    is_one_tree = len({folders[:-2] for folders in all_folders}) == 1
    for folders in all_folders:
        if len(folders) == 1:
            classes[folders] = folders[0], ""
        elif is_one_tree and SET_FOLDER.fullmatch(folders[-2]):
            classes[folders] = folders[-1], folders[-2]
        elif is_one_tree and SET_FOLDER.fullmatch(folders[-1]):
            classes[folders] = folders[-2], folders[-1]
    labels = {label for label, _ in classes.values()}
    sets = {set_name for _, set_name in classes.values()}
    # One class among others may be called `dev` or `val`, but not `train` or `test`.
    like_sets = sorted(filter(SET_FOLDER.fullmatch, labels))
    has_train_or_test = any(name.lower().startswith(("train", "test")) for name in like_sets)
    if len(like_sets) > 1 or has_train_or_test or (like_sets and len(labels) == 1):
        raise InputError(
            f"{source.audio_folder} has no labels: {listed(like_sets)} would be parts of a corpus, and not "
            f"classes. {way_out}"
        )
    if len(sets) > 1 and len(labels) == len(classes):
        raise InputError(
            f"The folders in {listed(sorted(filter(None, sets)))} of {source.audio_folder} share no name, "
            f"so they are more likely speakers than classes. {way_out}"
        )
    return classes
