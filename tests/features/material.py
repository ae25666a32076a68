"""Signals and recordings for the tests of feature systems."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import featqual
from tests.support import shared


def system(name, **options):
    return featqual.create("features", ":".join([name, *(f"{k}={v}" for k, v in options.items())]))


def unheard(name="slt/a.flac", duration=1.0, **fields):
    return featqual.Recording(
        name, Path(name), 16000, duration, lambda: pytest.fail("read the audio"), **fields
    )


def read_all(*recordings, path="feats", **options):
    """Each recording's stored frames, as a run gets them."""
    features = system("precomputed", path=path, **options).prepare(recordings)
    return [features.extract_all([features], each)[0] for each in recordings]


def read(*recordings, **options):
    return read_all(*recordings or [unheard()], **options)[0]


def save_ark(file, arrays, scp=None, text=False, writer="FloatMatrixWriter"):
    """By Kaldi's own code."""
    import kaldi_native_io

    target = f"ark{',t' * text}{',scp' * bool(scp)}:{file}" + (f",{scp}" if scp else "")
    with getattr(kaldi_native_io, writer)(target) as archive:
        for key, values in arrays.items():
            archive[key] = values


def noise(count, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, count).astype(np.float32)


def speech(corpus="arctic"):
    file = min(file for file in shared("corpora", corpus).glob("*/*") if file.suffix in (".wav", ".flac"))
    return soundfile.read(file, dtype="float32")


def voice(f0, rate, formants=(700, 1200, 2600)):
    """A vowel that follows `f0`, given for each sample. Its spectral envelope does not depend on `f0`."""
    harmonics = np.arange(1, int(3900 / f0.min()) + 1)[:, None]
    hertz = harmonics * f0
    strength = sum(1 / (1 + ((hertz - peak) / 120) ** 2) for peak in formants) + 50 / (hertz + 100)
    strength *= np.clip((3900 - hertz) / 500, 0, 1)
    wave = (strength * np.sin(harmonics * 2 * np.pi * np.cumsum(f0) / rate)).sum(axis=0)
    return (0.5 * wave / np.abs(wave).max()).astype(np.float32)


def recording(audio, rate=16000, name="a.wav"):
    return featqual.Recording(name, Path(name), rate, len(audio) / rate, lambda: audio)
