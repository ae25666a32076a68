"""Pieces of the sentences that users read."""

from collections.abc import Iterable

_JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling
LONGEST_QUOTE = 80
LONGEST_NAME = 160
"""Characters. A name in a list may be a path, or a front end with its options."""


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey or hide, as in `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in text)


def shortened(text: str, most: int = LONGEST_QUOTE) -> str:
    """Users' text on one line. If it has more than `most` characters, its middle is left out."""
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[1 - most // 2 :]}"
    return text.replace("\n", " ")


def counted(count: int, noun: str) -> str:
    """A count with its noun, which is given in the singular: `1 class`, `2 classes`, `1,000 speakers`."""
    if count != 1:
        noun += "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}"


def listed(names: Iterable[str], most: int = 8) -> str:
    """Names as "a, b and c". If there are more than `most`, the last place goes to a count of the rest."""
    shown = list(names)
    if len(shown) > most:
        left_out = len(shown) - (most - 1)
        shown = [*shown[: most - 1], f"{left_out:,} more"]
    if not shown:
        return ""
    shown = [shortened(name, LONGEST_NAME) for name in shown]
    others, last = ", ".join(shown[:-1]), shown[-1]
    if others and last:
        return f"{others} and {last}"
    return others or last
