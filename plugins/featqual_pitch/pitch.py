"""Kaldi's pitch tracker (Ghahremani et al. 2014), run in pieces, with a voicing decision."""

import math
from dataclasses import dataclass

import numpy as np

from featqual import Array, FeatureSystem, Frames, InputError, option

RATE = 4000
"""The tracker's own sample rate. Lengths below are in its samples."""
WINDOW = 100
PIECE, MARGIN = 30 * RATE, RATE
"""The tracker's search keeps 3 kB a frame, so it is given this much at a time, with context either side."""
UNVOICED, VOICED = 0.5, 0.8
"""Voicing rises from 0 to 1 between these correlations."""
QUIET = 0.03
"""A frame under this share of its piece's greatest amplitude is unvoiced, so that hum is not tracked."""
RESAMPLED_AT_ONCE = 1 << 20


def downsample(audio: Array, rate: int) -> Array:
    """Mono audio at the tracker's rate. Its mean is removed first, or that would ring at both ends."""
    import soxr

    mean = audio.sum(dtype=np.float64) / max(1, audio.size)
    if audio.ndim != 1 or not math.isfinite(mean):
        raise InputError("pitch takes mono audio with no NaN. Average the channels, or remove those samples.")
    stream = soxr.ResampleStream(rate, RATE, num_channels=1)
    chunks = []
    for start in range(0, len(audio) + 1, RESAMPLED_AT_ONCE):
        end = start + RESAMPLED_AT_ONCE
        chunks.append(stream.resample_chunk(audio[start:end] - np.float32(mean), last=end > len(audio)))
    return np.concatenate(chunks)


@dataclass(frozen=True)
class Pitch(FeatureSystem):
    """Log F0, interpolated through unvoiced frames, and voicing from 0 to 1."""

    name = "pitch"
    default_cmvn = "speaker"
    low: float = option(60.0, "the lowest F0 sought, in Hz", minimum=30, maximum=900)
    high: float = option(500.0, "the highest F0 sought, in Hz", minimum=60, maximum=1000)
    hop: float = option(0.01, "seconds from one frame to the next", minimum=0.001, maximum=0.025)

    def __post_init__(self) -> None:
        if self.high < 1.1 * self.low:
            raise InputError(
                f"high={self.high:g} must be at least 10 % above low={self.low:g}. Widen the range."
            )

    def extract(self, audio: Array, rate: int) -> Frames:
        signal = downsample(np.asarray(audio, np.float32), rate)
        hop = round(self.hop * RATE)
        frame_span = WINDOW + math.ceil(RATE / self.low)  # it is compared with itself up to a period later
        signal = np.pad(signal, (0, max(0, frame_span + hop - len(signal))))
        count = 1 + (len(signal) - frame_span) // hop
        piece_frames, margin_frames = PIECE // hop, MARGIN // hop
        values = np.empty((count, 2), np.float32)
        for first in range(0, count, piece_frames):
            end = min(count, first + piece_frames)
            start = max(0, first - margin_frames)
            track = self._track(signal[start * hop : (end + margin_frames) * hop + frame_span], hop)
            values[first:end] = track[first - start : end - start]
        voiced = np.flatnonzero(values[:, 1] >= 0.5)
        if len(voiced):
            values[:, 0] = np.interp(np.arange(count), voiced, values[voiced, 0])
        usual_period = RATE / math.sqrt(self.low * self.high)
        return Frames(values, (np.arange(count) * hop + (WINDOW + usual_period) / 2) / RATE)

    def _track(self, signal: Array, hop: int) -> Array:
        """(frames, 2): each frame's log F0 and voicing."""
        import kaldi_native_fbank as kaldi

        signal = signal / (np.abs(signal).max() or 1) * 32767
        search = kaldi.PitchExtractionOptions(
            samp_freq=RATE, frame_shift_ms=1000 * hop / RATE, min_f0=self.low, max_f0=self.high
        )
        raw = kaldi.ProcessPitchOptions(
            pov_scale=1, add_normalized_log_pitch=False, add_delta_pitch=False, add_raw_log_pitch=True
        )
        warped, log_f0 = kaldi.compute_and_process_kaldi_pitch(search, raw, signal.tolist()).T
        correlation = 1.0001 - (warped + 1) ** (1 / 0.15)  # undoes Kaldi's NccfToPovFeature
        amplitude = np.lib.stride_tricks.sliding_window_view(signal, WINDOW)[::hop].std(axis=1)
        is_loud = amplitude > QUIET * amplitude.max()
        voicing = np.where(is_loud, np.interp(correlation, [UNVOICED, VOICED], [0, 1]), 0)
        return np.stack([log_f0, voicing], axis=1)
