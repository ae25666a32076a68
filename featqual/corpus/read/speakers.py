"""Who speaks: from the pattern, the annotations, the tiers, a known layout or the folders, in that order."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from featqual.components.errors import InputError, suggest
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import split_names
from featqual.corpus.read.tiers import tier_speakers
from featqual.reading.names import AUDIO_FOLDER, SET_FOLDER, layout_fields, layouts_giving

FOLDERS = "the folders' names"
FROM_PATTERN = "the pattern"
"""Two of the places that speakers may come from, as reports name them."""
CHANGED_SPEED = re.compile(r"^(?:(?:sp|tp|vp)\d+\.\d+[-_])+|(?:[-_](?:sp|tp|vp)\d+\.\d+)+$")
"""How Kaldi, ESPnet and lhotse mark a copy at another speed, tempo or volume."""
AUGMENTED = re.compile(
    r"^(?:sp1|rev\d*|reverb|noise|music|babble)[-_]|[-_](?:rvb|rev\d+|reverb|noise|music|babble)$"
)
"""Kaldi's other copies. These are ordinary words, so they count only beside the name without them."""
NOBODY = re.compile(r"(?i)speaker(?:[ _]?0*[01])?|dummy|unknown|global")
"""What tools call the speaker of every file, when they are told of none."""
CHAPTER = re.compile(r"^(\d+)[-_]\d+$")
"""SpeechBrain takes each chapter of LibriSpeech for a speaker."""


def find_speakers(corpus: Corpus, source: str) -> None:
    """Fill the column `speaker`, and note where from. `source` gave those that the table has already.

    A known layout gives items too.
    """
    table = corpus.table
    candidates = {source: table.text("speaker"), "the tiers' names": tier_speakers(table)}
    for name, column in candidates.items():
        speakers = list(column.counts())
        if name != FROM_PATTERN and len(speakers) == 1 and NOBODY.fullmatch(speakers[0]):
            candidates[name] = Column.full(len(table))
    paths = [path for path in table.text("audio").counts() if not corpus.is_lost(path)]
    for layout in layouts_giving("speaker", paths[:: len(paths) // 50 + 1]):
        candidates[f"the {layout} layout"] = _layout_column(layout, "speaker", table.text("audio"))
        if layout == "LibriSpeech":
            candidates[source] = candidates[source].renamed(lambda name: CHAPTER.sub(r"\1", name))
        items = _layout_column(layout, "item", table.text("audio")).renamed(str.upper)
        corpus.update(item=corpus.table.text("item").otherwise(items))
    if corpus.settings.corpus_reader.speakers_from_folders:
        candidates[FOLDERS] = _speaker_folders(corpus)
    speaker = Column.full(len(table))
    sources = []
    for name, column in candidates.items():
        newly_known = column.where(bool) & ~speaker.where(bool)
        if newly_known.any():
            if name == FOLDERS:
                is_deep = column.where(lambda folders: "/" in folders)
                _refuse_deep_folders(corpus, table.text("recording")[newly_known & is_deep])
            speaker = speaker.otherwise(column)
            sources.append(name)
    corpus.update(speaker=_merge_spellings(speaker, corpus))
    corpus.speaker_source = " and ".join(sources)


def _layout_column(layout: str, field: str, paths: Column) -> Column:
    return paths.renamed(lambda path: layout_fields(layout, path).get(field, ""))


def _speaker_folders(corpus: Corpus) -> Column:
    """Each path's folders, without those like `wav` or `train`. The latter become the column `set`."""

    def only(test: Callable[[str], object], folders: Column) -> Column:
        return folders.renamed(lambda path: "/".join(filter(test, path.split("/"))))

    folders = corpus.table.text("recording").renamed(posixpath.dirname)
    folders = only(lambda name: not AUDIO_FOLDER.fullmatch(name), folders)
    sets = only(_is_set, folders)
    # `val` can be a name, so it counts as a set only beside `train` or `test`.
    if not sets.where(re.compile("(?i)train|test").search).any():
        return folders
    corpus.update(set=corpus.table.text("set").otherwise(sets))
    return only(lambda name: not _is_set(name), folders)


def _is_set(folder: str) -> bool:
    """`test3` is as likely the third person who was tested."""
    return bool(SET_FOLDER.fullmatch(folder)) and not re.fullmatch(r"(?i)test[_ -]?\d+", folder)


def person(name: str) -> str:
    """A speaker's name as it is compared: letter case, separators and a number's zeros do not count."""
    name = unicodedata.normalize("NFKC", CHANGED_SPEED.sub("", name)).casefold()
    without_zeros = re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", name)
    return re.sub(r"(?<=.)[\s_.-]+", " ", without_zeros).strip() or name


def _merge_spellings(speaker: Column, corpus: Corpus) -> Column:
    """One person under two names would be tested against their own voice. The commonest name stays."""
    without_speed = {name: CHANGED_SPEED.sub("", name) or name for name in speaker.commonest()}
    known = set(without_speed.values())
    first_spellings: dict[str, str] = {}
    merged = {}
    for name, spelling in without_speed.items():
        if AUGMENTED.sub("", spelling) in known:
            spelling = AUGMENTED.sub("", spelling)
        merged[name] = first_spellings.setdefault(person(spelling), spelling)
    if changed := [f"{name} is {kept}" for name, kept in sorted(merged.items()) if name != kept]:
        corpus.notes.append(f"Names that stand for one speaker were merged: {listed(changed, 4)}.")
    return speaker.renamed(lambda name: merged.get(name, name))


def _refuse_deep_folders(corpus: Corpus, recordings: Column) -> None:
    deep = (name for name in recordings.counts() if not corpus.is_lost(name))
    if name := next(deep, None):
        example = "/".join(["{speaker}", *["*"] * name.count("/")])
        raise InputError(
            f"{name} lies {name.count('/')} folders deep in {corpus.folder}, so its speaker is not known. "
            f"Say where it is in the path, as in --pattern '{example}'. Taking chapters or sittings for "
            "speakers would make errors far too low."
        )


def choose_speakers(corpus: Corpus) -> None:
    """Keep the chosen speakers' rows. Either all of them have a speaker, or none has."""
    settings = corpus.settings
    speaker = corpus.table.text("speaker")
    speakers, _ = speaker.known()
    if speakers:
        # Audio that was not found stays in, to be reported as missing.
        is_lost = corpus.table.text("audio").where(corpus.is_lost)
        corpus.drop(~speaker.where(bool) & ~is_lost, "has no speaker")
    if settings.speakers:
        chosen = _matching_speakers("--speakers", settings.speakers, speakers)
        corpus.keep(corpus.table.text("speaker").among(chosen), "speaker not chosen")
    if settings.exclude_speakers:
        excluded = _matching_speakers("--exclude-speakers", settings.exclude_speakers, speakers)
        corpus.keep(~corpus.table.text("speaker").among(excluded), "speaker not chosen")


def _matching_speakers(option: str, typed: Iterable[str], speakers: list[str]) -> list[str]:
    """The speakers that an option's names or globs stand for."""
    if not speakers:
        raise InputError(f"{option}: this corpus names no speakers. Give them with --pattern.")
    matching = []
    for name in split_names(typed, speakers):
        matches = (
            [name] if name in speakers else [speaker for speaker in speakers if fnmatchcase(speaker, name)]
        )
        if not matches:
            raise InputError(f"{option}: there is no speaker '{name}'. {suggest(name, speakers)}")
        matching += matches
    return matching
