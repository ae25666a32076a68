"""Which tier to use, and whose it is."""

import re
from fnmatch import fnmatchcase

from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.read.corpus import Corpus
from featqual.reading.files import canonical

DEFAULT = "phones"
# The Montreal Forced Aligner's `anna - phones`, and ELAN's custom of `ph@anna`.
PERSONAL = (
    re.compile(r"(?P<speaker>.+) - (?P<kind>phones|words)"),
    re.compile(r"(?P<kind>[^@]+)@(?P<speaker>.+)"),
)


def _part(tier: str, part: str) -> str:
    found = next(filter(None, (form.fullmatch(tier) for form in PERSONAL)), None)
    return found[part] if found else tier if part == "kind" else ""


def choose_tier(corpus: Corpus) -> None:
    """Keep the wanted tier, or else `phones`, the unnamed one or the only one."""
    wanted, column, recording = corpus.settings.tier, *map(corpus.table.text, ("tier", "recording"))
    tiers = list(column.counts())
    kinds = {_part(tier, "kind") for tier in tiers}
    usual = min(kinds) if len(kinds) == 1 or ("" in kinds and DEFAULT not in kinds) else DEFAULT
    corpus.tier = name = canonical(wanted) if wanted else usual
    chosen = column.among(
        {tier for tier in tiers if name in (tier, _part(tier, "kind"))}
        or {tier for tier in tiers if _part(tier, "kind").lower() == name.lower()}
        or {tier for tier in tiers if tier and fnmatchcase(tier, name)}
    )
    if not chosen.any():
        if tiers == [""]:
            raise InputError(f"--tier {wanted}: this corpus has no tiers. Leave the option out.")
        problem = f"There is no tier '{name}'" if wanted else f"No tier is called '{DEFAULT}'"
        raise InputError(f"{problem}. Choose with --tier from: {listed(map(repr, tiers), 40)}.")
    corpus.list_dropped(
        sorted(recording.counts().keys() - recording[chosen].counts()), "has nothing on the tier"
    )
    corpus.keep(chosen)


def tier_speakers(table: Table) -> Column:
    """The speaker that a tier names; or the tier itself, where several share a recording."""
    tier = table.text("tier")
    named = tier.renamed(lambda name: _part(name, "speaker"))
    shared = len(tier.counts()) > 1 and table.text("audio").kinds_of(tier).max() > 1
    return named.otherwise(tier) if shared else named
