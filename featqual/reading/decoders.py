"""Two decoders behind one interface: libsndfile for the files that it reads whole, FFmpeg for the rest."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError

SLACK = 0.05
"""How many seconds a time may lie outside its recording."""
BLOCK = 1 << 21
"""Samples of each channel that are decoded at a time."""
ENDLESS = 1 << 62
"""As the last sample to decode: up to the end."""
UNKNOWN_SIZE = 0x7FF00000
"""Programs that write to a pipe declare this many bytes, or more."""
WRONG_SIZE = re.compile(
    r"(?:data|SSND|Data Size|riff|Riff size) *: (?P<declared>\d+) \(should be (?P<actual>\d+)\)"
)
"""What libsndfile logs where a header declares more or fewer bytes than there are."""
LOSSLESS = "lossless"
STEPS = {"8": 2.0**-7, "16": 2.0**-15, "24": 2.0**-23, "32": 2.0**-31, "ulaw": 2.0**-12, "alaw": 2.0**-11}
"""From one sample value to the next, by the number of bits. Those of G.711 are its smallest, around zero."""
ENDS_EARLY = "is shorter than its header says"
DECLARE_LENGTH = ("mov", "matroska", "flac", "nistsphere")
"""The containers whose stated length is exact."""
CONTAINERS = "aac,ac3,aiff,amr,ape,asf,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,wav,wv"
"""All that FFmpeg may open. It knows playlists too, which would lead it to other files and to the network."""


class Header(NamedTuple):
    """An audio file's length, its rate in Hz and its number of channels."""

    samples: int
    """Per channel."""
    rate: int
    channels: int = 1


