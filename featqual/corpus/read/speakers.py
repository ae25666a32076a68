"""Who speaks: from the pattern, the annotations, the tiers, a known layout or the folders, in that order."""

import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from featqual.components.arrays import Array
from featqual.components.errors import InputError, suggest
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.read.columns import typed_column
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import split_names
from featqual.corpus.read.spellings import (
    groups_alike,
    loose,
    loose_unless_letter,
    quoted_groups,
    whole_number,
    with_whole_numbers,
)
from featqual.corpus.read.tiers import tier_speakers
from featqual.reading.names import (
    AUDIO_FOLDER,
    SET_FOLDER,
    layout_fields,
    layouts_giving,
)

FOLDERS = "the folders' names"
TIERS = "the tiers' names"
FROM_PATTERN = "the pattern"
"""Three of the places that speakers may come from, as reports name them."""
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
SITTING = re.compile(
    r"(?i)(?:sess?(?:ion)?|day|week|visit|take|trial|run|rep|part|block|batch|chapter|dis[ck]|cd)[ _-]?\d+"
    r"|\d{4}-\d\d-\d\d"
)
"""A folder that is called after an occasion, and not after a person."""


def find_speakers(corpus: Corpus, source: str, *, is_typed: bool) -> None:
    """Fill the column `speaker`, and note where from. `source` gave those that the table has already.

    `is_typed` if `--columns` named those. Then no other source adds to them, and their spellings count.
    """
    sources = _sources(corpus, source)
    if is_typed:
        sources = {source: sources[source]}
    speaker = Column.full(len(corpus.table))
    used = []
    for name, column in sources.items():
        unknown = ~speaker.where(bool)
        # Where it gives known speakers another name, it would make two people of one.
        other_names = column[~unknown].counts().keys() - speaker.names
        newly_known = unknown & column.where(bool) & ~column.among(other_names)
        if newly_known.any():
            if name == FOLDERS:
                _refuse_doubtful_folders(corpus, column, newly_known)
            elif name == TIERS and FOLDERS in sources:
                _refuse_doubtful_tiers(corpus, column, sources[FOLDERS])
            speaker = speaker.replaced(newly_known, column)
            used.append(name)
    corpus.speaker_source = " and ".join(used)
    corpus.update(speaker=with_whole_numbers(_merge_spellings(speaker, corpus, is_typed=is_typed)))


def possible_speakers(corpus: Corpus) -> set[str]:
    """Each `person` that some source names, before it is settled which source counts."""
    columns = list(_sources(replace(corpus), "").values())
    if typed := typed_column(corpus.table, corpus.settings.roles.get("speaker", "speaker")):
        columns.append(corpus.table.text(typed))
    return {person(name) for column in columns for name in column.counts() if name}


def _sources(corpus: Corpus, source: str) -> dict[str, Column]:
    """The speakers according to each source, the best first. A known layout gives the corpus items too."""
    table = corpus.table
    sources = {source: table.text("speaker")}
    if corpus.has_times:
        sources[TIERS] = tier_speakers(table)
    for name, column in sources.items():
        speakers = list(column.counts())
        if name != FROM_PATTERN and len(speakers) == 1 and NOBODY.fullmatch(speakers[0]):
            sources[name] = Column.full(len(table))
    for layout in _layouts(corpus):
        sources[f"the {layout} layout"] = _layout_column(layout, "speaker", corpus.paths)
        items = _layout_column(layout, "item", corpus.paths).renamed(str.upper)
        corpus.update(item=corpus.table.text("item").otherwise(items))
    if corpus.settings.corpus_reader.speakers_from_folders:
        sources[FOLDERS] = _speaker_folders(corpus)
    return sources


