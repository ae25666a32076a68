"""What the corpus stage hands to an experiment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from featqual.components.arrays import Array
from featqual.components.recording import Recording
from featqual.components.table import Table


@dataclass(frozen=True, slots=True)
class Dropped:
    """An instance or a file that was left out, and why."""

    id: str
    reason: str


@dataclass(frozen=True)
class Alignment:
    """How transcripts became instances."""

    units: str
    """What was aligned: `letters`, `tokens` or `phones`."""
    utterances: int
    """How many were aligned and kept."""
    left_out: list[str]
    """The recordings of which some utterance was left out."""


@dataclass(frozen=True)
class Sample:
    """The instances to score: two or more classes of two or more, with speakers for all or for none."""

    name: str
    synthetic: bool
    rate: int
    """0 where there is no audio."""
    instances: Table
    """Ordered by recording id, then by time.

    It has id, label, speaker, item, recording, start, end, duration, previous, next and the corpus's own
    columns. An instance that is all of a recording with no audio has an infinite end and duration.
    The rows given to `score` keep their order, and have no recording and no times of featqual's.
    """
    recordings: dict[str, Recording]
    """By id; only those that hold an instance."""
    digests: dict[str, str]
    """By recording id: a hash of the file's samples, with their padding and their mean."""
    available: int
    """How many usable instances the chosen classes have in the whole corpus."""
    dropped: list[Dropped]
    left_out: dict[str, int]
    """Counts by reason, of `dropped` and of what is not listed one by one, such as silence."""
    speaker_source: str
    """Where the speakers' names came from, such as "the pattern"; empty without speakers."""
    tier: str
    notes: list[str]
    """Sentences for the report, such as that rates were mixed."""
    options: dict[str, object]
    """Every corpus option in force, as JSON values."""
    cautions: list[str] = field(default_factory=list)
    """Sentences that must stand ahead of the figures."""
    split: str = "speaker"
    """What the folds keep apart: "speaker", "instance" or a column."""
    tested: Array | None = None
    """Under `--train` or `--test`, which instances are tested; the others are trained on."""
    as_published: bool = False
    """True for a benchmark's own list of instances, such as a .item file."""
    aligned: Alignment | None = None
    unknown: list[str] = field(default_factory=list)
    """The labels that are only tested. Their instances have them in the column `unknown`, and no label."""
    unknown_spans: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)
    """By recording that also holds a class's instance: the (m, 2) times of all its unknown words."""
    speaker_is_label: bool = False
    population: Table = field(default_factory=lambda: Table({}), repr=False, compare=False)
    """The label, speaker and recording of every instance that the sample was drawn from."""
    make_labelled: Callable[[], "Sample"] | None = field(default=None, repr=False, compare=False)
    """What `labelled` calls; None if this sample already holds every usable instance."""

    def labelled(self) -> "Sample":
        """Every usable instance of these classes. It may decode audio, so `Workers` must still be open."""
        return self.make_labelled() if self.make_labelled else self

    def subsample(self, rows: Array) -> "Sample":
        """With these instances alone, by index or mask, and their recordings."""
        instances = self.instances[rows]
        recordings = {name: self.recordings[name] for name in instances.text("recording").counts()}
        return replace(self, instances=instances, recordings=recordings, tested=None)

    @property
    def of_classes(self) -> Table:
        """The instances that are no unknown words."""
        return self.instances[self.instances.text("label").where(bool)] if self.unknown else self.instances

    @property
    def seed(self) -> int:
        """The `--seed` that it was drawn with."""
        return int(str(self.options["seed"]))

    @property
    def has_speakers(self) -> bool:
        """Whether the instances' speakers are known."""
        return bool(self.instances.text("speaker").where(bool).any())
