"""Which tier to use, and whose it is."""

import re
from fnmatch import fnmatchcase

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
PERSONAL = (
    re.compile(rf"(?i)(?P<speaker>.+) - (?P<kind>{'|'.join(sum(SYNONYMS.values(), ()))})"),
    re.compile(r"(?P<kind>[^@]+)@(?P<speaker>.+)"),
)
UNWANTED = 100


def _part(tier: str, part: str) -> str:
    found = next(filter(None, (form.fullmatch(tier) for form in PERSONAL)), None)
    return found[part] if found else tier if part == "kind" else ""


def _rank(tier: str, wanted: str) -> int:
    """How far a tier's name is from the wanted one."""
    kind, names = _part(tier, "kind"), [wanted.lower(), *SYNONYMS.get(wanted.lower(), ())]
    return -1 if wanted in (tier, kind) else names.index(kind.lower()) if kind.lower() in names else UNWANTED


def choose_tier(corpus: Corpus) -> None:
    """Keep the wanted tier, or else that of phones, the unnamed one or the only one."""
    wanted, column, recording = corpus.settings.tier, *map(corpus.table.text, ("tier", "recording"))
    tiers = list(column.counts())
    kinds = {_part(tier, "kind") for tier in tiers}
    has_phones = any(_rank(tier, DEFAULT) < UNWANTED for tier in tiers)
    usual = min(kinds, key=lambda kind: (kind != kind.lower(), kind))
    if has_phones or (len({kind.lower() for kind in kinds}) > 1 and "" not in kinds):
        usual = DEFAULT
    name = canonical(wanted) if wanted else usual
    # Files may spell the tier differently, so each gives the nearest that it has.
    rank = np.array([_rank(tier, name) for tier in column.names], np.int8)[column.codes]
    nearest = np.full(len(recording.names), UNWANTED - 1, np.int8)
    np.minimum.at(nearest, recording.codes, rank)
    chosen = rank == nearest[recording.codes]
    corpus.tier = name
    if not chosen.any():
        chosen = column.where(lambda tier: tier and fnmatchcase(tier, name))
    elif not wanted:
        used = (_part(tier, "kind") for tier in column[chosen].counts())
        corpus.tier = min(used, key=lambda kind: (_rank(kind, name), kind))
    if not chosen.any():
        if tiers == [""]:
            raise InputError(f"--tier {wanted}: this corpus has no tiers. Leave the option out.")
        problem = f"There is no tier '{name}'" if wanted else f"No tier is called '{DEFAULT}'"
        raise InputError(f"{problem}. Choose with --tier from: {listed(map(repr, tiers), 40)}.")
    lacking = recording.counts().keys() - recording[chosen].counts()
    corpus.list_dropped(sorted(lacking), "has nothing on the tier")
    corpus.keep(chosen)


def tier_speakers(table: Table) -> Column:
    """The speaker that a tier names; or the tier itself, where several share a recording."""
    tier = table.text("tier")
    named = tier.renamed(lambda name: _part(name, "speaker"))
    shared = len(tier.counts()) > 1 and table.text("audio").kinds_of(tier).max() > 1
    return named.otherwise(tier) if shared else named
