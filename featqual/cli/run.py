"""`featqual run`, `study` and `tune`."""

from typing import Annotated, Literal

import typer

import featqual
from featqual.cli.flags import with_flags
from featqual.components.options import FIRST_SECTION, Given, describe_options
from featqual.corpus.options import CorpusOptions
from featqual.procedures.options import ExperimentOptions, OutputOptions, TuneOptions, WorkOptions
from featqual.report.detail import Detail

FormatFlag = Annotated[
    Literal["table", "json"], typer.Option(case_sensitive=False, help="How to print the result.")
]
DetailsFlag = Annotated[bool, typer.Option("--details", help=describe_options(Detail)["details"].help)]
PaperFlag = Annotated[
    Literal["lileikyte", "cabral"],
    typer.Option(
        case_sensitive=False,
        rich_help_panel=FIRST_SECTION,
        help="lileikyte: Q1 to Q5 beside DTW. cabral: TS, DTW, ITS and NNTS.",
    ),
]


@with_flags(ExperimentOptions, CorpusOptions, OutputOptions, WorkOptions)
def run(given: Given, details: DetailsFlag = False, format: FormatFlag = "table") -> None:
    """Compare front ends on a corpus, and store the result."""
    from featqual.report import show

    show(featqual.run(**given), format, details=details)


@with_flags(
    ExperimentOptions,
    CorpusOptions,
    OutputOptions,
    WorkOptions,
    features="the paper's",
    metrics="the paper's",
    classifiers="the paper's",
    by="the paper's",
    folds="the paper's",
    per_class="the paper's",
)
def study(
    given: Given, paper: PaperFlag = "lileikyte", details: DetailsFlag = False, format: FormatFlag = "table"
) -> None:
    """Repeat a paper's experiment on a corpus.

    lileikyte: --features plp,mfcc,lfcc --metric q1,q2,q3,q4,q5 --classifier dtw, on two disjoint sets of
    --per-class 100 instances. cabral: --features mfcc:order=8:hop=0.001 --folds 2 --per-class all
    --by multiclass.
    """
    from featqual.report import show

    show(featqual.study(paper=paper, **given), format, details=details)


@with_flags(
    ExperimentOptions,
    TuneOptions,
    CorpusOptions,
    OutputOptions,
    WorkOptions,
    features="the main options of mfcc, plp and lfcc",
)
def tune(given: Given, details: DetailsFlag = False, format: FormatFlag = "table") -> None:
    """Search for the best front end on half of the speakers, and confirm it on the others.

    It searches the ranges and lists of --features, where a range may be of real numbers too. After Ctrl-C,
    the same command resumes.
    """
    from featqual.report import show

    show(featqual.tune(**given), format, details=details)
