"""Front ends that take the logarithm of a spectrum."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featqual import Array, InputError, option
from featqual_cepstra import banks
from featqual_cepstra.framing import Cepstral, ShortTime
from featqual_cepstra.plan import NO_SUMS, Recipe, sparse_sums


@dataclass(frozen=True)
class Fbank(ShortTime):
    """Log energies in mel bands. Unlike the cepstra, they follow the recording's gain."""

    name = "fbank"
    bands: int = option(26, "how many filters", minimum=2, maximum=512)
    low: float = option(0.0, "where the filters start, in Hz", minimum=0)
    high: float | None = option(None, "where the filters end, in Hz; none is half the rate heard", minimum=1)

    def filters(self, high: float, count: int, bins: Array) -> Array:
        """(count, bins) weights of filters that reach up to `high` Hz."""
        return banks.triangles(banks.mel_points(self.low, high, count + 2), bins)

    def gains(self) -> Array:
        return np.ones(self.bands)

    def reaches_above(self, hertz: float) -> bool:
        return self.high > hertz if self.high else self.low >= hertz

    def recipe(self, bins: Array, rate: int) -> Recipe:
        high = self.high or rate / 2
        if not self.low < high <= rate / 2:
            raise InputError(
                f"the filters cannot run from {self.low:g} to {high:g} Hz in audio at {rate} Hz. "
                f"Keep low below high, and high at most {rate / 2:g}."
            )

        def is_too_many(count: int) -> bool:
            """Whether some one of so many filters would get no bin."""
            inside = np.count_nonzero((bins > self.low) & (bins < high))
            return bool(count > inside or self.filters(high, count, bins).max(axis=1).min() < 1e-6)

        if is_too_many(self.bands):
            most = bisect_left(range(1, self.bands), True, key=is_too_many)
            raise InputError(
                f"bands={self.bands} is more than the FFT can fill: with window={self.window:g} at {rate} Hz "
                f"it fills at most {most}. Use fewer bands or a longer window."
            )
        return Recipe(sparse_sums(self.filters(high, self.bands, bins)), int(self.bands))


@dataclass(frozen=True)
class Mfcc(Cepstral, Fbank):
    """Mel-frequency cepstral coefficients."""

    name = "mfcc"

    def __post_init__(self) -> None:
        self.limit_order(self.bands - 1, f"it must be below bands={self.bands}")

    def recipe(self, bins: Array, rate: int) -> Recipe:
        return Fbank.recipe(self, bins, rate)._replace(
            transform=sparse_sums(banks.dct(self.bands, self.order))
        )


@dataclass(frozen=True)
class Lfcc(Mfcc):
    """Linear-frequency cepstral coefficients: mfcc with its filters evenly spaced in Hz."""

    name = "lfcc"

    def filters(self, high: float, count: int, bins: Array) -> Array:
        return banks.triangles(np.linspace(self.low, high, count + 2), bins)


@dataclass(frozen=True)
class Gfcc(Mfcc):
    """Gammatone-frequency cepstral coefficients: mfcc with auditory filters on the ERB scale."""

    name = "gfcc"
    bands: int = option(32, "how many filters", minimum=2, maximum=512)
    low: float = option(50.0, "the centre of the lowest filter, in Hz", minimum=0)
    compression: Literal["log", "cube-root"] = option("log", "of band energies; only log ignores gain")

    def filters(self, high: float, count: int, bins: Array) -> Array:
        return banks.gammatones(self.low, high, count, bins)

    def recipe(self, bins: Array, rate: int) -> Recipe:
        return super().recipe(bins, rate)._replace(exponent=0.0 if self.compression == "log" else 1 / 3)


@dataclass(frozen=True)
class Cepstrum(Cepstral):
    """The real cepstrum: the inverse FFT of the log magnitude spectrum, with no filter bank."""

    name = "cepstrum"

    def recipe(self, bins: Array, rate: int) -> Recipe:
        self.limit_order(len(bins) - 1, f"window={self.window:g} gives {len(bins)} FFT bins at {rate} Hz")
        # Half the log of the power is the log of the magnitude.
        return Recipe(
            NO_SUMS, len(bins), transform=sparse_sums(banks.inverse_fourier(len(bins), self.order) / 2)
        )
