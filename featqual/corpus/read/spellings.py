"""Several spellings of one value: those that are certain, as `1` and `1.0`, and those that are likely."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

from featqual.components.table import Column
from featqual.components.wording import shortened

WHOLE_FLOAT = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0")
"""How pandas writes the integers of a column that has a gap."""
MOST_GROUPS = 3
"""So many groups of spellings are quoted."""


def whole_number(text: str) -> str:
    """`1` for `1.0`. Any other text stays as it is."""
    match = WHOLE_FLOAT.fullmatch(text)
    return match[1] if match else text


def with_whole_numbers(column: Column) -> Column:
    """The column with `1` for `1.0`, if it has `1` too or holds only whole numbers."""
    names = set(column.names) - {""}
    floats = {name for name in names if name.endswith(".0") and WHOLE_FLOAT.fullmatch(name)}
    if not all(name.removeprefix("-").isdigit() for name in names - floats):
        floats = {name for name in floats if whole_number(name) in names}
    return column.renamed(lambda name: whole_number(name) if name in floats else name) if floats else column


def loose(name: str) -> str:
    """A name as it is compared where letter case, separators and a number's first zeros do not count."""
    name = unicodedata.normalize("NFKC", name).casefold()
    without_zeros = re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", name)
    return re.sub(r"(?<=.)[\s_.-]+", " ", without_zeros).strip() or name


def loose_unless_letter(name: str) -> str:
    """As `loose`, but a lone letter is a code, so that `A` is not `a`."""
    return name if len(name) == 1 else loose(name)


def groups_alike(names: Iterable[str], key: Callable[[str], object]) -> list[list[str]]:
    """Each group of two or more names that have one key, in the order given."""
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def quoted_groups(groups: list[list[str]]) -> str:
    """The first groups, as in "A and a; B and b"."""
    shown = [" and ".join(map(shortened, group[:MOST_GROUPS])) for group in groups[:MOST_GROUPS]]
    return "; ".join([*shown, "…"] if len(groups) > MOST_GROUPS else shown)
