"""Features that another program wrote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from featqual import Array, Extent, FeatureSystem, FrameGate, Frames, InputError, Recording, are_units, option
from featqual_external.files import digest
from featqual_external.precomputed.lookup import MOST_LISTED, Stretch, find_all_stretches, find_stretches
from featqual_external.precomputed.sources import COLLECTIONS, all_files, forget
from featqual_external.precomputed.tables import Stored, is_whole, times_around

USUAL_HOP = 0.02
FEWEST_FILES = 8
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
    padded: bool = option(
        False, "take frames past a recording's end for padding, even where that is in doubt"
    )

    @property
    def discrete(self) -> bool | None:
        return self.units

    def frame_gate(self) -> FrameGate:
        return FrameGate(
            f"precomputed:path={self.path}",
            stored=True,
            padded=self.padded,
            time_first=self.frames is not None,
            transposing="Store frames as rows, or add :frames=columns",
        )

    def note(self, rate: int) -> str | None:
        if self.padded:
            return f"The frames in {self.path} that lie past their recording's end were dropped as padding."
        return None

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
        """With `frames`, `dimensions`, `units` and `padded` settled from some files, which are checked."""
        forget()
        owners = find_all_stretches(self._root(), recordings)
        seen = self._read_some(list(owners))
        layout = self.frames or self._guess_layout(seen)
        arrays = [_as_rows(stored.values, layout) for stored in seen.values()]
        widths = Counter(array.shape[1] for array in arrays)
        width = self.dimensions or max(widths, key=widths.__getitem__, default=1)
        units = are_units(arrays) if self.units is None else self.units
        settled = replace(self, frames=layout, dimensions=width, units=units)
        frames = settled._all_frames({stretch: seen[stretch] for stretch in owners if stretch in seen})
        _refuse_mixed_columns(seen)
        # A run judges all frames as they are read. These are judged now, to refuse before any work.
        extents = [_extent(each, stretch, owners[stretch]) for stretch, each in frames.items()]
        self._gate_for(seen).check(extents, [str(stretch.location) for stretch in frames])
        padded = any(each.without_padding(stretch.seconds) is not each for stretch, each in frames.items())
        return replace(settled, padded=self.padded or padded or _is_padded_batch(extents))

    def _gate_for(self, seen: dict[Stretch, Stored]) -> FrameGate:
        has_hop = self.hop or any(stored.hop for stored in seen.values())
        return replace(self.frame_gate(), assumed_hop=not has_hop)

    def _read_some(self, stretches: list[Stretch]) -> dict[Stretch, Stored]:
        """The features of the shortest and the longest stretch, and of others that are drawn at random."""
        by_length = sorted(stretches, key=lambda stretch: stretch.seconds)
        drawn = [
            stretches[index] for index in np.random.default_rng(0).permutation(len(stretches))[:FIRST_FILES]
        ]
        seen = {}
        numbers = 0
        for stretch in dict.fromkeys([*by_length[:1], *by_length[-1:], *drawn]):
            seen[stretch] = self._stored(stretch)
            numbers += seen[stretch].values.size
            if numbers > FIRST_NUMBERS and len(seen) >= FEWEST_FILES:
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
        if all(len(shape) == 2 and shape[0] == 1 for shape in shapes):  # each file holds a single row
            return (
                "one" if len(shapes) == 1 and (has_floats or not self._could_be_frames(seen)) else "columns"
            )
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
        if (np.isfinite(seconds).all() and self._could_be_frames(seen)) or fits_10_ms:
            raise InputError(
                f"Each file in {self.path} holds {count} numbers, which could be one vector or a number "
                "for each frame. Add :frames=one, or :frames=rows and the true hop."
            )
        return "one"

    def _could_be_frames(self, seen: dict[Stretch, Stored]) -> bool:
        """Whether each file's line of numbers would pass as one number for each frame."""
        extents = [
            Frames.at_hop(stored.values.ravel(), self._hop(stored)).extent(stretch.seconds)
            for stretch, stored in seen.items()
        ]
        try:
            self._gate_for(seen).check(extents, [stretch.name for stretch in seen])
        except InputError:
            return False
        return True

    def _all_frames(self, seen: dict[Stretch, Stored]) -> dict[Stretch, Frames]:
        """Refuses the first few faults together."""
        frames = {}
        faults = []
        for stretch, stored in seen.items():
            try:
                frames[stretch] = self._frames(stretch, stored)
            except InputError as fault:
                faults.append(str(fault))
        if len(faults) > MOST_LISTED:
            faults[MOST_LISTED:] = ["There are more."]
        if faults:
            raise InputError("\n".join(faults))
        return frames

    def _read(self, recording: Recording) -> Frames:
        root = self._root()
        # The second search only refuses, with the same words as before the run.
        stretches = find_stretches(root, recording) or list(find_all_stretches(root, [recording]))
        parts = {stretch: self._frames(stretch, self._stored(stretch)) for stretch in stretches}
        if stretches[0].is_all_of(recording):
            frames = parts[stretches[0]]
            return _without_filler(frames, recording) if self.padded else frames
        # The run sees only the joined frames, so the utterances are judged here.
        extents = [frames.extent(stretch.seconds) for stretch, frames in parts.items()]
        self.frame_gate().check(extents, [str(stretch.location) for stretch in stretches])
        return self._join_utterances(
            stretches, [parts[each].without_padding(each.seconds) for each in stretches]
        )

    def _join_utterances(self, stretches: list[Stretch], parts: list[Frames]) -> Frames:
        times = np.concatenate([part.times + each.start for each, part in zip(stretches, parts, strict=True)])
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
        """The checked frames of one stretch, with times from its start."""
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
            middle = stretch.seconds / 2 if np.isfinite(stretch.seconds) else 1e-4
            return Frames(values.repeat(2, axis=0), times_around(np.array([middle])))
        if stored.times is None:
            return Frames.at_hop(values, self._hop(stored), self.offset)
        times = _checked_times(stored.times, len(values), stretch)
        return Frames(values, times if self.offset is None else times - times[0] + self.offset)

    def _hop(self, stored: Stored) -> float:
        return self.hop or stored.hop or USUAL_HOP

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


def _extent(frames: Frames, stretch: Stretch, recording: Recording) -> Extent:
    return (
        frames.extent_in_file(recording) if stretch.is_all_of(recording) else frames.extent(stretch.seconds)
    )


def _is_padded_batch(extents: list[Extent]) -> bool:
    """With no audio: whether all have one length, and most end in a run of equal frames, of many lengths."""
    if any(np.isfinite(each.seconds) or each.labelled or each.discrete or each.width < 2 for each in extents):
        return False
    filled = [each.unfilled for each in extents if each.unfilled < each.length]
    return (
        len({each.length for each in extents}) == 1
        and len(filled) > len(extents) / 2
        and len(set(filled)) > 1
    )


def _without_filler(frames: Frames, recording: Recording) -> Frames:
    """With no audio and no labels to tell the end, padding is the run of equal frames there."""
    extent = frames.extent_in_file(recording)
    if np.isfinite(extent.seconds) or extent.labelled or extent.unfilled in (1, extent.length):
        return frames
    count = extent.unfilled
    return Frames(frames.values[:count], frames.times[:count], frames.hop)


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
    """Stored times as float64, if there is one for each of `count` frames."""
    are_numbers = times.shape == (count,) and times.dtype.kind in "fiu" and np.isfinite(times).all()
    if not are_numbers or (np.diff(times.astype(np.float64)) <= 0).any():
        raise InputError(
            f"The times in {stretch.location} are not {count} increasing numbers. Store one for each frame."
        )
    return times.astype(np.float64)
