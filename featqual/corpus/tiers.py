"""Which tier to use, and whose it is."""

import re
from fnmatch import fnmatchcase

from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.ledger import Ledger
from featqual.corpus.table import Table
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


def choose_tier(table: Table, wanted: str | None, ledger: Ledger) -> tuple[Table, str]:
    """The rows of the wanted tier, or else of `phones`, the unnamed one or the only one; and its name."""
    tiers = list(table.tier.counts())
    kinds = {_part(tier, "kind") for tier in tiers}
    usual = min(kinds) if len(kinds) == 1 or ("" in kinds and DEFAULT not in kinds) else DEFAULT
    name = canonical(wanted) if wanted else usual
    chosen = (
        {tier for tier in tiers if name in (tier, _part(tier, "kind"))}
        or {tier for tier in tiers if _part(tier, "kind").lower() == name.lower()}
        or {tier for tier in tiers if tier and fnmatchcase(tier, name)}
    )
    if not chosen:
        named = listed((f"'{tier}'" for tier in tiers), 40)
        if tiers == [""]:
            raise InputError(f"--tier {wanted}: this corpus has no tiers. Leave the option out.")
        problem = f"There is no tier '{name}'" if wanted else f"No tier is called '{DEFAULT}'"
        raise InputError(f"{problem}. Choose with --tier from: {named}.")
    if len(chosen) == len(tiers):
        return table, name
    kept = table[table.tier.where(chosen.__contains__)]
    lacking = sorted(table.audio.counts().keys() - kept.audio.counts().keys())
    ledger.add(map(ledger.name, lacking), "has nothing on the tier")
    return kept, name


def tier_speakers(table: Table) -> Column:
    """The speaker that a tier names; or the tier itself, where several share a recording."""
    named = table.tier.renamed(lambda tier: _part(tier, "speaker"))
    shared = len(table.tier.counts()) > 1 and table.audio.kinds_of(table.tier).max() > 1
    return named.otherwise(table.tier) if shared else named