class AudioError(InputError):
    """One file cannot be used. `reason` reads on from its name."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.args[0]} {self.reason}. Repair or replace it."


class Decoder(ABC):
    """An open audio file. Ask it one thing: for its header, or for blocks."""

    codec: str
    """The name of its lossy codec, or `LOSSLESS`."""
    rate: int
    step: float
    """From one sample value to the next in integer PCM; 0 for floats, and after a codec that has no steps."""

    @abstractmethod
    def header(self) -> Header:
        """Its length, rate and channels. Refuses a file that can be seen, without decoding, to end early."""

    @abstractmethod
    def blocks(self, first: int = 0, last: int = ENDLESS) -> Iterator[Array]:
        """From the sample `first` up to `last`, as (samples, channels) float32 arrays."""


class Libsndfile(Decoder):
    """Reads an open `soundfile.SoundFile`."""

    def __init__(self, path: str, file: Any) -> None:
        self.path = path
        self.file = file
        self.rate = file.samplerate
        self.codec = _codec_name(file.subtype)
        self.step = _step(file.subtype)

    def header(self) -> Header:
        if self._is_cut_off():
            raise AudioError(self.path, ENDS_EARLY)
        return Header(self.file.frames, self.rate, self.file.channels)

    def _is_cut_off(self) -> bool:
        """libsndfile reads what is left of such a file, and says so in its log at most."""
        if sizes := WRONG_SIZE.search(self.file.extra_info):
            return int(sizes["actual"]) + SLACK * self.rate < int(sizes["declared"]) < UNKNOWN_SIZE
        if self.file.format == "NIST":
            with open(self.path, "rb") as raw:
                count = re.search(rb"sample_count -i (\d+)", raw.read(1024))
            return bool(count and self.file.frames + SLACK * self.rate < int(count[1]))
        return self.file.format == "OGG" and _ends_within_a_page(self.path)

    def blocks(self, first: int = 0, last: int = ENDLESS) -> Iterator[Array]:
        last = min(last, self.file.frames)
        at = 0
        if first and self.file.seekable():
            at = self.file.seek(min(first, last))
        while at < last:
            block = np.empty((min(BLOCK, last - at), self.file.channels), np.float32)
            count = self.file.buffer_read_into(block, "float32")
            if not count:
                break
            if at + count > first:
                yield block[max(first - at, 0) : count]
            at += count
        if at < last - SLACK * self.rate:
            raise AudioError(self.path, ENDS_EARLY)


class FFmpeg(Decoder):
    """Reads the first audio stream of an open PyAV container."""

    def __init__(self, path: str, container: Any) -> None:
        streams = [stream for stream in container.streams.audio if stream.codec_context and stream.rate]
        if not streams:
            raise AudioError(path, "holds no audio")
        self.path = path
        self.container = container
        self.stream = streams[0]
        self.kind = container.format.name.split(",")[0]
        self.rate = self.stream.rate
        context = self.stream.codec_context
        self.codec = _codec_name(context.codec.canonical_name)
        self.step = _step(context.codec.canonical_name)
        if self.codec == LOSSLESS and not context.codec.canonical_name.startswith("pcm_") and context.format:
            # FLAC and its like decode to the narrowest type that holds them, which for 24 bits is 32.
            self.step = _step(context.format.name.replace("32", "24"))
        # An MP3 file has a start time only if it declares its length. Other formats have only estimates.
        declares = self.kind in DECLARE_LENGTH or (self.kind == "mp3" and self.stream.start_time)
        self.declared_seconds = (container.duration or 0) / 1e6 if declares else 0
        """Of its longest stream; 0 if the file does not say."""
        self.declared_samples = self._samples_in(self.stream.duration or 0) if declares else 0
        """Of this stream; 0 if the file does not say."""

    def _samples_in(self, ticks: int) -> int:
        return round(float(ticks * self.stream.time_base * self.rate))

    def header(self) -> Header:
        if self.kind == "nistsphere":  # whose compressed packets have no times
            return Header(self.declared_samples, self.rate, self.stream.channels)
        ends = self._stream_ends()
        seconds = max(
            (end * self.container.streams[index].time_base for index, end in ends.items()), default=0
        )
        if seconds < self.declared_seconds - 2 * SLACK:
            raise AudioError(self.path, ENDS_EARLY)
        if self.kind == "ogg" and _ends_within_a_page(self.path):
            raise AudioError(self.path, ENDS_EARLY)
        samples = max(self._samples_in(ends.get(self.stream.index, 0) - (self.stream.start_time or 0)), 0)
        if self.declared_samples and 0 < samples - self.declared_samples < 4 * SLACK * self.rate:
            samples = self.declared_samples  # without what fills the last frame
        return Header(samples, self.rate, self.stream.channels)

    def _stream_ends(self) -> dict[int, int]:
        """Where each stream's last packet ends, in that stream's ticks. Nothing is decoded."""
        ends = {}
        for packet in self.container.demux():
            # A WAV file that declares no length always ends in a short packet.
            if packet.is_corrupt and self.kind != "wav":
                raise AudioError(self.path, ENDS_EARLY)
            if packet.pts is not None:
                ends[packet.stream.index] = packet.pts + (packet.duration or 0)
        return ends

    def blocks(self, first: int = 0, last: int = ENDLESS) -> Iterator[Array]:
        import av

        if self.kind == "mov" and self.declared_samples:  # FFmpeg leaves in what fills the last frame
            last = min(last, self.declared_samples)
        at, frames = self._seek(first)
        convert = av.AudioResampler("flt", self.stream.layout, self.rate)
        queue = av.AudioFifo()
        for frame in frames:
            frame.pts = None
            for converted in convert.resample(frame):
                queue.write(converted)
            if at + queue.samples >= last:
                break
            if queue.samples >= BLOCK:
                block = _samples(queue.read())
                if at + len(block) > first:
                    yield block[max(first - at, 0) :]
                at += len(block)
        # An MP4 file's length may take in gaps between its packets.
        expected = min(last, self.declared_samples)
        if self.kind != "mov" and at + queue.samples < expected - 2 * SLACK * self.rate:
            raise AudioError(self.path, ENDS_EARLY)
        if queue.samples:
            yield _samples(queue.read())[max(first - at, 0) : last - at]

    def frames(self) -> Iterator[Any]:
        """PyAV's decoded frames, from where the container now stands."""
        import av

        for packet in self.container.demux(self.stream):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                if self.kind != "mp3":  # in which tags may lie between the frames
                    raise

    def _seek(self, first: int) -> tuple[int, Iterator[Any]]:
        """A sample at least a second before `first`, for the decoder to settle, and the frames from there."""
        if first < max(BLOCK, 2 * self.rate):
            return 0, self.frames()
        status = os.stat(self.path)
        stamps, starts = _frame_index(self.path, status.st_size, status.st_mtime_ns)
        target = int(starts.searchsorted(first - self.rate, "right")) - 1
        if (np.diff(stamps) > 0).all():
            self.container.seek(int(stamps[max(target - 8, 0)]), stream=self.stream)  # it may land late
            frames = self.frames()
            frame = next(
                (frame for frame in frames if frame.pts is None or frame.pts >= stamps[target]), None
            )
            if frame is not None and frame.pts == stamps[target]:
                return int(starts[target]) + frame.samples, frames
        return 0, _all_frames(self.path)


