"""Who is tested against whom: folds, the jackknife's groups, and training splits."""

import operator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import Split
from featqual.components.table import Table

FEWEST_GROUPS = 5
SEEDED_GROUPS = 10
ITEM_GROUPS = 5
GIVEN_SPLIT = "train/test"


@dataclass(frozen=True)
class Codes:
    """Columns with one entry per instance. An unknown speaker, item or origin is -1."""

    id: Array
    label: Array
    speaker: Array
    item: Array
    origin: Array
    fold: Array
    """-1 for an instance that is only trained on."""
    group: Array
    """What the jackknife drops together."""

    def __getitem__(self, indices: Array) -> "Codes":
        return Codes(*(column[indices] for column in vars(self).values()))

    def may_refer_to(self, references: "Codes") -> Array:
        """(these, references): true where the two share no fold, item or origin."""
        allowed: Array = self.fold[:, None] != references.fold
        for own, others in ((self.item, references.item), (self.origin, references.origin)):
            exclude_shared(allowed, own, others)
        return allowed


def exclude_shared(mask: Array, rows: Array, columns: Array) -> Array:
    """Clear the cells whose row and column have the same known code."""
    if (rows >= 0).any():
        mask &= np.where(rows < 0, -2, rows)[:, None] != columns
    return mask


