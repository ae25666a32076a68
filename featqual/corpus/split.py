"""The split that was asked for: by a column, or into one side to train on and one to test."""

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import counted, listed
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import STANDARD, require_column
from featqual.corpus.read.filters import Filter, described, passing
from featqual.corpus.read.speakers import FOLDERS, person

PLAIN = ("speaker", "instance")


def apply_split(corpus: Corpus) -> str:
    """Keep the instances that have a place in the split, and give the name of its column."""
    settings, split = corpus.settings, corpus.settings.split
    split = split.lower() if split.lower() in PLAIN else require_column(corpus.table, split, "--split")
    if settings.train or settings.test:
        _take_sides(corpus)
    elif split == "speaker" and (column := _stand_in_for_speakers(corpus)):
        corpus.notes.append(f"No speakers are told apart, so the folds keep {column}s apart.")
        return column
    elif split not in PLAIN:
        if split not in STANDARD:  # 01 and 1, or S1 and s1, are one session
            usual: dict[str, str] = {}
            merged = corpus.table.text(split).renamed(lambda name: usual.setdefault(person(name), name))
            corpus.update(**{split: merged})
        if len(corpus.table.text(split).known()[0]) < 2:
            raise InputError(
                f"--split {split} needs two values or more. {described(corpus.table, split)} "
                "Split by another column, or give --split instance."
            )
        corpus.drop(~corpus.table.text(split).where(bool), f"has no {split}")
    return split


def _stand_in_for_speakers(corpus: Corpus) -> str | None:
    """Without speakers: the corpus's own folds or sets, or else recordings that repeat their classes.

    Else an instance would be tested against its own voice and room.
    """
    # One folder that holds everything is as likely a project's name as a person's. MFA takes it for one too.
    speakers = list(filter(None, corpus.table.text("speaker").names))
    is_unsure = len(speakers) == 1 and (
        corpus.speaker_source == FOLDERS or speakers == [corpus.settings.name]
    )
    if (corpus.speaker_source and not is_unsure) or corpus.settings.corpus_reader.as_published:
        return None
    label = corpus.table.text("label")
    for name in ("fold", "set", "recording"):
        column = corpus.table.text(name)
        spread = label.kinds_of(column)
        if (
            column.where(bool).all()
            and spread.sum() < len(label)
            and 2 * (spread > 1).sum() > (spread > 0).sum()
        ):
            return name
    return None


def trained_and_tested(corpus: Corpus) -> tuple[Array, Array]:
    """The masks of `--train` and `--test`."""
    settings = corpus.settings
    trained = passing(corpus, [Filter.parse("--train", text) for text in settings.train])
    tested = passing(corpus, [Filter.parse("--test", text) for text in settings.test])
    trained, tested = trained if settings.train else ~tested, tested if settings.test else ~trained
    if (both := trained & tested).any():
        raise InputError(
            f"--train and --test both take {counted(both.sum(), 'instance')}, such as "
            f"{corpus.ids(both.nonzero()[0][:1])[0]}. Narrow one, or leave one out: it then takes the rest."
        )
    if not (trained.any() and tested.any()):
        given, other = ("--train", "test") if settings.train else ("--test", "train on")
        raise InputError(f"{given} takes every instance, which leaves none to {other}. Narrow it.")
    return trained, tested


def _take_sides(corpus: Corpus) -> None:
    trained, tested = trained_and_tested(corpus)
    corpus.update(_tested=tested)
    corpus.keep(trained | tested, "on neither side of the split")
    label, tested = corpus.table.text("label"), corpus.table.numbers("_tested")
    if not label[tested].counts().keys() & label[~tested].counts():
        raise InputError("--train and --test have no class in common. Split by another column.")
    if untrained := sorted(label.counts().keys() - label[~tested].counts()):
        corpus.cautions.append(f"Left out, with no instance to train on: {listed(untrained)}.")
        corpus.drop(label.among(untrained), "its class has no instance to train on")


def sides(table: Table, split: str) -> Column | None:
    """What a split other than by speaker or instance keeps apart."""
    if "_tested" in table.columns:
        return Column.of(["train", "test"], table.numbers("_tested").astype(int))
    return None if split in PLAIN else table.text(split)


def shared_speakers(table: Table, split: str) -> list[str]:
    """A caution if the split that was asked for puts a speaker on both sides."""
    side, speaker = sides(table, split), table.text("speaker")
    if side is None:
        return []
    spread = zip(speaker.names, speaker.kinds_of(side).tolist(), strict=True)
    shared = [name for name, count in spread if name and count > 1]
    if not shared:
        return []
    asked = "--train and --test put" if "_tested" in table.columns else f"--split {split} puts"
    return [
        f"{asked} {counted(len(shared), 'speaker')} on both sides ({listed(shared, 4)}), so errors are lower "
        "than for new speakers."
    ]