def _all_frames(path: str) -> Iterator[Any]:
    with _ffmpeg(path) as decoder:
        yield from decoder.frames()


@lru_cache(maxsize=4)
def _frame_index(path: str, *version: int) -> tuple[Array, Array]:
    """Each frame's time stamp and first sample. Stamps alone are rounded, and may have gaps.

    `version` only keeps a changed file from being answered from the cache.
    """
    pairs = np.fromiter(((frame.pts or 0, frame.samples) for frame in _all_frames(path)), (np.int64, 2))
    stamps, lengths = pairs[:, 0], pairs[:, 1]
    return stamps, np.cumsum(lengths) - lengths


def _samples(frame: Any) -> Array:
    samples: Array = frame.to_ndarray().reshape(frame.samples, -1)
    return samples


def _ends_within_a_page(path: str) -> bool:
    """Ogg declares no length, but each page does (RFC 3533)."""
    with open(path, "rb") as raw:
        raw.seek(max(os.path.getsize(path) - 66_000, 0))  # more than the longest page
        tail = raw.read()
    page = tail[tail.rfind(b"OggS\0") :]
    # A page has a header of 27 bytes, which ends in the number of its segments, and then each one's size.
    if len(page) < 27:
        return True
    segments = page[26]
    return len(page) < 27 + segments + sum(page[27 : 27 + segments])


def _codec_name(name: str) -> str:
    """The same whichever decoder names it."""
    name = name.lower().removeprefix("pcm_").replace("mulaw", "ulaw")
    if re.fullmatch(r"[suf]?(?:16|24|32|64).*|float|double|flac|alac.*|wavpack|ape|shorten", name):
        return LOSSLESS
    return "8-bit" if name in ("u8", "s8") else name


def _step(name: str) -> float:
    """`Decoder.step`, from either decoder's name for a type of sample."""
    kind = re.match(r"(?:pcm_|alac_)?[su]?(8|16|24|32|ulaw|alaw)", name.lower().replace("mulaw", "ulaw"))
    return STEPS[kind[1]] if kind else 0.0


@contextmanager
def _ffmpeg(path: str) -> Iterator[FFmpeg]:
    import av

    options = {"format_whitelist": CONTAINERS}
    try:
        # From a descriptor, so that the content decides the format and no name is taken for an address.
        with (
            open(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb") as raw,
            av.open(raw, "r", container_options=options, metadata_errors="ignore") as container,
        ):
            yield FFmpeg(path, container)
    except (MemoryError, InputError):
        raise
    except FileNotFoundError:
        raise AudioError(path, "is missing") from None
    except (av.FFmpegError, OSError, ValueError) as error:
        raise AudioError(path, f"cannot be decoded ({getattr(error, 'strerror', error)})") from None


@contextmanager
def opened(path: str) -> Iterator[Decoder]:
    """Whichever decoder reads all of the file. Failures in the block become `AudioError`s too."""
    import soundfile

    file = None
    # libsndfile stops at an MP3's estimated length, after printing warnings, and wants a rate for `.raw`.
    if not path.lower().endswith((".mp3", ".raw")):
        with suppress(soundfile.SoundFileError):
            file = soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path))
    try:
        if file is not None and 0 < file.frames < ENDLESS and file.format != "MP3":
            yield Libsndfile(path, file)
        else:
            with _ffmpeg(path) as decoder:
                yield decoder
    except soundfile.LibsndfileError as error:
        detail = error.error_string.removeprefix("Error : ").rstrip(".")
        raise AudioError(path, f"cannot be decoded ({detail})") from None
    except MemoryError:
        raise MemoryError(f"Out of memory while decoding {path}. Lower --jobs, or free some.") from None
    finally:
        if file is not None:
            file.close()
