"""Features that something else computes: files, and Hugging Face speech encoders."""

import featqual
from featqual_external.hf.system import HuggingFace
from featqual_external.precomputed.system import Precomputed


@featqual.hookimpl
def featqual_feature_systems() -> list[type[featqual.FeatureSystem]]:
    return [HuggingFace, Precomputed]
