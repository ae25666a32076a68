"""Who speaks: from the pattern, the annotations, the tiers, a known layout or the folders, in that order."""

import os
import re
import unicodedata
from fnmatch import fnmatchcase
from functools import partial

from featqual.components.errors import InputError, suggest
from featqual.components.table import Column
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import names
from featqual.corpus.read.tiers import tier_speakers
from featqual.reading.source import NO_AUDIO

FOLDERS = "the folders' names"
# Matched against the ends of whole paths, so that any part of such a corpus is known too.
LAYOUTS = {
    "TIMIT": r"(?i)/dr[1-8]/(?P<speaker>[mf][a-z]{3}\d)/(?P<item>\w+)\.[^/]+$",
    "LibriSpeech": r"/(?P<speaker>\d+)/(\d+)/(?P=speaker)-\2-\d+\.[^/]+$",
    "CMU ARCTIC": r"/cmu_us_(?P<speaker>\w+)_arctic/wav/(?P<item>\w+)\.wav$",
    "Buckeye": r"/(?P<speaker>s[0-4]\d)0\d[ab]\.wav$",
}


def find_speakers(corpus: Corpus) -> None:
    """A known layout gives items too."""
    reader = corpus.settings.corpus_reader
    path, recording, given = map(corpus.table.text, ("audio", "recording", "speaker"))
    by_pattern = "{speaker}" in (corpus.settings.pattern or "").lower()
    if not by_pattern:
        _refuse_lookalikes(given.names, reader.speaker_source)
    offers = {"the pattern" if by_pattern else reader.speaker_source: given}
    offers["the tiers' names"] = tier_speakers(corpus.table)
    found = [each for each in path.counts() if not each.endswith(NO_AUDIO)]
    for layout, form in LAYOUTS.items():
        if found and all(_in_layout(form, "speaker", each) for each in found):
            offers[f"the {layout} layout"] = path.renamed(partial(_in_layout, form, "speaker"))
            items = path.renamed(partial(_in_layout, form, "item")).renamed(str.upper)
            corpus.update(item=corpus.table.text("item").otherwise(items))
    if reader.speakers_from_folders:
        offers[FOLDERS] = recording.renamed(lambda name: name.rpartition("/")[0])
    speaker, sources = given.renamed(lambda name: ""), []
    for source, offer in offers.items():
        if (learnt := offer.where(bool) & ~speaker.where(bool)).any():
            if source == FOLDERS:
                _refuse_deep_folders(corpus, recording[learnt])
            speaker = speaker.otherwise(offer)
            sources.append(source)
    corpus.update(speaker=speaker)
    corpus.speaker_source = " and ".join(sources)


def _refuse_lookalikes(speakers: list[str], source: str) -> None:
    """One person under two spellings would be tested against their own voice."""
    seen: dict[str, str] = {}
    for name in filter(None, speakers):
        if (
            other := seen.setdefault(unicodedata.normalize("NFKC", name).casefold().strip("."), name)
        ) != name:
            raise InputError(
                f"The speakers '{other}' and '{name}' (from {source}) look like one person. Spell them "
                "alike, or make them differ by more than letter case."
            )


def _in_layout(form: str, field: str, path: str) -> str:
    found = re.search(form, path.replace(os.sep, "/"))
    return found.groupdict().get(field, "") if found else ""


def _refuse_deep_folders(corpus: Corpus, recordings: Column) -> None:
    deep = (name for name in recordings.counts() if name.count("/") > 1 and not name.endswith(NO_AUDIO))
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
        corpus.drop(
            ~speaker.where(bool) & ~path.where(lambda each: each.endswith(NO_AUDIO)), "has no speaker"
        )
    for option, typed in (
        ("--speakers", settings.speakers),
        ("--exclude-speakers", settings.exclude_speakers),
    ):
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