def _layouts(corpus: Corpus) -> list[str]:
    paths = [path for path in corpus.paths.counts() if not corpus.is_lost(path)]
    return layouts_giving("speaker", paths[:: len(paths) // 50 + 1])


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
    """A speaker's name as it is compared: `loose`, and without the mark of another speed."""
    return loose(CHANGED_SPEED.sub("", name))


def _merge_spellings(speaker: Column, corpus: Corpus, *, is_typed: bool) -> Column:
    """One person under two names would be tested against their own voice. The commonest name stays.

    Copies always join their originals. Names that are alike but stay apart get a caution.
    """
    has_chapters = "LibriSpeech" in _layouts(corpus)

    def likely(name: str) -> str:
        return loose(CHAPTER.sub(r"\1", name) if has_chapters else name)

    key: Callable[[str], str] = loose
    if is_typed:
        key = whole_number
    elif corpus.speaker_source == FROM_PATTERN:
        key = loose_unless_letter
    if has_chapters and not is_typed:
        speaker = speaker.renamed(lambda name: CHAPTER.sub(r"\1", name))
    without_speed = {name: CHANGED_SPEED.sub("", name) or name for name in speaker.commonest()}
    known = set(without_speed.values())
    first_spellings: dict[str, str] = {}
    merged = {}
    for name, spelling in without_speed.items():
        if AUGMENTED.sub("", spelling) in known:
            spelling = AUGMENTED.sub("", spelling)
        merged[name] = first_spellings.setdefault(key(spelling), spelling)
    if changed := [f"{name} is {kept}" for name, kept in sorted(merged.items()) if name != kept]:
        corpus.notes.append(f"Names that stand for one speaker were merged: {listed(changed, 4)}.")
    if groups := groups_alike(sorted(first_spellings.values()), likely):
        corpus.cautions.append(
            f"Speakers whose names are alike were taken for different people: {quoted_groups(groups)}. "
            "If they are one person, errors are too low: give them one name."
        )
    return speaker.renamed(lambda name: merged.get(name, name))


def _refuse_doubtful_folders(corpus: Corpus, folders: Column, rows: Array) -> None:
    """Taking chapters or sittings for speakers would make errors far too low."""
    folders, recordings = folders[rows], corpus.table.text("recording")[rows]
    deep = recordings[folders.where(lambda names: "/" in names)].counts()
    if name := next((name for name in deep if not corpus.is_lost(name)), None):
        example = "/".join(["{speaker}", *["*"] * name.count("/")])
        raise InputError(
            f"{name} lies {name.count('/')} folders deep in {corpus.folder}, so its speaker is not known. "
            f"Say where it is in the path, as in --pattern '{example}'. Taking chapters or sittings for "
            "speakers would make errors far too low."
        )
    names = folders.counts()
    if len(names) > 1 and all(map(SITTING.fullmatch, names)):
        raise InputError(
            f"The folders {listed(names, 3)} of {corpus.folder} look like sittings, so the speakers are not "
            "known. Say where they are in the path, as in --pattern '{speaker}_*', or --pattern "
            "'{speaker}/*' if each folder is one person. If nothing names them, give --columns speaker=none."
        )


def _refuse_doubtful_tiers(corpus: Corpus, speaker: Column, folders: Column) -> None:
    """Tiers of one name in every folder may be takes or kinds of sound, and the folders the people."""
    names, tiers = folders.counts(), speaker.counts()
    are_bare_tiers = tiers.keys() <= set(corpus.table.text("tier").names)
    are_in_every_folder = speaker.kinds_of(folders).sum() == len(tiers) * len(names)
    if are_bare_tiers and are_in_every_folder and len(names) > 1 and not all(map(SITTING.fullmatch, names)):
        raise InputError(
            f"Either the tiers {listed(tiers, 3)} or the folders {listed(names, 3)} may be the speakers. "
            "Give --columns speaker=tier, or say where they are in the path, as in --pattern '{speaker}/*'."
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
        matches = matches or [speaker for speaker in speakers if speaker == whole_number(name)]
        if not matches:
            raise InputError(f"{option}: there is no speaker '{name}'. {suggest(name, speakers)}")
        matching += matches
    return matching
