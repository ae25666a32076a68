"""What a design fails to test: the refusal where that is everything, and cautions otherwise."""

from collections.abc import Iterator

import numpy as np

from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.scoring.design import GIVEN_SPLIT, Design


def require_references(design: Design) -> None:
    """Refuse if no instance can be tested against both its own class and another."""
    if design.testable.any():
        return
    codes = design.codes
    barred = [name for name, column in (("item", codes.item), ("sound", codes.origin)) if column.max() >= 0]
    way_out = {
        "speaker": "Add speakers, or give --split instance",
        "instance": "Add recordings" if "sound" in barred else "Add instances",
        GIVEN_SPLIT: "Choose --train and --test so that both sides have the same classes",
    }.get(design.split, "Give another --split")
    raise InputError(
        "No instance has a reference of its own class and of another"
        f"{' with a different ' + ' and '.join(barred) if barred else ''} outside its fold "
        f"({design.size} instances of {len(design.classes)} classes "
        f"in {design.fold_count} folds by {design.split}). "
        f"{way_out}{', or leave {item} out of --pattern' if 'item' in barred else ''}."
    )


def cautions(design: Design) -> Iterator[str]:
    """Sentences on classes that classifiers hardly test."""
    codes, testable = design.codes, design.testable
    spoken = np.unique([codes.label[testable], codes.speaker[testable]], axis=1)
    voices = np.bincount(spoken[0], minlength=len(design.classes))
    if never := [design.classes[each] for each in np.flatnonzero(voices == 0)]:
        yield (
            f"Never tested, so left out of the errors: {_classes(never)}. "
            "A class needs instances on both sides of the split."
        )
    several = len(np.unique(spoken[1])) > 1
    if several and (alone := [design.classes[each] for each in np.flatnonzero(voices == 1)]):
        yield f"Tested by only one speaker: {_classes(alone)}. That error may be the voice's own."


def _classes(names: list[str]) -> str:
    return f"class{'es' * (len(names) > 1)} {listed(names, 6)}"
