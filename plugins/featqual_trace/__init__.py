"""Time normalisers: pooling, linear resampling, and Cabral's trace segmentations."""

import featqual
from featqual_trace.fixed import IndividualTrace, Linear, Pool, Trace
from featqual_trace.nnts import NeuralTrace


@featqual.hookimpl
def featqual_normalisers() -> list[type[featqual.Normaliser]]:
    """The normalisers of this plugin."""
    return [Pool, Linear, Trace, IndividualTrace, NeuralTrace]
