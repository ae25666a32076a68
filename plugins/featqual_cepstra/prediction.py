"""Front ends that fit an all-pole model to a spectrum."""

from dataclasses import dataclass

from featqual import Array, InputError, option
from featqual_cepstra import banks
from featqual_cepstra.framing import Cepstral, samples
from featqual_cepstra.plan import NO_SUMS, Recipe, sparse_sums

LOUDNESS_EXPONENT = 0.33


@dataclass(frozen=True)
class Lpcc(Cepstral):
    """Linear-prediction cepstral coefficients, by the autocorrelation method."""

    name = "lpcc"

    def least_fft(self, width: int) -> int:
        """Long enough that no lag wraps round."""
        return width + int(self.order)

    def recipe(self, bins: Array, rate: int) -> Recipe:
        width = samples(self.window, rate)
        self.limit_order(width - 1, f"window={self.window:g} is {width} samples at {rate} Hz")
        lags = sparse_sums(banks.inverse_fourier(len(bins), self.order))
        return Recipe(NO_SUMS, len(bins), logarithm=False, transform=lags, predict=True)


@dataclass(frozen=True)
class Plp(Cepstral):
    """Perceptual linear prediction (Hermansky 1990)."""

    name = "plp"
    lifter: float = option(0.6, "multiply c_n by n to this power", minimum=-4, maximum=4)
    preemphasis: float = option(0.0, "equal loudness does this job", minimum=0, maximum=1, kw_only=True)

    def recipe(self, bins: Array, rate: int) -> Recipe:
        centres = banks.bark_centres(rate)
        count = len(centres)
        if count > len(bins):
            raise InputError(
                f"the {count} critical bands at {rate} Hz are more than the FFT can fill: "
                f"window={self.window:g} gives {len(bins)} bins. Use a longer window."
            )
        self.limit_order(count - 2, f"audio at {rate} Hz has {count} critical bands")
        # Copying the end bands from their neighbours and weighting for loudness are linear steps too.
        lags = banks.inverse_fourier(count, self.order)
        lags[:, 1] += lags[:, 0]
        lags[:, -2] += lags[:, -1]
        lags[:, [0, -1]] = 0
        lags *= banks.equal_loudness(centres) ** LOUDNESS_EXPONENT
        bank = sparse_sums(banks.critical_bands(centres, bins))
        return Recipe(bank, count, exponent=LOUDNESS_EXPONENT, transform=sparse_sums(lags), predict=True)


@dataclass(frozen=True)
class RastaPlp(Plp):
    """PLP with each band's log energy band-passed along time, which removes a fixed channel."""

    name = "rasta-plp"

    def recipe(self, bins: Array, rate: int) -> Recipe:
        return super().recipe(bins, rate)._replace(rasta=True)
