"""`--clips`: each suspect's sound and spectrogram, beside typical instances. Only this reads recordings."""

import io
import math
import sys
from typing import Any

import matplotlib.image
import numpy as np
import soundfile

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.wording import counted, visible
from featqual.reading import CorpusReader
from featqual.reading.audio import mono, read_audio, resample
from featqual.record import Record
from featqual.record.audio_files import require_unchanged
from featqual.registry import Registry
from featqual.report.blocks import Clip, Clips, Paragraph
from featqual.report.report import Report
from featqual.report.suspects import find_suspects, locate, voting_scores

MOST_SUSPECTS = 200
LONGEST_CLIP = 10.0
"""Seconds."""

# The spectrogram.
PRE_EMPHASIS = 0.97
WINDOW_SECONDS = 0.008
FRAME_COUNT = 160
DYNAMIC_RANGE_DB = 60
SHADES = 16
"""Few shades of grey make a small file."""


def clip_blocks(report: Report) -> list[Paragraph | Clips]:
    """A legend, then for each suspect its clip and a typical one of its label and of its rival class."""
    if (report.detail.suspects or 0) > MOST_SUSPECTS:
        raise InputError(f"--clips holds up to {MOST_SUSPECTS} suspects. Lower --suspects.")
    record = report.record
    legend = (
        "This page holds the speakers' voices: share it only as you would the corpus. Each spectrogram spans "
        f"its instance, and 0 to {record.corpus.rate / 2000:g} kHz; darker is louder."
    )
    blocks: list[Paragraph | Clips] = [Paragraph(legend)]

    suspects = find_suspects(report)
    typical = _TypicalInstances(record, [suspect.instance for suspect in suspects])
    clips: dict[int, Clip] = {}  # one typical instance serves many suspects, and is read once
    for place, suspect in enumerate(suspects, 1):
        label = record.instances.label[suspect.instance]
        speaker = record.instances.speaker[suspect.instance]
        label_name = f"“{report.classes[label]}”"
        rival_name = f"“{report.classes[suspect.taken_for]}”"
        instances = {
            f"The suspect, labelled {label_name}": suspect.instance,
            f"A typical {label_name}": typical.find(label, speaker),
            f"A typical {rival_name}": typical.find(suspect.taken_for, speaker),
        }
        side_by_side = []
        for role, instance in instances.items():
            if instance is None:
                continue
            if instance not in clips:
                clips[instance] = _make_clip(record, instance)
            side_by_side.append(clips[instance]._replace(role=role))
        blocks.append(Clips(f"{place}. Labelled {label_name}, taken for {rival_name}", side_by_side))
    if silent := [clip for clip in clips.values() if not clip.wav]:
        extent = f"{len(silent)} of {counted(len(clips), 'clip')}"
        print(
            visible(f"Note: the page cannot play {extent}. {silent[0].where}: {silent[0].remark}"),
            file=sys.stderr,
        )
    return blocks


class _TypicalInstances:
    """Finds the instance of a class that is most surely recognised. A suspect is never one."""

    def __init__(self, record: Record, suspects: list[int]) -> None:
        self.instances = record.instances
        all_scores = voting_scores(record)
        self.errors = np.nan_to_num([scores.multiclass_error for scores in all_scores], nan=1).mean(axis=0)
        self.errors[suspects] = np.inf
        with np.errstate(invalid="ignore"):  # an untested instance has infinite costs
            margins = np.nan_to_num([scores.rival_cost - scores.own for scores in all_scores], nan=-np.inf)
        # Each result has its own unit of cost, so the margins' ranks are added up.
        self.sureness = margins.argsort(axis=1).argsort(axis=1).sum(axis=0)

    def find(self, label: int, speaker: int) -> int | None:
        """Of the class's instances with the fewest errors, the surest: in this speaker's voice if one is."""
        candidates = np.flatnonzero((self.instances.label == label) & np.isfinite(self.errors))
        if not len(candidates):
            return None
        other_voice = self.instances.speaker[candidates] != speaker
        # The last key decides first.
        order = np.lexsort([-self.sureness[candidates], other_voice, self.errors[candidates]])
        return int(candidates[order[0]])


def _make_clip(record: Record, instance: int) -> Clip:
    instance_id, recording, start, end = locate(record, instance)
    if recording and not math.isnan(start) and not math.isnan(end):
        where = f"{recording}, {start:.2f} to {end:.2f} s"
    else:
        where = f"instance {instance_id}"
    try:
        audio = _read_clip(record, recording, start, min(end, start + LONGEST_CLIP))
    except InputError as error:
        return Clip("", where, remark=f"No audio: {error}")
    rate = record.corpus.rate
    wav = io.BytesIO()
    soundfile.write(wav, audio.clip(-1, 1), rate, "PCM_16", format="WAV")
    remark = f"The first {LONGEST_CLIP:g} s." if end - start > LONGEST_CLIP else ""
    return Clip("", where, wav.getvalue(), _spectrogram(audio, rate), remark)


def _read_clip(record: Record, recording: str, start: float, end: float) -> Array:
    """(samples,) at the corpus's rate, from `start` to `end` seconds."""
    file = record.recordings.get(recording)
    reader_name = record.provenance.options.get("reader", "")
    reader_class: Any = Registry().components["reader"].get(reader_name, CorpusReader)
    if file is None or not (file.digest or reader_class.synthetic):
        raise InputError("this experiment knows of no file for the recording.")
    if file.digest:
        require_unchanged(file)
    rate = record.corpus.rate
    channel = file.channel or None
    if reader_class.decodes_files():
        return read_audio(file.path, rate, channel, start, end)
    reader = reader_class()
    file_rate = reader.header(file.path).rate
    samples = reader.decode(file.path)[round(start * file_rate) : round(end * file_rate)]
    return resample(mono(samples, channel), file_rate, rate)


def _spectrogram(audio: Array, rate: int) -> bytes:
    """A PNG with time across and frequency up, to half the rate; darker is louder."""
    width = round(WINDOW_SECONDS * rate)
    emphasised = np.pad(audio[1:] - PRE_EMPHASIS * audio[:-1], width // 2 + 1)
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, width)
    frames = windows[np.linspace(0, len(windows) - 1, FRAME_COUNT).astype(int)] * np.hanning(width)
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames, 4 * width)).T + 1e-9)
    shades = (SHADES * (1 + (decibels - decibels.max()) / DYNAMIC_RANGE_DB)).round()
    png = io.BytesIO()
    matplotlib.image.imsave(png, shades, vmin=0, vmax=SHADES, cmap="Greys", format="png", origin="lower")
    return png.getvalue()
