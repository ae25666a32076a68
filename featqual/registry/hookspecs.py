"""Every hook. A plugin is a module in the entry-point group `featqual` that implements any of them."""

import pluggy

from featqual.components.classifiers import Classifier, DistanceClassifier
from featqual.components.conditions import Condition
from featqual.components.features import FeatureSystem
from featqual.components.metrics import CorpusMetric, ErrorMetric, PairMetric
from featqual.components.normalisers import Normaliser
from featqual.reading.reader import CorpusReader

hookspec = pluggy.HookspecMarker("featqual")
hookimpl = pluggy.HookimplMarker("featqual")


@hookspec
def featqual_feature_systems() -> list[type[FeatureSystem]]:
    """Front ends: audio in, frames out."""
    return []


@hookspec
def featqual_metrics() -> list[type[PairMetric | CorpusMetric | ErrorMetric]]:
    """Measures of how well the classes separate."""
    return []


@hookspec
def featqual_classifiers() -> list[type[DistanceClassifier | Classifier]]:
    """Recognisers, which give each test instance a cost per class."""
    return []


@hookspec
def featqual_normalisers() -> list[type[Normaliser]]:
    """Time normalisers: any number of frames in, a fixed number out."""
    return []


@hookspec
def featqual_conditions() -> list[type[Condition]]:
    """Channels, rooms and noise: audio in, audio out."""
    return []


@hookspec
def featqual_corpus_readers() -> list[type[CorpusReader]]:
    """Readers of corpus layouts and annotation formats."""
    return []
