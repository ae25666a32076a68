"""Cautions on classes and columns that may not be what they were taken for."""

import math
import posixpath
import re
import shlex
from collections.abc import Iterator

import numpy as np

from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.read.columns import STAND_INS, number, typed_column, visible_columns
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.filters import side_filters
from featqual.corpus.read.lookalikes import appearance, with_script_named
from featqual.corpus.read.speakers import FOLDERS, SITTING
from featqual.corpus.read.spellings import groups_alike, loose, quoted_groups
from featqual.reading.names import AUDIO_FOLDER, SET_FOLDER, plain_name

PEOPLE = (
    "speaker|spkr?|talker|participant|subj(?:ect)?|actor|person|patient|child|infant|informant|user|client|"
    "reader|singer|caller|narrator|volunteer|student|learner|individual|interviewee|respondent|contributor|"
    "sprecher(?:in)?|proband|locuteur|locutor|hablante|spreker|parlante"
)
NUMBERED = "ids?|no|nr|num|number|name|code|idx|index|key|label|uuid|hash"
PERSON_COLUMN = re.compile(rf"(?:id)?(?:{PEOPLE})s?(?:{NUMBERED})?2?|voice(?:{NUMBERED})|pid|who")
"""The `plain_name` of a column that tells people apart, and not of one about them, as `speaker_age` is."""
NO_PEOPLE = (AUDIO_FOLDER, SET_FOLDER, SITTING)
"""Folders that are called after something else."""
NO_NAME = re.compile(r"(?i:#?n/a|<na>|null|unknown)|NA|nan|NaN|None|\?|-")
"""How people and programs write a name that is missing."""


def column_cautions(corpus: Corpus) -> Iterator[str]:
    """The cautions on the classes and speakers of the instances that remain."""
    if groups := _classes_alike(corpus):
        way_out = "merge them with --map" if corpus.has_times else "give them one label"
        yield f"Some classes differ only in spelling: {quoted_groups(groups)}. If they are one, {way_out}."
    for column, subject, way_out in _likely_speakers(corpus):
        if _lies_on_both_sides(column, corpus):
            yield (
                f"{subject} may be the speakers, who are then tested against their own voices, so errors may "
                f"be far too low. If so, give {way_out}."
            )
            break
    speakers, _ = corpus.table.text("speaker").known()
    if len(speakers) > 1 and (name := next(filter(NO_NAME.fullmatch, speakers), "")):
        yield (
            f"'{name}' was taken for one speaker. If it marks those that are not known, errors are too low: "
            f"leave it out with --where {shlex.quote(f'speaker!={name}')}."
        )


def _classes_alike(corpus: Corpus) -> list[list[str]]:
    def key(label: str) -> str | float:
        amount = number(label)
        return amount if math.isfinite(amount) else loose(label)

    label, speaker = corpus.table.text("label"), corpus.table.text("speaker")
    groups = groups_alike(label.counts(), key)
    groups = [group for group in groups if not _may_be_phones(group) or _by_speaker(group, label, speaker)]
    others = [group for group in groups_alike(label.counts(), appearance) if group not in groups]
    return groups + [list(map(with_script_named, group)) for group in others]


def _may_be_phones(group: list[str]) -> bool:
    """SAMPA tells `s` from `S`, and `ts` from `tS`. A word has all its letters in one case, or a capital."""
    letters = sum(map(str.isalpha, group[0]))
    are_words = all(name.islower() or name.isupper() or name.istitle() for name in group)
    return letters == 1 or (letters == 2 and not are_words)


def _by_speaker(group: list[str], label: Column, speaker: Column) -> bool:
    """Whether each speaker has only one of these spellings."""
    rows = label.among(group)
    return bool(speaker[rows].kinds_of(label[rows]).max() == 1)


def _likely_speakers(corpus: Corpus) -> Iterator[tuple[Column, str, str]]:
    """Each column or level of folders that may be the speakers, with its name and what would make it so."""
    settings, table = corpus.settings, corpus.table
    is_settled = corpus.speaker_source not in ("", FOLDERS) or "speaker" in settings.roles
    if is_settled or settings.split.lower() == "instance" or not len(table):
        return
    for name in visible_columns(table):
        if name != "speaker" and PERSON_COLUMN.fullmatch(plain_name(name)):
            yield table.text(name), f"The column {name}", corpus.naming_speakers(name)
    if corpus.speaker_source or not corpus.has_times or settings.pattern:
        return
    folders = table.text("recording").renamed(posixpath.dirname)
    for below in ("*", "*/*"):
        level = folders.renamed(posixpath.basename)
        names, _ = level.known()
        may_be_people = not any(form.fullmatch(name) for name in names for form in NO_PEOPLE)
        if may_be_people and np.median(level.kinds_of(table.text("label"))) > 1:
            yield level, f"The folders {listed(names, 3)}", f"--pattern '{{speaker}}/{below}'"
        folders = folders.renamed(posixpath.dirname)


def _lies_on_both_sides(column: Column, corpus: Corpus) -> bool:
    """Whether the column has several people who are not just the classes, and the split may divide some."""
    settings = corpus.settings
    known = column.where(bool)
    table, column = corpus.table[known], column[known]
    people = len(column.counts())
    if not 1 < people < len(column) or column.groups_as(table.text("label")):
        return False
    names = [side.column for side in side_filters(settings)]
    if not names:
        names = [settings.split]
    if names == ["speaker"] and not corpus.speaker_source:
        names = list(STAND_INS)
    sides = [table.text(name) for typed in names if (name := typed_column(table, typed))]
    sides = [side for side in sides if len(side.counts()) > 1]
    return not sides or column.kinds_of(sides[0]).sum() > people
