"""`--pattern`: the fields of a path, such as its label and speaker."""

import re

from featqual.components.errors import InputError
from featqual.reading import NO_AUDIO
from featqual.reading.files import canonical

KEY_FIELDS = ("label", "speaker", "item")
"""The fields that decide what is compared with what."""
PLACEHOLDER = re.compile(r"\{(?P<name>\w*)(?::(?P<width>[1-9]\d{0,2}))?\}|\*+")
"""A field, with its width if that is fixed, or a star."""
MOST_FIELDS = 8
"""Matching takes time in the power of the number of fields in one name."""

# As regular expressions: a star, and a field that is as short or as long as it can be.
ANY_TEXT = "[^/]*?"
SHORT_FIELD = "[^/]+?"
LONG_FIELD = "[^/]+"
ANY_EXTENSION = r"(?:\.[^./]+)"

Reading = dict[str, str]
"""The value of each field in one path."""


class Pattern:
    """It matches a path's end. No field spans a `/`, and each is as short as the rest allows."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.fields: list[str] = []
        template = canonical(text).replace("\\", "/").removeprefix("./").lstrip("/")
        self._depth = template.count("/") + 1
        literals = PLACEHOLDER.split(template)[::3]  # the others are each placeholder's name and width
        self._check_template(template, literals)

        # Extensions ignore letter case; without one, the pattern stops before the file's.
        if extension := re.search(r"\.\w+$", literals[-1]):
            literals[-1] = literals[-1][: extension.start()]
            ending = f"(?i:{re.escape(extension[0])}|{re.escape(NO_AUDIO)})"
        else:
            ending = ANY_EXTENSION
        body = ANY_TEXT + re.escape(literals[0]) if literals[0] else ""
        for placeholder, literal in zip(PLACEHOLDER.finditer(template), literals[1:], strict=True):
            body += self._add_placeholder(placeholder) + re.escape(literal)
        if not self.fields:
            raise self._refusal("It needs a field, such as {label} or {speaker}.")

        self._shortest = re.compile(body + ending if extension else body + ending + "?")
        self._longest = re.compile(body.replace(SHORT_FIELD, LONG_FIELD) + ending)
        self._with_one_long_field = [
            re.compile(body[: field.start()] + LONG_FIELD + body[field.end() :] + ending)
            for field in re.finditer(re.escape(SHORT_FIELD), body)
        ]

    def _check_template(self, template: str, literals: list[str]) -> None:
        if re.search("[{}]", "".join(literals)):
            raise self._refusal("Write each field as {name}, or with a width as {name:2}.")
        # With every field of fixed width taken out, two that still touch could part anywhere.
        marked = PLACEHOLDER.sub(lambda placeholder: "" if placeholder["width"] else "\0", template)
        if "\0\0" in marked:
            raise self._refusal("Put some text between two fields, or give one a width, as in {speaker:2}.")
        if any(name.count("\0") > MOST_FIELDS for name in marked.split("/")):
            raise self._refusal(f"One name may have {MOST_FIELDS} fields at most.")

    def _add_placeholder(self, placeholder: re.Match[str]) -> str:
        """Its regular expression. A field with a new name is added to `fields`, and captured."""
        if placeholder["name"] is None:
            return ANY_TEXT
        name, width = placeholder["name"].lower(), placeholder["width"]
        for field in KEY_FIELDS:
            if name in (field + "s", field + "_id"):
                raise self._refusal(f"{placeholder[0]} would not be the {field}. Did you mean {{{field}}}?")
        expression = f"[^/]{{{width}}}" if width else SHORT_FIELD
        if name in self.fields and name in KEY_FIELDS:  # it must have the same value again
            return f"(?P=f{self.fields.index(name)})"
        if name in self.fields or not name.strip("_"):
            return expression
        self.fields.append(name)
        return f"(?P<f{len(self.fields) - 1}>{expression})"

    def _refusal(self, way_out: str) -> InputError:
        return InputError(f"--pattern '{self.text}' cannot be used. {way_out}")

    def match(self, path: str) -> Reading | None:
        """The fields of a path that is written with `/`; None if it does not fit."""
        return self._read(path, self._shortest)

    def _read(self, path: str, expression: re.Pattern[str]) -> Reading | None:
        match = expression.fullmatch("/".join(path.split("/")[-self._depth :]))
        return dict(zip(self.fields, match.groups(), strict=True)) if match else None

    def match_all(self, paths: list[str]) -> tuple[list[Reading | None], list[int]]:
        """Each path's fields, and the indices of paths whose label, speaker or item can be read in two ways.

        Those get the reading with most of the values that other paths have beyond doubt, so that
        `thank_you_ann_1` beside `yes_ann_1` is ann's.
        """
        readings = [self.match(path) for path in paths]
        doubtful = {
            index: shortest
            for index, shortest in enumerate(readings)
            if shortest and self._read(paths[index], self._longest) not in (None, shortest)
        }
        if not doubtful:
            return readings, []
        certain: set[tuple[str, str]] = set()
        for index, reading in enumerate(readings):
            if reading and index not in doubtful:
                certain.update(reading.items())
        ambiguous = []
        for index, shortest in doubtful.items():
            others = (self._read(paths[index], expression) for expression in self._with_one_long_field)
            choices = [shortest, *filter(None, others)]
            readings[index] = max(choices, key=lambda choice: len(certain.intersection(choice.items())))
            if any(choice.get(field) != shortest.get(field) for choice in choices for field in KEY_FIELDS):
                ambiguous.append(index)
        return readings, ambiguous
