"""Which channel each instance is heard in: the typed one, the annotated one, or its speaker's own."""

import posixpath
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column, Table
from featqual.components.wording import counted, listed
from featqual.corpus.check.track import Track, tracks_of
from featqual.corpus.read.corpus import VOICE, Corpus
from featqual.corpus.read.tiers import named_speakers, tier_speakers
from featqual.execution.workers import Workers
from featqual.reading import TIME_UNIT
from featqual.reading.audio import covariance
from featqual.reading.pauses import is_silence

STEP = 0.02
"""Seconds. Who speaks when is settled in such steps."""
HEARD_STEPS = 1000
"""So many in a row are decoded for each speaker."""
LOUDER = 4
"""On a speaker's own channel they have this many times the power that they have on any other: 6 dB."""
UNRELATED = 0.5
"""Channels that correlate less may hold different people."""


class Conversation(NamedTuple):
    """A recording with several channels and several speakers."""

    track: Track
    seconds: float
    turns: dict[str, Array]
    """By speaker: (m, 2) starts and ends."""


def note_turns(corpus: Corpus, all_tiers: Table) -> None:
    """Remember who speaks when in files with several speakers, whichever of them are then chosen."""
    voice = corpus.table.text("speaker").otherwise(tier_speakers(corpus.table))
    chosen = corpus.table.with_columns(**{VOICE: voice})
    others = all_tiers[~all_tiers.text("tier").among(chosen.text("tier").counts())]
    others = others.with_columns(**{VOICE: others.text("speaker").otherwise(named_speakers(others))})
    turns = Table(
        {name: Column.joined([chosen.text(name), others.text(name)]) for name in ("label", TIME_UNIT, VOICE)}
        | {name: np.r_[chosen.numbers(name), others.numbers(name)] for name in ("start", "end", "channel")}
        | {"audio": Column(all_tiers.text("audio").names, np.r_[_files(chosen), _files(others)])}
    )
    turns = turns[turns.text(VOICE).where(bool) & (turns.numbers("channel") == 0)]
    has_several = turns.text("audio").kinds_of(turns.text(VOICE)) > 1
    if has_several.any():
        corpus.table, corpus.turns = chosen, turns[has_several[_files(turns)]]


def _files(table: Table) -> Array:
    return table.text("audio").codes


def find_own_channels(corpus: Corpus, workers: Workers) -> None:
    """Fill `corpus.own_channels`, by listening to each speaker or by `--channel tiers`."""
    typed, table = corpus.settings.channel, corpus.table
    is_wanted = (
        typed in (None, "tiers") and corpus.has_audio and not corpus.settings.corpus_reader.as_published
    )
    if not is_wanted or corpus.turns is None:
        return
    table = table[(table.numbers("file_channels") > 1) & np.isin(_files(table), _files(corpus.turns))]
    files = table[table.text("audio").firsts()]
    turns = _in_seconds(corpus, corpus.turns[np.isin(_files(corpus.turns), _files(files))], files)
    rows_of = turns.text("audio").groups()
    tracks = [track._replace(channel=None) for track in tracks_of(files, corpus.settings.decoder)]
    conversations = [
        Conversation(track, seconds, _by_voice(turns[rows_of[track.path]]))
        for track, seconds in zip(tracks, files.numbers("file_duration"), strict=True)
    ]
    if typed:
        found = list(map(_in_order, conversations, files.numbers("file_channels").tolist()))
    else:
        found = list(workers.map(_by_ear, conversations, total=len(conversations), description="Channels"))
    for track, channels in zip(tracks, found, strict=True):
        corpus.own_channels |= {(track.path, voice): channel for voice, channel in channels.items()}
    if count := len(list(filter(None, found))):
        corpus.notes.append(
            f"In {counted(count, 'recording')}, each speaker is heard on their own channel. "
            "--channel mean mixes them."
        )


def _in_seconds(corpus: Corpus, turns: Table, files: Table) -> Table:
    rates = np.zeros(len(files.text("audio").names))
    rates[_files(files)] = files.numbers("file_rate")
    of_turns = replace(corpus, table=turns)
    units, shifts = of_turns.units_per_second(rates[_files(turns)]), of_turns.time_shifts()
    return turns.with_columns(**{name: turns.numbers(name) / units + shifts for name in ("start", "end")})


