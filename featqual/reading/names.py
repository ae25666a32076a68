"""What people call the columns of a table, and the folders and files of a corpus."""

import os
import re
from collections.abc import Callable, Iterable, Sequence

from featqual.components.table import Column
from featqual.reading.files import tidy

PEOPLE_NAMES = "participant participant_id subject subject_id actor actor_id reader_id client_id user_id"
"""Columns of people who are usually the speakers, but may be those who listened."""
COLUMN_NAMES = {
    "path": "path file_path audio_path wav_path file file_name audio audio_file wav audio_file_path fname "
    "audio_file_name wav_file wav_file_name sound_file sound_files recording recording_id clip",
    "label": "label class",
    "start": "start start_time begin begin_time onset tmin xmin",
    "end": "end end_time stop stop_time finish tmax xmax",
    "duration": "duration dur",
    "speaker": "speaker speaker_id spk spk_id spkr spkr_id speaker_name speaker_code talker talker_id "
    + PEOPLE_NAMES,
    "item": "item item_id",
    "tier": "tier",
    "channel": "channel",
    "previous": "previous prev_phone",
    "next": "next next_phone",
}
"""Each role's usual names, the best first."""
TEXT_NAMES = (
    "text texts sentence sentences transcript transcripts transcription utterance utterances words wrd"
)
"""What a column or a tier of transcripts is called."""
ALIGNED_INDEX = "recordings.index"
"""Beside the TextGrids of `featqual align`: a line of JSON for each, with its audio and its columns."""
NO_COLUMN = "none"
"""What `--columns` gives a role that no column is to have."""
SETS = r"train(?:ing)?|test(?:ing)?|valid(?:ation)?|val|dev(?:el|elopment)?|eval(?:uation)?|fold_?\d+"
CONTENTS = r"(?:audio|wave?|flac|mp3|sound|clip|recording|data|file|sample)s?"
SET = re.compile(rf"(?i)(?<![a-z])(?:{SETS})(?![a-z])")
"""A part of a corpus, somewhere in a name."""
SET_FOLDER = re.compile(
    rf"(?i)(?:{CONTENTS}[_ -]?)?(?:{SETS})(?:[_ -]?(?:{CONTENTS}|set|split|clean|other|\d+\b))*"
)
"""A folder that is called after a part of a corpus, as `train-clean-100` or `wav_test`."""
AUDIO_FOLDER = re.compile(rf"(?i){CONTENTS}(?:[_ -]?(?:{CONTENTS}|\d+k(?:hz)?))?")
"""A folder that is called after the kind of file in it."""
PATH_LAYOUTS = {
    "TIMIT": r"(?i)/dr[1-8]/(?P<speaker>[mf][a-z]{3}\d)/(?P<item>\w+)\.[^/]+$",
    "LibriSpeech": r"/(?P<speaker>\d+)/(\d+)/(?P=speaker)[-_]\2[-_][\d_]+\.[^/]+$",
    "CMU ARCTIC": r"/cmu_us_(?P<speaker>\w+)_arctic/wav/(?P<item>\w+)\.[^/]+$",
    "Speech Commands": r"/(?P<label>[^/]+)/(?:(?P<speaker>[^/_]+)|[^/]+)_nohash_\d+\.\w+$",
    "Buckeye": r"/(?P<speaker>s[0-4]\d)0\d[ab]\.wav$",
    "ESC-50": r"/(?P<fold>[1-5])-(?P<origin>\d+)-[A-Z]-(?P<label>\d+)\.\w+$",
    "ESC-10": r"/(?P<label>[^/]+)/(?P<fold>[1-5])-(?P<origin>\d+)-[A-Z]\.\w+$",
    "UrbanSound8K": r"/fold(?P<fold>\d+)/(?P<origin>\d+)-(?P<label>\d)-\d+-\d+\.\w+$",
}
"""How well-known corpora name their files. These match the ends of paths, so a part of one is known too."""


def plain_name(name: str) -> str:
    """A column's name as it is compared: `Speaker ID` is `speaker_id`."""
    return re.sub(r"[\s_.#'\"-]", "", tidy(name)).casefold()


def is_text_name(name: str) -> bool:
    """Whether a column or a tier of this name may hold transcripts."""
    return plain_name(name) in TEXT_NAMES.split()


def usual_column(role: str, columns: Iterable[str]) -> str | None:
    """The column with the best of a role's `COLUMN_NAMES`. One that is spelt exactly so wins."""
    columns = list(columns)
    for usual in COLUMN_NAMES[role].split():
        if alike := [column for column in columns if plain_name(column) == plain_name(usual)]:
            return usual if usual in alike else alike[0]
    return None


def rival_speakers(chosen: str | None, columns: Iterable[str], text: Callable[[str], Column]) -> str | None:
    """A column that is as likely the speakers as the `chosen` one, and groups the rows in another way."""
    usual = set(map(plain_name, PEOPLE_NAMES.split()))
    if chosen is None or plain_name(chosen) not in usual:
        return None
    others = (name for name in columns if plain_name(name) in usual and len(text(name).names) > 1)
    return next((name for name in others if not text(name).groups_as(text(chosen))), None)


def layout_fields(layout: str, path: str) -> dict[str, str]:
    """What a path says in one of `PATH_LAYOUTS`, such as its `speaker`; nothing if it does not fit."""
    match = re.search(PATH_LAYOUTS[layout], path.replace(os.sep, "/"))
    return match.groupdict("") if match else {}


def layouts_giving(field: str, paths: Sequence[str]) -> list[str]:
    """The `PATH_LAYOUTS` in which most of these paths give this field, so that a stray file hides none."""
    layouts = []
    for layout in PATH_LAYOUTS:
        fitting = [path for path in paths if layout_fields(layout, path).get(field)]
        if 2 * len(fitting) > len(paths):
            layouts.append(layout)
    return layouts
