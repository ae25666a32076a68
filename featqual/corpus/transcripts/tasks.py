"""What a worker does with utterances: hears them, and aligns them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featqual.alignment.model import Model, as_observed
from featqual.alignment.search import NO_PATH, Utterance, align
from featqual.alignment.vocabulary import CONTEXT, PAUSE, PLACE, STATES_PER_SYMBOL
from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.features import FeatureSystem
from featqual.corpus.check.heard import recording_of_samples
from featqual.corpus.check.track import Track
from featqual.corpus.transcripts.marks import Marks
from featqual.corpus.transcripts.script import HOP, TOO_SHORT
from featqual.reading.decoders import ENDLESS

FLOOR = 1e-3
"""Noise at this share of an utterance's level fills digital silence and empty bands, whose logs are wild."""
NOISE = np.random.default_rng(0).standard_normal(1 << 16, np.float32)
UNREADABLE = "its audio cannot be decoded"


class Clip(NamedTuple):
    """An utterance's row, where its audio is, and the chain of its text."""

    row: int
    track: Track
    start: float
    end: float
    chain: Array


class Heard(NamedTuple):
    """A clip's frames, which begin at `start` in its file; or the `fault` for which it has none."""

    row: int
    path: str
    utterance: Utterance
    start: float = 0.0
    fault: str = ""
    error: InputError | None = None


def hear(front_end: FeatureSystem, clips: Sequence[Clip]) -> list[Heard]:
    """Each clip as a run hears a recording: in one channel, and without its padding and its mean."""
    return [_hear_one(front_end, clip) for clip in clips]


def _hear_one(front_end: FeatureSystem, clip: Clip) -> Heard:
    track = clip.track
    unheard = Heard(clip.row, track.path, Utterance(np.empty((0, 0)), clip.chain))
    first = round(clip.start * track.file_rate)
    try:
        samples = track.read_channels(first, round(min(clip.end * track.file_rate, ENDLESS)))
        recording = recording_of_samples(samples, track.file_rate, track.rate, as_published=False)
    except InputError as error:
        return unheard._replace(fault=UNREADABLE, error=error.with_traceback(None))
    audio = recording.audio
    states = len(unheard.utterance.likeliest_rows())
    if len(audio) < HOP * track.rate * states:
        return unheard._replace(fault=TOO_SHORT if len(audio) else "all-zero audio")
    frames = front_end.extract(audio + FLOOR * audio.std() * np.resize(NOISE, len(audio)), track.rate)
    start = first / track.file_rate + recording.start + frames.times[0] - HOP / 2
    return Heard(clip.row, track.path, Utterance(as_observed(frames.values), clip.chain), start)


def align_heard(model: Model, state_of_context: Array, heard: Sequence[Heard]) -> Marks:
    """The marks of these utterances."""
    return Marks.joined([_marks(model, state_of_context, each) for each in heard])


def hear_and_align(
    front_end: FeatureSystem, model: Model, state_of_context: Array, clips: Sequence[Clip]
) -> tuple[Marks, dict[str, InputError]]:
    """Their marks, and by path why any file cannot be decoded."""
    heard = hear(front_end, clips)
    return align_heard(model, state_of_context, heard), errors_by_path(heard)


def errors_by_path(heard: Sequence[Heard]) -> dict[str, InputError]:
    """The error of each file that could not be decoded."""
    return {each.path: each.error for each in heard if each.error}


def _marks(model: Model, state_of_context: Array, heard: Heard) -> Marks:
    chain = heard.utterance.chain
    path, gain, excess = NO_PATH if heard.fault else align(heard.utterance, model)
    # A symbol goes by the row of its first state.
    firsts = path - chain[path, PLACE] % STATES_PER_SYMBOL
    edges = np.flatnonzero(np.diff(firsts, prepend=-1, append=-1))
    is_speech = chain[firsts[edges[:-1]], CONTEXT] != PAUSE
    rows, times = firsts[edges[:-1]][is_speech], heard.start + HOP * edges
    return Marks(
        rows=np.array([heard.row]),
        sizes=np.array([len(rows)]),
        faults=np.array([heard.fault or ("" if len(rows) else TOO_SHORT)]),
        gain=np.array([gain]),
        excess=np.array([excess]),
        symbol=((state_of_context[chain[rows, CONTEXT]] - 1) // STATES_PER_SYMBOL).astype(np.int16),
        word=np.cumsum(chain[:, CONTEXT] == PAUSE, dtype=np.int32)[rows] - 1,
        start=times[:-1][is_speech],
        end=times[1:][is_speech],
    )
