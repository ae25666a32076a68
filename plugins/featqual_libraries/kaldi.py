"""Kaldi's MFCC and filter bank, through kaldi-native-fbank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from featqual import Array, FeatureSystem, Frames, InputError, Recording, option
from featqual_libraries.bandwidth import wide_band_caution

FULL_SCALE = 32768
"""Kaldi hears 16-bit samples as the integers that they are."""
BLOCK = 1 << 16


@dataclass(frozen=True)
class Kaldi(FeatureSystem):
    """Kaldi's compute-mfcc-feats or compute-fbank-feats, with its options and defaults, but no dither."""

    name = "kaldi"
    feature: Literal["mfcc", "fbank"] = option("mfcc", "which of the two")
    frame_length: float = option(25.0, "in milliseconds", minimum=1, maximum=500)
    frame_shift: float = option(10.0, "in milliseconds", minimum=0.5, maximum=1000)
    num_mel_bins: int = option(23, "how many filters", minimum=3, maximum=512)
    num_ceps: int = option(13, "how many coefficients of mfcc, c0 included", minimum=1, maximum=512)
    low_freq: float = option(20.0, "where the filters start, in Hz", minimum=0)
    high_freq: float = option(0.0, "where they end, in Hz; 0 or less counts down from half the rate")
    use_energy: bool | None = option(None, "log energy replaces c0, or joins fbank; none is true for mfcc")
    cepstral_lifter: float = option(22.0, "the length of the sine lifter; 0 for none", minimum=0)
    preemphasis_coefficient: float = option(0.97, "of the previous sample", minimum=0, maximum=1)
    window_type: Literal["povey", "hamming", "hanning", "rectangular", "sine", "blackman"] = option("povey")
    remove_dc_offset: bool = option(True, "subtract each frame's mean")
    snip_edges: bool = option(True, "keep only the frames that lie wholly inside the recording")

    def __post_init__(self) -> None:
        if self.feature == "mfcc" and self.num_ceps > self.num_mel_bins:
            raise InputError(f"num_ceps={self.num_ceps} is too high. Keep it within num_mel_bins.")

    def check(self, recordings: Sequence[Recording]) -> None:
        if recordings:
            self._sizes(recordings[0].rate)

    def extract(self, audio: Array, rate: int) -> Frames:
        width, shift = self._sizes(rate)
        audio = np.asarray(audio, np.float32)
        if audio.ndim != 1 or not np.isfinite(audio).all():
            raise InputError(
                "kaldi takes mono audio with no NaN. Average the channels, or remove those samples."
            )
        audio = np.pad(audio, (0, max(0, width - len(audio), shift - len(audio))))
        computer = self._computer(rate)
        for start in range(0, len(audio), BLOCK):  # it takes a list, which is eight times the size
            computer.accept_waveform(rate, (audio[start : start + BLOCK] * FULL_SCALE).tolist())
        computer.input_finished()
        values = np.array([computer.get_frame(t) for t in range(computer.num_frames_ready)], np.float32)
        first_centre = width / 2 if self.snip_edges else shift // 2
        return Frames(values, (np.arange(len(values)) * shift + first_centre) / rate)

    def caution(self, rate: int) -> str | None:
        return wide_band_caution(self._top(rate))

    def _top(self, rate: int) -> float:
        return self.high_freq if self.high_freq > 0 else rate / 2 + self.high_freq

    def _sizes(self, rate: int) -> tuple[int, int]:
        """A frame and its shift in samples. Refuses what would make the library end the process."""
        per_millisecond = np.float32(rate) * np.float32(0.001)  # Kaldi truncates a product of float32
        width = int(per_millisecond * np.float32(self.frame_length))
        shift = int(per_millisecond * np.float32(self.frame_shift))
        if width < 8 or shift < 1:
            raise InputError(
                f"kaldi: a frame is {width} samples every {shift} at {rate} Hz. Give milliseconds."
            )
        high = self._top(rate)
        if not self.low_freq < high <= rate / 2:
            raise InputError(
                f"kaldi: the filters cannot run from {self.low_freq:g} to {high:g} Hz in audio at {rate} Hz. "
                f"Keep low_freq below high_freq, and that at most {rate / 2:g}."
            )
        fft_size = 1 << (width - 1).bit_length()
        edges = np.geomspace(self.low_freq + 700, high + 700, self.num_mel_bins + 2) - 700  # even in mel
        bins = np.arange(fft_size // 2) * rate / fft_size
        bins_per_filter = bins.searchsorted(edges[2:] - 0.01) - bins.searchsorted(edges[:-2] + 0.01)
        if (bins_per_filter <= 0).any():
            raise InputError(
                f"kaldi: num_mel_bins={self.num_mel_bins} is more than the FFT can fill at {rate} Hz. "
                "Use fewer, or a longer frame_length."
            )
        return width, shift

    def _computer(self, rate: int) -> Any:
        import kaldi_native_fbank as library

        is_mfcc = self.feature == "mfcc"
        options = library.MfccOptions() if is_mfcc else library.FbankOptions()
        options.use_energy = is_mfcc if self.use_energy is None else self.use_energy
        if is_mfcc:
            options.num_ceps = self.num_ceps
            options.cepstral_lifter = self.cepstral_lifter
        frame = options.frame_opts
        frame.samp_freq = rate
        frame.dither = 0
        frame.frame_length_ms = self.frame_length
        frame.frame_shift_ms = self.frame_shift
        frame.preemph_coeff = self.preemphasis_coefficient
        frame.window_type = self.window_type
        frame.remove_dc_offset = self.remove_dc_offset
        frame.snip_edges = self.snip_edges
        mel = options.mel_opts
        mel.num_bins = self.num_mel_bins
        mel.low_freq = self.low_freq
        mel.high_freq = self.high_freq
        return library.OnlineMfcc(options) if is_mfcc else library.OnlineFbank(options)
