"""Which column of a table has which role: the usual names, and the layouts of particular tools."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from featqual.reading import COLUMN_NAMES, TimeUnit, plain_name

UNIT = re.compile(
    r"(?:[ _(\[]+|(?<=start)|(?<=end)|(?<=time))(ms|msecs?|milliseconds|s|secs?|seconds)[)\]]?$"
)
"""The unit at the end of a column's name, as in `start_ms` or `End Time (s)`."""
OTHER_LABELS = (
    "labels class_name category word words wrd keyword command digit phone phoneme phn ph vowel text "
    "sentence transcript transcription annotation species common_name call_type emotion emo intent "
    "event_label scene_label"
)
"""Any of these is the label if it is the only one."""


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A column's name as it is compared, without its unit: `Begin Time (s)` is `begin_time`."""
    return plain_name(UNIT.sub("", unicodedata.normalize("NFKC", name[:100]).lower()))


@cache
def keys(names: str) -> tuple[str, ...]:
    """The `key` of each of these names, which have spaces between them."""
    return tuple(map(key, names.split()))


@dataclass(frozen=True)
class Layout:
    """How a tool or a corpus names the columns of its tables."""

    marks: str = ""
    """Columns that together tell the layout."""
    names: Mapping[str, str] = field(default_factory=dict)
    """For these roles, the names to look for in place of the usual ones."""
    audio: str = ""
    """The folder of the audio, from the table's."""
    main_table: str = ""
    """Among several such tables, a regular expression for the names of those that are the corpus."""
    time_unit: TimeUnit | None = None
    """That of its times, if they are whole numbers."""
    split: str = ""
    """The column of its official folds."""
    clips: bool = False
    """True if an end that equals its start, or lies past the audio, means the audio's end."""

    def roles(self, columns: Collection[str], given: Mapping[str, str]) -> dict[str, str]:
        """Each role's column, where there is one. `given` is `--columns`."""
        by_key = {key(column): column for column in reversed(list(columns))}  # the first of a name counts
        by_key |= {column: column for column in columns if column == key(column)}  # or else the exact one
        roles = {}
        for role, name in given.items():
            column = name if name in columns else by_key.get(key(name))
            if column:
                roles[role] = column
        labels = possible_labels([column for column in columns if column not in roles.values()])
        taken = {column for role, column in roles.items() if role != "item"}  # the item may share a column
        for role, names in {**COLUMN_NAMES, **self.names}.items():
            free = [by_key[name] for name in keys(names) if name in by_key and by_key[name] not in taken]
            # A column for the speakers that is not here may be in --metadata, which joins on these.
            if free and role not in roles and (role not in given or role == "speaker"):
                roles[role] = free[0]
        if "duration" in given and "duration" in roles and "end" not in given:
            roles.pop("end", None)
        if "label" not in roles and "label" not in given and len(labels) == 1:
            roles["label"] = labels[0]
        return roles


RAVEN = Layout(
    "selection begin_time end_time", {"path": "begin_path begin_file", "label": "label class annotation"}
)
COMMON_VOICE = Layout(
    "client_id sentence", {"label": "label sentence text"}, audio="clips", main_table=r"validated\.|cv-valid-"
)
MAUS = Layout("begin duration token mau", {"label": "mau"}, time_unit="samples")
NEMO = Layout("audio_filepath", {"label": "label class command text", "start": "start offset"}, clips=True)
PLAIN = Layout()
TABLE_LAYOUTS = {
    "Common Voice": COMMON_VOICE,
    "Common Voice 1": replace(COMMON_VOICE, marks="up_votes down_votes"),
    "ESC-50": Layout(
        "filename fold category", {"label": "category", "origin": "src_file"}, audio="../audio", split="fold"
    ),
    "UrbanSound8K": Layout(
        "slice_file_name fold",
        # Its times are those in the source from which the clip was cut.
        {"path": "slice_file_name", "label": "class class_id", "start": "", "end": "", "origin": "fs_id"},
        audio="../audio",
        split="fold",
    ),
    "NeMo": NEMO,
    "SpeechBrain's stretches": Layout(
        "wav.file",
        {"path": "wav.file", "start": "wav.start", "end": "wav.stop"},
        time_unit="samples",
        clips=True,
    ),
    "SpeechBrain": Layout(
        "id wav start stop", {"label": "label class command"}, time_unit="samples", clips=True
    ),
    "DoReCo": Layout("core_extended wd_id", {"label": "ph wd"}, main_table=r".*_ph\."),
    "ZeroSpeech": Layout("onset offset", {"label": "label class phone", "end": "end offset"}),
    "offset and duration": Layout("offset duration", {"start": "start offset"}),
    "Raven": RAVEN,
    "Montreal Forced Aligner": Layout("begin end label type speaker", {"tier": "tier type"}),
    "MAUS": MAUS,
}
"""The first whose marks a table has is its layout."""
KNOWN_NAMES = {
    name
    for names in (*COLUMN_NAMES.values(), OTHER_LABELS, *(layout.marks for layout in TABLE_LAYOUTS.values()))
    for name in keys(names)
}


def layout_of(columns: Collection[str]) -> Layout:
    """The layout of a table with these columns; `PLAIN` if it is no known one."""
    present = set(map(key, columns))
    return next(
        (layout for layout in TABLE_LAYOUTS.values() if present.issuperset(keys(layout.marks))), PLAIN
    )


def possible_labels(columns: Collection[str]) -> list[str]:
    """The columns whose names are among `OTHER_LABELS`."""
    return [column for column in columns if key(column) in keys(OTHER_LABELS)]


def header_score(row: list[str], given: Mapping[str, str]) -> int:
    """How many cells are known names, or are `given` by `--columns`. A path counts twice.

    A row that names no audio and no time is no header, and scores 0.
    """
    given_names = {key(name) for name in given.values() if not name.isdigit()}
    present = {key(cell) for cell in row if given or not cell[:1].isdigit()}  # skipping numbers saves time
    known = (present & KNOWN_NAMES) | (present & given_names)
    if not known:
        return 0
    roles = layout_of(row).roles(row, {}).keys()
    if "path" in roles:
        return len(known) + 1
    if present & given_names or "duration" in roles or roles >= {"start", "end"}:
        return len(known)
    return 0
