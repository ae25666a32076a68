"""The options that choose a corpus and a sample of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from featqual.components.options import FIRST_SECTION, Flag, option
from featqual.corpus.pattern import Pattern
from featqual.reading import TimeUnit
from featqual.registry import Registry

Names = tuple[str, ...]
"""Each item may hold several, with commas."""
SAMPLE_SECTION, SPLIT_SECTION = "Which instances", "Who is tested against whom"
DETECTION_SECTION = "Spotting keywords"
"""Headings in `--help`."""
BUILT_IN_MAPS = ("timit-39", "no-stress")
ROLES = ("path", "label", "speaker", "item", "start", "end", "duration", "tier", "channel", "origin")
"""What `--columns` can say that a column is."""
SAMPLE_OPTIONS = (
    "map",
    "silence",
    "classes",
    "unknown",
    "top",
    "min_duration",
    "per_class",
    "split",
    "train",
    "test",
    "seed",
    "rate",
)
"""These choose among instances and how they are heard, so `featqual align` has none of them."""


def corpus_names() -> list[str]:
    """The names in `corpora.toml`, for the shell to complete."""
    from featqual.corpus.find.catalogue import Catalogue

    return list(Catalogue.load().entries)


@dataclass(frozen=True)
class ReadingOptions:
    """The options that say what a corpus holds, whatever sample is then taken of it."""

    help_section = "Reading the corpus"

    reader: str | None = option(
        None,
        "The corpus's format.",
        Flag("NAME", "recognised", complete=lambda: Registry().components["reader"]),
    )
    audio: str | None = option(None, "Where the audio is, if not in the corpus.", Flag("PATH"))
    annotations: str | None = option(None, "Where the annotations are, if not in the corpus.", Flag("PATH"))
    pattern: str | None = option(
        None,
        "The fields of a path, as in '{label}_{speaker}_{take}.wav' or '{speaker:2}{label:1}*'.",
        Flag("P", section=FIRST_SECTION),
    )
    columns: Names = option(
        (),
        "Give columns their roles, as in label=emotion,speaker=actor,item=none, or label=speaker.",
        Flag("ROLE=COLUMN"),
    )
    metadata: tuple[Any, ...] = option(
        (), "A table of more columns, joined on its speaker, recording or path.", Flag("FILE")
    )
    tier: str | None = option(
        None, "The annotation tier, or several by glob.", Flag("NAME", "phones, or the only one")
    )
    align: Literal["auto", "letters", "tokens", "none"] = option(
        "auto",
        "Align texts and score their letters, or their tokens; none makes each text a class.",
        Flag("auto|letters|tokens|none"),
    )
    lexicon: str | None = option(None, "Align phones, with a word and its phones on each line.", Flag("FILE"))
    time_unit: TimeUnit | float | None = option(
        None,
        "The unit of the annotations' times, or the seconds in one, as in 1/16000.",
        Flag("s|ms|100ns|samples|N", "the format's"),
        minimum=1e-9,
        maximum=3600,
    )
    time_shift: float | None = option(
        None, "Add this to the annotations' times.", Flag("SECONDS"), minimum=-1e6, maximum=1e6
    )
    encoding: str | None = option(
        None, "The annotations' encoding, such as cp1252.", Flag("NAME", "UTF-8 or UTF-16")
    )
    map: str | Mapping[str, str] | None = option(
        None, "Merge labels.", Flag("timit-39|no-stress|FILE", complete=lambda: BUILT_IN_MAPS)
    )
    silence: Names = option((), "More labels to leave out as silence.", Flag("A,B"))
    speakers: Names = option((), "Only these speakers; globs work.", Flag("A,B", section=SAMPLE_SECTION))
    exclude_speakers: Names = option(
        (), "Not these speakers; globs work.", Flag("A,B", section=SAMPLE_SECTION)
    )
    channel: int | Literal["mean", "tiers"] | None = option(
        None,
        "Use one channel, counted from 1; their mean; or the tiers' order, as the Montreal aligner does.",
        Flag("N|mean|tiers", "each speaker's own, or the mean"),
        minimum=1,
        maximum=1024,
    )
    classes: Names = option((), "Only these classes.", Flag("A,B", section=SAMPLE_SECTION))
    where: Names = option(
        (),
        "Only instances that pass, as in 'sex=f', 'next!=r,l' or 'duration>=0.05'.",
        Flag("FILTER", section=SAMPLE_SECTION),
    )
    top: int | None = option(
        None, "Only the N most frequent classes.", Flag("N", section=SAMPLE_SECTION), minimum=1, maximum=10**9
    )
    min_duration: float = option(
        0.02, "Leave out shorter instances.", Flag("SECONDS", section=SAMPLE_SECTION), minimum=0
    )

    @property
    def is_labelled_by_path(self) -> bool:
        """Whether `--pattern` has a field for the label."""
        return bool(self.pattern and "label" in Pattern(self.pattern).fields)


@dataclass(frozen=True)
class CorpusOptions(ReadingOptions):
    """Each is a keyword of `featqual.run`, a flag, and a key of `corpora.toml`."""

    help_section = "Reading the corpus"

    corpus: str | None = option(
        None,
        "A name in corpora.toml, a folder or a manifest.",
        Flag("NAME|PATH", "demo", complete=corpus_names, section=FIRST_SECTION),
    )
    per_class: int | Literal["all"] = option(
        100,
        "Instances per class, balanced over speakers.",
        Flag("N|all", "100; 1,000 of aligned letters", section=SAMPLE_SECTION),
        minimum=2,
        maximum=10**9,
    )
    unknown: Names = option(
        (),
        "Labels that are never trained, and tested as impostors. Globs work; '*' is all but --classes.",
        Flag("A,B", section=DETECTION_SECTION),
    )
    split: str = option(
        "speaker", "What the folds keep apart.", Flag("speaker|instance|COLUMN", section=SPLIT_SECTION)
    )
    train: Names = option(
        (), "One fold: train on these, as in 'sex=m'.", Flag("FILTER", "the rest", section=SPLIT_SECTION)
    )
    test: Names = option(
        (), "One fold: test these, as in 'sex=f'.", Flag("FILTER", "the rest", section=SPLIT_SECTION)
    )
    seed: int = option(
        0,
        "Seeds the sample, folds, noise and training.",
        Flag("N", section=SPLIT_SECTION),
        minimum=0,
        maximum=2**63 - 1,
    )
    rate: int | None = option(
        None, "Resample all audio to this rate.", Flag("HZ", "the lowest"), minimum=1000, maximum=768_000
    )
    max_duration: float = option(
        60.0, "Refuse longer instances.", Flag("SECONDS", section=SAMPLE_SECTION), minimum=0
    )
    skip_bad: bool = option(False, "Leave out corrupt and missing audio files, and list them.", Flag())
