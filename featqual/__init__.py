"""Find the speech front end that best separates your phonemes or words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from featqual.components.arrays import Array, Sequences, SequenceSource
from featqual.components.base import Component, Context
from featqual.components.classifiers import Classifier, DistanceClassifier
from featqual.components.compiler import jit
from featqual.components.errors import InputError, PluginError, suggest
from featqual.components.features import FeatureSystem, Frames, Recording
from featqual.components.frontend import FrontEnd
from featqual.components.metrics import CorpusMetric, ErrorMetric, Executor, PairMetric, Score, Trial
from featqual.components.normalisers import Normaliser
from featqual.components.options import option
from featqual.components.pairs import PairComponent, PairKernel
from featqual.components.table import Column, Table
from featqual.components.wording import counted, listed
from featqual.reading.reader import CorpusReader
from featqual.record.results import Experiment
from featqual.registry import create
from featqual.registry.hookspecs import hookimpl
from featqual.version import __version__

if TYPE_CHECKING:
    from featqual.api import extract, run, study
    from featqual.record.hdf5 import load

__all__ = [
    "Array",
    "Classifier",
    "Column",
    "Component",
    "Context",
    "CorpusMetric",
    "CorpusReader",
    "DistanceClassifier",
    "ErrorMetric",
    "Executor",
    "Experiment",
    "FeatureSystem",
    "Frames",
    "FrontEnd",
    "InputError",
    "Normaliser",
    "PairComponent",
    "PairKernel",
    "PairMetric",
    "PluginError",
    "Recording",
    "Score",
    "SequenceSource",
    "Sequences",
    "Table",
    "Trial",
    "__version__",
    "counted",
    "create",
    "extract",
    "hookimpl",
    "jit",
    "listed",
    "load",
    "option",
    "run",
    "study",
    "suggest",
]

# Imported on first use, so that `--help` and plugins do not pay for the whole engine.
_LATE = {"extract": "api", "run": "api", "study": "api", "load": "record.hdf5"}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'featqual' has no attribute '{name}'")
    return getattr(import_module(f"featqual.{_LATE[name]}"), name)
