"""Lossy codecs, through FFmpeg."""

import io
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from featqual import Array, Condition, ConditionContext, InputError, option
from featqual_conditions.signals import transmit


class Format(NamedTuple):
    """A codec, by FFmpeg's names for its encoder and its container."""

    encoder: str
    container: str
    """One that records the encoder's delay, which FFmpeg then removes."""
    kbps: dict[int, tuple[int, int]]
    """For each sample rate, the lowest and highest bit rate that the encoder keeps to."""


MP3_BIT_RATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
FORMATS = {
    "opus": Format("libopus", "ogg", dict.fromkeys((8000, 12000, 16000, 24000, 48000), (6, 256))),
    "mp3": Format(
        "libmp3lame",
        "mp3",
        dict.fromkeys((8000, 11025, 12000), (8, 64))
        | dict.fromkeys((16000, 22050, 24000), (8, 160))
        | dict.fromkeys((32000, 44100, 48000), (32, 320)),
    ),
    "aac": Format(
        "aac",
        "mp4",
        {rate: (rate // 1000, 6 * rate // 1000) for rate in (8000, 12000, 16000, 24000, 32000, 44100, 48000)},
    ),
}


@dataclass(frozen=True)
class Codec(Condition):
    """Encoded with a lossy codec, and decoded again."""

    name = "codec"
    format: Literal["opus", "mp3", "aac"] = option("opus", "the codec")
    kbps: float = option(16.0, "kilobits a second: 6 to 256 for Opus, 8 to 320 for MP3, 8 to 288 for AAC")

    def __post_init__(self) -> None:
        if self.format in FORMATS and not self._rates():
            lowest, highest = zip(*FORMATS[self.format].kbps.values(), strict=True)
            limits = f"from {min(lowest)} to {max(highest)}"
            raise InputError(f"codec: kbps must be {limits} for {self.format}, not {self.kbps:g}.")

    def _rates(self) -> list[int]:
        """The sample rates at which the encoder offers this bit rate, rising."""
        return [rate for rate, (low, high) in FORMATS[self.format].kbps.items() if low <= self.kbps <= high]

    def fingerprint(self) -> str:
        import av

        return f"{av.__version__} {av.ffmpeg_version_info}"

    def apply(self, audio: Array, rate: int, context: ConditionContext) -> Array:
        rates = self._rates()
        wanted = context.speech_rate or rate
        coded_rate = next((offered for offered in rates if offered >= wanted), rates[-1])
        return transmit(audio, rate, context.speech, coded_rate, partial(self._round_trip, coded_rate))

    def encode(self, samples: Array, rate: int) -> bytes:
        """Mono float32 samples as an encoded file. `rate` must be one that the codec offers."""
        import av

        options = {}
        if self.format == "opus":
            options["vbr"] = "constrained"
        elif self.format == "mp3" and self.kbps not in MP3_BIT_RATES:  # it reaches others only as an average
            options["abr"] = "1"
        file = io.BytesIO()
        with av.open(file, "w", format=FORMATS[self.format].container) as container:
            stream = container.add_stream(FORMATS[self.format].encoder, rate, options, layout="mono")
            assert isinstance(stream, av.AudioStream)
            stream.bit_rate = round(1000 * self.kbps)
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate = rate
            frame.pts = 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return file.getvalue()

    def _round_trip(self, rate: int, samples: Array) -> tuple[Array, int]:
        import av

        # FFmpeg cannot open a file of under a few frames.
        padded = np.pad(samples, (0, max(2048 - len(samples), 0)))
        file = io.BytesIO(self.encode(padded, rate))
        with av.open(file, "r", format=FORMATS[self.format].container) as container:
            frames = list(container.decode(audio=0))
            return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate
