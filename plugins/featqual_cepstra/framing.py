"""What the front ends here share: framing, the options of a cepstrum, and the call of the kernel."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Self

import numpy as np

from featqual import Array, FeatureSystem, Frames, InputError, Recording, option
from featqual.reading import resample
from featqual_cepstra.plan import Plan, Recipe, fourier_tables

SHORTEST_WINDOW = 8
"""In samples."""
SPEECH_RATE = 16_000


def samples(seconds: float, rate: int) -> int:
    """A time in samples, rounded half up, even where the product falls a rounding error short of the half."""
    return math.floor(seconds * rate + 0.5 + 1e-9)


@dataclass(frozen=True)
class ShortTime(FeatureSystem):
    """A front end that works on the power spectra of Hamming-windowed frames."""

    window: float = option(0.025, "frame length in seconds", minimum=0.001, maximum=0.5, kw_only=True)
    hop: float = option(0.01, "seconds from one frame to the next", minimum=0.0001, maximum=1, kw_only=True)
    preemphasis: float = option(
        0.97, "subtract this much of the previous sample", minimum=0, maximum=1, kw_only=True
    )
    max_rate: int | None = option(
        None, "resample audio of a higher rate to this; none is 16000 for speech", minimum=1000, kw_only=True
    )

    @abstractmethod
    def recipe(self, bins: Array, rate: int) -> Recipe:
        """What to do with a power spectrum at these frequencies. Raises `InputError` if it cannot serve."""

    @abstractmethod
    def gains(self) -> Array:
        """A factor for each value of a frame."""

    def least_fft(self, width: int) -> int:
        """The fewest points that the FFT may have, for a window of `width` samples."""
        return width

    def reaches_above(self, hertz: float) -> bool:
        """Whether its options ask for frequencies above this one."""
        return False

    def heard_rate(self, rate: int, speech_rate: int | None = SPEECH_RATE) -> int:
        """The rate at which it analyses audio of this rate. `speech_rate` is that of a `Recording`."""
        if self.max_rate:
            return min(rate, self.max_rate)
        if speech_rate is None or self.reaches_above(speech_rate / 2):
            return rate
        return min(rate, speech_rate)

    def prepare(self, recordings: Sequence[Recording]) -> Self:
        prepared = self
        if recordings and recordings[0].rate > SPEECH_RATE and not self.max_rate:
            prepared = replace(self, max_rate=self.heard_rate(recordings[0].rate, recordings[0].speech_rate))
        prepared.check(recordings)
        return prepared

    def check(self, recordings: Sequence[Recording]) -> None:
        if recordings:
            _plan(self, self.heard_rate(recordings[0].rate))

    def note(self, rate: int) -> str | None:
        heard = self.heard_rate(rate)
        if heard == SPEECH_RATE < rate:
            return (
                f"Built-in spectra and cepstra hear the audio at {heard / 1000:g} kHz, which holds speech. "
                f"--rate {rate} gives them the whole band."
            )
        if heard == rate > SPEECH_RATE and self.reaches_above(SPEECH_RATE / 2):
            return f"Filters that are set above {SPEECH_RATE / 2000:g} kHz get the whole band."
        if heard == rate > SPEECH_RATE:
            return (
                f"Built-in spectra and cepstra hear the whole band, up to {rate / 2000:g} kHz. "
                f"For speech, --rate {SPEECH_RATE} is usual."
            )
        return None

    @classmethod
    def extract_all(cls, systems: Sequence[Self], recording: Recording) -> list[Frames]:
        rates = [system.heard_rate(recording.rate) for system in systems]
        return [
            system.extract(recording.audio_at(rate), rate)
            for system, rate in zip(systems, rates, strict=True)
        ]

    def extract(self, audio: Array, rate: int) -> Frames:
        audio = np.asarray(audio, np.float32)
        if audio.ndim != 1:
            raise InputError(f"{self.name} takes mono audio, not shape {audio.shape}. Average the channels.")
        heard = self.heard_rate(rate)
        plan = _plan(self, heard)
        # Always read-only float32, so that the kernel is compiled once.
        audio = np.ascontiguousarray(resample(audio, rate, heard)).view()
        audio.setflags(write=False)
        count = max(2, 1 + (len(audio) - len(plan.window)) // plan.hop)
        values = np.empty((count, len(plan.gains)), np.float32)
        times = np.empty(count)
        all_finite = _kernel()(audio, int(heard), values, times, np.empty(plan.scratch_size), *plan)
        if not all_finite:
            raise InputError(f"{self.name} was given audio with NaN or infinite samples. Remove them.")
        return Frames(values, times)


@dataclass(frozen=True)
class Cepstral(ShortTime):
    """A front end whose values are cepstral coefficients."""

    order: int = option(12, "how many coefficients, c0 aside", minimum=1, maximum=256)
    c0: bool = option(False, "put c0, which follows loudness, first")
    lifter: float = option(0.0, "multiply c_n by n to this power", minimum=-4, maximum=4)

    def gains(self) -> Array:
        indices = np.arange(0 if self.c0 else 1, self.order + 1)
        gains: Array = np.maximum(indices, 1.0) ** self.lifter
        return gains

    def limit_order(self, highest: int, reason: str) -> None:
        """Refuse an order above `highest`, for this reason."""
        if self.order > highest:
            raise InputError(f"order={self.order} is too high: {reason}. Use order={highest} or less.")


@lru_cache(maxsize=1024)
def _plan(system: ShortTime, rate: int) -> Plan:
    width, hop = samples(system.window, rate), samples(system.hop, rate)
    for name, count, least in [("window", width, SHORTEST_WINDOW), ("hop", hop, 1)]:
        if count < least:
            raise InputError(
                f"{name}={getattr(system, name):g} is {count} samples at {rate} Hz; the least is {least}. "
                f"Use a longer {name}, in seconds."
            )
    fft_size = 1 << (system.least_fft(width) - 1).bit_length()  # the next power of two
    bins = np.arange(fft_size // 2 + 1) * (rate / fft_size)
    try:
        recipe = system.recipe(bins, rate)
    except InputError as error:
        raise InputError(f"{system.name}: {error}") from None
    height = fft_size + len(bins) + len(recipe.bank[0]) + len(recipe.transform[0])
    if recipe.rasta:
        height += recipe.bands
    return Plan(
        window=np.hamming(width) / 2,
        hop=hop,
        preemphasis=float(system.preemphasis),
        fourier=fourier_tables(fft_size),
        recipe=tuple(recipe),
        gains=system.gains(),
        height=height,
    )


@cache
def _kernel() -> Callable[..., bool]:
    """Imported late, since it loads numba, and only once, since recordings can be very short."""
    from featqual_cepstra.kernel import analyse

    return analyse