@dataclass(frozen=True)
class Design:
    instances: Table
    codes: Codes
    classes: list[str]
    speakers: list[str]
    split: str
    """What folds keep apart: "speaker", "instance", another column, or `GIVEN_SPLIT`."""
    jackknife: str
    """What an interval drops: "speakers", the split's column, or seeded "groups" of instances."""
    group_count: int
    seed: int
    folds_given: bool = False
    """True if the user chose the number of folds, so that every measure gets them."""

    @classmethod
    def of(
        cls,
        instances: Table,
        split: str,
        folds: int,
        seed: int,
        tested: Array | None = None,
        *,
        rotate: bool = False,
    ) -> "Design":
        """Instances outside the mask `tested` are only trained on.

        Those inside it are one fold, unless they `rotate`: then they are dealt into folds as usual.
        """
        classes, label = instances.text("label").known()
        speakers, speaker = instances.text("speaker").known()
        origin = instances.text("origin").known()[1]
        one_fold = tested is not None and not rotate
        tested = np.ones(len(label), bool) if tested is None else tested
        random = np.random.default_rng(seed)
        dealt = deal(
            folds, origin[tested], random.permutation(len(label))[tested], speaker[tested], label[tested]
        )
        seeded = deal(SEEDED_GROUPS, origin, random.permutation(len(label)), label, speaker, tested)

        if split == "speaker" and len(np.unique(speaker[tested])) < 2:
            split = "instance"
        value = speaker if split in ("speaker", "instance") else instances.text(split).known()[1]
        fold = np.full(len(label), -1, np.int32)
        if one_fold:
            fold[tested] = 0
        else:
            fold[tested] = dealt if split == "instance" else _ranks(value[tested]) % folds

        jackknife, group = ("speakers", speaker) if speakers else (split, value)
        if len(np.unique(group[tested])) < FEWEST_GROUPS:
            jackknife, group = "groups", seeded
        ids = np.array(instances.text("id").texts(), object)
        codes = Codes(ids, label, speaker, instances.text("item").known()[1], origin, fold, group)
        split = GIVEN_SPLIT if one_fold else split
        return cls(instances, codes, classes, speakers, split, jackknife, int(group.max()) + 1, seed)

    def for_instances(self, instances: Table) -> "Design":
        """The design of another table, in one fold, with the same jackknife groups.

        Its instances join the group of their speaker or split value, else of their recording, else none.
        """
        other = Design.of(instances, "instance", 1, self.seed)
        column = "speaker" if self.jackknife == "speakers" else self.jackknife
        column = column if column in instances.columns else "recording"
        own, theirs = self.instances.text(column), instances.text(column)
        groups = dict(zip(own.texts(), self.codes.group.tolist(), strict=True))
        group = np.array([groups.get(name, -1) for name in theirs.names], np.int32)[theirs.codes]
        codes = replace(other.codes, group=group)
        return replace(other, codes=codes, jackknife=self.jackknife, group_count=self.group_count)

    def folds_for(self, most: int | None) -> int:
        """How many folds a measure gets whose `most_folds` is this."""
        return self.fold_count if most is None or self.folds_given else min(most, self.fold_count)

    def with_most_folds(self, most: int | None) -> "Design":
        """The same tested instances and jackknife groups, dealt again if there are more folds than that."""
        folds = self.folds_for(most)
        if folds == self.fold_count:
            return self
        return Design.of(self.instances, self.split, folds, self.seed, self.codes.fold >= 0, rotate=True)

    def by_speaker(self) -> "Design":
        """The same folds, with each speaker as a jackknife group however few they are."""
        codes = replace(self.codes, group=self.codes.speaker)
        return replace(self, codes=codes, jackknife="speakers", group_count=len(self.speakers))

    @cached_property
    def tested_speakers(self) -> int:
        """How many known speakers are tested."""
        return len(np.setdiff1d(self.codes.speaker[self.codes.fold >= 0], [-1]))

    @property
    def has_few_speakers(self) -> bool:
        """True if several speakers are tested, but too few to be the jackknife's groups."""
        return 1 < self.tested_speakers < FEWEST_GROUPS

    @property
    def size(self) -> int:
        return len(self.codes.label)

    @cached_property
    def fold_count(self) -> int:
        return int(self.codes.fold.max()) + 1

    @cached_property
    def all_folds(self) -> Split:
        """Whatever is tested in some fold, and whatever is trained on in some."""
        everyone, tested = np.arange(self.size), self.codes.fold >= 0
        if tested.all():
            return Split(everyone, everyone)
        return Split(everyone[tested], everyone if self.fold_count > 1 else everyone[~tested])

    @cached_property
    def fold_splits(self) -> list[Split]:
        """Each fold, and all else that holds none of its sound."""
        origin, splits = self.codes.origin, []
        for fold in range(self.fold_count):
            inside = self.codes.fold == fold
            heard = (origin >= 0) & np.isin(origin, origin[inside])
            splits.append(Split(np.flatnonzero(inside), np.flatnonzero(~inside & ~heard)))
        return splits

    def by_item(self, split: Split) -> list[Split]:
        """The split, divided where need be so that nothing is trained on an item that it is tested on."""
        item = self.codes.item
        shared = np.setdiff1d(np.intersect1d(item[split.tests], item[split.training]), [-1])
        if not len(shared):
            return [split]
        part = np.full(item.max() + 2, -1)  # the extra last entry serves the unknown item
        part[shared] = np.arange(len(shared)) % ITEM_GROUPS
        tested, trained = np.maximum(part[item[split.tests]], 0), part[item[split.training]]
        return [
            Split(split.tests[tested == each], split.training[trained != each]) for each in np.unique(tested)
        ]

    @cached_property
    def item_splits(self) -> list[Split]:
        """Every fold's splits `by_item`; `fold_splits` itself where no item recurs."""
        splits = [each for split in self.fold_splits for each in self.by_item(split)]
        return self.fold_splits if all(map(operator.is_, splits, self.fold_splits)) else splits

    @cached_property
    def reference_counts(self) -> tuple[Array, Array]:
        """For each instance: how many references it has of its own class, and of the others."""
        codes = self.codes
        barring = [
            codes.fold + 1,
            *(_own_codes(each) for each in (codes.item, codes.origin) if each.max() >= 0),
        ]
        own, every = (
            _unshared(alike, barring) * (codes.fold >= 0) for alike in (codes.label, 0 * codes.label)
        )
        return own, every - own

    @property
    def testable(self) -> Array:
        """A mask of the instances that are tested against both their own class and another."""
        own, others = self.reference_counts
        mask: Array = (own > 0) & (others > 0)
        return mask


def deal(hands: int, origin: Array, *keys: Array) -> Array:
    """Deal round-robin in sorted order, the last key first, which balances the hands over the keys.

    Instances of one origin go together.
    """
    _, first, which = np.unique(_own_codes(origin), return_index=True, return_inverse=True)
    dealt = np.empty(len(first), np.int32)
    dealt[np.lexsort([key[first] for key in keys])] = np.arange(len(first)) % hands
    return dealt[which]


def _ranks(codes: Array) -> Array:
    return np.unique(codes, return_inverse=True)[1]


def _own_codes(codes: Array) -> Array:
    """The same codes, with a new one for each instance whose code is unknown."""
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def _unshared(alike: Array, barring: list[Array]) -> Array:
    """For each instance, how many have its code in `alike` and in none of the `barring` columns."""
    if not barring:
        counts: Array = np.bincount(alike)[alike]
        return counts
    first, *rest = barring
    both = _ranks(alike.astype(np.int64) * (first.max() + 1) + first)
    unshared: Array = _unshared(alike, rest) - _unshared(both, rest)
    return unshared
