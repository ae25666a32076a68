"""A linear probe: multinomial logistic regression on fixed-length instances."""

import featqual
from featqual_probe.probe import LinearProbe


@featqual.hookimpl
def featqual_classifiers() -> list[type[featqual.Classifier]]:
    """The classifiers of this plugin."""
    return [LinearProbe]
