"""Who speaks: from the pattern, the annotations, the tiers, a known layout or the folders, in that order."""

import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

import numpy as np

from featqual.components.errors import InputError, suggest
from featqual.components.table import Column
from featqual.corpus.labels import names
from featqual.corpus.ledger import Ledger
from featqual.corpus.pattern import Pattern
from featqual.corpus.settings import Settings
from featqual.corpus.table import Table
from featqual.corpus.tiers import tier_speakers
from featqual.reading.reader import CorpusReader
from featqual.reading.source import NO_AUDIO

# Matched against the ends of whole paths, so that any part of such a corpus is known too.
LAYOUTS = {
    "TIMIT": r"(?i)/dr[1-8]/(?P<speaker>[mf][a-z]{3}\d)/(?P<item>\w+)\.[^/]+$",
    "LibriSpeech": r"/(?P<speaker>\d+)/(\d+)/(?P=speaker)-\2-\d+\.[^/]+$",
    "CMU ARCTIC": r"/cmu_us_(?P<speaker>\w+)_arctic/wav/(?P<item>\w+)\.wav$",
    "Buckeye": r"/(?P<speaker>s[0-4]\d)0\d[ab]\.wav$",
}


def find_speakers(
    table: Table, reader: CorpusReader, pattern: Pattern | None, ledger: Ledger
) -> tuple[Table, str]:
    """The table with its speakers, and where they came from. A known layout gives items too."""
    sources = []
    speaker = Column([""], np.zeros(len(table), np.int32))

    def learn(source: str, column: Column) -> None:
        nonlocal speaker
        if (column.where(bool) & ~speaker.where(bool)).any():
            speaker = speaker.otherwise(column)
            sources.append(source)

    learn("the pattern" if pattern and "speaker" in pattern.fields else reader.speaker_source, table.speaker)
    if not (pattern and "speaker" in pattern.fields):
        _refuse_lookalikes(speaker.names, reader.speaker_source)
    learn("the tiers' names", tier_speakers(table))
    paths = [path for path in table.audio.counts() if not path.endswith(NO_AUDIO)]
    for layout, form in LAYOUTS.items():
        if paths and all(_in_layout(form, "speaker", path) for path in paths):
            learn(f"the {layout} layout", table.audio.renamed(partial(_in_layout, form, "speaker")))
            items = table.audio.renamed(partial(_in_layout, form, "item")).renamed(str.upper)
            table = replace(table, item=table.item.otherwise(items))
    nameless = ~speaker.where(bool)
    if reader.speakers_from_folders and nameless.any():
        _refuse_deep_folders(table.audio[nameless].counts(), ledger)
        learn("the folders' names", table.audio.renamed(lambda path: ledger.name(path).rpartition("/")[0]))
    return replace(table, speaker=speaker), " and ".join(sources)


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


def _refuse_deep_folders(paths: Iterable[str], ledger: Ledger) -> None:
    ids = (ledger.name(path) for path in paths if not path.endswith(NO_AUDIO))
    if deep := next((each for each in ids if each.count("/") > 1), None):
        example = "/".join(["{speaker}", *["*"] * deep.count("/")])
        raise InputError(
            f"{deep} lies {deep.count('/')} folders deep in {ledger.folder}, so its speaker is not known. "
            f"Say where it is in the path, as in --pattern '{example}'. Taking chapters or sittings for "
            "speakers would make errors far too low."
        )


def filter_speakers(table: Table, settings: Settings, ledger: Ledger) -> Table:
    """The chosen speakers' rows. Either all of them have a speaker, or none has."""
    speakers = [name for name in table.speaker.counts() if name]
    if speakers:
        # Audio that was not found stays in, to be reported as missing.
        located = table.audio.where(lambda path: not path.endswith(NO_AUDIO))
        table = ledger.drop(table, located & ~table.speaker.where(bool), "has no speaker")
    for option, typed, wanted in (
        ("--speakers", settings.speakers, True),
        ("--exclude-speakers", settings.exclude_speakers, False),
    ):
        if not typed:
            continue
        if not speakers:
            raise InputError(f"{option}: this corpus names no speakers. Give them with --pattern.")
        matched: set[str] = set()
        for name in names(typed, speakers):
            found = [name] if name in speakers else [each for each in speakers if fnmatchcase(each, name)]
            if not found:
                raise InputError(f"{option}: there is no speaker '{name}'. {suggest(name, speakers)}")
            matched.update(found)
        unwanted = table.speaker.where(matched.__contains__) != wanted
        table = ledger.drop(table, unwanted, "speaker not chosen", listed=False)
    return table
