"""Changes that keep a corpus's information. Each takes a `Corpus` and returns one."""

from dataclasses import replace
from functools import wraps

import numpy as np
import soxr

STEP = 2.0**-15
"""One step of 16-bit audio."""


def of_clips(change):
    """The change to a corpus that makes this one to each clip, in a way of each speaker's own."""
    return wraps(change)(lambda corpus: corpus.with_clips(change))


def of_arrays(change):
    """The change to a corpus that makes this one to each array of frames."""
    return wraps(change)(lambda corpus: replace(corpus, array_changes=[*corpus.array_changes, change]))


@of_clips
def sample_rate(clip, random):
    return replace(clip, samples=soxr.resample(clip.samples, clip.rate, 48_000), rate=48_000)


@of_clips
def gain(clip, random):
    return replace(clip, samples=clip.samples * random.choice([0.25, -1, 2]))


def _padded(clip, random):
    before, after = random.choice([0, 0.08, 0.3], 2)
    samples = np.pad(clip.samples, (round(before * clip.rate), round(after * clip.rate)))
    return replace(clip, samples=samples, start=clip.start + before, tail=clip.tail + after)


@of_clips
def padding(clip, random):
    return _padded(clip, random)


@of_clips
def dithered_padding(clip, random):
    """As SoX leaves it: triangular noise of one step, and then 16 bits."""
    clip = _padded(clip, random)
    noise = np.random.default_rng(int(clip.key)).triangular(-1, 0, 1, len(clip.samples))
    return replace(clip, samples=np.round(clip.samples / STEP + noise) * STEP, subtype="PCM_16")


@of_clips
def offset(clip, random):
    return replace(clip, samples=clip.samples + random.choice([0, 400, -1600]) * STEP)


@of_clips
def two_channels(clip, random):
    return replace(clip, samples=np.outer(clip.samples, [[1, 1], [1, 0], [1, -1]][random.integers(3)]))


@of_clips
def container(clip, random):
    subtype = "PCM_16" if clip.subtype == "PCM_16" else "PCM_24"
    return replace(clip, suffix=str(random.choice([".flac", ".aiff", ".WAV"])), subtype=subtype)


def _renamed(corpus, labels, speakers):
    label_of = dict(zip(sorted({clip.label for clip in corpus.clips}), labels, strict=False))
    speaker_of = dict(zip(sorted({clip.speaker for clip in corpus.clips}), speakers, strict=False))
    clips = [
        replace(clip, label=label_of[clip.label], speaker=speaker_of[clip.speaker]) for clip in corpus.clips
    ]
    return replace(corpus, clips=clips)


def renamed(corpus):
    """To names that sort in another order, and that other programs take for no value."""
    return _renamed(corpus, ["nan", "ʃ", "NA", *"abcdefg"], ["Zoë", "True", "val", "1e3", "李", "al"])


def renumbered(corpus):
    """To numbers that the files have too, and that sort otherwise as text."""
    return _renamed(corpus, [10, 2, 0, *range(3, 10)], [11, 0, 2, 100, 1, 10])


def row_order(corpus):
    order = np.random.default_rng(1).permutation(len(corpus.clips))
    return replace(corpus, clips=[corpus.clips[row] for row in order])


@of_arrays
def padded_array(frames):
    return np.pad(frames, ((0, 300 - len(frames)), (0, 0)))


@of_arrays
def half_precision(frames):
    return frames.astype(np.float16)


@of_arrays
def fixed_point(frames):
    """Every value is multiplied by 256."""
    return np.round(frames * 256).astype(np.int16)


@of_arrays
def transposed(frames):
    return frames.T


OF_AUDIO = [sample_rate, gain, padding, dithered_padding, offset, two_channels, container]
OF_TABLES = [renamed, renumbered, row_order]
OF_ARRAYS = [padded_array, half_precision, fixed_point, transposed]
ALL = [*OF_AUDIO, *OF_TABLES, *OF_ARRAYS]
"""In the order in which several are made."""
