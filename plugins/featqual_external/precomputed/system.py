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
from featqual_external.precomputed.lookup import MOST_LISTED, Stretch, all_stretches, stretches
from featqual_external.precomputed.sources import COLLECTIONS, all_files, forget
from featqual_external.precomputed.tables import Stored, around, is_whole

USUAL_HOP = 0.02
SLACK = 0.1
"""Seconds, besides two hops, by which frames may miss a recording's duration: windows and padding differ."""
MOST_STREAMS = 32
FIRST_FILES, FIRST_NUMBERS = 500, 2_000_000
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
        forget()
        found = all_stretches(self._root(), recordings)
        seen: dict[Stretch, Stored] = {}
        room = FIRST_NUMBERS
        for index in np.random.default_rng(0).permutation(len(found))[:FIRST_FILES]:
            seen[found[index]] = stored = self._stored(found[index])
            if (room := room - stored.values.size) < 0:
                break
        arrays, frames = [each.values for each in seen.values()], self.frames or self._layout(seen)
        widths = Counter(_as_rows(each, frames).shape[1] for each in arrays)
        width = self.dimensions or max(widths, key=widths.__getitem__, default=1)
        integers = width <= MOST_STREAMS and all(
            each.dtype.kind in "iu" and each.min() >= 0 for each in arrays
        )
        units = integers if self.units is None else self.units
        settled = replace(self, frames=frames, dimensions=width, units=units)
        settled._check_all({each: seen[each] for each in found if each in seen})
        _refuse_mixed_columns(seen)
        settled._refuse_a_doubled_hop(recordings, seen)
        return settled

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

    def _layout(self, seen: dict[Stretch, Stored]) -> Literal["rows", "columns", "one"]:
        """Whether a line of numbers is one vector or one number a frame, only all files together tell."""
        shapes = {each.values.shape for each in seen.values()}
        floats = any(each.values.dtype.kind == "f" for each in seen.values())
        fit = all(self._covers(each.values.size, each, stretch) for stretch, each in seen.items())
        if all(len(shape) == 2 and shape[0] == 1 for shape in shapes):
            return "one" if len(shapes) == 1 and (floats or not fit) else "columns"
        timed = any(each.times is not None for each in seen.values())
        if len(shapes) > 1 or len(shape := min(shapes)) > 1 or timed or not floats:
            return "rows"
        seconds = np.array([each.end - each.start for each in seen])
        hop = self._hop(next(iter(seen.values())))
        if (np.abs(seconds / hop - shape[0]) <= 4).all():
            return "rows"
        if (fit and np.isfinite(seconds).all()) or (
            not self.hop and (abs(seconds * 100 - shape[0]) <= 4).all()
        ):
            raise InputError(
                f"Each file in {self.path} holds {shape[0]} numbers, which could be one vector or a number "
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
        ends = {each.id: each.speech[:, 1].max() for each in recordings if len(each.speech)}
        shares = [
            ends.get(stretch.name, math.inf) / self._frames(stretch, stored).times[-1]
            for stretch, stored in seen.items()
            if stretch.end == math.inf and stored.times is None and not (self.hop or stored.hop)
        ]
        if shares and max(shares) < 0.52 and self.frames != "one":
            raise InputError(
                f"At hop={USUAL_HOP}, every label lies in the first half of its recording's frames, and "
                "there is no audio to check that against. Give the true hop, as in :hop=0.01."
            )

    def _read(self, recording: Recording) -> Frames:
        found = stretches(self._root(), recording) or all_stretches(self._root(), [recording])
        parts = [self._frames(each, self._stored(each)) for each in found]
        frames = parts[0] if len(parts) == 1 else self._joined(found, parts)
        last = recording.speech[:, 1].max(initial=0, where=np.isfinite(recording.speech[:, 1]))
        if recording.duration == math.inf and self.frames != "one":  # only the labels can vouch for the hop
            step = np.diff(frames.times).max(initial=0)
            if last > frames.times[-1] + SLACK + 2 * step:
                raise InputError(
                    f"The frames of {found[-1].source} end at {frames.times[-1]:.2f} s, but {recording.id} "
                    f"has labels up to {last:.2f} s. Set the true hop, and store frames as rows."
                )
        return frames

    def _joined(self, found: list[Stretch], parts: list[Frames]) -> Frames:
        times = np.concatenate([each.times for each in parts])
        if self.frames == "one":
            inside = np.diff(np.sort(times).searchsorted([(each.start, each.end) for each in found]))
            if inside.max() > 2:
                raise InputError(
                    f"{found[inside.argmax()].name} overlaps the middle of another utterance, so their "
                    "vectors cannot be told apart by time. Leave out the folder's wav.scp."
                )
        # Where utterances overlap they describe the same audio, so the earlier one's frames serve both.
        new = times > np.maximum.accumulate(np.append(-np.inf, times[:-1]))
        return Frames(np.concatenate([each.values for each in parts])[new], times[new])

    def _stored(self, stretch: Stretch) -> Stored:
        stored = stretch.source.read(self.key)
        values = stored.values
        while values.ndim > 2 and len(values) == 1:  # a batch of one
            values = values[0]
        if values.dtype.kind not in "fiub" or values.ndim not in (1, 2) or not values.size:
            raise InputError(
                f"{stretch.source} holds {values.dtype} of shape {values.shape}. "
                "Store numbers as frames × dimensions."
            )
        return stored._replace(values=values)

    def _frames(self, stretch: Stretch, stored: Stored) -> Frames:
        if self.frames == "one" and stored.values.size != max(shape := stored.values.shape):
            raise InputError(f"{stretch.source} has the shape {shape}. Store one vector in each file.")
        values = self._numbers(_as_rows(stored.values, self.frames), stretch)
        if self.dimensions not in (None, values.shape[1]):
            raise InputError(
                f"{stretch.source} has {values.shape[1]} dimensions, where {self.dimensions} are expected. "
                "Store all alike, and add :frames=columns if they are dimensions × frames."
            )
        if self.frames == "one":
            middle = (stretch.start + stretch.end) / 2 if stretch.end < math.inf else stretch.start + 1e-4
            return Frames(values.repeat(2, axis=0), around(np.array([middle])))
        hop, seconds = self._hop(stored), stretch.end - stretch.start
        if stored.times is not None:
            times = _checked_times(stored.times, len(values), stretch)
        elif self._covers(len(values), stored, stretch):
            times = (np.arange(len(values)) + 0.5) * hop
        else:
            raise InputError(
                f"{stretch.source} has {len(values)} frames of width {values.shape[1]}, which cover "
                f"{len(values) * hop:.2f} s at hop={hop:g}, but {stretch.name} lasts {seconds:.2f} s. "
                f"Set the true hop, near {seconds / len(values):.4g}, and store frames as rows or add "
                ":frames=columns."
            )
        return Frames(values, times + stretch.start + (0 if self.offset is None else self.offset - times[0]))

    def _hop(self, stored: Stored) -> float:
        return self.hop or stored.hop or USUAL_HOP

    def _covers(self, count: int, stored: Stored, stretch: Stretch) -> bool:
        hop, seconds = self._hop(stored), stretch.end - stretch.start
        slack = SLACK + 2 * hop + 2 * abs(self.offset or 0)
        return seconds == math.inf or abs(count * hop - seconds) <= slack

    def _numbers(self, values: Array, stretch: Stretch) -> Array:
        if self.units:
            if not (is_whole(values) and 0 <= values.min() <= values.max() < 2**31):
                raise InputError(
                    f"{stretch.source} holds more than whole numbers from 0 up, so these are not units. "
                    "Add :units=false."
                )
            return np.ascontiguousarray(values, np.int32)
        with np.errstate(over="ignore"):
            values = np.ascontiguousarray(values, np.float32)
        if not np.isfinite(values).all():
            frame = np.isfinite(values).all(axis=1).argmin()
            raise InputError(f"{stretch.source} has NaN or infinity in frame {frame}. Store finite numbers.")
        return values


def _refuse_mixed_columns(seen: dict[Stretch, Stored]) -> None:
    """Columns are taken by their place."""
    orders = {stored.headings: stretch.source for stretch, stored in seen.items() if stored.headings}
    if len(set(map(frozenset, orders))) < len(orders):
        first, second, *_ = orders.values()
        raise InputError(f"{first} and {second} differ in their columns' order. Store all alike.")


def _as_rows(values: Array, frames: str | None) -> Array:
    values = values.T if frames == "columns" else values
    return values.reshape(1 if frames == "one" else len(values), -1)


def _checked_times(times: Array, count: int, stretch: Stretch) -> Array:
    source, seconds = stretch.source, stretch.end - stretch.start
    if times.shape == (count,) and times.dtype.kind in "fiu" and np.isfinite(times).all():
        times = times.astype(np.float64)
        if (steps := np.diff(times)).min(initial=1) > 0:
            # A long window leaves as much uncovered at the end as at the start.
            slack = SLACK + 2 * steps.max(initial=0) + min(abs(times[0]), 1)
            if abs(times[0]) <= slack and (seconds == math.inf or abs(seconds - times[-1]) <= slack):
                return times
            raise InputError(
                f"The times in {source} run from {times[0]:g} to {times[-1]:g}, but {stretch.name} lasts "
                f"{seconds:.2f} s. Store times in seconds, for the whole recording."
            )
    raise InputError(f"The times in {source} are not {count} increasing numbers. Store one for each frame.")
