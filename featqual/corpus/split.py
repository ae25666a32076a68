"""The split that was asked for: by a column, or into one side to train on and one to test."""

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import counted, listed
from featqual.corpus.read import Corpus
from featqual.corpus.read.columns import STAND_INS, STANDARD, require_column, typed_column
from featqual.corpus.read.filters import Filter, described, passing
from featqual.corpus.read.speakers import FOLDERS
from featqual.corpus.read.spellings import groups_alike, loose_unless_letter, quoted_groups

BUILT_IN_SPLITS = ("speaker", "instance")
TESTED = "_tested"
"""The hidden column that marks the test side of `--train` and `--test`."""


def apply_split(corpus: Corpus) -> str:
    """Keep the instances that have a place in the split. Returns "speaker", "instance" or a column's name."""
    settings = corpus.settings
    split = settings.split.lower()
    if split not in BUILT_IN_SPLITS:
        split = require_column(corpus.table, settings.split, "--split")
    if corpus.speaker_is_label and split == "speaker":
        split = _split_among_recordings(corpus)
    if settings.train or settings.test:
        _split_into_train_and_test(corpus)
    elif split == "speaker":
        if column := _stand_in_for_speakers(corpus):
            _merge_spellings(corpus, column)
            noun = column.lower().removesuffix("_2")
            corpus.notes.append(f"No speakers are told apart, so the folds keep {noun}s apart.")
            return column
    elif split != "instance":
        _split_by_column(corpus, split)
    return split


def _split_among_recordings(corpus: Corpus) -> str:
    """The default split where the speaker is the label, and so must be on both sides."""
    if "split" in corpus.settings.given:
        raise InputError(
            "--split speaker would test each speaker without training on them, and they are the classes. "
            "Split by a column of sessions, or give --split recording."
        )
    column = typed_column(corpus.table, "recording")
    return column if column and corpus.table.text(column).where(bool).any() else "instance"


def _merge_spellings(corpus: Corpus, name: str) -> None:
    """01 and 1, or S1 and s1, are one session, which must not lie on both sides."""
    column = corpus.table.text(name)
    if name not in STANDARD and (groups := groups_alike(column.counts(), loose_unless_letter)):
        first_spelling = {value: group[0] for group in groups for value in group}
        corpus.update(**{name: column.renamed(lambda value: first_spelling.get(value, value))})
        corpus.notes.append(f"Spellings of one {name} were merged: {quoted_groups(groups)}.")


def _split_by_column(corpus: Corpus, name: str) -> None:
    _merge_spellings(corpus, name)
    values, _ = corpus.table.text(name).known()
    if len(values) < 2:
        raise InputError(
            f"--split {name} needs two values or more. {described(corpus.table, name)} "
            "Split by another column, or give --split instance."
        )
    corpus.drop(~corpus.table.text(name).where(bool), f"has no {name}")


def _stand_in_for_speakers(corpus: Corpus) -> str | None:
    """The column to split by where speakers are unknown: the corpus's folds, its sets or its recordings.

    Without one, an instance would be tested against its own voice and room.
    """
    if _knows_speakers(corpus) or corpus.settings.corpus_reader.as_published:
        return None
    label = corpus.table.text("label")
    own_columns = (typed_column(corpus.table, name) for name in STAND_INS)
    for name in filter(None, [*own_columns, "recording"]):
        column = corpus.table.text(name)
        values_per_class = label.kinds_of(column)
        repeats_a_class = values_per_class.sum() < len(label)
        most_classes_have_several = 2 * (values_per_class > 1).sum() > (values_per_class > 0).sum()
        if column.where(bool).all() and repeats_a_class and most_classes_have_several:
            return name
    return None


def _knows_speakers(corpus: Corpus) -> bool:
    speakers = [name for name in corpus.table.text("speaker").names if name]
    # One folder that holds everything is as likely a project's name as a person's. MFA takes it for one too.
    if len(speakers) == 1 and (corpus.speaker_source == FOLDERS or speakers[0] == corpus.settings.name):
        return False
    return bool(corpus.speaker_source)


def train_and_test_masks(corpus: Corpus) -> tuple[Array, Array]:
    """The rows that `--train` takes, and those that `--test` takes. One that is not given takes the rest."""
    settings = corpus.settings
    trained = passing(corpus, [Filter.parse("--train", text) for text in settings.train])
    tested = passing(corpus, [Filter.parse("--test", text) for text in settings.test])
    if not settings.train:
        trained = ~tested
    elif not settings.test:
        tested = ~trained
    both = trained & tested
    if both.any():
        raise InputError(
            f"--train and --test both take {counted(both.sum(), 'instance')}, such as "
            f"{corpus.ids(both.nonzero()[0][:1])[0]}. Narrow one, or leave one out: it then takes the rest."
        )
    if not (trained.any() and tested.any()):
        given, other = ("--train", "test") if settings.train else ("--test", "train on")
        raise InputError(f"{given} takes every instance, which leaves none to {other}. Narrow it.")
    return trained, tested


def _split_into_train_and_test(corpus: Corpus) -> None:
    trained, tested = train_and_test_masks(corpus)
    corpus.update(**{TESTED: tested})
    trained &= ~corpus.table.text("label").among(corpus.unknown)
    corpus.keep(trained | tested, "on neither side of the split")
    label, tested = corpus.table.text("label"), corpus.table.numbers(TESTED)
    trained_classes = label[~tested].counts().keys()
    if trained_classes.isdisjoint(label[tested].counts()):
        raise InputError("--train and --test have no class in common. Split by another column.")
    if untrained := sorted(label.counts().keys() - trained_classes - corpus.unknown):
        corpus.cautions.append(f"Left out, with no instance to train on: {listed(untrained)}.")
        corpus.drop(label.among(untrained), "its class has no instance to train on")


def tested_rows(table: Table) -> Array | None:
    """A mask of the test side of `--train` and `--test`; None if neither was given."""
    return table.numbers(TESTED) if TESTED in table.columns else None


def split_sides(table: Table, split: str) -> Column | None:
    """Each row's side of the split; None for a split by speaker or by instance."""
    tested = tested_rows(table)
    if tested is not None:
        return Column.of(["train", "test"], tested.astype(int))
    return None if split in BUILT_IN_SPLITS else table.text(split)


def session_cautions(table: Table, split: str) -> list[str]:
    """Where the speaker is the label: a caution unless a column keeps the sessions apart."""
    if TESTED in table.columns or split not in ("recording", "instance"):
        return []
    return [
        "A session's channel may give the speaker away, since one session may lie on both sides. If a "
        "column names the sessions, give it as --split."
    ]


def shared_speaker_cautions(table: Table, split: str) -> list[str]:
    """A caution if the split that was asked for puts a speaker on both sides."""
    sides = split_sides(table, split)
    if sides is None:
        return []
    speaker = table.text("speaker")
    sides_per_speaker = zip(speaker.names, speaker.kinds_of(sides).tolist(), strict=True)
    shared = [name for name, count in sides_per_speaker if name and count > 1]
    if not shared:
        return []
    asked = "--train and --test put" if TESTED in table.columns else f"--split {split} puts"
    return [
        f"{asked} {counted(len(shared), 'speaker')} on both sides ({listed(shared, 4)}), so errors are lower "
        "than for new speakers."
    ]
