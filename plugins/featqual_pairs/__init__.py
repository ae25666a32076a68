"""Measures that compare two instances frame by frame: dtw, q1 to q5, abx and ap."""

import featqual
from featqual_pairs.abx import Abx
from featqual_pairs.ap import AveragePrecision
from featqual_pairs.complexity import Q1, Q2, Q3, Q4, Q5
from featqual_pairs.dtw import Dtw


@featqual.hookimpl
def featqual_metrics() -> list[type[featqual.Component]]:
    """The metrics of this plugin."""
    return [Q1, Q2, Q3, Q4, Q5, Abx, AveragePrecision]


@featqual.hookimpl
def featqual_classifiers() -> list[type[featqual.Component]]:
    """The classifiers of this plugin."""
    return [Dtw]
