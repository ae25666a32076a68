"""Keeps a default `cmvn` from erasing the label, and warns where a typed one does."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from featqual.components.errors import InputError
from featqual.components.features import Cmvn
from featqual.components.frontend import FrontEnd
from featqual.components.table import Table
from featqual.components.wording import listed
from featqual.corpus.sample import Sample
from featqual.registry import Named

MOST_ERASED = 0.5
"""Taking off each speaker's or recording's mean erases the label, if they explain more than this share."""
OWN_MEANS: tuple[Cmvn, ...] = ("speaker", "recording")
"""Each takes off a mean for every value of the column of its name."""


def settle_cmvn(front_end: FrontEnd, samples: Sequence[Sample]) -> FrontEnd:
    """The front end with a `cmvn` in every part. A default that these samples cannot bear gives way."""
    has_speakers = samples[0].has_speakers
    if "speaker" in front_end.cmvn and not has_speakers:
        raise InputError(
            "cmvn=speaker needs speakers, and this corpus names none. "
            "Name them with --pattern, or use cmvn=recording or cmvn=corpus."
        )
    if "speaker" in front_end.cmvn and samples[0].speaker_is_label:
        raise InputError(
            "cmvn=speaker would use the answer, since the speaker is the label. "
            "Use cmvn=recording or cmvn=corpus."
        )
    defaults = {part.system.default_cmvn for part in front_end.parts if part.processing.cmvn == "auto"}
    population = samples[0].population
    unsuitable = [cmvn for cmvn in OWN_MEANS if cmvn in defaults and _owner_of_label(population, cmvn)]
    if "speaker" in defaults:
        # A speaker's mean is over the sampled recordings, which may hold one class where the corpus has many.
        sampled = population.text("recording").among(name for sample in samples for name in sample.recordings)
        if not has_speakers or _share_explained(population[sampled], "speaker") > MOST_ERASED:
            unsuitable.append("speaker")
    return front_end.with_default_cmvn(unsuitable)


def cmvn_notes(front_ends: Iterable[Named[FrontEnd]], sample: Sample) -> Iterator[str]:
    """A note on each default that gave way in these prepared front ends."""
    labels_by_default: dict[Cmvn, dict[str, None]] = {cmvn: {} for cmvn in OWN_MEANS}
    for named in front_ends:
        for spec, part in zip(named.specs, named.component.parts, strict=True):
            typed = {key.lower(): text.lower() for key, text in spec.options.items()}
            default = part.system.default_cmvn
            if (
                default in OWN_MEANS
                and typed.get("cmvn", "auto") == "auto"
                and part.processing.cmvn != default
            ):
                labels_by_default[default][named.label] = None
    for default, labels in labels_by_default.items():
        if not labels:
            continue
        if default == "speaker" and not sample.has_speakers:
            reason = "the speakers are unknown"
        else:
            reason = f"most {default}s have one class here, so taking off their means would erase it"
        yield f"In {listed(labels, 4)}, the default cmvn={default} gave way to cmvn=corpus: {reason}."


def cmvn_cautions(front_ends: Collection[Named[FrontEnd]], sample: Sample) -> Iterator[str]:
    """A caution on each `cmvn` that erases the label in these prepared front ends. It was typed."""
    if sample.speaker_is_label:  # how much of the speaker it takes off is what is measured
        return
    for cmvn in OWN_MEANS:
        labels = [named.label for named in front_ends if cmvn in named.component.cmvn]
        if labels and (owner := _owner_of_label(sample.population, cmvn)):
            yield (
                f"Most {owner}s have one class, so cmvn={cmvn} takes off the class's own mean, and the "
                f"errors of {listed(labels, 4)} may be far too high. Compare cmvn=corpus."
            )


def _owner_of_label(instances: Table, cmvn: Cmvn) -> str | None:
    """The speaker or the recording, if the label belongs to that and this `cmvn` therefore erases it."""
    if _share_explained(instances, "speaker") > MOST_ERASED:
        return "speaker"
    # A recording of one word has one class too, but a word lies in how its frames change.
    recordings = len(instances.text("recording").counts())
    if cmvn == "recording" and len(instances) >= 2 * recordings:
        by_chance = recordings / len(instances)
        if _share_explained(instances, "recording") > by_chance + MOST_ERASED * (1 - by_chance):
            return "recording"
    return None


def _share_explained(instances: Table, column: str) -> float:
    """How much of the label's variation lies between the column's values: Goodman and Kruskal's tau.

    Every value weighs the same. It is 1 if each has one class, and 0 if all have the same mix of classes.
    """
    owners, owner = instances.text(column).known()
    classes, label = instances.text("label").known()
    known = (owner >= 0) & (label >= 0)
    pairs, counts = np.unique(owner[known].astype(np.int64) * len(classes) + label[known], return_counts=True)
    owner_of_pair, label_of_pair = np.divmod(pairs, len(classes))
    if len(owners) < 2 or len(np.unique(label_of_pair)) < 2:
        return 0.0
    shares = counts / np.bincount(owner_of_pair, counts)[owner_of_pair]
    within = 1 - np.sum(shares**2) / len(owners)
    overall = 1 - np.sum((np.bincount(label_of_pair, shares) / len(owners)) ** 2)
    return float(1 - within / overall)
