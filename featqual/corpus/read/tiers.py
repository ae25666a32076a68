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
from featqual.reading.names import is_text_name

DEFAULT = "phones"
SYNONYMS = {
    "phones": ("phones", "phone", "phonemes", "phoneme", "mau", "phn", "phon", "ph"),
    "letters": ("letters",),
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


def _has_tier(tiers: list[str], wanted: str) -> bool:
    return any(_rank(tier, wanted) < NO_MATCH for tier in tiers)


def names_aligned_tier(corpus: Corpus) -> bool:
    """Whether `--tier` names one that only alignment would make, from the one tier that there is."""
    typed, tiers = (corpus.settings.tier or "").lower(), list(corpus.table.text("tier").counts())
    return typed in SYNONYMS and len(set(map(_kind, tiers))) == 1 and not _has_tier(tiers, typed)


def _default_tier(tiers: list[str], always_aligns: bool) -> str:
    """That of phones or letters, the unnamed one or the only one. Else one that then fails."""
    kinds = set(map(_kind, tiers))
    if always_aligns and len(kinds) > 1:
        return min(filter(is_text_name, kinds), default="text")
    if found := next((name for name in (DEFAULT, "letters") if _has_tier(tiers, name)), None):
        return found
    if len({kind.lower() for kind in kinds}) > 1 and "" not in kinds:
        return DEFAULT
    return min(kinds, key=lambda kind: (kind != kind.lower(), kind))


def choose_tier(corpus: Corpus) -> None:
    """Keep the rows on the tier of `--tier`, or else on that of phones, the unnamed one or the only one."""
    typed = corpus.settings.tier
    column, recording = corpus.table.text("tier"), corpus.table.text("recording")
    tiers = list(column.counts())
    name = canonical(typed) if typed else _default_tier(tiers, corpus.settings.always_aligns)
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
        problem = f"There is no tier '{name}'" if typed else f"No tier is called '{name}'"
        raise InputError(f"{problem}. Choose with --tier from: {listed(map(repr, tiers), 40)}.")
    lacking = recording.counts().keys() - recording[chosen].counts()
    corpus.list_dropped(sorted(lacking), "has nothing on the tier")
    corpus.keep(chosen)


def named_speakers(table: Table) -> Column:
    """The speaker that each row's tier names, if it does."""
    return table.text("tier").renamed(lambda name: _kind_and_speaker(name)[1])


def tier_speakers(table: Table) -> Column:
    """The speaker that a tier names; or the tier itself, where several share a recording."""
    tier, named = table.text("tier"), named_speakers(table)
    shared = len(tier.counts()) > 1 and table.text("audio").kinds_of(tier).max() > 1
    return named.otherwise(tier) if shared else named
