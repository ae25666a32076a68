"""Features that another program wrote."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from featqual import Array, FeatureSystem, Frames, InputError, Recording, option
from featqual_external.files import digest
from featqual_external.precomputed.lookup import MOST_LISTED, Stretch, find_all_stretches, find_stretches
from featqual_external.precomputed.sources import COLLECTIONS, all_files, forget
from featqual_external.precomputed.tables import Stored, is_whole, times_around

USUAL_HOP = 0.02
SLACK = 0.1
"""Seconds, besides two hops, by which frames may miss a recording's duration: windows and padding differ."""
MOST_STREAMS = 32
"""Integers of more dimensions than this are not taken for units."""
FIRST_FILES = 500
FIRST_NUMBERS = 2_000_000
"""The most that is read before any work. The other files are checked as their turn comes."""


@dataclass(frozen=True)
class Precomputed(FeatureSystem):
    """Features or units read from files: NumPy, PyTorch, MATLAB, HDF5, Kaldi, HTK, openSMILE or CSV."""

    name = "precomputed"
    reads_audio = False
    path: Path = field(metadata={"help": "a folder of files, or one file that holds every recording"})
    hop: float | None = option(
        None,
        "seconds between frames that have no times; none is HTK's own, or 0.02",
        minimum=1e-5,
        maximum=3600,
    )
    key: str | None = option(
        None, "which array of a file that holds several; none is `values`, or the only one"
    )
    offset: float | None = option(None, "the first frame's centre in seconds; none is half a hop")
    units: bool | None = option(None, "whether they are discrete units; none says so of integers from 0 up")
    frames: Literal["rows", "columns", "one"] | None = option(
        None, "how an array holds its frames; `one` is a single vector; none goes by the shapes"
    )
    dimensions: int | None = option(
        None, "how many a frame must have; none is as many as most have", minimum=1
    )

    @property
    def discrete(self) -> bool | None:
        return self.units

    def extract(self, audio: Array, rate: int) -> Frames:
        raise InputError("precomputed finds features by a recording's name, not from audio. Use it in a run.")

    @classmethod
    def extract_all(cls, systems: Sequence[Self], recording: Recording) -> list[Frames]:
        return [system._read(recording) for system in systems]

    def fingerprint(self) -> str:
        return digest(all_files(self._root()))

    def check(self, recordings: Sequence[Recording]) -> None:
        self.prepare(recordings)

    def prepare(self, recordings: Sequence[Recording]) -> Self:
        """With `frames`, `dimensions` and `units` settled from some of the files, which are checked."""
        forget()
        stretches = find_all_stretches(self._root(), recordings)
        seen = self._read_some(stretches)
        arrays = [stored.values for stored in seen.values()]
        layout = self.frames or self._guess_layout(seen)
        widths = Counter(_as_rows(array, layout).shape[1] for array in arrays)
        width = self.dimensions or max(widths, key=widths.__getitem__, default=1)
        units = self.units
        if units is None:
            units = width <= MOST_STREAMS and all(
                array.dtype.kind in "iu" and array.min() >= 0 for array in arrays
            )
        settled = replace(self, frames=layout, dimensions=width, units=units)
        settled._check_all({stretch: seen[stretch] for stretch in stretches if stretch in seen})
        _refuse_mixed_columns(seen)
        settled._refuse_a_doubled_hop(recordings, seen)
        return settled

    def _read_some(self, stretches: list[Stretch]) -> dict[Stretch, Stored]:
        """The features of stretches that are drawn at random, up to `FIRST_FILES` or `FIRST_NUMBERS`."""
        seen = {}
        numbers = 0
        for index in np.random.default_rng(0).permutation(len(stretches))[:FIRST_FILES]:
            stored = self._stored(stretches[index])
            seen[stretches[index]] = stored
            numbers += stored.values.size
            if numbers > FIRST_NUMBERS:
                break
        return seen

    def __getstate__(self) -> dict[str, object]:
        """A worker has another working folder. Reports keep the path as it was given."""
        return vars(self) | {"path": Path(self.path).expanduser().absolute()}

    def _root(self) -> Path:
        root = Path(self.path).expanduser()
        if not (root.is_dir() or (root.is_file() and root.suffix.lower() in COLLECTIONS)):
            raise InputError(
                f"path={self.path} is not a folder, nor one file of {', '.join(COLLECTIONS)}. Name one."
            )
        return root

    def _guess_layout(self, seen: dict[Stretch, Stored]) -> Literal["rows", "columns", "one"]:
        """The option `frames`. Only all files together show if a line is one vector or many frames."""
        shapes = {stored.values.shape for stored in seen.values()}
        has_floats = any(stored.values.dtype.kind == "f" for stored in seen.values())
        could_be_frames = all(
            self._covers(stored.values.size, stored, stretch) for stretch, stored in seen.items()
        )
        if all(len(shape) == 2 and shape[0] == 1 for shape in shapes):  # each file holds a single row
            return "one" if len(shapes) == 1 and (has_floats or not could_be_frames) else "columns"
        has_times = any(stored.times is not None for stored in seen.values())
        shape = min(shapes)
        if len(shapes) > 1 or len(shape) > 1 or has_times or not has_floats:
            return "rows"

        # Each file holds a line of floats, and all are equally long.
        (count,) = shape
        seconds = np.array([stretch.seconds for stretch in seen])
        hop = self._hop(next(iter(seen.values())))
        if (np.abs(seconds / hop - count) <= 4).all():
            return "rows"
        fits_10_ms = not self.hop and (np.abs(seconds * 100 - count) <= 4).all()
        if (could_be_frames and np.isfinite(seconds).all()) or fits_10_ms:
            raise InputError(
                f"Each file in {self.path} holds {count} numbers, which could be one vector or a number "
                "for each frame. Add :frames=one, or :frames=rows and the true hop."
            )
        return "one"

    def _check_all(self, seen: dict[Stretch, Stored]) -> None:
        """Refuses the first few faults together."""
        faults = []
        for stretch, stored in seen.items():
            try:
                self._frames(stretch, stored)
            except InputError as fault:
                faults.append(str(fault))
        if len(faults) > MOST_LISTED:
            faults[MOST_LISTED:] = ["There are more."]
        if faults:
            raise InputError("\n".join(faults))

    def _refuse_a_doubled_hop(self, recordings: Sequence[Recording], seen: dict[Stretch, Stored]) -> None:
        """With no audio, frames of 10 ms that are taken for 20 ms show only in where the labels end."""
        label_ends = {
            recording.id: recording.speech[:, 1].max() for recording in recordings if len(recording.speech)
        }
        labelled_shares = [
            label_ends.get(stretch.name, math.inf) / self._frames(stretch, stored).times[-1]
            for stretch, stored in seen.items()
            if stretch.end == math.inf and stored.times is None and not (self.hop or stored.hop)
        ]
        if labelled_shares and max(labelled_shares) < 0.52 and self.frames != "one":
            raise InputError(
                f"At hop={USUAL_HOP}, every label lies in the first half of its recording's frames, and "
                "there is no audio to check that against. Give the true hop, as in :hop=0.01."
            )

    def _read(self, recording: Recording) -> Frames:
        root = self._root()
        # The second search only refuses, with the same words as before the run.
        stretches = find_stretches(root, recording) or find_all_stretches(root, [recording])
        parts = [self._frames(stretch, self._stored(stretch)) for stretch in stretches]
        frames = parts[0] if len(parts) == 1 else self._join_utterances(stretches, parts)
        if recording.duration == math.inf and self.frames != "one":  # only the labels can vouch for the hop
            label_ends = recording.speech[:, 1]
            last_end = label_ends.max(initial=0, where=np.isfinite(label_ends))
            step = np.diff(frames.times).max(initial=0)
            if last_end > frames.times[-1] + SLACK + 2 * step:
                raise InputError(
                    f"The frames of {stretches[-1].location} end at {frames.times[-1]:.2f} s, but "
                    f"{recording.id} has labels up to {last_end:.2f} s. Set the true hop, and store frames "
                    "as rows."
                )
        return frames

    def _join_utterances(self, stretches: list[Stretch], parts: list[Frames]) -> Frames:
        times = np.concatenate([part.times for part in parts])
        if self.frames == "one":  # each vector is two frames, at its utterance's middle
            spans = [(stretch.start, stretch.end) for stretch in stretches]
            frames_inside = np.diff(np.sort(times).searchsorted(spans))
            if frames_inside.max() > 2:
                raise InputError(
                    f"{stretches[frames_inside.argmax()].name} overlaps the middle of another utterance, so "
                    "their vectors cannot be told apart by time. Leave out the folder's wav.scp."
                )
        # Where utterances overlap they describe the same audio, so the earlier one's frames serve both.
        is_new = times > np.maximum.accumulate(np.append(-np.inf, times[:-1]))
        return Frames(np.concatenate([part.values for part in parts])[is_new], times[is_new])

    def _stored(self, stretch: Stretch) -> Stored:
        stored = stretch.location.read(self.key)
        values = stored.values
        while values.ndim > 2 and len(values) == 1:  # a batch of one
            values = values[0]
        if values.dtype.kind not in "fiub" or values.ndim not in (1, 2) or not values.size:
            raise InputError(
                f"{stretch.location} holds {values.dtype} of shape {values.shape}. "
                "Store numbers as frames × dimensions."
            )
        return stored._replace(values=values)

    def _frames(self, stretch: Stretch, stored: Stored) -> Frames:
        """The checked frames of one stretch, with their times in its recording."""
        shape = stored.values.shape
        if self.frames == "one" and stored.values.size != max(shape):
            raise InputError(f"{stretch.location} has the shape {shape}. Store one vector in each file.")
        values = self._checked_values(_as_rows(stored.values, self.frames), stretch)
        if self.dimensions not in (None, values.shape[1]):
            raise InputError(
                f"{stretch.location} has {values.shape[1]} dimensions, where {self.dimensions} are expected. "
                "Store all alike, and add :frames=columns if they are dimensions × frames."
            )
        if self.frames == "one":
            middle = (stretch.start + stretch.end) / 2 if stretch.end < math.inf else stretch.start + 1e-4
            return Frames(values.repeat(2, axis=0), times_around(np.array([middle])))
        hop, seconds = self._hop(stored), stretch.seconds
        if stored.times is not None:
            times = _checked_times(stored.times, len(values), stretch)
        elif self._covers(len(values), stored, stretch):
            times = (np.arange(len(values)) + 0.5) * hop
        else:
            raise InputError(
                f"{stretch.location} has {len(values)} frames of width {values.shape[1]}, which cover "
                f"{len(values) * hop:.2f} s at hop={hop:g}, but {stretch.name} lasts {seconds:.2f} s. "
                f"Set the true hop, near {seconds / len(values):.4g}, and store frames as rows or add "
                ":frames=columns."
            )
        shift = 0 if self.offset is None else self.offset - times[0]
        return Frames(values, times + stretch.start + shift)

    def _hop(self, stored: Stored) -> float:
        return self.hop or stored.hop or USUAL_HOP

    def _covers(self, count: int, stored: Stored, stretch: Stretch) -> bool:
        """Whether so many frames last about as long as the stretch."""
        hop, seconds = self._hop(stored), stretch.seconds
        slack = SLACK + 2 * hop + 2 * abs(self.offset or 0)
        return seconds == math.inf or abs(count * hop - seconds) <= slack

    def _checked_values(self, values: Array, stretch: Stretch) -> Array:
        if self.units:
            if not (is_whole(values) and 0 <= values.min() <= values.max() < 2**31):
                raise InputError(
                    f"{stretch.location} holds more than whole numbers from 0 up, so these are not units. "
                    "Add :units=false."
                )
            return np.ascontiguousarray(values, np.int32)
        with np.errstate(over="ignore"):
            values = np.ascontiguousarray(values, np.float32)
        if not np.isfinite(values).all():
            frame = np.isfinite(values).all(axis=1).argmin()
            raise InputError(
                f"{stretch.location} has NaN or infinity in frame {frame}. Store finite numbers."
            )
        return values


