"""Sounds that vary as takes of a word do, and files as FFmpeg writes them."""

import io
import zlib
from itertools import product
from pathlib import Path

import av
import numpy as np
import soxr

from tests.corpus.helpers import sound

RATE = 8000
PATTERN = "{label}_{speaker}_{take}"


def word(name, seconds=0.4, rate=RATE):
    """A gliding, breathy vowel that 16 bits hold exactly. Its formant follows the name's first letter."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    size = round(seconds * rate)
    pitch = rng.uniform(100, 140) * np.linspace(1, rng.uniform(0.8, 1.2), size)
    source = np.diff(np.floor(np.cumsum(pitch) / rate), prepend=0) + 0.03 * rng.standard_normal(size)
    formant = (500 + 150 * (ord(name[0]) % 8)) * rng.uniform(0.9, 1.1)
    hertz = np.fft.rfftfreq(size, 1 / rate)
    samples = np.fft.irfft(np.fft.rfft(source) / (1 + 1j * (hertz - formant) / 200), size)
    samples *= np.hanning(size + 400)[200:-200]
    odd = np.round(samples / np.abs(samples).max() * 4000) * 2 + 1  # so that no sample is zero
    return odd / 32768


def names(labels="ab", speakers=("ann", "bob"), takes=3):
    return ["_".join(map(str, parts)) for parts in product(labels, speakers, range(takes))]


def corpus(folder="c", write=None, **shape):
    """`write(path without a suffix, samples)` saves each word."""
    for name in names(**shape):
        (write or wav)(f"{folder}/{name}", word(name))
    return {"corpus": folder, "pattern": PATTERN}


def wav(path, samples, rate=RATE, **format):
    sound(f"{path}.wav", samples, rate=rate, **format)


class Pipe(io.RawIOBase):
    def __init__(self, file):
        self.write = file.write

    def writable(self):
        return True


def encode(path, samples, container, codec, *, rate=RATE, kbps=32, piped=False, video=False):
    """`samples` are at RATE. A piped file is written without going back to its header."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    samples = soxr.resample(samples, RATE, rate) if rate != RATE else samples
    with open(path, "wb") as file, av.open(Pipe(file) if piped else file, "w", format=container) as output:
        pictures = output.add_stream("mpeg4", 5, width=16, height=16) if video else None
        stream = output.add_stream(codec, rate, layout="mono", bit_rate=1000 * kbps)
        if video:
            for _ in range(5 * len(samples) // rate + 3):
                output.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
            output.mux(pictures.encode(None))
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])


def lag(heard, original):
    """How many samples late it is."""
    size = 2 * max(len(heard), len(original))
    peak = np.fft.irfft(np.fft.rfft(heard, size) * np.fft.rfft(original, size).conj()).argmax()
    return (peak + size // 2) % size - size // 2


def decibels(signal, noise):
    return 10 * np.log10(np.mean(np.square(signal)) / (np.mean(np.square(noise)) + 1e-30))
