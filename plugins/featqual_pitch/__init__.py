"""Fundamental frequency and voicing."""

import featqual
from featqual_pitch.pitch import Pitch


@featqual.hookimpl
def featqual_feature_systems() -> list[type[featqual.FeatureSystem]]:
    """The front ends of this plugin."""
    return [Pitch]
