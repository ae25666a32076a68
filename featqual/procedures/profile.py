"""A look at each front end's frames: their kind, and what the scatter plot and the notes need."""

from dataclasses import dataclass

import numpy as np

from featqual.cache.keys import combine
from featqual.cache.spool import batches
from featqual.components.arrays import Array, SequenceSource
from featqual.components.cmvn import combine_moments, moments
from featqual.components.normalisers import Normaliser
from featqual.procedures.frames import FrameSet, FrameSource, frame_sets_of
from featqual.procedures.setup import Setup
from featqual.procedures.workspace import CacheLookup, Workspace

MOST_SHOWN = 500
"""Instances in the scatter plot."""
MOST_PROBES = 1024
WIDEST_PROBE = 256


@dataclass(frozen=True)
class Profile:
    """What is known of one front end's clean frames. For discrete units, the arrays are NaN or empty."""

    discrete: bool
    dimensions: int
    frame_rate: float
    longest: int
    """The most frames that an instance has."""
    points: Array
    """(shown instances, 2): on the first two principal components."""
    variances: Array
    """(width,): of each dimension."""
    probes: Array
    """(up to MOST_PROBES, width): frames after time normalisation, from the same places for every front end.

    Empty above a width of WIDEST_PROBE.
    """


def shown_instances(count: int, seed: int) -> Array:
    """The indices of the instances that the scatter plot shows, sorted."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:MOST_SHOWN])


def profile_frames(frames: FrameSource, setup: Setup, workspace: Workspace) -> dict[str, Profile]:
    """Each front end's profile, by label, from the cache where it has it.

    A front end that it lacks is new, so all the frames that its measures will need are loaded too.
    """
    seed = setup.design.seed
    shown = shown_instances(setup.design.size, seed)
    normaliser = setup.plan.implied_normaliser.component
    keys = {
        features: combine("profile", frames.key(FrameSet(features)), workspace.keys.of(normaliser), str(seed))
        for features in setup.plan.features
    }
    stored = CacheLookup(workspace.cache, keys)
    # All in one call, so that no recording is decoded twice and the layers of a model share one pass.
    frame_sets: list[FrameSet] = []
    for cell in setup.plan.without_declared_objections().cells():
        if cell.features in stored.missing:
            frame_sets += frame_sets_of(cell)
    frames.load([*frame_sets, *map(FrameSet, stored.missing)])
    for features in stored.missing:
        _, source = frames.get(FrameSet(features))
        stored.put(features, vars(_profile(source, frames.frame_rate(features), shown, normaliser)))
    profiles = {}
    for features in setup.plan.features:
        arrays = stored[features]
        profiles[features] = Profile(
            discrete=bool(arrays["discrete"]),
            dimensions=int(arrays["dimensions"]),
            frame_rate=float(arrays["frame_rate"]),
            longest=int(arrays["longest"]),
            points=arrays["points"],
            variances=arrays["variances"],
            probes=arrays["probes"],
        )
    return profiles


def _profile(source: SequenceSource, frame_rate: float, shown: Array, normaliser: Normaliser) -> Profile:
    longest = int(source.lengths.max())
    no_probes = np.empty((0, 0))
    if source.discrete:
        no_points = np.full((len(shown), 2), np.nan, np.float32)
        return Profile(
            True, source.width, frame_rate, longest, no_points, variances=np.empty(0), probes=no_probes
        )

    vectors_by_batch = []
    moments_by_batch = []
    for indices in batches(source, shown):
        sequences = source.take(indices)
        vectors_by_batch.append(normaliser.transform(sequences).reshape(len(indices), -1))
        moments_by_batch.append(moments(sequences.values))
    vectors = np.concatenate(vectors_by_batch)
    normalised_frames = vectors.reshape(-1, source.width)
    places = np.unique(np.linspace(0, len(normalised_frames) - 1, MOST_PROBES).astype(int))
    return Profile(
        discrete=False,
        dimensions=source.width,
        frame_rate=frame_rate,
        longest=longest,
        points=_principal_plane(vectors.astype(np.float64)),
        variances=combine_moments(np.array(moments_by_batch))[1],
        probes=normalised_frames[places] if source.width <= WIDEST_PROBE else no_probes,
    )


def _principal_plane(vectors: Array) -> Array:
    """(n, p) -> (n, 2): the vectors on their first two principal components."""
    centred = vectors - vectors.mean(axis=0)
    count, width = centred.shape
    # Decompose the smaller of the two products. eigh gives the largest eigenvalues last.
    if width > count:
        eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.T)
        points = eigenvectors[:, ::-1][:, :2] * np.sqrt(eigenvalues[::-1][:2].clip(0))
    else:
        _, eigenvectors = np.linalg.eigh(centred.T @ centred)
        points = centred @ eigenvectors[:, ::-1][:, :2]
    points *= np.where(points[0] < 0, -1, 1)  # an axis's sign is arbitrary
    missing_axes = 2 - points.shape[1]
    return np.pad(points, ((0, 0), (0, missing_axes))).astype(np.float32)
