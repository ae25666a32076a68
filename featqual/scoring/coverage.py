"""What a design fails to test: the refusal where that is everything, and cautions otherwise."""

from collections.abc import Iterator

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.wording import listed
from featqual.scoring.design import GIVEN_SPLIT, Design

FEWEST_FALSE_ALARMS = 3
"""With fewer, a threshold rests on one or two impostors."""


def require_references(design: Design) -> None:
    """Refuse if no instance can be tested against both its own class and another."""
    if design.testable.any():
        return
    has_items = design.codes.item.max() >= 0
    has_origins = design.codes.origin.max() >= 0
    must_differ = []
    if has_items:
        must_differ.append("item")
    if has_origins:
        must_differ.append("sound")
    condition = f" with a different {listed(must_differ)}" if must_differ else ""
    ways_out = {
        "speaker": "Add speakers, or give --split instance",
        "instance": "Add recordings" if has_origins else "Add instances",
        GIVEN_SPLIT: "Choose --train and --test so that both sides have the same classes",
    }
    way_out = ways_out.get(design.split, "Give another --split")
    if has_items:
        way_out += ", or give --columns item=none"
    raise InputError(
        f"No instance has a reference of its own class and of another{condition} outside its fold "
        f"({design.size} instances of {len(design.classes)} classes "
        f"in {design.fold_count} folds by {design.split}). {way_out}."
    )


def cautions(design: Design) -> Iterator[str]:
    """Sentences on classes that classifiers never test, or test for only one speaker."""
    codes, testable = design.codes, design.testable
    labels, speakers = np.unique([codes.label[testable], codes.speaker[testable]], axis=1)
    speaker_counts = np.bincount(labels, minlength=len(design.classes))
    if (speaker_counts == 0).any():
        yield (
            f"Never tested, so left out of the errors: {_classes(design, speaker_counts == 0)}. "
            "A class needs instances on both sides of the split."
        )
    if len(np.unique(speakers)) > 1 and (speaker_counts == 1).any():
        classes = _classes(design, speaker_counts == 1)
        yield f"Tested by only one speaker: {classes}. That error may be the voice's own."


def detection_cautions(design: Design) -> Iterator[str]:
    """A sentence if some keyword has too few impostors for the rate of false alarms."""
    rate, keywords = design.detection.false_alarms, design.detection.keywords
    labels = design.codes.label[design.testable]
    targets = np.bincount(labels, minlength=len(design.classes))
    most_targets = targets[list(keywords)].max() if keywords else targets.max()
    unknown_count = np.count_nonzero(design.is_unknown & (design.codes.fold >= 0))
    impostors = int(len(labels) - most_targets + unknown_count)
    if impostors * rate < FEWEST_FALSE_ALARMS:
        yield (
            f"Too few impostors for {100 * rate:.10g} % false alarms: a class has {impostors:,}, "
            f"and needs {np.ceil(round(FEWEST_FALSE_ALARMS / rate, 6)):,.0f}, so its misses are a guess. "
            "Raise --per-class or --false-alarms, or add --unknown words."
        )


def _classes(design: Design, mask: Array) -> str:
    names = [design.classes[label] for label in np.flatnonzero(mask)]
    noun = "classes" if len(names) > 1 else "class"
    return f"{noun} {listed(names, 6)}"
