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
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.options import CorpusOptions
from featqual.corpus.read.columns import as_numbers, number, require_column, typed_column
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import split_names
from featqual.corpus.read.lookalikes import labels_meant
from featqual.corpus.read.spellings import groups_alike, whole_number
from featqual.reading.files import canonical
from featqual.registry.syntax import split

FORM = re.compile(r"\s*([^=<>!]*[^=<>!\s])\s*(!=|<=|>=|==|=|<|>)\s*(.*?)\s*", re.DOTALL)
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LABELS = ("label", "previous", "next")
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
            passes = column.among(self._values(name, column, corpus))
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

    def _values(self, name: str, column: Column, corpus: Corpus) -> Iterable[str]:
        """Those of the column's values that the filter names."""
        known, present = set(column.names), column.counts()
        label_column = typed_column(corpus.table, corpus.settings.roles.get("label", "label"))
        is_label = name in (*LABELS, label_column)
        for typed in split_names([self.value], known) or [""]:
            value = typed if typed in known else typed.strip().strip("'\"")
            matches = _exact_matches(value, column.names) or self._near_match(value, column.names, is_label)
            if is_label and present.keys().isdisjoint(matches):
                matches = labels_meant(value, present)
            matches = [text for text in matches if text in present]
            if value and not matches:
                if re.search(r"\w\s*(?:!?=|[<>]=?\s*\d)", value):
                    raise InputError(f"{self.text} holds two filters. Repeat the option for each.")
                if self.relation == "!=" and name not in LABELS and len(split(self.value, ",")) == 1:
                    raise InputError(f"{self.text} leaves out nothing. {described(corpus.table, name)}")
                corpus.notes.append(f"{self.text}: no instance has the {name} '{value}'.")
            yield from matches

    def _near_match(self, value: str, texts: list[str], is_label: bool) -> list[str]:
        """The same number; or the same in another letter case, unless that tells the texts apart."""
        amount = number(value)
        if math.isfinite(amount):
            matches = [text for text in texts if number(text) == amount]
        elif is_label or groups_alike(texts, str.casefold):
            matches = []
        else:
            matches = [text for text in texts if text.casefold() == value.casefold()]
        if len(set(map(whole_number, matches))) > 1:
            raise InputError(
                f"{self.text}: '{value}' could be any of {listed(matches)}. Write it as it is there."
            )
        return matches


def where_filters(options: CorpusOptions) -> list[Filter]:
    """Those of `--where`."""
    return [Filter.parse("--where", text) for text in options.where]


def side_filters(options: CorpusOptions) -> list[Filter]:
    """Those of `--train` and `--test` together."""
    return [Filter.parse("--train or --test", text) for text in (*options.train, *options.test)]


def _exact_matches(value: str, texts: list[str]) -> list[str]:
    """The value itself, of which `1` and `1.0` are two forms; or else what it matches as a glob."""
    if value in texts:
        whole = whole_number(value)
        return [whole, f"{whole}.0"] if whole_number(f"{whole}.0") == whole else [value]
    return [text for text in texts if fnmatchcase(text, value)]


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
