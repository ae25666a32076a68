"""A small convolutional network, to confirm what the default judge finds."""

import featqual
from featqual_cnn.classifier import Cnn


@featqual.hookimpl
def featqual_classifiers() -> list[type[featqual.Classifier]]:
    """The classifiers of this plugin."""
    return [Cnn]
