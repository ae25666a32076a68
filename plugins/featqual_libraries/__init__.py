"""The front ends of other libraries, exactly as they compute them."""

import featqual
from featqual_libraries.kaldi import Kaldi
from featqual_libraries.librosa import Librosa


@featqual.hookimpl
def featqual_feature_systems() -> list[type[featqual.FeatureSystem]]:
    """The front ends of this plugin."""
    return [Kaldi, Librosa]
