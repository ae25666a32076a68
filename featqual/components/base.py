"""What every component shares: a name, checked options and a fingerprint."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from featqual.components.arrays import Array
from featqual.components.options import format_notation


@dataclass(frozen=True)
class Component:
    """A frozen dataclass whose fields are its options and whose docstring is its help.

    An option is a `bool`, `int`, `float`, `str`, `Path`, a `Literal`, or a union of those and `None`.
    Raise `InputError` from `__post_init__` for options that contradict each other.
    """

    name: ClassVar[str]

    def fingerprint(self) -> str | None:
        """Text that changes when anything read from outside the options does: files, a model's revision.

        `None` says that this cannot be known, and keeps the component's results out of the cache.
        Code that is not installed, such as a plugin file, is cached only if it defines this method.
        """
        return ""

    def notation(self, *, defaults: bool = True) -> str:
        """`name:key=value…` with every option, or only those that differ from their default."""
        return format_notation(self, defaults=defaults)


def defining_class(cls: type, *names: str) -> type | None:
    """The first of `cls` and its bases whose own body defines any of these attributes; None if none does.

    A method is overridden if this is not the base class that declares it.
    """
    for base in cls.__mro__:
        if any(name in vars(base) for name in names):
            return base
    return None


def _ignore(share: float) -> None:
    pass


@dataclass(frozen=True)
class Context:
    """What training may know besides sequences and labels."""

    speakers: Array
    """A code per training sequence; -1 where the speaker is unknown."""
    seed: int = 0
    progress: Callable[[float], None] = _ignore
    """Call it with the share of the work that is done, from 0 to 1."""