def _refuse_mixed_columns(seen: dict[Stretch, Stored]) -> None:
    """Columns are taken by their place, so tables with the same headings must have them in one order."""
    orders = {stored.headings: stretch.location for stretch, stored in seen.items() if stored.headings}
    if len(set(map(frozenset, orders))) < len(orders):
        first, second, *_ = orders.values()
        raise InputError(f"{first} and {second} differ in their columns' order. Store all alike.")


def _as_rows(values: Array, layout: str | None) -> Array:
    """(frames, dimensions)."""
    if layout == "one":
        return values.reshape(1, -1)
    if layout == "columns":
        values = values.T
    return values.reshape(len(values), -1)


def _checked_times(times: Array, count: int, stretch: Stretch) -> Array:
    """Stored times as float64, if there is one for each of `count` frames and they span the stretch."""
    are_numbers = times.shape == (count,) and times.dtype.kind in "fiu" and np.isfinite(times).all()
    if not are_numbers or (np.diff(times.astype(np.float64)) <= 0).any():
        raise InputError(
            f"The times in {stretch.location} are not {count} increasing numbers. Store one for each frame."
        )
    times = times.astype(np.float64)
    # A long window leaves as much uncovered at the end as at the start.
    slack = SLACK + 2 * np.diff(times).max(initial=0) + min(abs(times[0]), 1)
    ends_in_time = stretch.seconds == math.inf or abs(stretch.seconds - times[-1]) <= slack
    if abs(times[0]) > slack or not ends_in_time:
        raise InputError(
            f"The times in {stretch.location} run from {times[0]:g} to {times[-1]:g}, but {stretch.name} "
            f"lasts {stretch.seconds:.2f} s. Store times in seconds, for the whole recording."
        )
    return times
