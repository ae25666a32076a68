"""Conditions: clean speech, or speech with seeded noise at a signal-to-noise ratio."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from featqual.cache.keys import digest
from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.features import Recording
from featqual.reading.audio import audio_files, read_audio
from featqual.registry.sources import file_digest

SNR_LIMIT = 100
TRIES = 100


@dataclass(frozen=True)
class NoiseFile:
    path: Path
    digest: str


@dataclass(frozen=True)
class Condition:
    snr: float | None = None
    """In dB; None is clean."""
    seed: int = 0
    files: tuple[NoiseFile, ...] = ()
    """With none, the noise is white."""

    @property
    def label(self) -> str:
        return "clean" if self.snr is None else f"{self.snr:g}"

    @property
    def key(self) -> str:
        return digest(self.snr, self.seed, [file.digest for file in self.files])

    def heard(self, recording: Recording) -> Recording:
        """The recording in this condition. Its noise depends on the seed and its id alone."""
        if self.snr is None:
            return replace(recording)  # so that audio decoded for one task does not outlive it
        audio = recording.load() if recording.held is None else recording.held
        random = np.random.default_rng([self.seed, int(digest(recording.id), 16)])
        noise = self._noise(random, len(audio), recording.rate)
        noise *= math.sqrt(_power(audio) / _power(noise) / 10 ** (self.snr / 10))
        noise += audio
        return replace(recording, held=noise)

    def _noise(self, random: np.random.Generator, length: int, rate: int) -> Array:
        if not self.files:
            return random.standard_normal(length, np.float32)
        for _ in range(TRIES):
            source = _samples(self.files[random.integers(len(self.files))], rate)
            start = random.integers(len(source))
            stretch = np.resize(
                np.concatenate([source[start : start + length], source[:start][:length]]), length
            )
            if stretch.any():
                return stretch
        raise InputError("--noise is almost all digital silence. Give a recording of noise.")


CLEAN = Condition()


def conditions(snr: str | float | Sequence[str | float], noise: str | Path) -> list[Condition]:
    """The conditions that `--snr` and `--noise` ask for."""
    typed = snr if isinstance(snr, Iterable) and not isinstance(snr, str) else [snr]
    ratios = dict.fromkeys(_ratio(word) for each in typed for word in str(each).split(",") if word.strip())
    if not ratios:
        raise InputError("--snr is empty. Give ratios in dB, as in --snr clean,20,10.")
    files = () if str(noise).lower() == "white" else _noise_files(Path(noise).expanduser())
    if files and list(ratios) == [None]:
        raise InputError("--noise has no effect without a ratio. Add one, as in --snr clean,10.")
    return [CLEAN if ratio is None else Condition(ratio, files=files) for ratio in ratios]


def _ratio(word: str) -> float | None:
    text = word.strip().lower()
    if text == "clean":
        return None
    try:
        if abs(ratio := float(text.removesuffix("db"))) <= SNR_LIMIT:
            return ratio + 0.0  # no minus zero
    except ValueError:
        pass
    raise InputError(f"--snr takes clean, or dB from -{SNR_LIMIT} to {SNR_LIMIT}, not '{word}'.")


def _noise_files(path: Path) -> tuple[NoiseFile, ...]:
    paths = audio_files(path) if path.is_dir() else [path] if path.is_file() else []
    if not paths:
        raise InputError(
            f"--noise {path}: there is no audio there. Give white, an audio file or a folder of them."
        )
    return tuple(NoiseFile(each.resolve(), file_digest(each)) for each in paths)


@lru_cache(maxsize=8)
def _samples(file: NoiseFile, rate: int) -> Array:
    samples = read_audio(file.path, rate)
    if not (samples.any() and np.isfinite(samples).all()):
        raise InputError(f"--noise {file.path} is silent or holds NaN. Give a recording of noise.")
    return samples


def _power(samples: Array) -> float:
    return float(np.einsum("i,i", samples, samples, dtype=np.float64)) / len(samples)
