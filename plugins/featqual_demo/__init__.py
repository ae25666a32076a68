"""The demo corpus, which is made on the spot and so needs no download and no disk."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import featqual
from featqual.reading import CorpusReader, Header, Segment, Source
from featqual_demo.synthesis import RATE, TAKES, VOICES, VOWELS, length, utterance


@dataclass(frozen=True)
class Demo(CorpusReader):
    """Synthetic vowels and diphthongs from eight formant-synthesised voices."""

    name = "demo"
    synthetic = True
    speaker_source = "the synthetic voices"

    def read(self, source: Source) -> Iterator[Segment]:
        for voice in VOICES:
            for vowel in VOWELS:
                for take in range(TAKES):
                    path = os.path.join(source.audio_folder, voice, f"{vowel}_{take}.wav")
                    yield Segment(path, vowel, speaker=voice)

    def header(self, path: str) -> Header:
        return Header(length(*_voice_vowel_take(path)), RATE)

    def decode(self, path: str) -> featqual.Array:
        return utterance(*_voice_vowel_take(path))[:, None]


def _voice_vowel_take(path: str) -> tuple[str, str, int]:
    *_, voice, name = path.split(os.sep)
    vowel, take = name.removesuffix(".wav").split("_")
    return voice, vowel, int(take)


@featqual.hookimpl
def featqual_corpus_readers() -> list[type[CorpusReader]]:
    """The reader of this plugin."""
    return [Demo]
