"""Labels that are one to the eye: in Praat's codes, with stand-ins for IPA, or with unseen marks."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from featqual.components.table import Column
from featqual.corpus.read.praat_codes import are_in_codes, without_codes
from featqual.corpus.read.spellings import groups_alike

STAND_INS = {
    **dict.fromkeys(":\u2236\ua789", "ː"),
    **dict.fromkeys("'‘’′", "ʼ"),
    **dict.fromkeys("\u01dd\u04d9", "ə"),
    **{"g": "ɡ", "ε": "ɛ", "∫": "ʃ", "\u035c": "\u0361"},
    **{"ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ʣ": "d͡z", "ʨ": "t͡ɕ", "ʥ": "d͡ʑ"},
}
"""What people type for a sign of the IPA. No transcription uses both, for different sounds."""
TO_IPA = str.maketrans(STAND_INS | {"ˈ": "ʼ"})  # an apostrophe stands for stress too
UNSEEN = re.compile("[\u034f\u180b-\u180f\u200c\u200d\u2061-\u2064\ufe00-\ufe0f]")
"""Joiners and selectors of a glyph. They belong to some spellings, so `tidy` leaves them in."""
DOUBTFUL = str.maketrans("аеіјорсхуѕԁАВЕКМНОРСТХαγφονιυ?!", "aeijopcxysdABEKMHOPCTXɑɣɸovɪʋʔǃ", "\u0361")
"""Cyrillic, Greek and other signs that look like these, and the tie bar. They may be meant."""


def in_ipa(label: str) -> str:
    """What the spellings of one label have in common."""
    return UNSEEN.sub("", label).translate(TO_IPA)


def labels_meant(typed: str, labels: Iterable[str]) -> list[str]:
    """The labels of which this is another spelling."""
    spelling = in_ipa(without_codes(typed))
    return [label for label in labels if in_ipa(label) == spelling]


def appearance(label: str) -> str:
    """What labels have in common that may be one, or may not."""
    return in_ipa(label).translate(DOUBTFUL)


def with_marks_shown(label: str) -> str:
    """With any mark that cannot be seen spelt out, as in `\\u200d`."""
    return UNSEEN.sub(lambda mark: ascii(mark[0])[1:-1], label)


def with_script_named(label: str) -> str:
    """With the name of any letter that may pass for a Latin one, as in "а (Cyrillic)"."""
    foreign = (character for character in label if ord(character) in DOUBTFUL and character.isalpha())
    scripts = dict.fromkeys(unicodedata.name(character).split()[0].title() for character in foreign)
    return f"{label} ({', '.join(scripts)})" if scripts else label


def respellings(label: Column, typed: Collection[str]) -> dict[str, str]:
    """The one spelling of each label that has another. Two that are both `typed` stay apart."""
    names = list(label.commonest())
    shown = dict(zip(names, map(without_codes, names) if are_in_codes(names) else names, strict=True))
    groups = groups_alike(names, lambda name: in_ipa(shown[name]))
    for group in groups:
        best = min((shown[name] for name in group), key=_stand_in_count)
        shown |= {name: name if len(set(group) & set(typed)) > 1 else best for name in group}
    return {name: spelling for name, spelling in shown.items() if name != spelling}


def _stand_in_count(label: str) -> int:
    return len([character for character in label if character in STAND_INS or UNSEEN.match(character)])
