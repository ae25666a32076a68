"""Metrics of discrete units: pnmi, purity and bitrate."""

import featqual
from featqual_units.bitrate import Bitrate
from featqual_units.labels import Pnmi, Purity


@featqual.hookimpl
def featqual_metrics() -> list[type[featqual.Component]]:
    """The metrics of this plugin."""
    return [Pnmi, Purity, Bitrate]
