"""How stored frames lie in their recordings: where they end, and how those of utterances are joined."""

import numpy as np

from featqual import Extent, Frames, InputError, Recording
from featqual_external.precomputed.lookup import Stretch


def extent_in(frames: Frames, stretch: Stretch, recording: Recording) -> Extent:
    """That of a stretch's frames, for the gate."""
    return (
        frames.extent_in_file(recording) if stretch.is_all_of(recording) else frames.extent(stretch.seconds)
    )


def is_padded_batch(extents: list[Extent]) -> bool:
    """With no audio: whether all have one length, and most end in a run of equal frames, of many lengths."""
    if any(np.isfinite(each.seconds) or each.labelled or each.discrete or each.width < 2 for each in extents):
        return False
    filled = [each.unfilled for each in extents if each.unfilled < each.length]
    return (
        len({each.length for each in extents}) == 1
        and len(filled) > len(extents) / 2
        and len(set(filled)) > 1
    )


def without_filler(frames: Frames, recording: Recording) -> Frames:
    """With no audio and no labels to tell the end, padding is the run of equal frames there."""
    extent = frames.extent_in_file(recording)
    if np.isfinite(extent.seconds) or extent.labelled or extent.unfilled in (1, extent.length):
        return frames
    count = extent.unfilled
    return Frames(frames.values[:count], frames.times[:count], frames.hop)


def joined(stretches: list[Stretch], parts: list[Frames], *, are_vectors: bool) -> Frames:
    """The frames of a recording, from those of its utterances."""
    times = np.concatenate([part.times + each.start for each, part in zip(stretches, parts, strict=True)])
    if are_vectors:  # each vector is two frames, at its utterance's middle
        spans = [(stretch.start, stretch.end) for stretch in stretches]
        frames_inside = np.diff(np.sort(times).searchsorted(spans))
        if frames_inside.max() > 2:
            raise InputError(
                f"{stretches[frames_inside.argmax()].name} overlaps the middle of another utterance, so "
                "their vectors cannot be told apart by time. Leave out the folder's wav.scp."
            )
    # Where utterances overlap they describe the same audio, so the earlier one's frames serve both.
    is_new = times > np.maximum.accumulate(np.append(-np.inf, times[:-1]))
    return Frames(np.concatenate([part.values for part in parts])[is_new], times[is_new])