def _by_voice(turns: Table) -> dict[str, Array]:
    """In the order in which the annotation has the speakers."""
    times = np.column_stack([turns.numbers("start"), turns.numbers("end")])
    label, voice = turns.text("label"), turns.text(VOICE)
    pauses = [code for code in np.unique(label.codes).tolist() if is_silence(label.names[code])]
    is_spoken = ~np.isin(label.codes, pauses) & ~np.isnan(times).any(axis=1)
    codes = dict.fromkeys(voice.codes.tolist())
    return {voice.names[code]: times[is_spoken & (voice.codes == code)] for code in codes}


def _in_order(conversation: Conversation, channels: int) -> dict[str, int]:
    voices = list(conversation.turns)
    return {voice: place * channels // len(voices) + 1 for place, voice in enumerate(voices)}


def _by_ear(conversation: Conversation) -> dict[str, int]:
    """The channel on which each speaker is far louder when they speak alone; none if they share one."""
    track, seconds, turns = conversation
    speaks = {voice: _steps_within(spans, seconds) for voice, spans in turns.items()}
    is_alone = np.count_nonzero(list(speaks.values()), axis=0) == 1
    channels, doubted = {}, []
    for voice, steps in speaks.items():
        alone = steps & is_alone
        heard = _hear(track, alone if alone.any() else steps)
        if heard is None:
            continue
        *_, second, loudest = np.sort(heard.diagonal())
        if alone.any() and loudest > LOUDER * second:
            channels[voice] = int(heard.diagonal().argmax()) + 1
        elif not alone.any() and abs(heard[0, 1]) < UNRELATED * np.sqrt(heard[0, 0] * heard[1, 1]):
            doubted.append(voice)
    if len(set(channels.values())) > 1:
        return channels
    if doubted:
        raise InputError(
            f"{track.path} has several channels, and nothing tells whose each is: {listed(doubted, 3)} never "
            "spoke alone. Give --channel tiers if the speakers are annotated in the channels' order, or else "
            "--channel mean."
        )
    return {}


def _steps_within(spans: Array, seconds: float) -> Array:
    """A mask of the steps whose middle lies in some span."""
    middles = np.arange(STEP / 2, seconds, STEP)
    begun, ended = (np.sort(times).searchsorted(middles) for times in spans.T)
    return np.asarray(begun > ended)


def _hear(track: Track, steps: Array) -> Array | None:
    """The channels' covariance over these steps, in the stretch that has the most; None if there are none."""
    places = np.flatnonzero(steps)
    if not len(places):
        return None
    stops = places.searchsorted(places + HEARD_STEPS)
    best = (stops - np.arange(len(places))).argmax()
    first, last = (
        round(step * STEP * track.file_rate) for step in (places[best], places[stops[best] - 1] + 1)
    )
    try:
        samples = track.read_channels(first, last)
    except InputError:  # the check of the sample reports it
        return None
    step_of_sample = ((first + np.arange(len(samples))) / (STEP * track.file_rate)).astype(int)
    samples = samples[steps[step_of_sample.clip(max=len(steps) - 1)]]
    return covariance(samples) if len(samples) else None


def choose_channels(corpus: Corpus) -> None:
    """Each channel that annotations or speakers single out is a recording of its own: `call#2.wav`."""
    table = corpus.table
    typed = corpus.settings.channel
    recording = table.text("recording")
    available = table.numbers("file_channels")
    annotated = np.where(available > 1, table.numbers("channel"), 0)
    if isinstance(typed, int):
        if (available < typed).any():
            files = listed(recording[available < typed].counts(), 3)
            raise InputError(
                f"--channel {typed}: there is no such channel in {files}. They are counted from 1."
            )
        corpus.update(channel=np.full_like(annotated, typed))
        corpus.keep((annotated == 0) | (annotated == typed), "channel not chosen")
        return
    if typed == "mean":
        annotated = np.zeros_like(annotated)
    elif corpus.own_channels:
        pairs = zip(table.text("audio").texts(), table.text(VOICE).texts(), strict=True)
        own = np.array([corpus.own_channels.get(pair, 0) for pair in pairs], annotated.dtype)
        annotated = np.where(annotated > 0, annotated, own)
    corpus.update(channel=annotated)
    if annotated.any():
        corpus.update(recording=Column.of(map(_with_channel, recording.texts(), annotated.tolist())))
        corpus.drop(annotated > available, "its recording has no such channel")


def _with_channel(recording: str, channel: int) -> str:
    if not channel:
        return recording
    name, suffix = posixpath.splitext(recording)
    return f"{name}#{channel}{suffix}"
