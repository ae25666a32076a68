"""Which tier to use, and whose it is."""

import re
from fnmatch import fnmatchcase
from itertools import chain

import numpy as np

from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.read.corpus import Corpus
from featqual.reading.files import canonical

DEFAULT = "phones"
SYNONYMS = {
    "phones": ("phones", "phone", "phonemes", "phoneme", "mau", "phn", "phon", "ph"),
    "words": ("words", "word", "ort-mau", "ort", "wrd", "wd"),
}
"""What aligners call these tiers, in order of preference and in any letter case."""
# The Montreal Forced Aligner's `anna - phones`, FAVE's `anna - phone`, and ELAN's custom of `ph@anna`.
WITH_SPEAKER = (
    re.compile(rf"(?i)(?P<speaker>.+) - (?P<kind>{'|'.join(chain(*SYNONYMS.values()))})"),
    re.compile(r"(?P<kind>[^@]+)@(?P<speaker>.+)"),
)
NO_MATCH = 100
"""The rank of a tier that is not the wanted one in any spelling."""


def _kind_and_speaker(tier: str) -> tuple[str, str]:
    """`anna - phones` is of the kind `phones`. A name with no speaker in it is its own kind."""
    for form in WITH_SPEAKER:
        if match := form.fullmatch(tier):
            return match["kind"], match["speaker"]
    return tier, ""


def _kind(tier: str) -> str:
    return _kind_and_speaker(tier)[0]


def _rank(tier: str, wanted: str) -> int:
    """How far a tier's name is from the wanted one: the same, in another letter case, or a synonym."""
    kind = _kind(tier)
    if wanted in (tier, kind):
        return -1
    spellings = [wanted.lower(), *SYNONYMS.get(wanted.lower(), ())]
    return spellings.index(kind.lower()) if kind.lower() in spellings else NO_MATCH


def _default_tier(tiers: list[str]) -> str:
    """That of phones, the unnamed one or the only one. Among several others, `DEFAULT`, which then fails."""
    kinds = set(map(_kind, tiers))
    has_phones = any(_rank(tier, DEFAULT) < NO_MATCH for tier in tiers)
    if has_phones or (len({kind.lower() for kind in kinds}) > 1 and "" not in kinds):
        return DEFAULT
    return min(kinds, key=lambda kind: (kind != kind.lower(), kind))


def choose_tier(corpus: Corpus) -> None:
    """Keep the rows on the tier of `--tier`, or else on that of phones, the unnamed one or the only one."""
    typed = corpus.settings.tier
    column, recording = corpus.table.text("tier"), corpus.table.text("recording")
    tiers = list(column.counts())
    name = canonical(typed) if typed else _default_tier(tiers)
    # Files may spell the tier differently, so each gives the nearest that it has.
    rank = np.array([_rank(tier, name) for tier in column.names], np.int8)[column.codes]
    best_rank = np.full(len(recording.names), NO_MATCH - 1, np.int8)
    np.minimum.at(best_rank, recording.codes, rank)
    chosen = rank == best_rank[recording.codes]
    corpus.tier = name
    if not chosen.any():
        chosen = column.where(lambda tier: tier != "" and fnmatchcase(tier, name))
    elif not typed:
        corpus.tier = min(map(_kind, column[chosen].counts()), key=lambda kind: (_rank(kind, name), kind))
    if not chosen.any():
        if tiers == [""]:
            raise InputError(f"--tier {typed}: this corpus has no tiers. Leave the option out.")
        problem = f"There is no tier '{name}'" if typed else f"No tier is called '{DEFAULT}'"
        raise InputError(f"{problem}. Choose with --tier from: {listed(map(repr, tiers), 40)}.")
    lacking = recording.counts().keys() - recording[chosen].counts()
    corpus.list_dropped(sorted(lacking), "has nothing on the tier")
    corpus.keep(chosen)


def tier_speakers(table: Table) -> Column:
    """The speaker that a tier names; or the tier itself, where several share a recording."""
    tier = table.text("tier")
    named = tier.renamed(lambda name: _kind_and_speaker(name)[1])
    shared = len(tier.counts()) > 1 and table.text("audio").kinds_of(tier).max() > 1
    return named.otherwise(tier) if shared else named
