"""Nearest neighbours without alignment: knn, n3 and the duration baseline."""

import featqual
from featqual_neighbours.duration import Duration
from featqual_neighbours.knn import N3, Knn


@featqual.hookimpl
def featqual_metrics() -> list[type[featqual.Component]]:
    """The metrics of this plugin."""
    return [N3]


@featqual.hookimpl
def featqual_classifiers() -> list[type[featqual.Component]]:
    """The classifiers of this plugin."""
    return [Knn, Duration]
