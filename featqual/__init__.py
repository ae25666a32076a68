"""Find the speech front end that best separates your phonemes or words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from featqual.components.arrays import Array, Sequences, SequenceSource, are_units
from featqual.components.base import Component, Context
from featqual.components.classifiers import Classifier, DistanceClassifier, Split
from featqual.components.compiler import jit
from featqual.components.conditions import Condition, ConditionContext
from featqual.components.errors import InputError, NotInstalledError, PluginError, suggest
from featqual.components.features import FeatureSystem, Frames
from featqual.components.frontend import FrontEnd
from featqual.components.gate.extents import Extent
from featqual.components.gate.timing import FrameGate
from featqual.components.measures import Measure
from featqual.components.metrics import CorpusMetric, ErrorMetric, PairMetric, Score, Trial
from featqual.components.normalisers import Normaliser
from featqual.components.options import option
from featqual.components.pairs import PairComponent, PairKernel
from featqual.components.recording import Recording
from featqual.components.table import Column, Table
from featqual.components.tiles import Executor, Tile
from featqual.components.torch_use import one_torch_thread, torch_device
from featqual.components.wording import counted, listed, shortened
from featqual.reading.reader import CorpusReader
from featqual.registry import create
from featqual.registry.hookspecs import hookimpl
from featqual.version import __version__

if TYPE_CHECKING:
    from featqual.api import Experiment, align, extract, load, run, score, study, tune, wrap
    from featqual.components import vectors
    from featqual.components.steps import Steps

__all__ = [
    "Array",
    "Classifier",
    "Column",
    "Component",
    "Condition",
    "ConditionContext",
    "Context",
    "CorpusMetric",
    "CorpusReader",
    "DistanceClassifier",
    "ErrorMetric",
    "Executor",
    "Experiment",
    "Extent",
    "FeatureSystem",
    "FrameGate",
    "Frames",
    "FrontEnd",
    "InputError",
    "Measure",
    "Normaliser",
    "NotInstalledError",
    "PairComponent",
    "PairKernel",
    "PairMetric",
    "PluginError",
    "Recording",
    "Score",
    "SequenceSource",
    "Sequences",
    "Split",
    "Steps",
    "Table",
    "Tile",
    "Trial",
    "__version__",
    "align",
    "are_units",
    "counted",
    "create",
    "extract",
    "hookimpl",
    "jit",
    "listed",
    "load",
    "one_torch_thread",
    "option",
    "run",
    "score",
    "shortened",
    "study",
    "suggest",
    "torch_device",
    "tune",
    "vectors",
    "wrap",
]


def __getattr__(name: str) -> Any:
    """The rest is imported on first use, so that `--help` and plugins do not pay for the engine or numba."""
    if name not in __all__:
        raise AttributeError(f"module 'featqual' has no attribute '{name}'")
    if name == "vectors":
        return import_module("featqual.components.vectors")
    return getattr(import_module("featqual.components.steps" if name == "Steps" else "featqual.api"), name)
