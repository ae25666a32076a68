"""The exceptions that users see as a message, and two helpers that word them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from featqual.components.wording import shortened

_MOST_CHOICES_SHOWN = 40
_LONGEST_WORD, _LONGEST_LINE = 300, 1000


class InputError(ValueError):
    """Bad usage or bad input (exit status 2). The message names the cause and the way out."""

    def __str__(self) -> str:
        return _abridged(super().__str__())


class NotInstalledError(InputError):
    """A component needs an optional library. The message says how to install it; plugin checks skip it."""


class PluginError(RuntimeError):
    """A component broke its contract (exit status 1). The message names it."""

    def __str__(self) -> str:
        return _abridged(super().__str__())


def _abridged(message: str) -> str:
    """A cell that a message quotes may hold a whole file. The start and the advice at the end are kept."""
    message = re.sub(rf"\S{{{_LONGEST_WORD},}}", lambda word: shortened(word[0]), message)
    return "\n".join(shortened(line, _LONGEST_LINE) for line in message.split("\n"))


@contextmanager
def blame(component: str, where: str) -> Iterator[None]:
    """Turn a crash inside into a `PluginError`: "`component` failed on `where`", then the cause."""
    try:
        yield
    except (InputError, PluginError, MemoryError):
        raise
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
        raise PluginError(f"{component} failed on {where} ({failure}). --debug shows where.") from error


def suggest(typed: str, known: Iterable[str]) -> str:
    """What to say after a mistyped name: `Did you mean mfcc? Choose from: lfcc, mfcc, plp.`"""
    choices = sorted(known)
    if not choices:
        return "There are none."
    nearest = get_close_matches(typed, choices, n=1, cutoff=0.5)
    guess = f"Did you mean {shortened(nearest[0])}? " if nearest else ""
    if len(choices) > _MOST_CHOICES_SHOWN:
        choices = [*choices[:_MOST_CHOICES_SHOWN], "…"]
    return f"{guess}Choose from: {', '.join(map(shortened, choices))}."
