"""What aligners and annotators call a pause or a noise."""

import re

SILENCE = re.compile(
    r"""(?ix)
    | sil | sp | spn | nsn | pau | h\# | \# | _ | !sil | ssil | sil[be] | \(null\)
    | <(?: p:? | /?s | eps | nib | usb )> | <<.* | \*\*\*\*  # MAUS's, Kaldi's and DoReCo's
    | \{(?: sl | ns | lg | br | cg | ls | [be]_trans )\} | vocnoise | iver  # FAVE's and Buckeye's
    | \+\+\w+\+\+ | \+[ns][sp]n\+  # Sphinx's
    | <(?: blk | epsilon | space | star | sos/eos )> | \u2581  # CTC's blank, and its gap between words
    | [<\[{](?: sil | silence | pause | sp | spn | unk | pad | (?:ctc_)?blank
        | noise | spoken_noise | vocnoise )[>\]}]
    """
)
"""Labels of pauses and noise, the empty one among them."""
WORD_POSITION = re.compile(r"^(.+)_([BIES])$")
"""Kaldi marks a phone as beginning, inside, ending or making up its word."""


def is_silence(label: str) -> bool:
    """Whether this is a usual label for a pause or a noise."""
    return bool(SILENCE.fullmatch(label) or SILENCE.fullmatch(WORD_POSITION.sub(r"\1", label)))
