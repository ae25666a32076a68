"""What NNTS trains each class towards. Both functions map (n, d) points to (classes, d) targets."""

import numpy as np

from featqual import Array

RESTARTS = 5


def class_means(points: Array, labels: Array) -> Array:
    """The mean of each class. `labels` are 0 to C - 1."""
    return np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])


def cluster_targets(points: Array, labels: Array, rng: np.random.Generator) -> Array:
    """Section 4.2 of the paper: centres of clusters of all classes together, each named by its majority.

    Each round clusters the points that have neither a kept cluster nor a class with a target.
    A class that runs out of such points keeps its own mean.
    """
    targets = class_means(points, labels)
    while len(points):
        clusters = _k_means(points, len(np.unique(labels)), rng)
        votes = np.zeros((clusters.max() + 1, len(targets)), np.int64)
        np.add.at(votes, (clusters, labels), 1)
        majorities, strengths = votes.argmax(axis=1), votes.max(axis=1)
        remaining = np.ones(len(points), bool)
        for label in np.unique(majorities[strengths > 0]):
            strongest_cluster = np.where(majorities == label, strengths, 0).argmax()
            members = clusters == strongest_cluster
            targets[label] = points[members].mean(axis=0)
            remaining &= ~members & (labels != label)
        points, labels = points[remaining], labels[remaining]
    return targets


def _k_means(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Each point's cluster in the tightest of several runs. Duplicates may leave fewer clusters."""
    from scipy.cluster.vq import kmeans, vq

    if count == 1:
        return np.zeros(len(points), np.int64)
    runs = [kmeans(points, rng.choice(points, count, replace=False)) for _ in range(RESTARTS)]
    centres, _ = min(runs, key=lambda run: run[1])  # a run is its centres and their distortion
    clusters: Array = vq(points, centres)[0]
    return clusters
