"""TalkBank's CHAT transcripts."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from featqual import shortened
from featqual.reading import Segment, TextFile
from featqual_formats.bases import TIMED_FORMATS, LabelFiles

BULLET = re.compile(r"(\d+)_(\d+)-?\x15")
"""The end of a mark of time. An utterance may have several."""
NOT_TRANSCRIBED = {"xxx", "yyy", "www"}
WORD = re.compile(r"[^&+]?\w")
"""What starts a word, and no noise (`&=laughs`), terminator or other sign."""


@dataclass(frozen=True)
class Chat(LabelFiles):
    """TalkBank's CHAT (.cha): the words that can be heard in each utterance. Each participant is a tier."""

    name = "chat"
    time_unit = "ms"
    suffixes = (".cha",)
    opening = r"\s*[@*]"
    often_beside_others = True
    yields_to = TIMED_FORMATS
    may_hold_text = True

    def segments(self, file: TextFile, audio: str, tier: str) -> Iterator[Segment]:
        from rustling.chat import CHAT

        try:
            chat = CHAT.from_strs([file.text], parallel=False, strict=False, mor_tier=None, gra_tier=None)
        except ValueError as error:
            raise file.refusal(1, f"this is not CHAT ({shortened(str(error))}). Check it in CLAN.") from error
        for utterance in chat.utterances():
            # A code such as CHI or PAR is a role, which other people have in other files. So it is a tier.
            if role := utterance.participant:
                times = BULLET.findall((utterance.tiers or {}).get(role, ""))
                start, end = (float(times[0][0]), float(times[-1][1])) if times else (math.nan, math.nan)
                words = list(filter(WORD.match, (utterance.audible or "").split()))
                text = "" if NOT_TRANSCRIBED.intersection(words) else " ".join(words).replace("+", "-")
                yield Segment(audio, text, start, end, tier=role)
