"""The Python interface. Every flag of a command is a keyword here."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from featqual.cache.spool import in_memory
from featqual.components.errors import InputError, suggest
from featqual.components.features import FeatureSystem
from featqual.components.options import Given, describe_options, validate_options
from featqual.corpus.options import SAMPLE_OPTIONS, CorpusOptions
from featqual.experiment import Experiment
from featqual.procedures.options import ExperimentOptions, OutputOptions, WorkOptions
from featqual.record import Record
from featqual.registry.resolution import Choices

if TYPE_CHECKING:
    from featqual.procedures.alignment import WrittenAlignment

__all__ = ["Experiment", "align", "extract", "load", "run", "score", "study", "tune", "wrap"]

RUN_OPTIONS = [
    name
    for group in (CorpusOptions, ExperimentOptions, WorkOptions, OutputOptions)
    for name in describe_options(group)
]
SCORE_OPTIONS = (
    "metrics",
    "classifiers",
    "normalisers",
    "by",
    "keywords",
    "false_alarms",
    "unknown",
    "columns",
    "split",
    "folds",
    "train",
    "test",
    "where",
    "classes",
    "top",
    "per_class",
    "seed",
    "plugins",
    "jobs",
    "scheduler",
    "progress",
)
ALIASES = {"normalizers": "normalisers", "plugin": "plugins", "condition": "conditions"}


def run(
    corpus: Any = None,
    features: Choices | None = None,
    metrics: Choices | None = None,
    classifiers: Choices | None = None,
    normalisers: Choices | None = None,
    **options: Any,
) -> Experiment:
    """Score every front end with the judge, or with the measures that are named, and store the experiment.

    A component is its notation (`"mfcc:order=8..13"`), an object or a class; give one, or a list.
    `None` is the default, and `[]` or `"none"` switches that kind off. A mapping names the rows of
    front ends: `features={"w2v": "hf:model=…:layer=3..9"}`.

    Args:
        corpus: A name, a folder, a manifest, a DataFrame with a manifest's columns, or a Hugging Face
            Dataset.
        **options: The flags of `featqual run`, with underscores: `top=14`, `per_class="all"`,
            `conditions=["clean", "telephone"]`, `out="a.h5"`, `plugins=["my.py"]`, `cache=False`.
            `out=False` writes no file, and leaves the cache alone unless `cache=True`.

    Raises:
        InputError: For bad input.
        PluginError: If a component breaks its contract.
    """
    from featqual.procedures import stages

    components = {"features": features, "metrics": metrics, "classifiers": classifiers}
    given = _given({"corpus": corpus, "normalisers": normalisers, **options, **components}, RUN_OPTIONS)
    return _as_experiment(stages.run(given))


def score(
    features: Mapping[str, Sequence[Any]],
    labels: Sequence[Any],
    speakers: Sequence[Any] | None = None,
    items: Sequence[Any] | None = None,
    *,
    metadata: Mapping[str, Sequence[Any]] | None = None,
    lengths: Sequence[int] | Mapping[str, Sequence[int]] | None = None,
    units: bool | Mapping[str, bool] | None = None,
    **options: Any,
) -> Experiment:
    """Compare frames that you already hold, as in a training loop. It touches no disk and prints nothing.

    Args:
        features: By name, one (frames, dimensions) array or tensor for each instance. Non-negative
            integers are discrete units. An (instances, dimensions) array holds one vector for each.
        labels: Each instance's class.
        speakers: Each instance's speaker. Without them, a voice can be its own reference.
        items: What was said. An instance is never tested against its own item.
        metadata: More columns by name, or a DataFrame, for `split`, `where`, `train`, `test` and
            `report(per=…)`. They take their roles as a manifest's do.
        lengths: How many frames of each instance are not padding: for all features, or by name.
        units: Whether the frames are discrete units: for all features, or by name.
        **options: Those of `run` that need no audio. `per_class` defaults to all, `progress` to False.
    """
    from featqual.procedures import arrays

    arguments = {"label": labels, "speaker": speakers, "item": items}
    given = _given(options, SCORE_OPTIONS)
    with in_memory():
        return _as_experiment(arrays.score(features, arguments, metadata, given, lengths, units))


def wrap(
    function: Callable[[Any], Any],
    hop: float,
    rate: int | None = None,
    offset: float | None = None,
    name: str | None = None,
    *,
    units: bool | None = None,
    padded: bool = False,
) -> FeatureSystem:
    """Make a front end of a function or a torch module, for `run(features=[...])`.

    Torch runs in evaluation mode and without gradients, and is left as it was. Nothing is cached.

    Args:
        function: From mono audio to (frames, dimensions). A module gets a tensor of shape (samples,) on
            its own device, and anything else a float32 array.
        hop: Seconds from one frame to the next.
        rate: The sample rate that it expects. By default it gets the run's.
        offset: The first frame's centre in seconds. By default, half a hop.
        name: Its row in reports. By default, that of the function.
        units: Whether its frames are discrete units. By default, non-negative integers are.
        padded: Drop frames past the audio's end, even where a shorter hop would explain them too.
    """
    from featqual.extraction.wrapped import Wrapped

    if not callable(function):
        raise InputError(f"wrap takes a function or a torch module, not {type(function).__name__}.")
    name = name or getattr(function, "__name__", type(function).__name__).strip("<>")
    options = {"hop": hop, "rate": rate, "offset": offset, "units": units, "padded": padded}
    return Wrapped(function, name=str(name), **validate_options(Wrapped, options))


def study(
    corpus: Any = None, *, paper: Literal["lileikyte", "cabral"] = "lileikyte", **options: Any
) -> Experiment:
    """Repeat a paper's experiment on a corpus, and store it. The paper's tables are `experiment.study`.

    Args:
        paper: `lileikyte` for Q1 to Q5 beside DTW, or `cabral` for the time normalisers.
        **options: Those of `run`.
    """
    from featqual.procedures import metric_study, trace_study

    papers = {"lileikyte": metric_study.study, "cabral": trace_study.study}
    if paper not in papers:
        raise InputError(f"There is no study of the paper '{paper}'. {suggest(paper, papers)}")
    given = _given({"corpus": corpus, **options}, RUN_OPTIONS)
    return _as_experiment(papers[paper](given))


def tune(
    corpus: Any = None,
    features: str | Sequence[str] | Mapping[str, str] | None = None,
    *,
    trials: int | None = None,
    max_size: float | None = None,
    **options: Any,
) -> Experiment:
    """Search for the best front end on half of the speakers, confirm it on the others, and store that.

    The winner is `experiment.tune.best`. The results and the verdict are those of the confirming speakers.

    Args:
        features: The ranges and lists to search, as in `"mfcc:order=6..24:window=0.01..0.04:deltas=0|2"`.
            By default, the main options of `mfcc`, `plp` and `lfcc`.
        trials: How many front ends to try; 60 by default.
        max_size: Try only front ends that give up to this many values a second.
        **options: Those of `run`.
    """
    from featqual.procedures import tuning

    own = {"trials": trials, "max_size": max_size}
    given = _given({"corpus": corpus, "features": features, **own, **options}, [*RUN_OPTIONS, *own])
    return _as_experiment(tuning.tune(given))


def extract(
    corpus: Any = None, *, features: Choices, out: str | Path, force: bool = False, **options: Any
) -> list[Path]:
    """Write one front end's frames, as an .npz of `values` and `times` for each recording. Returns the paths.

    Args:
        out: The folder to write below.
        force: Replace files that exist.
        **options: Those of `run` that choose the recordings, and `plugins`, `jobs`, `scheduler`, `progress`.
    """
    from featqual.procedures.export import export

    known = ["features", *describe_options(CorpusOptions), *describe_options(WorkOptions)]
    given = _given({"corpus": corpus, "features": features, **options}, known)
    return export(given, Path(out).expanduser(), force=force)


def align(
    corpus: Any = None, *, out: str | Path, force: bool = False, cache: bool = True, **options: Any
) -> "WrittenAlignment":
    """Align a corpus's transcripts, and write a TextGrid for each recording.

    Args:
        out: The folder to write below.
        force: Replace files that exist.
        cache: Keep the alignment, and use one that a run has kept.
        **options: The flags of `featqual align`, such as `lexicon="lexicon.txt"` or `align="tokens"`.
    """
    from featqual.procedures import alignment

    known = [name for name in describe_options(CorpusOptions) if name not in SAMPLE_OPTIONS]
    given = _given({"corpus": corpus, **options}, [*known, *describe_options(WorkOptions)])
    return alignment.align(given, Path(out).expanduser(), force=force, cache=cache)


def load(path: str | os.PathLike[str]) -> Experiment:
    """Open a stored experiment, of this release or an earlier one. Nothing but the file is needed."""
    from featqual.record import hdf5

    return _as_experiment(hdf5.load(path))


def _as_experiment(record: Record) -> Experiment:
    return Experiment(**vars(record))


def _given(options: Given, known: Sequence[str]) -> Given:
    """The keywords that have a value, under their main names. An unknown one is refused."""
    given = {}
    for keyword, value in options.items():
        name = ALIASES.get(keyword, keyword)
        if name not in known:
            raise InputError(f"There is no option '{keyword}'. {suggest(keyword, known)}")
        if isinstance(value, Iterator):
            given[name] = list(value)  # a generator of components would be spent by its first reader
        elif value is not None:
            given[name] = value
    return given
