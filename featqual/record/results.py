"""A finished experiment: all that its file holds, and all that a report may use. Undefined is NaN."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from featqual.components.arrays import Array
from featqual.corpus.sample import Dropped

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


@dataclass(frozen=True)
class CorpusInfo:
    name: str
    synthetic: bool
    rate: int
    classes: list[str]
    speakers: list[str]
    available: int
    """How many instances the sample was drawn from."""
    dropped: list[Dropped]
    left_out: dict[str, int]
    """Counts by reason."""
    speaker_source: str
    tier: str
    split: Literal["speaker", "instance"]
    folds: int
    units: Literal["speakers", "groups"]
    """What the jackknife drops."""
    digest: str
    """Equal in two experiments if and only if they scored the same audio, cut and labelled alike."""


@dataclass(frozen=True)
class Instances:
    """The scored instances, as columns."""

    id: list[str]
    recording: list[str]
    item: list[str]
    """Empty where unknown."""
    start: Array
    end: Array
    label: Array
    """An index into the corpus's classes."""
    speaker: Array
    """An index into the corpus's speakers; -1 where unknown."""
    fold: Array
    unit: Array


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval."""

    value: float
    low: float
    high: float
    replicates: Array
    """(U,): the value with each unit dropped; all NaN where that would need retraining."""
    test_replicates: Array
    """(U,): the value with each unit dropped from the test side alone."""


@dataclass(frozen=True)
class Result:
    """One measure of one system in one condition."""

    features: str
    normaliser: str
    """`pool` where it was implied."""
    condition: str
    """`clean`, or the signal-to-noise ratio in dB, such as `10`."""
    kind: Literal["metric", "classifier"]
    measure: str
    system: int
    """Shared by all results of one front end and chosen normaliser."""
    higher_is_better: bool
    chance: float
    estimate: Estimate
    """A classifier's is its two-class error."""
    pairs: Array
    """(C, C), symmetric: the value per class pair."""
    left_out: int
    """Instances without a reference (classifiers, n3), or undefined instance pairs (metrics)."""
    multiclass: Estimate | None = None
    """Classifiers only."""
    confusion: Array | None = None
    """Classifiers and n3. (C, C) counts, true class by row; a tie is shared out."""
    costs: Array | None = None
    """Classifiers and n3. (n, C); infinite where a class had no reference."""

    @property
    def class_accuracy(self) -> Array | None:
        """(C,): the share of each class's instances that were recognised."""
        if self.confusion is None:
            return None
        totals = self.confusion.sum(axis=1)
        totals[totals == 0] = float("nan")
        accuracy: Array = self.confusion.diagonal() / totals
        return accuracy


@dataclass(frozen=True)
class Verdict:
    """Which systems lead in the first condition."""

    by: str
    """The measure that it rests on."""
    error: Literal["pair", "multiclass"]
    ranking: list[int]
    """Indices into the results, best first."""
    best: list[int]
    """The leader, then all that are too close to call. Empty where none beats chance or none can be named."""
    sentence: str


@dataclass(frozen=True)
class Agreement:
    metric: str
    classifier: str
    spearman: float
    """1 is full agreement, whichever way the metric points."""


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
class View:
    """Up to 500 instances on each front end's first two principal components."""

    features: list[str]
    instances: Array
    """(m,) indices."""
    points: Array
    """(len(features), m, 2)."""


@dataclass(frozen=True)
class Provenance:
    created: str
    """ISO 8601, UTC."""
    command: str
    """A shell command that repeats the experiment."""
    options: dict[str, Any]
    """Every option of the run in force, as JSON values."""
    components: dict[str, dict[str, str]]
    """By kind (features, normaliser, metric, classifier): from each as typed to it with every option."""
    versions: dict[str, str]


@dataclass(frozen=True, repr=False)
class Record:
    """All that a run found."""

    path: Path
    corpus: CorpusInfo
    instances: Instances
    results: list[Result]
    verdict: Verdict
    agreement: list[Agreement]
    view: View
    provenance: Provenance
    notes: list[str] = field(default_factory=list)
    """Sentences that every report shows."""
    study: MetricStudy | TraceStudy | None = None
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True, repr=False)
class Experiment(Record):
    """What `featqual.run` and `featqual.load` return."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON document."""
        from featqual.report.document import document

        return document(self)

    def to_dataframe(self) -> "pd.DataFrame":
        """One row per result."""
        import pandas as pd

        return pd.DataFrame(self.to_dict()["results"])

    def __repr__(self) -> str:
        from featqual.report import render

        return render([self], "table")

    def _repr_html_(self) -> str:
        from featqual.report import notebook_html

        return notebook_html(self)
