"""What people call the columns of a table and the folders of a corpus."""

import re

from featqual.reading.files import tidy

COLUMN_NAMES = {
    "path": "path file_path audio_path wav_path file file_name audio audio_file wav audio_file_path fname "
    "audio_file_name wav_file wav_file_name sound_file sound_files recording recording_id clip",
    "label": "label class",
    "start": "start start_time begin begin_time onset tmin xmin",
    "end": "end end_time stop stop_time finish tmax xmax",
    "duration": "duration dur",
    "speaker": "speaker speaker_id spk spk_id spkr spkr_id talker talker_id participant participant_id "
    "speaker_name speaker_code subject subject_id actor actor_id reader_id client_id user_id",
    "item": "item item_id",
    "tier": "tier",
    "channel": "channel",
    "previous": "previous prev_phone",
    "next": "next next_phone",
}
"""Each role's usual names, the best first."""
SETS = r"train(?:ing)?|test(?:ing)?|valid(?:ation)?|val|dev(?:el|elopment)?|eval(?:uation)?|fold_?\d+"
CONTENTS = r"(?:audio|wave?|flac|mp3|sound|clip|recording|data|file|sample)s?"
SET = re.compile(rf"(?i)(?<![a-z])(?:{SETS})(?![a-z])")
"""A part of a corpus, somewhere in a name."""
SET_FOLDER = re.compile(
    rf"(?i)(?:{CONTENTS}[_ -]?)?(?:{SETS})(?:[_ -]?(?:{CONTENTS}|set|split|clean|other|\d+\b))*"
)
AUDIO_FOLDER = re.compile(rf"(?i){CONTENTS}(?:[_ -]?(?:{CONTENTS}|\d+k(?:hz)?))?")
"""A folder that is called after the kind of file in it."""


def plain_name(name: str) -> str:
    """A column's name as it is compared: `Speaker ID` is `speaker_id`."""
    return re.sub(r"[\s_.#'\"-]", "", tidy(name)).casefold()
