"""Template selection by Wilpon and Rabiner's modified k-means."""

import numpy as np

from featqual.components.arrays import Array

# Minimax centres minimise no common objective, so reassignment can cycle.
MAX_ROUNDS = 20


def pick_templates(distances: Array, count: int) -> Array:
    """The sorted indices of `count` distinct cluster centres, or of all instances if there are no more.

    `distances[i, j]` is how far instance i is from reference j. The diagonal is not read.
    Every tie goes to the lowest index.
    """
    if count >= len(distances):
        return np.arange(len(distances))
    distances = np.array(distances)
    np.fill_diagonal(distances, 0)
    centres = np.array([centre_of(distances, np.arange(len(distances)))])
    while len(centres) < count:
        centres = _converged(distances, _split(distances, centres))
    return centres


def centre_of(distances: Array, members: Array) -> int:
    """The member whose largest distance from the others is least."""
    return int(members[distances[np.ix_(members, members)].max(axis=0).argmin()])


def clusters_of(distances: Array, centres: Array) -> list[Array]:
    """Each centre's members. A centre keeps itself, so duplicates leave no cluster empty."""
    nearest = distances[:, centres].argmin(axis=1)
    nearest[centres] = np.arange(len(centres))
    return [np.flatnonzero(nearest == cluster) for cluster in range(len(centres))]


def _converged(distances: Array, centres: Array) -> Array:
    """Reassign the members and move the centres until nothing changes."""
    for _ in range(MAX_ROUNDS):
        moved = np.sort([centre_of(distances, members) for members in clusters_of(distances, centres)])
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres


def _split(distances: Array, centres: Array) -> Array:
    """Replace the centre that is on average farthest from its members by the two members farthest apart."""
    clusters = clusters_of(distances, centres)
    spreads = [
        distances[members, centre].mean(dtype=np.float64) if len(members) > 1 else -np.inf
        for centre, members in zip(centres, clusters, strict=True)
    ]
    widest = int(np.argmax(spreads))
    members = clusters[widest]
    within = distances[np.ix_(members, members)].astype(np.float64)
    np.fill_diagonal(within, -np.inf)
    first, second = np.unravel_index(within.argmax(), within.shape)
    return np.sort(np.concatenate([np.delete(centres, widest), members[[first, second]]]))
