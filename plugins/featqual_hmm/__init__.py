"""The default judge: a small hidden Markov model of each class."""

import featqual
from featqual_hmm.classifier import Hmm


@featqual.hookimpl
def featqual_classifiers() -> list[type[featqual.Classifier]]:
    """The classifiers of this plugin."""
    return [Hmm]
