"""`--pattern`: where label, speaker and item sit in a path."""

import re

from featqual.components.errors import InputError
from featqual.reading.files import canonical

FIELDS = ("label", "speaker", "item")
MOST_FIELDS = 8
"""Matching takes time in the power of the number of fields in one name."""


class Pattern:
    """It matches a path's end. No field spans a `/`, and each is as short as the rest allows."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.fields: list[str] = []
        tidy = canonical(text).replace("\\", "/").removeprefix("./").lstrip("/")
        self._depth = tidy.count("/") + 1
        pieces = re.split(r"(\{\w*\}|\*+)", tidy)
        if re.search("[{}]", "".join(pieces[::2])) or "" in pieces[2:-1:2]:
            raise self._refusal("Write each field as {name}, with some text between one and the next.")
        if any(len(re.findall(r"\{|\*+", name)) > MOST_FIELDS for name in tidy.split("/")):
            raise self._refusal(f"One name may have {MOST_FIELDS} fields at most.")
        extension = re.search(r"\.\w+$", pieces[-1])
        pieces[-1] = pieces[-1][: extension.start()] if extension else pieces[-1]
        # Extensions ignore letter case; without one, the pattern stops before the file's.
        ending = f"(?i:{re.escape(extension[0])})" if extension else r"(?:\.[^./]+)?"
        parts = [self._field(piece) if odd % 2 else re.escape(piece) for odd, piece in enumerate(pieces)]
        if not self.fields:
            raise self._refusal("It needs at least one of {label}, {speaker} and {item}.")
        start = "" if pieces[0] == "" else "[^/]*?"
        self._short = re.compile(start + "".join(parts) + ending)
        self._long = re.compile(start + "".join(parts).replace("]+?", "]+") + ending) if extension else None

    def _field(self, piece: str) -> str:
        name = piece.strip("{}").lower()
        if name in self.fields:
            return f"(?P={name})"
        if name in FIELDS:
            self.fields.append(name)
            return f"(?P<{name}>[^/]+?)"
        if meant := next((field for field in FIELDS if name in (field + "s", field + "_id")), None):
            raise self._refusal(f"{piece} would match anything. Did you mean {{{meant}}}?")
        return "[^/]*?" if piece[0] == "*" else "[^/]+?"

    def _refusal(self, way_out: str) -> InputError:
        return InputError(f"--pattern '{self.text}' cannot be used. {way_out}")

    def _ending(self, path: str) -> str:
        return "/".join(path.split("/")[-self._depth :])

    def match(self, path: str) -> dict[str, str] | None:
        found = self._short.fullmatch(self._ending(path))
        return found.groupdict() if found else None

    def is_ambiguous(self, path: str) -> bool:
        """True if longer fields would fit too, and give other names."""
        found = self._long and self._long.fullmatch(self._ending(path))
        return bool(found and found.groupdict() != self.match(path))
