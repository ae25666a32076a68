"""`featqual.run`, `featqual.study` and `featqual.extract`. Every flag of the command is a keyword here."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from featqual.components.errors import InputError, suggest
from featqual.components.options import Given, describe_options
from featqual.corpus.options import CorpusOptions
from featqual.procedures import metric_study, runner, trace_study
from featqual.procedures.export import export
from featqual.procedures.options import ExperimentOptions, OutputOptions, WorkOptions
from featqual.record.results import Experiment
from featqual.registry.resolution import Choices

RUN_OPTIONS = CorpusOptions, ExperimentOptions, WorkOptions, OutputOptions
ALIASES = {"normalizers": "normalisers", "plugin": "plugins"}
PAPERS: dict[str, Callable[[Given], Experiment]] = {
    "lileikyte": metric_study.study,
    "cabral": trace_study.study,
}


def run(
    corpus: str | Path | None = None,
    features: Choices | None = None,
    metrics: Choices | None = None,
    classifiers: Choices | None = None,
    normalisers: Choices | None = None,
    **options: Any,
) -> Experiment:
    """Score every front end with every normaliser, metric and classifier, and store the experiment.

    A component is its notation (`"mfcc:order=8..13"`), an object or a class; give one, or a list.
    `None` is the default, and `[]` or `"none"` switches that kind off. Other options are the command's,
    with underscores: `top=14`, `per_class="all"`, `snr=["clean", 10]`, `out="a.h5"`, `plugins=["my.py"]`,
    `cache=False`. Bad input raises `InputError`, and a failing plugin `PluginError`.
    """
    chosen = {
        "features": features,
        "metrics": metrics,
        "classifiers": classifiers,
        "normalisers": normalisers,
    }
    return runner.run(_given({"corpus": corpus, **chosen, **options}, *RUN_OPTIONS))


def study(
    corpus: str | Path | None = None, *, paper: Literal["lileikyte", "cabral"] = "lileikyte", **options: Any
) -> Experiment:
    """Repeat a paper's experiment on a corpus, and store it. It takes the options of `run`."""
    if paper not in PAPERS:
        raise InputError(f"There is no study of the paper '{paper}'. {suggest(paper, PAPERS)}")
    return PAPERS[paper](_given({"corpus": corpus, **options}, *RUN_OPTIONS))


def extract(
    corpus: str | Path | None = None,
    *,
    features: Choices,
    out: str | Path,
    force: bool = False,
    **options: Any,
) -> list[Path]:
    """Write one front end's frames, as an .npz of `values` and `times` per recording, below `out`."""
    given = {**_given({"corpus": corpus, **options}, CorpusOptions, WorkOptions), "features": features}
    return export(given, Path(out).expanduser(), force=force)


def _given(options: Given, *holders: type) -> Given:
    """The keywords that have a value, each an option of one of the holders."""
    known = [name for holder in holders for name in describe_options(holder)]
    options = {ALIASES.get(name, name): value for name, value in options.items()}
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option '{unknown[0]}'. {suggest(unknown[0], known)}")
    # A generator of components would be spent by its first reader.
    return {
        name: list(value) if isinstance(value, Iterator) else value
        for name, value in options.items()
        if value is not None
    }
