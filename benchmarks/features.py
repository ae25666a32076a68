"""Front ends on decoded audio: the cepstra beside the fastest of three libraries, the others beside a script.

Each side has one thread and builds its filters once. torchaudio's wheels need a CUDA build of PyTorch, so
the PyTorch side spells out the same steps as its `MFCC` and `LFCC`. It is left out where torch is absent.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
import scipy.fft
import soundfile
import soxr
from threadpoolctl import threadpool_limits

import featqual
from benchmarks.timing import DATA, Row, race, show
from featqual import Array

Extractor = Callable[[Array], Array]
BANDS, ORDER = 26, 12


@dataclass(frozen=True)
class Setting:
    name: str
    rate: int

    @property
    def sizes(self) -> tuple[int, int, int]:
        """Window, hop and FFT, in samples."""
        width = int(self.rate / 40 + 0.5)
        return width, int(self.rate / 100 + 0.5), 1 << (width - 1).bit_length()

    def matrices(self) -> tuple[Array, Array]:
        """(bins, bands) and (bands, order)."""
        size = self.sizes[2]
        if self.name == "mfcc":
            bank = librosa.filters.mel(sr=self.rate, n_fft=size, n_mels=BANDS, htk=True, norm=None).T
        else:
            bank = np.maximum(
                0, 1 - abs(np.linspace(0, BANDS + 1, size // 2 + 1)[:, None] - 1 - np.arange(BANDS))
            )
        dct = scipy.fft.dct(np.eye(BANDS), norm="ortho")[:, 1 : ORDER + 1]
        return np.ascontiguousarray(bank, np.float32), np.ascontiguousarray(dct, np.float32)


def emphasised(audio: Array, padding: int) -> Array:
    """Padded on both sides, since librosa and PyTorch put the window in the middle of the FFT."""
    result = np.zeros(len(audio) + padding, np.float32)
    inside = result[padding // 2 :][: len(audio)]
    inside[:] = audio
    inside[1:] -= 0.97 * audio[:-1]
    return result


def with_librosa(setting: Setting) -> Extractor:
    (width, hop, size), (bank, dct) = setting.sizes, setting.matrices()
    window = np.hamming(width).astype(np.float32)

    def extract(audio: Array) -> Array:
        signal = emphasised(audio, size - width)
        bins = librosa.stft(signal, n_fft=size, hop_length=hop, win_length=width, window=window, center=False)
        return np.log(np.abs(bins.T) ** 2 @ bank + 1e-30) @ dct

    return extract


def with_torch(setting: Setting) -> Extractor:
    import torch

    torch.set_num_threads(1)
    (width, hop, size), (bank, dct) = setting.sizes, map(torch.from_numpy, setting.matrices())
    window = torch.hamming_window(width, periodic=False)

    def extract(audio: Array) -> Array:
        signal = torch.from_numpy(emphasised(audio, size - width))
        bins = torch.stft(signal, size, hop, width, window, center=False, return_complex=True)
        return (torch.log(bins.T.abs().pow(2) @ bank + 1e-30) @ dct).numpy()

    return extract


def with_kaldi(setting: Setting) -> Extractor:
    """Its triangles are straight in mel, not in Hz, so its numbers differ a little."""
    options = kaldi.MfccOptions(use_energy=False, cepstral_lifter=0)
    options.mel_opts.num_bins, options.mel_opts.low_freq = BANDS, 0
    framing = options.frame_opts
    framing.samp_freq, framing.window_type, framing.remove_dc_offset = setting.rate, "hamming", False
    framing.dither = 0

    def extract(audio: Array) -> Array:
        computer = kaldi.OnlineMfcc(options)
        for start in range(0, len(audio), 1 << 16):
            computer.accept_waveform(setting.rate, (audio[start : start + (1 << 16)] * 32768).tolist())
        computer.input_finished()
        return np.array([computer.get_frame(frame) for frame in range(computer.num_frames_ready)])[:, 1:]

    return extract


def with_featqual(setting: Setting) -> Extractor:
    system = featqual.create("features", setting.name)
    return lambda audio: system.extract(audio, setting.rate).values


def corpora() -> Iterator[tuple[str, int, list[Array]]]:
    def read(pattern: str) -> list[Array]:
        return [soundfile.read(file, dtype="float32")[0] for file in sorted(DATA.glob(pattern))]

    sentences = read("arctic/*/*.flac")
    hour = np.resize(np.concatenate(sentences), 3600 * 16000)
    yield "fsdd, 8 kHz", 8000, read("fsdd/*/*.wav")
    yield "3,000 files of 0.4 s, 16 kHz", 16000, np.split(hour[: 3000 * 6400], 3000)
    yield "arctic, 16 kHz", 16000, sentences
    for rate in 22050, 48000:
        # Faint noise fills the empty top of the band, where the peers would only show their rounding errors.
        faster = [soxr.resample(audio, 16000, rate) for audio in sentences[::2]]
        hiss = np.random.default_rng(0).standard_normal(max(map(len, faster)), np.float32) * 1e-3
        yield f"200 sentences, {rate / 1000:g} kHz", rate, [audio + hiss[: len(audio)] for audio in faster]
    yield "one hour, 16 kHz", 16000, [hour]


def over(recordings: list[Array], extract: Extractor) -> list[Array]:
    return list(map(extract, recordings))


def beside_peers(title: str, setting: Setting, recordings: list[Array]) -> Row:
    makers = {"librosa": with_librosa}
    if find_spec("torch"):
        makers["PyTorch"] = with_torch
    if setting.name == "mfcc":
        makers["kaldi-native-fbank"] = with_kaldi
    ours, peers = with_featqual(setting), {name: make(setting) for name, make in makers.items()}
    for side in ours, *peers.values():
        side(recordings[0][: setting.rate])
    our_time, *their_times = race(*(partial(over, recordings, side) for side in [ours, *peers.values()]))
    their_time, fastest = min(zip(their_times, peers, strict=True))
    gap = max(np.abs(peers[fastest](audio) - ours(audio)).max() for audio in recordings)
    return Row(f"{setting.name}: {title}", fastest, our_time, their_time, 4, f"largest difference {gap:.0e}")


def two_threads(title: str, extract: Extractor, recordings: list[Array]) -> Row:
    halves = [recordings[::2], recordings[1::2]]

    def on(threads: int) -> list[Array]:
        with ThreadPoolExecutor(threads) as pool:
            return [values for half in pool.map(partial(over, extract=extract), halves) for values in half]

    assert all(map(np.array_equal, on(1), on(2)))
    return Row(
        f"mfcc on two threads: {title}", "one", *race(partial(on, 2), partial(on, 1), repeats=7), 1.8, "equal"
    )


def as_recordings(signals: list[Array], rate: int) -> list[featqual.Recording]:
    return [
        featqual.Recording(f"{index}.wav", Path(), rate, len(audio) / rate, audio.view)
        for index, audio in enumerate(signals)
    ]


def beside_script(
    text: str, title: str, recordings: list[featqual.Recording], peer: str, script: Callable
) -> Row:
    """A front end as a run calls it, its checks included, beside what a user would write."""

    def ours() -> list[Array]:
        system = featqual.create("features", text).prepare(recordings)
        return [frames.values for (frames,) in system.extract_batch([system], recordings)]

    def theirs() -> list[Array]:
        return list(map(script, recordings))

    gap = max(np.abs(a - b).max() for a, b in zip(ours(), theirs(), strict=True))
    return Row(title, peer, *race(ours, theirs), None, f"largest difference {gap:.0e}")


def libraries(recordings: list[featqual.Recording]) -> Iterator[Row]:
    def by_librosa(recording: featqual.Recording) -> Array:
        return librosa.feature.mfcc(y=recording.audio, sr=recording.rate).T

    def by_kaldi(recording: featqual.Recording) -> Array:
        options = kaldi.MfccOptions()
        options.frame_opts.dither = 0
        computer = kaldi.OnlineMfcc(options)
        computer.accept_waveform(recording.rate, (recording.audio * 32768).tolist())
        return np.array([computer.get_frame(frame) for frame in range(computer.num_frames_ready)])

    yield beside_script("librosa", "librosa: arctic", recordings, "librosa itself", by_librosa)
    yield beside_script("kaldi", "kaldi: arctic", recordings, "kaldi-native-fbank itself", by_kaldi)


def stored(recordings: list[featqual.Recording]) -> Iterator[Row]:
    generator = np.random.default_rng(0)
    for suffix, width, save, load in (
        ("npy", 768, np.save, np.load),
        ("csv", 39, partial(np.savetxt, fmt="%.6f", delimiter=","), partial(np.loadtxt, delimiter=",")),
    ):
        with TemporaryDirectory() as folder:
            files = {each: Path(folder, f"{each.id}.{suffix}") for each in recordings}
            for each, file in files.items():
                save(file, generator.standard_normal((round(each.duration * 50), width), np.float32))
            yield beside_script(
                f'precomputed:path="{folder}"',
                f"precomputed: {len(files)} .{suffix} files of {width} dimensions",
                recordings,
                "NumPy's loader, with no checks",
                lambda each, load=load, files=files: load(files[each]),
            )


def encoders(sentences: list[Array]) -> Iterator[Row]:
    import torch
    import transformers

    torch.set_num_threads(1)
    name = "facebook/wav2vec2-base-960h"
    model, prepare = transformers.AutoModel.from_pretrained(name), transformers.Wav2Vec2FeatureExtractor()

    def script(layer: int, recording: featqual.Recording) -> Array:
        with torch.inference_mode():
            inputs = prepare(recording.audio, sampling_rate=16000, return_tensors="pt").input_values
            return model(inputs, output_hidden_states=True).hidden_states[layer][0].numpy()

    words = [audio[8000 : 14000 + 40 * index] for index, audio in enumerate(sentences[:20])]
    for title, signals, layer in (
        ("4 sentences", sentences[:4], 12),
        ("4 sentences", sentences[:4], 6),
        ("20 words", words, 12),
    ):
        text, recordings = f"hf:model={name}:layer={layer}:device=cpu", as_recordings(signals, 16000)
        yield beside_script(
            text, f"hf, layer {layer}: {title}", recordings, "transformers", partial(script, layer)
        )


def rows() -> Iterator[Row]:
    with threadpool_limits(1):
        for title, rate, recordings in corpora():
            for name in "mfcc", "lfcc":
                yield beside_peers(title, Setting(name, rate), recordings)
            plp, mfcc = (with_featqual(Setting(name, rate)) for name in ("plp", "mfcc"))
            times = race(partial(over, recordings, plp), partial(over, recordings, mfcc), repeats=5)
            yield Row(f"plp: {title}", "our mfcc", *times, 1 / 1.5, "another front end")
            if title.startswith("arctic"):
                yield two_threads(title, mfcc, recordings)
                yield from libraries(as_recordings(recordings, rate))
                yield from stored(as_recordings(recordings, rate))
                if find_spec("transformers"):
                    yield from encoders(recordings)


if __name__ == "__main__":
    show(rows())
