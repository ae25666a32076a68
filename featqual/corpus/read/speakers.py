"""Who speaks: from the pattern, the annotations, the tiers, a known layout or the folders, in that order."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial

from featqual.components.errors import InputError, suggest
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import names
from featqual.corpus.read.tiers import tier_speakers
from featqual.reading.names import AUDIO_FOLDER, SET_FOLDER

FOLDERS = "the folders' names"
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
# Matched against the ends of whole paths, so that any part of such a corpus is known too.
LAYOUTS = {
    "TIMIT": r"(?i)/dr[1-8]/(?P<speaker>[mf][a-z]{3}\d)/(?P<item>\w+)\.[^/]+$",
    "LibriSpeech": r"/(?P<speaker>\d+)/(\d+)/(?P=speaker)[-_]\2[-_][\d_]+\.[^/]+$",
    "CMU ARCTIC": r"/cmu_us_(?P<speaker>\w+)_arctic/wav/(?P<item>\w+)\.[^/]+$",
    "Speech Commands": r"/(?P<speaker>[^/_]+)_nohash_\d+\.\w+$",
    "Buckeye": r"/(?P<speaker>s[0-4]\d)0\d[ab]\.wav$",
}


def find_speakers(corpus: Corpus, source: str) -> None:
    """`source` gave those that the table has. A known layout gives items too."""
    reader = corpus.settings.corpus_reader
    path, recording, given = map(corpus.table.text, ("audio", "recording", "speaker"))
    offers = {source: given, "the tiers' names": tier_speakers(corpus.table)}
    for name, offer in offers.items():
        if name != "the pattern" and len(held := offer.counts()) == 1 and any(map(NOBODY.fullmatch, held)):
            offers[name] = Column.full(len(offer))
    paths = [each for each in path.counts() if not corpus.is_lost(each)]
    some = paths[:: len(paths) // 50 + 1]
    for layout, form in LAYOUTS.items():
        if 2 * sum(bool(_in_layout(form, "speaker", each)) for each in some) > len(some):
            offers[f"the {layout} layout"] = path.renamed(partial(_in_layout, form, "speaker"))
            if layout == "LibriSpeech":
                offers[source] = offers[source].renamed(partial(CHAPTER.sub, r"\1"))
            items = path.renamed(partial(_in_layout, form, "item")).renamed(str.upper)
            corpus.update(item=corpus.table.text("item").otherwise(items))
    if reader.speakers_from_folders:
        offers[FOLDERS] = _folders(corpus, recording)
    speaker, sources = Column.full(len(given)), []
    for source, offer in offers.items():
        if (learnt := offer.where(bool) & ~speaker.where(bool)).any():
            if source == FOLDERS:
                _refuse_deep_folders(corpus, recording[learnt & offer.where(lambda name: "/" in name)])
            speaker = speaker.otherwise(offer)
            sources.append(source)
    corpus.update(speaker=_one_name_each(speaker, corpus))
    corpus.speaker_source = " and ".join(sources)


def _folders(corpus: Corpus, recording: Column) -> Column:
    """Each path's folders, without those like `wav` or `train`. The latter become the column `set`."""

    def only(test: Callable[[str], object], folders: Column) -> Column:
        return folders.renamed(lambda path: "/".join(filter(test, path.split("/"))))

    folders = only(lambda name: not AUDIO_FOLDER.fullmatch(name), recording.renamed(posixpath.dirname))
    sets = only(_is_set, folders)
    if not sets.where(re.compile("(?i)train|test").search).any():  # Val alone may be a person
        return folders
    corpus.update(set=corpus.table.text("set").otherwise(sets))
    return only(lambda name: not _is_set(name), folders)


def _is_set(folder: str) -> bool:
    """`test3` is as likely the third person who was tested."""
    return bool(SET_FOLDER.fullmatch(folder)) and not re.fullmatch(r"(?i)test[_ -]?\d+", folder)


def person(name: str) -> str:
    """What two spellings of one name share: letter case, separators and a number's zeros aside."""
    name = unicodedata.normalize("NFKC", CHANGED_SPEED.sub("", name)).casefold()
    return re.sub(r"(?<=.)[\s_.-]+", " ", re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", name)).strip() or name


def _one_name_each(speaker: Column, corpus: Corpus) -> Column:
    """One person under two names would be tested against their own voice. The commonest name stays."""
    names = {name: CHANGED_SPEED.sub("", name) or name for name in speaker.commonest()}
    plain = set(names.values())
    names = {
        name: bare if (bare := AUGMENTED.sub("", short)) in plain else short for name, short in names.items()
    }
    usual: dict[str, str] = {}
    names = {name: usual.setdefault(person(short), short) for name, short in names.items()}
    if changed := [f"{name} is {kept}" for name, kept in sorted(names.items()) if name != kept]:
        corpus.notes.append(f"Names that stand for one speaker were merged: {listed(changed, 4)}.")
    return speaker.renamed(lambda name: names.get(name, name))


def _in_layout(form: str, field: str, path: str) -> str:
    found = re.search(form, path.replace(os.sep, "/"))
    return found.groupdict().get(field, "") if found else ""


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
    settings, speaker, path = corpus.settings, *map(corpus.table.text, ("speaker", "audio"))
    if speakers := speaker.known()[0]:
        # Audio that was not found stays in, to be reported as missing.
        corpus.drop(~speaker.where(bool) & ~path.where(corpus.is_lost), "has no speaker")
    for option, typed in {
        "--speakers": settings.speakers,
        "--exclude-speakers": settings.exclude_speakers,
    }.items():
        if typed and not speakers:
            raise InputError(f"{option}: this corpus names no speakers. Give them with --pattern.")
        matched: list[str] = []
        for name in names(typed, speakers):
            found = [name] if name in speakers else [each for each in speakers if fnmatchcase(each, name)]
            if not found:
                raise InputError(f"{option}: there is no speaker '{name}'. {suggest(name, speakers)}")
            matched += found
        if typed:
            named = corpus.table.text("speaker").among(matched)
            corpus.keep(named if option == "--speakers" else ~named, "speaker not chosen")
