"""A finished experiment: all that its file holds, and all that a report may use. Undefined is NaN."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from featqual.components.arrays import Array
from featqual.components.fit import Fit
from featqual.components.frontend import FrontEnd
from featqual.components.table import Column, Table
from featqual.corpus.sample import Alignment, Dropped
from featqual.statistics.values import Agreement, Result, Verdict

FORMAT_VERSION = 3


@dataclass(frozen=True)
class CorpusInfo:
    """The corpus, and how the sample was drawn from it and dealt into folds."""

    name: str
    synthetic: bool
    rate: int
    """In Hz; 0 where there is no audio."""
    classes: list[str]
    speakers: list[str]
    available: int
    """How many instances the sample was drawn from."""
    dropped: list[Dropped]
    left_out: dict[str, int]
    """Counts by reason."""
    speaker_source: str
    """Where the speakers' names came from, such as "the pattern"; empty without speakers."""
    tier: str
    split: str
    """What the folds keep apart: `speaker`, `instance` or a column."""
    folds: int
    units: str
    """What the jackknife drops: `speakers`, `groups` of instances, or the values of the split's column."""
    digest: str
    """Equal in two experiments if and only if they scored the same audio, cut and labelled alike."""
    as_published: bool = False
    """True for a benchmark's own list of instances, whose audio is heard as it is."""
    aligned: Alignment | None = None
    """None unless the instances come from aligning transcripts."""
    unknown: list[str] = field(default_factory=list)
    """The labels that were only tested, as impostors. They are not among `classes`."""
    keywords: list[str] = field(default_factory=list)
    """The classes that detection averages; empty for all."""
    speaker_is_label: bool = False

    @property
    def intervals_are_for_these_speakers(self) -> bool:
        """True if there are several speakers, and the intervals say nothing of any others."""
        return self.units == "groups" and len(self.speakers) > 1


@dataclass(frozen=True)
class Instances:
    """The scored instances. Any column of the table is an attribute too, such as `id` or `start`."""

    table: Table
    fold: Array
    """Each one's fold; -1 if it is only trained on."""
    unit: Array
    """Each one's jackknife group."""

    @cached_property
    def label(self) -> Array:
        """An index into the corpus's classes; -1 for an unknown word."""
        return self.table.text("label").known()[1]

    @cached_property
    def speaker(self) -> Array:
        """An index into the corpus's speakers; -1 where unknown."""
        return self.table.text("speaker").known()[1]

    def __getattr__(self, name: str) -> Any:
        # While it is being unpickled or copied, it has no table yet.
        if name == "table" or name not in self.table.columns:
            raise AttributeError(f"The instances have no column '{name}'.")
        column = self.table.columns[name]
        values = column.texts() if isinstance(column, Column) else column
        vars(self)[name] = values  # so that the next use does not come here
        return values


@dataclass(frozen=True)
class AudioFile:
    """Where a recording was, and what shows that it is still the same. Never its audio."""

    path: str
    """Absolute; the recording's id where there was no file."""
    channel: int
    """From 1; 0 for the mix of all."""
    digest: str
    """Empty where there was no file."""


@dataclass(frozen=True)
class KeptFrontEnd:
    """What `Experiment.front_end` needs of a front end, besides the options that its results hold."""

    fit: Fit
    rebuildable: bool
    """True if plugins can make it again from those options."""
    component: FrontEnd | None = None
    """The run's own object, where the installed plugins cannot. It is neither saved nor pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"component": None}


@dataclass(frozen=True)
class MetricStudy:
    """The first paper's tables. Outer keys are front ends."""

    best_metric: str
    metric_wins: dict[str, dict[str, float]]
    """Table 1."""
    feature_wins: dict[str, float]
    """Table 2."""
    errors: dict[str, float]
    """Table 3."""
    confirmed: bool
    sentence: str
    paper: Literal["lileikyte"] = "lileikyte"


@dataclass(frozen=True)
class TraceStudy:
    """The second paper's tables."""

    systems: dict[str, int]
    """From the paper's name for each system (TS, DTW, ITS, NNTS1, NNTS2) to its index in the results."""
    sentence: str
    paper: Literal["cabral"] = "cabral"


@dataclass(frozen=True)
class TunedTrial:
    """One front end that `tune` tried."""

    features: str
    """Its row's label: as it would be typed, or by its family's name."""
    options: dict[str, Any]
    """The values that the search chose, by names such as `mfcc:order`."""
    score: float
    """The verdict's error on the search's own speakers, which flatters the best trials."""


@dataclass(frozen=True)
class Tune:
    """The search of `featqual tune`. The record's results are those of the confirming speakers."""

    best: str
    search_speakers: list[str]
    confirm_speakers: list[str]
    trials: list[TunedTrial]
    importance: dict[str, float]
    """Each option's share of the variation among the trials' scores."""
    max_size: float | None = None
    """The budget in values a second, if there was one."""


@dataclass(frozen=True)
class View:
    """Up to 500 instances on each front end's first two principal components."""

    features: list[str]
    instances: Array
    """(m,) indices."""
    points: Array
    """(len(features), m, 2)."""


@dataclass(frozen=True)
class Provenance:
    """What it takes to repeat the experiment."""

    created: str
    """ISO 8601, UTC."""
    command: str
    """A shell command that repeats the experiment; empty for `featqual.score`, which has none."""
    options: dict[str, Any]
    """Every option of the run in force, as JSON values."""
    components: dict[str, dict[str, str]]
    """By kind, such as `features` or `metric`: from each label to the notation with every option."""
    versions: dict[str, str]
    """Of featqual, Python, the plugins in use, and the libraries that can affect a figure."""


@dataclass(frozen=True, repr=False)
class Record:
    """All that a run found."""

    path: Path | None
    """None where nothing was written."""
    corpus: CorpusInfo
    instances: Instances
    results: list[Result]
    verdicts: list[Verdict]
    """One for each condition and, where there are several, a last one over their mean, called `all`."""
    agreement: list[Agreement]
    view: View
    provenance: Provenance
    neighbour_margins: Array
    """(n,): how much nearer an instance's neighbours of another class are than those of its own class.

    NaN for all but the instances whose labels the classifiers doubt most.
    """
    notes: list[str] = field(default_factory=list)
    """Sentences that every report shows."""
    cautions: list[str] = field(default_factory=list)
    """Reasons why the figures may mislead, which every report shows ahead of them."""
    recordings: dict[str, AudioFile] = field(default_factory=dict)
    front_ends: dict[str, KeptFrontEnd] = field(default_factory=dict)
    """By label. Frames that were given to `score` have none."""
    study: MetricStudy | TraceStudy | None = None
    tune: Tune | None = None
    format_version: int = FORMAT_VERSION

    @property
    def verdict(self) -> Verdict:
        """With several conditions, that over all of them."""
        return self.verdicts[-1]


def as_json(content: Any) -> Any:
    """Any part of a record as strict JSON values, with None for what is undefined."""
    return json.loads(json.dumps(content, default=asdict), parse_constant=lambda _: None)
