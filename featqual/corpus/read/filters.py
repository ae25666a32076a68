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
from featqual.corpus.read.labels import names
from featqual.reading.files import canonical
from featqual.registry.syntax import split

FORM = re.compile(r"\s*([^=<>!]*[^=<>!\s])\s*(!=|<=|>=|==|=|<|>)\s*(.*?)\s*", re.DOTALL)
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LABELS = ("label", "previous", "next")
"""Letter case tells phones apart, as in SAMPA's s and S."""
EXAMPLES = "'sex=f', 'next!=r,l' or 'duration>=0.05'"


@dataclass(frozen=True)
class Filter:
    called: str
    """As it was typed, with its option."""
    column: str
    relation: str
    value: str

    @classmethod
    def parse(cls, option: str, text: str) -> Self:
        if found := FORM.fullmatch(canonical(text)):
            return cls(f"{option} '{text}'", *found.groups())
        raise InputError(f"{option} '{text}' is not a column, a relation and a value, as in {EXAMPLES}.")

    def mask(self, corpus: Corpus) -> Array:
        """The rows that pass, of which there must be some."""
        table = corpus.table
        name = require_column(table, self.column, self.called)
        if self.relation in ORDERS:
            if math.isnan(bound := number(self.value)):
                raise InputError(f"{self.called}: {self.relation} needs one number, as in 'duration>=0.05'.")
            numbers = as_numbers(table.with_columns(end=corpus.ends) if name == "end" else table, name)
            passes: Array = ORDERS[self.relation](numbers, bound)
            if passes.any() and (others := table[np.isnan(numbers)].text(name).known()[0]):
                corpus.notes.append(f"{self.called} leaves out what is no number: {listed(others, 5)}.")
        else:
            column = table.text(name)
            passes = column.among(self._values(name, list(column.counts()), corpus))
            passes = ~passes if self.relation == "!=" else passes
        if not passes.any():
            raise InputError(f"{self.called} keeps no instance. {described(table, name)}")
        return passes

    def _values(self, name: str, held: list[str], corpus: Corpus) -> Iterable[str]:
        """The values that are meant: as typed; or else by a glob, as a number or in any letter case."""
        known = set(held)
        for typed in names([self.value], known) or [""]:
            value = typed if typed in known else typed.strip().strip("'\"")
            alike = [] if name in LABELS else [each for each in held if each.casefold() == value.casefold()]
            if not math.isnan(amount := number(value)) and (name not in LABELS or value not in known):
                alike += [each for each in held if number(each) == amount]
            found = [value] if value in known else [each for each in held if fnmatchcase(each, value)]
            if not found and not alike and re.search(r"\w\s*(?:!?=|[<>]=?\s*\d)", value):
                raise InputError(f"{self.called} holds two filters. Repeat the option for each.")
            if not found and not alike and value:
                if self.relation == "!=" and name not in LABELS and len(split(self.value, ",")) == 1:
                    raise InputError(f"{self.called} leaves out nothing. {described(corpus.table, name)}")
                corpus.notes.append(f"{self.called}: no instance has the {name} '{value}'.")
            yield from (*found, *alike)


def described(table: Table, name: str) -> str:
    """What a column holds, as a sentence."""
    values = [value for value in table.text(name).commonest() if value]
    numbers = np.array(list(map(number, values)))
    if len(values) > 12 and np.isfinite(numbers).all():
        return f"The column {name} runs from {numbers.min():g} to {numbers.max():g}."
    return f"The column {name} has {listed(values, 40) or 'no values'}."


def passing(corpus: Corpus, filters: list[Filter]) -> Array:
    """The rows that pass them all, of which there must be some."""
    passes = np.ones(len(corpus.table), bool)
    for place, each in enumerate(filters if len(passes) else []):
        if not (both := passes & each.mask(corpus)).any():
            name = require_column(corpus.table, each.column, each.called)
            raise InputError(
                f"{each.called} keeps no instance that is left by "
                f"{listed(other.called for other in filters[:place])}. "
                f"Among those, t{described(corpus.table[passes], name)[1:]}"
            )
        passes = both
    return passes
