"""`--pattern`: the fields of a path, such as its label and speaker."""

import re
from collections import Counter

from featqual.components.errors import InputError
from featqual.reading import NO_AUDIO
from featqual.reading.files import canonical

ROLES = ("label", "speaker", "item")
PLACE = re.compile(r"\{(\w*)(?::([1-9]\d{0,2}))?\}|\*+")
"""A field, with its width if that is fixed, or a star."""
MOST_FIELDS = 8
"""Matching takes time in the power of the number of fields in one name."""
Reading = dict[str, str]


class Pattern:
    """It matches a path's end. No field spans a `/`, and each is as short as the rest allows."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.fields: list[str] = []
        tidy = canonical(text).replace("\\", "/").removeprefix("./").lstrip("/")
        self._depth = tidy.count("/") + 1
        places, between = list(PLACE.finditer(tidy)), PLACE.split(tidy)[::3]
        if re.search("[{}]", "".join(between)):
            raise self._refusal("Write each field as {name}, or with a width as {name:2}.")
        # With every field of fixed width taken out, two that still touch could part anywhere.
        loose = PLACE.sub(lambda place: "" if place[2] else "\0", tidy)
        if "\0\0" in loose:
            raise self._refusal("Put some text between two fields, or give one a width, as in {speaker:2}.")
        if any(name.count("\0") > MOST_FIELDS for name in loose.split("/")):
            raise self._refusal(f"One name may have {MOST_FIELDS} fields at most.")
        extension = re.search(r"\.\w+$", between[-1])
        between[-1] = between[-1][: extension.start()] if extension else between[-1]
        parts = [re.escape(text) + self._place(place) for text, place in zip(between, places, strict=False)]
        if not self.fields:
            raise self._refusal("It needs a field, such as {label} or {speaker}.")
        body = ("[^/]*?" if between[0] else "") + "".join(parts) + re.escape(between[-1])
        # Extensions ignore letter case; without one, the pattern stops before the file's.
        ending = f"(?i:{re.escape(extension[0])}|{re.escape(NO_AUDIO)})" if extension else r"(?:\.[^./]+)"
        self._shortest = re.compile(body + ending + ("" if extension else "?"))
        self._longest = re.compile(body.replace("]+?", "]+") + ending)
        self._one_longer = [
            re.compile(body[: lazy.end() - 1] + body[lazy.end() :] + ending)
            for lazy in re.finditer(r"\]\+\?", body)
        ]

    def _place(self, place: re.Match[str]) -> str:
        name = (place[1] or "").lower()
        form = "[^/]*?" if place[1] is None else f"[^/]{{{place[2]}}}" if place[2] else "[^/]+?"
        if meant := next((role for role in ROLES if name in (role + "s", role + "_id")), None):
            raise self._refusal(f"{place[0]} would not be the {meant}. Did you mean {{{meant}}}?")
        if name in self.fields:
            return f"(?P=f{self.fields.index(name)})" if name in ROLES else form
        if not name.strip("_"):
            return form
        self.fields.append(name)
        return f"(?P<f{len(self.fields) - 1}>{form})"

    def _refusal(self, way_out: str) -> InputError:
        return InputError(f"--pattern '{self.text}' cannot be used. {way_out}")

    def match(self, path: str, form: re.Pattern[str] | None = None) -> Reading | None:
        found = (form or self._shortest).fullmatch("/".join(path.split("/")[-self._depth :]))
        return dict(zip(self.fields, found.groups(), strict=True)) if found else None

    def match_all(self, paths: list[str]) -> tuple[list[Reading | None], list[int]]:
        """Each path's fields, and the paths whose label, speaker or item could be read in another way.

        Those get the reading with most of the values that other paths have beyond doubt, so that
        `thank_you_ann_1` beside `yes_ann_1` is ann's.
        """
        found = list(map(self.match, paths))
        doubtful = [
            index
            for index, (path, shortest) in enumerate(zip(paths, found, strict=True))
            if shortest and (self.match(path, self._longest) or shortest) != shortest
        ]
        if not doubtful:
            return found, []
        sure = Counter(pair for each in found if each for pair in each.items())
        sure.subtract(pair for index in doubtful for pair in (found[index] or {}).items())
        mattering = []
        for index in doubtful:
            readings = [found[index], *(self.match(paths[index], form) for form in self._one_longer)]
            fitting = [each for each in readings if each]
            found[index] = max(fitting, key=lambda each: sum(sure[pair] > 0 for pair in each.items()))
            if any(each.get(role) != fitting[0].get(role) for each in fitting for role in ROLES):
                mattering.append(index)
        return found, mattering
