"""Pieces of the sentences that users read."""

from collections.abc import Iterable

_JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey or hide, as in `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in _JOINERS else ascii(each)[1:-1] for each in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    """Names as "a, b and c". If there are too many, the last place goes to a count of the rest."""
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
