"""Who is tested against whom: folds, the jackknife's groups, and training splits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from featqual.components.arrays import Array
from featqual.components.classifiers import Split
from featqual.components.table import Table
from featqual.scoring.detection import Detection

FEWEST_GROUPS = 5
"""Speakers are the jackknife's groups only if at least this many are tested."""
SEEDED_GROUPS = 10
"""Otherwise the instances are dealt at random into this many."""
ITEM_GROUPS = 5
"""Where items recur across folds, each fold is trained this many times, on different items."""
GIVEN_SPLIT = "train/test"
"""`Design.split` where the user chose the test side."""


@dataclass(frozen=True)
class Codes:
    """Columns with one entry per instance. An unknown speaker, item or origin is -1."""

    id: Array
    label: Array
    """-1 for an unknown word, which is only tested."""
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
        exclude_shared(allowed, self.item, references.item)
        exclude_shared(allowed, self.origin, references.origin)
        return allowed


def exclude_shared(mask: Array, rows: Array, columns: Array) -> Array:
    """Clear the cells of `mask` whose row and column have the same known code, in place. Returns `mask`."""
    if (rows >= 0).any():
        # An unknown row becomes -2, so that it matches no unknown column.
        mask &= np.where(rows < 0, -2, rows)[:, None] != columns
    return mask


