"""`--map`: the built-in ways to merge labels, and the user's own."""

import re
from collections.abc import Callable, Collection
from itertools import takewhile

from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.corpus.find import Settings
from featqual.reading import Column, TableFile
from featqual.reading.files import canonical

# Lee and Hon (1989). The glottal stop has no class, and so is left out along with the closures.
TIMIT_39 = {
    **{"ao": "aa", "ax": "ah", "ax-h": "ah", "axr": "er", "hv": "hh", "ix": "ih", "el": "l"},
    **{"em": "m", "en": "n", "nx": "n", "eng": "ng", "zh": "sh", "ux": "uw"},
    **dict.fromkeys(("bcl", "dcl", "gcl", "pcl", "tcl", "kcl", "h#", "pau", "epi", "q"), "sil"),
}
STRESSED_VOWEL = re.compile(r"(?i)^(a[aehowxy]|axr|e[hry]|i[hxy]|o[wy]|u[hwx])[012]$")
HEADERS = (("from", "to"), ("old", "new"), ("source", "target"))
ARROWS = ("->", "→", "=>")


def label_map(settings: Settings, labels: Collection[str]) -> Callable[[str], str]:
    """What `--map` makes of each label. An empty one is then left out."""
    if settings.map == "no-stress":
        return lambda label: STRESSED_VOWEL.sub(r"\1", label)
    if settings.map == "timit-39":
        table = TIMIT_39 | {old.upper(): new.upper() for old, new in TIMIT_39.items()}
    elif isinstance(settings.map, str):
        table = read_map(TableFile(settings.map, settings.encoding, _from_and_to), labels)
    else:
        table = {canonical(old): canonical(new) for old, new in (settings.map or {}).items()}
    return lambda label: table.get(label, label)


def _from_and_to(cells: list[str]) -> bool:
    return any(set(pair) <= set(map(str.lower, cells)) for pair in HEADERS)


def read_map(file: TableFile, labels: Collection[str]) -> dict[str, str]:
    """Rows of an old label and a new one. Rows about other labels do not matter, so a title is harmless."""
    named = (list(filter(None, map(file.named, pair))) for pair in HEADERS)
    columns = map(file.text, next((each for each in named if len(each) == 2), file.names))
    table: dict[str, str] = {}
    for row, cells in enumerate(zip(*map(Column.texts, columns), strict=True)):
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 and filled[0] not in labels:  # a line with another separator than the rest
            filled = filled[0].split() if len(filled[0].split()) > 1 else re.split("[,;]", filled[0])
        old, *rest = [cell for cell in filled if cell not in ARROWS] or [""]
        rest = list(takewhile(lambda cell: cell != "#", rest))
        if not old or old not in labels:
            continue
        if len(rest) > 1:
            raise file.refusal(row, "expected two columns, or a header that names the columns from and to.")
        if table.setdefault(old, new := "".join(rest)) != new:
            raise file.refusal(row, f"'{old}' already maps to '{table[old]}'. Keep one of the two rows.")
    if not any(table.values()):
        raise InputError(
            f"{file.path}: no row renames a label of this corpus ({listed(sorted(filter(None, labels)))}). "
            "Write an old label and its new one on each line."
        )
    return table
