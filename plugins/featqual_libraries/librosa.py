"""The functions of `librosa.feature`."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from featqual import Array, FeatureSystem, Frames, InputError, Recording, option, suggest
from featqual_libraries.bandwidth import wide_band_caution

WORDS = {"true": True, "false": False, "none": None}
NOT_OPTIONS = ("y", "sr", "S", "C", "V", "chroma", "onset_envelope", "tg")
"""The run gives the audio and its rate, and the others would stand in for them."""
PASSES_ON = {
    "mfcc": ("feature.melspectrogram", "filters.mel"),
    "melspectrogram": ("filters.mel",),
    "chroma_stft": ("filters.chroma",),
    "tonnetz": ("feature.chroma_cqt",),
    "zero_crossing_rate": ("zero_crossings",),
}
"""Where a function sends the keywords that it does not name."""


@dataclass(frozen=True)
class Librosa(FeatureSystem):
    """Any function of librosa.feature, with librosa's own options and defaults."""

    name = "librosa"
    feature: str = option("mfcc", "the function's name; its own keywords follow, as in :n_mfcc=13")
    further: tuple[tuple[str, str], ...] = ()

    def check(self, recordings: Sequence[Recording]) -> None:
        """Only librosa knows which options it accepts, so it is given a second of noise."""
        if recordings:
            rate = recordings[0].rate
            self.extract(np.random.default_rng(0).uniform(-0.5, 0.5, rate), rate)

    def caution(self, rate: int) -> str | None:
        if self.feature.lower() not in ("mfcc", "melspectrogram"):
            return None
        return wide_band_caution(_call_of(self).keywords.get("fmax") or rate / 2)

    def extract(self, audio: Array, rate: int) -> Frames:
        function, keywords, hop, window = _call_of(self)
        audio = np.asarray(audio, np.float32)
        if audio.ndim != 1:
            raise InputError(f"librosa takes mono audio, not shape {audio.shape}. Average the channels.")
        if "sr" in inspect.signature(function).parameters:
            keywords = keywords | {"sr": rate}
        missing_samples = max(0, max(window, 1) - len(audio))
        try:
            values = function(y=np.pad(audio, (0, missing_samples)), **keywords)
        except MemoryError:
            raise
        except Exception as error:  # its own, and NumPy's where it checks nothing
            raise InputError(f"{self.notation()}: librosa refuses this at {rate} Hz: {error}") from error
        if values.ndim != 2 or np.iscomplexobj(values):
            raise InputError(f"librosa's {self.feature} gives no frames of real numbers. Choose another.")
        return Frames(np.ascontiguousarray(values.T), (np.arange(values.shape[1]) * hop + window / 2) / rate)


class Call(NamedTuple):
    """A function of librosa with the user's keywords, and the framing that they give."""

    function: Callable[..., Array]
    keywords: dict[str, Any]
    hop: int
    """In samples."""
    window: int
    """The samples of a frame that starts at its hop; 0 where librosa centres frames there."""


@lru_cache(maxsize=1024)
def _call_of(system: Librosa) -> Call:
    functions = _functions()
    name = system.feature.lower()
    if name not in functions:
        raise InputError(f"librosa has no feature '{system.feature}' of audio. {suggest(name, functions)}")
    defaults = _defaults(name)
    keywords = {key.lower(): _parse_value(text) for key, text in system.further}
    if unknown := [key for key in keywords if key not in defaults]:
        way_out = "Set --rate." if unknown[0] == "sr" else suggest(unknown[0], defaults)
        raise InputError(f"librosa's {name} has no option '{unknown[0]}' here. {way_out}")
    given = defaults | keywords
    for key in "hop_length", "n_fft", "frame_length", "win_length":
        if given.get(key) == defaults.get(key):
            continue
        if not isinstance(given[key], int) or given[key] <= 0:
            raise InputError(f"librosa's {key} must be a whole number of samples, not '{keywords[key]}'.")
    hop = given["hop_length"]
    # A tempogram's window is counted in frames.
    window = given.get("n_fft") or given.get("frame_length") or given.get("win_length", 0) * hop
    return Call(functions[name], keywords, hop, 0 if given.get("center", True) else window)


@cache
def _functions() -> dict[str, Callable[..., Array]]:
    """The functions of `librosa.feature` that take audio, by name."""
    import librosa

    # It pads a clip that is shorter than its window, and would say so for each one.
    warnings.filterwarnings("ignore", r"n_fft=\d+ is too large|Trying to estimate tuning", module="librosa")
    members = inspect.getmembers(librosa.feature, inspect.isfunction)
    return {name: function for name, function in members if "y" in inspect.signature(function).parameters}


def _defaults(name: str) -> dict[str, Any]:
    """Every option of a function and of those that it passes keywords on to, with its default."""
    import librosa

    defaults = {}
    for path in reversed(
        (f"feature.{name}", *PASSES_ON.get(name, ()))
    ):  # its own defaults come last, and win
        for key, parameter in inspect.signature(attrgetter(path)(librosa)).parameters.items():
            if key not in NOT_OPTIONS and parameter.kind is parameter.KEYWORD_ONLY:
                defaults[key] = parameter.default
    return defaults


def _parse_value(text: object) -> Any:
    """An option's text as a number, a boolean or None, where it is one. "1/3" is a number."""
    if not isinstance(text, str):
        return text
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError, ZeroDivisionError):
        return float(Fraction(text))
    return WORDS.get(text.lower(), text)
