"""Who is tested against whom: folds, the jackknife's units, and training splits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Table

FEWEST_SPEAKER_UNITS = 5
GROUP_UNITS = 10
ITEM_GROUPS = 5


@dataclass(frozen=True)
class Codes:
    """Columns with one entry per instance. An unknown speaker or item is -1."""

    id: Array
    label: Array
    speaker: Array
    item: Array
    fold: Array
    unit: Array

    @property
    def places(self) -> Array:
        """(2, n): where each instance's values are tallied, which is its label and its unit."""
        return np.array([self.label, self.unit])

    def take(self, indices: Array) -> "Codes":
        return Codes(*(column[indices] for column in vars(self).values()))


@dataclass(frozen=True)
class Split:
    """The indices that are tested, and those that may be trained on for them."""

    tests: Array
    training: Array


@dataclass(frozen=True)
class Design:
    codes: Codes
    classes: list[str]
    speakers: list[str]
    split: Literal["speaker", "instance"]
    units: Literal["speakers", "groups"]
    seed: int

    @classmethod
    def of(cls, instances: Table, split: str, folds: int, seed: int) -> "Design":
        classes, label = instances.text("label").known()
        speakers, speaker = instances.text("speaker").known()
        random = np.random.default_rng(seed)
        by_speaker = split == "speaker" and len(speakers) > 1
        dealt = _deal(folds, random.permutation(len(label)), speaker, label)
        groups = _deal(GROUP_UNITS, random.permutation(len(label)), label, speaker)
        many = len(speakers) >= FEWEST_SPEAKER_UNITS
        codes = Codes(
            id=np.array(instances.text("id").texts(), object),
            label=label,
            speaker=speaker,
            item=instances.text("item").known()[1],
            fold=speaker % min(folds, len(speakers)) if by_speaker else dealt,
            unit=speaker if many else groups,
        )
        return cls(
            codes,
            classes,
            speakers,
            "speaker" if by_speaker else "instance",
            "speakers" if many else "groups",
            seed,
        )

    @property
    def size(self) -> int:
        return len(self.codes.label)

    @cached_property
    def fold_count(self) -> int:
        return int(self.codes.fold.max()) + 1

    @cached_property
    def unit_count(self) -> int:
        return int(self.codes.unit.max()) + 1

    @cached_property
    def fold_splits(self) -> list[Split]:
        inside = (self.codes.fold == fold for fold in range(self.fold_count))
        return [Split(np.flatnonzero(mask), np.flatnonzero(~mask)) for mask in inside]

    @cached_property
    def item_splits(self) -> list[Split]:
        """Fold splits, divided further so that nothing is trained on an item that it is tested on."""
        item = self.codes.item
        splits = []
        for split in self.fold_splits:
            shared = np.setdiff1d(np.intersect1d(item[split.tests], item[split.training]), [-1])
            group = np.full(item.max() + 2, -1)  # the extra last entry serves the unknown item
            group[shared] = np.arange(len(shared)) % ITEM_GROUPS
            tested, trained = np.maximum(group[item[split.tests]], 0), group[item[split.training]]
            splits += [
                Split(split.tests[tested == each], split.training[trained != each])
                for each in np.unique(tested)
            ]
        same = all(len(split.tests) + len(split.training) == self.size for split in splits)
        return self.fold_splits if same else splits

    def require_references(self) -> None:
        """Refuse if no instance can be tested against both its own class and another."""
        codes = self.codes
        item = np.where(codes.item < 0, codes.item.max() + 1 + np.arange(self.size), codes.item)

        def references(*alike: Array) -> Array:
            barred = (
                _sharing(*alike, codes.fold) + _sharing(*alike, item) - _sharing(*alike, codes.fold, item)
            )
            counts: Array = _sharing(*alike) - barred
            return counts

        own = references(codes.label)
        if not ((own > 0) & (references(np.zeros_like(item)) > own)).any():
            items = " with a different item" if (codes.item >= 0).any() else ""
            way_out = "Add speakers, or give --split instance" if self.split == "speaker" else "Add instances"
            raise InputError(
                f"No instance has a reference of its own class and of another{items} outside its fold "
                f"({self.size} instances of {len(self.classes)} classes "
                f"in {self.fold_count} folds by {self.split}). "
                f"{way_out}{', or leave {item} out of --pattern' if items else ''}."
            )


def _deal(hands: int, *keys: Array) -> Array:
    """Deal round-robin in sorted order, the last key first, which balances the hands over the keys."""
    dealt = np.empty(len(keys[0]), np.int32)
    dealt[np.lexsort(keys)] = np.arange(len(dealt)) % min(hands, len(dealt))
    return dealt


def _sharing(*columns: Array) -> Array:
    """For each instance, how many have its value in all of these columns."""
    joint = np.ravel_multi_index(columns, [int(column.max()) + 1 for column in columns])
    _, which, counts = np.unique(joint, return_inverse=True, return_counts=True)
    return counts[which]
