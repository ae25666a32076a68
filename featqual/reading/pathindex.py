"""Finding a file by the end of its path, since tables and corpora move between folders and machines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from featqual.reading.files import canonical

T = TypeVar("T")


class PathIndex(Generic[T]):
    """Values under their paths, from pairs of a path and a value.

    Paths are written with `/` and compared by whole names, in any Unicode form. The caller removes any
    extension that should not count. A search returns every value that fits, and never picks one: more than
    one means that the path is ambiguous.
    """

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._by_path: dict[str, list[T]] = defaultdict(list)
        self._by_ending: dict[str, list[T]] = defaultdict(list)
        for path, value in entries:
            self._by_path[canonical(path)].append(value)
            for ending in endings(path):
                self._by_ending[ending].append(value)

    def ending_with(self, ending: str) -> list[T]:
        """The values whose paths end like this: `ann/1` finds `ann/1` and `wav/ann/1`, but not `joann/1`."""
        return self._by_ending.get(canonical(ending), [])

    def at_end_of(self, path: str, min_names: int = 1) -> list[T]:
        """The values whose whole path is the end of this one: `/old/ann/1` finds `ann/1`, but not `bob/1`.

        The longest such path counts, and it must have at least `min_names` names.
        """
        for ending in endings(path):
            if ending in self._by_path and ending.count("/") + 1 >= min_names:
                return self._by_path[ending]
        return []


def endings(path: str) -> Iterator[str]:
    """The whole path, then the path without its first name, and so on down to its last name."""
    path = canonical(path)
    while path:
        yield path
        path = path.partition("/")[2]
