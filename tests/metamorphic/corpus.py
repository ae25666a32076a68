"""One small corpus, held in memory together with how it is to be stored."""

import zlib
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product

import numpy as np
from featqual_demo.synthesis import RATE, VOICES, utterance


@dataclass(frozen=True)
class Clip:
    """One word. `key` stays the same whatever else is changed."""

    key: str
    label: object
    speaker: object
    session: int
    samples: np.ndarray
    rate: int
    start: float = 0.0
    """Seconds of padding before the word."""
    tail: float = 0.0
    suffix: str = ".wav"
    subtype: str = "FLOAT"

    @property
    def end(self):
        return len(self.samples) / self.rate - self.tail


@dataclass(frozen=True)
class Corpus:
    clips: list[Clip]
    array_changes: list = field(default_factory=list)
    """Functions from one (frames, dimensions) array to another, for the ways in that take frames."""

    def with_clips(self, change):
        """`change(clip, random)` gets a generator that is the same for all of a speaker's clips."""
        speaker_seeds = {}
        for clip in sorted(self.clips, key=lambda clip: clip.key):
            speaker_seeds.setdefault(clip.speaker, zlib.crc32(f"{clip.key}{change.__name__}".encode()))
        clips = [change(clip, np.random.default_rng(speaker_seeds[clip.speaker])) for clip in self.clips]
        return replace(self, clips=clips)

    def changed_array(self, frames):
        for change in self.array_changes:
            frames = change(frames)
        return frames


@cache
def vowels():
    """Three vowels by six synthetic voices, in three sessions."""
    words = product(("iy", "ae", "uw"), list(VOICES)[:6], range(3))
    return Corpus(
        [
            Clip(f"{number:03}", vowel, voice, take, utterance(voice, vowel, take) / 2, RATE)
            for number, (vowel, voice, take) in enumerate(words)
        ]
    )