@dataclass(frozen=True)
class Design:
    """A sample's instances, each with its fold and its jackknife group."""

    instances: Table
    codes: Codes
    classes: list[str]
    """The name of each label code."""
    speakers: list[str]
    """The name of each speaker code."""
    split: str
    """What folds keep apart: "speaker", "instance", another column, or `GIVEN_SPLIT`."""
    jackknife: str
    """What an interval drops: "speakers", the split's column, or seeded "groups" of instances."""
    group_count: int
    seed: int
    folds_given: bool = False
    """True if the user chose the number of folds, so that every measure gets them."""
    speaker_is_label: bool = False
    """True if the classes are the speakers. The design then knows of no speakers besides."""
    detection: Detection = field(default_factory=Detection)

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
        speaker_is_label: bool = False,
    ) -> "Design":
        """Deal the instances into at most `folds` folds that keep `split` apart, and into jackknife groups.

        Instances outside the mask `tested` are only trained on. Those inside it are one fold, unless they
        `rotate`: then they are dealt into folds as usual.
        """
        classes, label = instances.text("label").known()
        speakers, speaker = instances.text("speaker").known()
        if speaker_is_label:
            speakers, speaker = [], np.full_like(speaker, -1)
        _, item = instances.text("item").known()
        _, origin = instances.text("origin").known()
        one_fold = tested is not None and not rotate
        if tested is None:
            tested = np.ones(len(label), bool)
        # Unknown words are dealt last, so that the others' folds do not depend on them.
        unknown = _is_unknown(label)
        # Both are always drawn, so that the groups do not depend on how the folds are made.
        random = np.random.default_rng(seed)
        order_for_folds, order_for_groups = np.zeros((2, len(label)), int)
        order_for_folds[~unknown] = random.permutation(np.count_nonzero(~unknown))
        order_for_groups[~unknown] = random.permutation(np.count_nonzero(~unknown))

        if split == "speaker" and len(np.unique(speaker[tested & ~unknown])) < 2:
            split = "instance"
        split_codes = speaker if split in ("speaker", "instance") else instances.text(split).known()[1]
        fold = np.full(len(label), -1, np.int32)
        if one_fold:
            fold[tested] = 0
        elif split == "instance":
            keys = [unknown[tested], label[tested], speaker[tested], order_for_folds[tested]]
            fold[tested] = round_robin(folds, keys, origin[tested])
        elif speaker_is_label:  # in turn by name, a speaker's sessions might all fall in one fold
            fold[tested] = round_robin(folds, [unknown[tested], label[tested]], split_codes[tested])
        else:
            has_known = np.isin(split_codes, split_codes[~unknown])
            fold[tested] = _ranks(np.where(has_known, split_codes, split_codes + len(label))[tested]) % folds

        candidates = {"speakers": speaker} if speakers else {split: split_codes}
        if speaker_is_label and split != "instance":
            candidates["recording"] = instances.text("recording").known()[1]
        for name, codes in candidates.items():
            if len(np.unique(codes[tested & ~unknown])) >= FEWEST_GROUPS:
                jackknife, group = name, codes
                break
        else:
            jackknife = "groups"
            group = round_robin(SEEDED_GROUPS, [unknown, tested, speaker, label, order_for_groups], origin)

        ids = np.array(instances.text("id").texts(), object)
        return cls(
            instances=instances,
            codes=Codes(ids, label, speaker, item, origin, fold, group),
            classes=classes,
            speakers=speakers,
            split=GIVEN_SPLIT if one_fold else split,
            jackknife=jackknife,
            group_count=int(group.max()) + 1,
            seed=seed,
            speaker_is_label=speaker_is_label,
        )

    def for_instances(self, instances: Table) -> "Design":
        """The design of another table, in one fold, with the same jackknife groups.

        Its instances join the group of their speaker or split value, else of their recording, else none.
        """
        column = "speaker" if self.jackknife == "speakers" else self.jackknife
        if column not in instances.columns:
            # Rows that came with their frames have no times, and any `recording` column is the user's own.
            is_cut_from_recordings = isinstance(self.instances.columns.get("start"), np.ndarray)
            column = "recording" if is_cut_from_recordings else "id"
        group_by_text = dict(zip(self.instances.text(column).texts(), self.codes.group.tolist(), strict=True))
        texts = instances.text(column)
        group = np.array([group_by_text.get(text, -1) for text in texts.names], np.int32)[texts.codes]
        design = Design.of(instances, "instance", 1, self.seed)
        codes = replace(design.codes, group=group)
        return replace(design, codes=codes, jackknife=self.jackknife, group_count=self.group_count)

    def folds_for(self, most: int | None) -> int:
        """How many folds a measure gets whose `most_folds` is this."""
        return self.fold_count if most is None or self.folds_given else min(most, self.fold_count)

    def with_most_folds(self, most: int | None) -> "Design":
        """The same tested instances and jackknife groups, dealt again if there are more folds than that."""
        folds = self.folds_for(most)
        if folds == self.fold_count:
            return self
        tested = self.codes.fold >= 0
        dealt = Design.of(
            self.instances,
            self.split,
            folds,
            self.seed,
            tested,
            rotate=True,
            speaker_is_label=self.speaker_is_label,
        )
        return replace(self, codes=dealt.codes)

    @cached_property
    def is_unknown(self) -> Array:
        """A mask of the unknown words."""
        return _is_unknown(self.codes.label)

    @property
    def without_unknown(self) -> "Design":
        """The same folds and jackknife groups, of the classes' own instances."""
        if not self.is_unknown.any():
            return self
        return replace(self, instances=self.instances[~self.is_unknown], codes=self.codes[~self.is_unknown])

    def by_speaker(self) -> "Design":
        """The same folds, with each speaker as a jackknife group however few they are."""
        codes = replace(self.codes, group=self.codes.speaker)
        return replace(self, codes=codes, jackknife="speakers", group_count=len(self.speakers))

    @cached_property
    def tested_speakers(self) -> int:
        """How many known speakers are tested."""
        return len(np.setdiff1d(self.codes.speaker[(self.codes.fold >= 0) & ~self.is_unknown], [-1]))

    @property
    def has_few_speakers(self) -> bool:
        """True if several speakers are tested, but too few to be the jackknife's groups."""
        return 1 < self.tested_speakers < FEWEST_GROUPS

    @property
    def size(self) -> int:
        """The number of instances."""
        return len(self.codes.label)

    @cached_property
    def fold_count(self) -> int:
        """The number of folds."""
        return int(self.codes.fold.max()) + 1

    @cached_property
    def all_folds(self) -> Split:
        """Whatever is tested in some fold, and whatever is trained on in some."""
        everyone = np.arange(self.size)
        is_tested = self.codes.fold >= 0
        if is_tested.all() and not self.is_unknown.any():
            # One array for both sides lets a symmetric measure compute each pair once.
            return Split(everyone, everyone)
        is_trained = ~self.is_unknown if self.fold_count > 1 else ~self.is_unknown & ~is_tested
        return Split(everyone[is_tested], everyone[is_trained])

    @cached_property
    def fold_splits(self) -> list[Split]:
        """Each fold as the tests. Training has the rest, but no unknown word and no origin of a test."""
        origin = self.codes.origin
        splits = []
        for fold in range(self.fold_count):
            in_fold = self.codes.fold == fold
            shares_origin = (origin >= 0) & np.isin(origin, origin[in_fold])
            is_trained = ~in_fold & ~shares_origin & ~self.is_unknown
            splits.append(Split(np.flatnonzero(in_fold), np.flatnonzero(is_trained)))
        return splits

    def by_item(self, split: Split) -> list[Split]:
        """The split, divided where need be so that nothing is trained on an item that it is tested on."""
        shared_items = self._items_on_both_sides(split)
        if not len(shared_items):
            return [split]
        item = self.codes.item
        part_of_item = np.full(item.max() + 2, -1)  # the extra last entry serves the unknown item
        part_of_item[shared_items] = np.arange(len(shared_items)) % ITEM_GROUPS
        test_parts = np.maximum(part_of_item[item[split.tests]], 0)  # other items are tested with part 0
        training_parts = part_of_item[item[split.training]]
        return [
            Split(split.tests[test_parts == part], split.training[training_parts != part])
            for part in np.unique(test_parts)
        ]

    def _items_on_both_sides(self, split: Split) -> Array:
        item = self.codes.item
        return np.setdiff1d(np.intersect1d(item[split.tests], item[split.training]), [-1])

    @cached_property
    def items_recur(self) -> bool:
        """True if some fold tests an item that is also on its training side."""
        return any(len(self._items_on_both_sides(split)) for split in self.fold_splits)

    @cached_property
    def item_splits(self) -> list[Split]:
        """Every fold's splits `by_item`."""
        return [item_split for split in self.fold_splits for item_split in self.by_item(split)]

    def trainable(self, splits: Iterable[Split]) -> list[Split]:
        """Those of the splits that have something to test, and two classes to learn from."""
        label = self.codes.label
        return [split for split in splits if len(split.tests) and len(np.unique(label[split.training])) > 1]

    @cached_property
    def reference_counts(self) -> tuple[Array, Array]:
        """Two (n,) arrays: how many references each instance has of its own class, and of the others."""
        if self.is_unknown.any():
            counts = np.zeros((2, self.size), int)
            counts[:, ~self.is_unknown] = self.without_unknown.reference_counts
            return counts[0], counts[1]
        codes = self.codes
        must_differ = [codes.fold + 1]
        for column in (codes.item, codes.origin):
            if column.max() >= 0:
                must_differ.append(_with_unknowns_distinct(column))
        is_tested = codes.fold >= 0
        of_own_class = np.where(is_tested, _count_matches(codes.label, must_differ), 0)
        of_any_class = np.where(is_tested, _count_matches(np.zeros_like(codes.label), must_differ), 0)
        return of_own_class, of_any_class - of_own_class

    @property
    def testable(self) -> Array:
        """A mask of the instances that are tested against both their own class and another."""
        of_own_class, of_other_classes = self.reference_counts
        mask: Array = (of_own_class > 0) & (of_other_classes > 0)
        return mask


