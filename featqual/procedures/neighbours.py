"""A second opinion on the labels that the classifiers doubt most: that of those instances' neighbours.

A model of class means also doubts every unusual voice. Such an instance lies near others with its label,
above all its speaker's own, and one with a wrong label does not.
"""

from collections.abc import Sequence

import numpy as np

from featqual.cache.keys import combine
from featqual.cache.spool import batches
from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.normalisers import Normaliser
from featqual.procedures.frames import FrameSet, FrameSource
from featqual.procedures.setup import Setup
from featqual.procedures.workspace import CacheLookup, Workspace
from featqual.scoring.design import Codes, exclude_shared
from featqual.scoring.error_rates import mean_of_nearest
from featqual.scoring.outcome import InstanceScores
from featqual.statistics.suspects import doubts
from featqual.statistics.values import Result

MOST_EXAMINED = 500
"""It is fixed, so that the time is linear in the instances."""
NEIGHBOURS = 2
UNIT_BINS, UNIT_PARTS = 1024, 3


def neighbour_margins(
    results: Sequence[Result], frames: FrameSource, setup: Setup, workspace: Workspace
) -> Array:
    """`Record.neighbour_margins`, in the clean frames of the front end that has the fewest errors."""
    codes = setup.design.codes
    margins = np.full(len(codes.label), np.nan, np.float32)
    voters = [result for result in results if result.scores and not result.components["condition"]]
    if not voters:
        return margins
    doubt = doubts([result.scores for result in voters if result.scores])
    order = np.argsort(-doubt, kind="stable")[:MOST_EXAMINED]
    examined = np.sort(order[np.isfinite(doubt[order])])
    if not len(examined):
        return margins

    frame_set = FrameSet(min(voters, key=lambda result: result.estimate.value).features)
    normaliser = setup.plan.implied_normaliser.component
    key = combine("neighbours", frames.key(frame_set), workspace.keys.of(normaliser), examined)
    stored = CacheLookup(workspace.cache, {frame_set: key})
    if stored.missing:
        frames.load([frame_set])
        _, source = frames.get(frame_set)
        stored.put(frame_set, {"margins": margins_of(examined, source, normaliser, codes)})
    margins[examined] = stored[frame_set]["margins"]
    return margins


def margins_of(examined: Array, source: SequenceSource, normaliser: Normaliser, codes: Codes) -> Array:
    """For each examined instance: its distance to its own class less that to the nearest other class.

    A class's distance is the mean of its nearest `NEIGHBOURS`, among the instances that hold other sound.
    """
    tests = np.concatenate([_vectors(source.take(batch), normaliser) for batch in batches(source, examined)])
    centre = tests.mean(axis=0)  # so that the squares below do not cancel
    tests -= centre
    nearest = np.full((len(examined), codes.label.max() + 1, NEIGHBOURS), np.inf, np.float32)
    by_label = np.argsort(codes.label, kind="stable")
    for batch in batches(source, by_label[codes.label[by_label] >= 0]):
        references = _vectors(source.take(batch), normaliser) - centre
        squares = (tests**2).sum(axis=1)[:, None] + (references**2).sum(axis=1) - 2 * tests @ references.T
        allowed = exclude_shared(examined[:, None] != batch, codes.origin[examined], codes.origin[batch])
        distances = np.where(allowed, np.sqrt(squares.clip(0)), np.inf)
        labels, firsts = np.unique(codes.label[batch], return_index=True)
        for label, columns in zip(labels, np.split(distances, firsts[1:], axis=1), strict=True):
            nearest[:, label] = np.sort(np.hstack([nearest[:, label], columns]))[:, :NEIGHBOURS]

    costs = mean_of_nearest(nearest, NEIGHBOURS)
    scores = InstanceScores.of(costs, codes.label[examined])
    return np.where(scores.is_tested, scores.margins, np.nan)


def _vectors(sequences: Sequences, normaliser: Normaliser) -> Array:
    """(n, p). For units, the root of each one's share of each part of the instance."""
    if not sequences.discrete:
        return normaliser.transform(sequences).reshape(len(sequences), -1).astype(np.float32)
    lengths, units = sequences.lengths, sequences.values.astype(np.int64)
    owner = np.arange(len(sequences)).repeat(lengths)
    part = UNIT_PARTS * (np.arange(len(units)) - sequences.offsets[owner]) // lengths[owner]
    bins = (units + np.arange(units.shape[1]) * UNIT_BINS // units.shape[1]) % UNIT_BINS
    counts = np.zeros((len(sequences), UNIT_PARTS, UNIT_BINS), np.float32)
    np.add.at(counts, (owner[:, None], part[:, None], bins), 1)
    return np.asarray(np.sqrt(counts.reshape(len(sequences), -1) / lengths[:, None]), np.float32)
