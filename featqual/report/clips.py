"""`--clips`: each suspect's sound and spectrogram, beside typical instances. Only this reads recordings."""

import io
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import matplotlib.image
import numpy as np
import soundfile

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.reading import CorpusReader
from featqual.reading.audio import mono, read_audio, resample
from featqual.record import Record
from featqual.record.audio_files import require_unchanged
from featqual.registry import Registry
from featqual.report.blocks import Clip, Clips
from featqual.report.detail import Detail
from featqual.report.suspects import suspects_of, witnesses

MOST_SUSPECTS = 200
LONGEST_CLIP = 10.0
WINDOW = 0.008
COLUMNS = 160
DYNAMIC_RANGE = 60


def clip_blocks(record: Record, detail: Detail) -> Iterator[Clips]:
    if (detail.suspects or 0) > MOST_SUSPECTS:
        raise InputError(f"--clips holds up to {MOST_SUSPECTS} suspects. Lower --suspects.")
    suspects, instances, classes = suspects_of(record, detail), record.instances, record.corpus.classes
    typical = _typical(record, [each.instance for each in suspects])
    clip = cache(lambda row: _clip(record, row))
    for place, (row, taken_for, _) in enumerate(suspects, 1):
        own, other = (f"“{classes[label]}”" for label in (instances.label[row], taken_for))
        rows = {
            f"The suspect, labelled {own}": row,
            f"A typical {own}": typical(instances.label[row], instances.speaker[row]),
            f"A typical {other}": typical(taken_for, instances.speaker[row]),
        }
        clips = [clip(each)._replace(role=role) for role, each in rows.items() if each is not None]
        yield Clips(f"{place}. Labelled {own}, taken for {other}", clips)


def _typical(record: Record, suspects: list[int]) -> Callable[[int, int], int | None]:
    """From a class and a speaker to the instance that is most surely recognised, in that voice if one is."""
    scores, instances = witnesses(record), record.instances
    errors = np.nan_to_num([each.multiclass_error for each in scores], nan=1).mean(axis=0)
    errors[suspects] = np.inf
    with np.errstate(invalid="ignore"):
        margins = np.nan_to_num([each.rival_cost - each.own for each in scores], nan=-np.inf)
    sureness = margins.argsort(axis=1).argsort(axis=1).sum(axis=0)

    def typical(label: int, speaker: int) -> int | None:
        rows = np.flatnonzero((instances.label == label) & np.isfinite(errors))
        order = np.lexsort([-sureness[rows], instances.speaker[rows] != speaker, errors[rows]])
        return int(rows[order[0]]) if len(rows) else None

    return typical


def _clip(record: Record, row: int) -> Clip:
    instances, rate = record.instances, record.corpus.rate
    name, start, end = instances.recording[row], float(instances.start[row]), float(instances.end[row])
    where = f"{name}, {start:.2f} to {end:.2f} s"
    try:
        audio = _audio(record, name, start, min(end, start + LONGEST_CLIP))
    except InputError as error:
        return Clip("", where, remark=f"No audio: {error}")
    soundfile.write(wav := io.BytesIO(), audio.clip(-1, 1), rate, "PCM_16", format="WAV")
    remark = f"The first {LONGEST_CLIP:g} s." * (end - start > LONGEST_CLIP)
    return Clip("", where, wav.getvalue(), _spectrogram(audio, rate), remark)


def _audio(record: Record, name: str, start: float, end: float) -> Array:
    file, rate = record.recordings.get(name), record.corpus.rate
    readers = Registry().components["reader"]
    holder: Any = readers.get(record.provenance.options.get("reader", ""), CorpusReader)
    if file is None or not (file.digest or holder.synthetic):
        raise InputError("this experiment knows of no file for the recording.")
    if file.digest:
        require_unchanged(file)
    if holder.decode is CorpusReader.decode:
        return read_audio(file.path, rate, file.channel or None, start, end)
    reader = holder()
    own_rate = reader.header(file.path).rate
    samples = reader.decode(file.path)[round(start * own_rate) : round(end * own_rate)]
    return resample(mono(samples, file.channel or None), own_rate, rate)


def _spectrogram(audio: Array, rate: int) -> bytes:
    """Time across and frequency up, to half the rate; darker is louder."""
    width = round(WINDOW * rate)
    emphasised = np.pad(audio[1:] - 0.97 * audio[:-1], width // 2 + 1)
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, width)
    chosen = frames[np.linspace(0, len(frames) - 1, COLUMNS).astype(int)] * np.hanning(width)
    levels = 20 * np.log10(np.abs(np.fft.rfft(chosen, 4 * width)).T + 1e-9)
    shades = (16 * (1 + (levels - levels.max()) / DYNAMIC_RANGE)).round()  # few shades make a small file
    matplotlib.image.imsave(png := io.BytesIO(), shades, 0, 16, "Greys", "png", "lower")
    return png.getvalue()