def round_robin(count: int, keys: Sequence[Array], origin: Array) -> Array:
    """Each instance's lot, from 0 to `count` - 1. Instances of one known origin get the same lot.

    They are sorted by the first of the (n,) `keys`, then by the next, and dealt in turn. That balances the
    lots over the keys.
    """
    _, firsts, origin_of = np.unique(_with_unknowns_distinct(origin), return_index=True, return_inverse=True)
    order = np.lexsort([key[firsts] for key in reversed(keys)])
    lots = np.empty(len(firsts), np.int32)
    lots[order] = np.arange(len(firsts)) % count
    return lots[origin_of]


def _is_unknown(labels: Array) -> Array:
    """Whole recordings have no labels at all, and are no unknown words."""
    mask: Array = (labels < 0) & (labels.max() >= 0)
    return mask


def _ranks(codes: Array) -> Array:
    """The codes, renumbered from 0 with no gaps."""
    return np.unique(codes, return_inverse=True)[1]


def _with_unknowns_distinct(codes: Array) -> Array:
    """The same codes, with a new one for each instance whose code is unknown."""
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def _count_matches(same: Array, must_differ: list[Array]) -> Array:
    """For each instance, how many have its code in `same`, and another code in every column of `must_differ`.

    Inclusion and exclusion gives this without visiting the pairs.
    """
    if not must_differ:
        counts: Array = np.bincount(same)[same]
        return counts
    first, *rest = must_differ
    same_in_both = _ranks(same.astype(np.int64) * (first.max() + 1) + first)
    matches: Array = _count_matches(same, rest) - _count_matches(same_in_both, rest)
    return matches
