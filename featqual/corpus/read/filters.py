"""The grammar of `--where`, `--train` and `--test`, which is parsed and never evaluated."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Table
from featqual.components.wording import listed
from featqual.corpus.read.columns import as_numbers, number, require_column
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import split_names
from featqual.reading.files import canonical
from featqual.registry.syntax import split

FORM = re.compile(r"\s*([^=<>!]*[^=<>!\s])\s*(!=|<=|>=|==|=|<|>)\s*(.*?)\s*", re.DOTALL)
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CASE_SENSITIVE = ("label", "previous", "next")
"""Letter case tells phones apart, as in SAMPA's s and S."""
EXAMPLES = "'sex=f', 'next!=r,l' or 'duration>=0.05'"


@dataclass(frozen=True)
class Filter:
    """One condition on a column, such as `duration>=0.05`."""

    text: str
    """As it was typed, with its option."""
    column: str
    relation: str
    value: str

    @classmethod
    def parse(cls, option: str, text: str) -> Self:
        """The filter that was typed as `text` after this option."""
        if match := FORM.fullmatch(canonical(text)):
            return cls(f"{option} '{text}'", *match.groups())
        raise InputError(f"{option} '{text}' is not a column, a relation and a value, as in {EXAMPLES}.")

    def mask(self, corpus: Corpus) -> Array:
        """A mask of the rows that pass. It is refused if none does."""
        name = require_column(corpus.table, self.column, self.text)
        if self.relation in COMPARISONS:
            passes = self._compare(name, corpus)
        else:
            column = corpus.table.text(name)
            passes = column.among(self._values(name, list(column.counts()), corpus))
            if self.relation == "!=":
                passes = ~passes
        if not passes.any():
            raise InputError(f"{self.text} keeps no instance. {described(corpus.table, name)}")
        return passes

    def _compare(self, name: str, corpus: Corpus) -> Array:
        bound = number(self.value)
        if math.isnan(bound):
            raise InputError(f"{self.text}: {self.relation} needs one number, as in 'duration>=0.05'.")
        numbers = corpus.ends if name == "end" else as_numbers(corpus.table, name)
        passes: Array = COMPARISONS[self.relation](numbers, bound)
        not_numbers, _ = corpus.table[np.isnan(numbers)].text(name).known()
        if passes.any() and not_numbers:
            corpus.notes.append(f"{self.text} leaves out what is no number: {listed(not_numbers, 5)}.")
        return passes

    def _values(self, name: str, present: list[str], corpus: Corpus) -> Iterable[str]:
        """Those of the column's values that the filter names."""
        known = set(present)
        for typed in split_names([self.value], known) or [""]:
            value = typed if typed in known else typed.strip().strip("'\"")
            matches = _matching(value, present, case_sensitive=name in CASE_SENSITIVE)
            if value and not matches:
                if re.search(r"\w\s*(?:!?=|[<>]=?\s*\d)", value):
                    raise InputError(f"{self.text} holds two filters. Repeat the option for each.")
                if self.relation == "!=" and name not in CASE_SENSITIVE and len(split(self.value, ",")) == 1:
                    raise InputError(f"{self.text} leaves out nothing. {described(corpus.table, name)}")
                corpus.notes.append(f"{self.text}: no instance has the {name} '{value}'.")
            yield from matches


def _matching(value: str, present: list[str], *, case_sensitive: bool) -> list[str]:
    """The value itself, or else what it matches as a glob; and the same in another case or as a number."""
    is_present = value in present
    if is_present and case_sensitive:
        return [value]
    matches = [value] if is_present else [text for text in present if fnmatchcase(text, value)]
    if not case_sensitive:
        matches += [text for text in present if text.casefold() == value.casefold()]
    amount = number(value)
    if not math.isnan(amount):
        matches += [text for text in present if number(text) == amount]
    return matches


def described(table: Table, name: str) -> str:
    """What a column holds, as a sentence."""
    return f"The column {name} {_holds(table, name)}."


def _holds(table: Table, name: str) -> str:
    values = [value for value in table.text(name).commonest() if value]
    numbers = np.array(list(map(number, values)))
    if len(values) > 12 and np.isfinite(numbers).all():
        return f"runs from {numbers.min():g} to {numbers.max():g}"
    return f"has {listed(values, 40) or 'no values'}"


def passing(corpus: Corpus, filters: list[Filter]) -> Array:
    """A mask of the rows that pass all the filters. It is refused if the corpus has rows and none passes."""
    passes = np.ones(len(corpus.table), bool)
    if not len(passes):
        return passes
    for index, current in enumerate(filters):
        still_passes = passes & current.mask(corpus)
        if not still_passes.any():
            name = require_column(corpus.table, current.column, current.text)
            raise InputError(
                f"{current.text} keeps no instance that is left by "
                f"{listed(earlier.text for earlier in filters[:index])}. "
                f"Among those, the column {name} {_holds(corpus.table[passes], name)}."
            )
        passes = still_passes
    return passes
