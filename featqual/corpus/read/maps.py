"""`--map`: the built-in ways to merge labels, and the user's own."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import takewhile

from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.corpus.find import Settings
from featqual.reading import TableFile
from featqual.reading.files import canonical

# Lee and Hon (1989). The glottal stop has no class, and so is left out along with the closures.
TIMIT_39 = {
    **{"ao": "aa", "ax": "ah", "ax-h": "ah", "axr": "er", "hv": "hh", "ix": "ih", "el": "l"},
    **{"em": "m", "en": "n", "nx": "n", "eng": "ng", "zh": "sh", "ux": "uw"},
    **dict.fromkeys(("bcl", "dcl", "gcl", "pcl", "tcl", "kcl", "h#", "pau", "epi", "q"), "sil"),
}
STRESSED_VOWEL = re.compile(r"(?i)^(a[aehowxy]|axr|e[hry]|i[hxy]|o[wy]|u[hwx])[012]$")
STRESS_MARK = re.compile(r"""[ˈˌ]|^['’,"%](?=\w|[@{}&])""")
"""The IPA's; and before a phone, eSpeak's and SAMPA's."""
HEADERS = (("from", "to"), ("old", "new"), ("source", "target"))
ARROWS = ("->", "→", "=>")


def label_map(settings: Settings, labels: Collection[str]) -> Callable[[str], str]:
    """A function that gives what `--map` makes of a label. One that it makes empty is then left out."""
    if settings.map == "no-stress":
        return lambda label: STRESS_MARK.sub("", STRESSED_VOWEL.sub(r"\1", label))
    if settings.map == "timit-39":
        table = TIMIT_39 | {old.upper(): new.upper() for old, new in TIMIT_39.items()}
    elif isinstance(settings.map, str):
        table = read_map(TableFile(settings.map, settings.encoding, _is_header), labels)
    else:
        table = {canonical(old): canonical(new) for old, new in (settings.map or {}).items()}
    return lambda label: table.get(label, label)


def _is_header(cells: list[str]) -> bool:
    return any(set(pair) <= set(map(str.lower, cells)) for pair in HEADERS)


def _map_columns(file: TableFile) -> list[str]:
    """The two columns that a header names, or else all of them."""
    for old_name, new_name in HEADERS:
        old, new = file.named(old_name), file.named(new_name)
        if old and new:
            return [old, new]
    return file.names


def _labels_in(cells: Iterable[str], labels: Collection[str]) -> list[str]:
    """A row's old label and what follows it, without arrows or a comment."""
    filled = [cell for cell in cells if cell]
    if len(filled) == 1 and filled[0] not in labels:  # a line with another separator than the rest
        words = filled[0].split()
        filled = words if len(words) > 1 else re.split("[,;]", filled[0])
    old, *rest = [cell for cell in filled if cell not in ARROWS] or [""]
    return [old, *takewhile(lambda cell: cell != "#", rest)]


def read_map(file: TableFile, labels: Collection[str]) -> dict[str, str]:
    """The new name of each of these labels that has a row. Other rows, such as a title, do not matter."""
    columns = [file.text(name).texts() for name in _map_columns(file)]
    table: dict[str, str] = {}
    for row, cells in enumerate(zip(*columns, strict=True)):
        old, *rest = _labels_in(cells, labels)
        if not old or old not in labels:
            continue
        if len(rest) > 1:
            raise file.refusal(row, "expected two columns, or a header that names the columns from and to.")
        new = rest[0] if rest else ""
        if table.setdefault(old, new) != new:
            raise file.refusal(row, f"'{old}' already maps to '{table[old]}'. Keep one of the two rows.")
    if not any(table.values()):
        raise InputError(
            f"{file.path}: no row renames a label of this corpus ({listed(sorted(filter(None, labels)))}). "
            "Write an old label and its new one on each line."
        )
    return table
