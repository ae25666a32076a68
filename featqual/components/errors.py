"""The kinds of expected failure."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Bad usage or bad input (exit status 2). The message names the cause and the way out."""


class NotInstalledError(InputError):
    """A component needs an optional library. The message says how to install it; plugin checks skip it."""


class PluginError(RuntimeError):
    """A component broke its contract (exit status 1). The message names it."""


@contextmanager
def blame(component: str, where: str) -> Iterator[None]:
    """Turn a crash in a component's code into a message that names it."""
    try:
        yield
    except (InputError, PluginError, MemoryError):
        raise
    except Exception as error:
        failure = f"{type(error).__name__}: {error}"
        raise PluginError(f"{component} failed on {where} ({failure}). --debug shows where.") from error


def suggest(typed: str, known: Iterable[str]) -> str:
    """The way out of a mistyped name: the nearest known one, and the choices."""
    choices = sorted(known)
    nearest = get_close_matches(typed, choices, n=1, cutoff=0.5)
    listed = ", ".join(choices[:40]) + (", …" if len(choices) > 40 else "")
    guess = f"Did you mean {nearest[0]}? " if nearest else ""
    return f"{guess}Choose from: {listed}." if choices else "There are none."
