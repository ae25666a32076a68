"""`--columns label=speaker`: the classes are the speakers themselves."""

from collections.abc import Mapping
from dataclasses import replace

from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.corpus.find import checked_options
from featqual.corpus.read.cautions import PERSON_COLUMN
from featqual.corpus.read.columns import is_pause, spare_name
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.labels import typed_labels
from featqual.corpus.read.speakers import FOLDERS, find_speakers
from featqual.corpus.read.spellings import with_whole_numbers
from featqual.reading import plain_name


def wants_speakers(corpus: Corpus, roles: Mapping[str, str]) -> bool:
    """Whether these roles ask for the speakers as the label, and not for a column that only has that name."""
    is_replaced = "speaker" in roles and corpus.table.text("speaker").where(bool).any()
    return plain_name(roles.get("label", "")) == "speaker" and not is_replaced


def label_by_speaker(corpus: Corpus) -> None:
    """Make each row's speaker its label. What it was labelled before becomes the column `said`."""
    table, settings = corpus.table, corpus.settings
    said, speaker = table.text("label"), table.text("speaker")
    if not speaker.where(bool).any():
        raise InputError(
            f"--columns label=speaker: {settings.name} names no speakers. Say where they are, with "
            "--pattern or --columns speaker=COLUMN."
        )
    if said.where(bool).any():
        corpus.update(**{spare_name(table, "said") if "said" in table.columns else "said": said})
        # The classes of corpora.toml are those of the old label.
        if classes := checked_options(settings.defaults, settings.defaults_called).get("classes"):
            said = with_whole_numbers(said)
            corpus.keep(said.among(typed_labels(classes, said.counts())) | is_pause(corpus))
            if settings.classes == classes:
                corpus.settings = replace(settings, classes=())
    speaker = corpus.table.text("speaker")
    corpus.update(label=speaker.replaced(is_pause(corpus), Column.full(len(speaker))))
    corpus.speaker_is_label = True


def recognise_speaker_label(corpus: Corpus) -> None:
    """Note where the label is the speaker under another name, as in `label=actor`, or in `score`."""
    label, speaker = corpus.table.text("label"), corpus.table.text("speaker")
    known = label.where(bool)
    typed = corpus.settings.roles.get("label", "")
    if PERSON_COLUMN.fullmatch(plain_name(typed)):
        if corpus.speaker_source in ("", FOLDERS):  # a guess gives way to the column
            corpus.update(speaker=label)
            find_speakers(corpus, f"the column {typed}", is_typed=True)
        elif not label[known].groups_as(speaker[known]):
            return
    elif corpus.has_times or not known.any() or with_whole_numbers(label).texts() != speaker.texts():
        return
    corpus.update(label=corpus.table.text("speaker").replaced(~known, label))
    corpus.speaker_is_label = True
