"""Features that another program wrote."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from featqual import Array, FeatureSystem, FrameGate, Frames, InputError, Recording, are_units, option
from featqual.reading import per_second
from featqual_external.files import digest
from featqual_external.precomputed import guesses
from featqual_external.precomputed.guesses import Layout, Seen, TimeUnit
from featqual_external.precomputed.location import Location
from featqual_external.precomputed.lookup import MOST_LISTED, Stretch, find_all_stretches, find_stretches
from featqual_external.precomputed.sources import all_files, forget, has_cuts
from featqual_external.precomputed.stored import USUAL_HOP, Store, Stored, is_whole
from featqual_external.precomputed.stretches import extent_in, is_padded_batch, joined, without_filler
from featqual_external.precomputed.tables import FILLING
from featqual_external.precomputed.times import times_around, with_centres

FEWEST_FILES = 8
FIRST_FILES = 500
FIRST_NUMBERS = 2_000_000
"""The most that is read before any work. The other files are checked as their turn comes."""
Stacks = dict[tuple[Location, str | None], Stored]
"""Arrays of all layers by their key, which the front ends of one recording share."""


@dataclass(frozen=True)
class Precomputed(FeatureSystem):
    """Features or units read from files: NumPy, PyTorch, HDF5, Kaldi, fairseq, lhotse, HTK or tables."""

    name = "precomputed"
    reads_audio = False
    path: Path = field(metadata={"help": "a folder of files, or one file that holds every recording"})
    hop: float | None = option(
        None,
        "seconds between frames that have no times; none is the file's own, 0.01 for Kaldi, or 0.02",
        minimum=1e-5,
        maximum=3600,
    )
    key: str | None = option(
        None, "which array of a file that holds several; none is `values`, or the only one"
    )
    offset: float | None = option(None, "the first frame's centre in seconds; none is half a hop")
    units: bool | None = option(None, "whether they are discrete units; none says so of integers from 0 up")
    frames: Layout | None = option(
        None, "how an array holds its frames; `one` is a single vector; none goes by the shapes"
    )
    dimensions: int | None = option(
        None, "how many a frame must have; none is as many as most have", minimum=1
    )
    padded: bool = option(
        False, "take frames past a recording's end for padding, even where that is in doubt"
    )
    layer: int | None = option(None, "which layer of a file that holds several, counted from 0", minimum=0)
    layer_axis: int | None = option(
        None, "the axis of the layers; none is the first, unless that is time", minimum=0, maximum=2
    )
    names: Path | None = option(
        None, "fairseq's list of the recordings, or lhotse's cuts; none is the one beside, or the corpus"
    )
    time_unit: TimeUnit | float | None = option(
        None, "the unit of stored times, or the seconds in one; none is the one that fits", minimum=1e-12
    )
    columns: str | None = option(None, "a table's columns of features, as names or globs with commas")
    header: bool | None = option(None, "whether a first row of 0, or 0,1, is pandas' header")
    fill: float | None = option(None, "the number that stands for a missing one; none refuses those")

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
            takes_time_unit=True,
        )

    def note(self, rate: int) -> str | None:
        if self.padded:
            return f"The frames in {self.path} that lie past their recording's end were dropped as padding."
        return None

    def extract(self, audio: Array, rate: int) -> Frames:
        raise InputError("precomputed finds features by a recording's name, not from audio. Use it in a run.")

    @classmethod
    def extract_all(cls, systems: Sequence[Self], recording: Recording) -> list[Frames]:
        stacks: Stacks = {}
        return [system._read(recording, stacks) for system in systems]

    def fingerprint(self) -> str:
        return digest(all_files(self._store()))

    def check(self, recordings: Sequence[Recording]) -> None:
        self.prepare(recordings)

    def prepare(self, recordings: Sequence[Recording]) -> Self:
        """With the options that were left open settled from some files, which are checked."""
        forget()
        system = self
        corpus = recordings[0].listed_in if recordings else None
        if not self.names and not has_cuts(self._store()) and has_cuts(self._store()._replace(names=corpus)):
            system = replace(self, names=corpus)
        owners = find_all_stretches(system._store(), recordings)
        if not owners:
            return system
        system, seen = system._with_shapes(system._read_some(list(owners)))
        seen = {stretch: seen[stretch] for stretch in owners if stretch in seen}
        # A run judges all frames as they are read. These are judged now, to refuse before any work.
        gate = self._gate_for(seen)
        for candidate in system._other_clocks(seen):
            with suppress(InputError):
                return candidate._judged(seen, owners, gate)
        return system._judged(seen, owners, gate)

    def _with_shapes(self, seen: Seen) -> tuple[Self, Seen]:
        """With the axes, the header and the kind of values settled; and the files as they are then read."""
        hop = self._hop(next(iter(seen.values())))
        system = self
        if self.layer is not None and self.layer_axis is None:
            system = replace(system, layer_axis=guesses.guess_layer_axis(seen, hop))
        if self.header is None and guesses.guess_header(seen):
            system = replace(system, header=True)
        seen = {stretch: system._chosen(stored, stretch) for stretch, stored in seen.items()}
        hops = [hop] if self.hop else [hop, 0.01]
        could_be_frames = partial(system._could_be_frames, seen)
        layout = self.frames or guesses.guess_layout(seen, hops, could_be_frames, str(self.path))
        arrays = [_as_rows(stored.values, layout) for stored in seen.values()]
        widths = Counter(array.shape[1] for array in arrays)
        width = self.dimensions or max(widths, key=widths.__getitem__)
        units = are_units(arrays) if self.units is None else self.units
        return replace(system, frames=layout, dimensions=width, units=units), seen

    def _other_clocks(self, seen: Seen) -> list[Self]:
        """The readings to try in turn, where nothing gives the times' unit or the hop."""
        if any(stored.clock for stored in seen.values()):
            units = [] if self.time_unit else guesses.other_units(seen)
            return [replace(self, time_unit=unit) for unit in units]
        # Kaldi's archives also hold what encoders give.
        is_open = not self.hop and all(not each.hop and each.usual_hop != USUAL_HOP for each in seen.values())
        return [self, replace(self, hop=USUAL_HOP)] if is_open else []

    def _judged(self, seen: Seen, owners: dict[Stretch, Recording], gate: FrameGate) -> Self:
        """With `padded` settled, if these files' frames pass the gate."""
        frames = self._all_frames(seen, owners)
        _refuse_mixed_columns(seen)
        extents = [extent_in(each, stretch, owners[stretch]) for stretch, each in frames.items()]
        try:
            gate.check(extents, [str(stretch.location) for stretch in frames])
        except InputError as error:
            if self.units and guesses.may_lack_repeats([each.values for each in frames.values()]):
                raise InputError(
                    f"{error} But no unit follows itself: if repeats were merged, no hop is right. Store "
                    "one unit for every frame."
                ) from None
            raise
        padded = any(each.without_padding(stretch.seconds) is not each for stretch, each in frames.items())
        return replace(self, padded=self.padded or padded or is_padded_batch(extents))

    def _gate_for(self, seen: Seen) -> FrameGate:
        has_hop = self.hop or any(stored.hop for stored in seen.values())
        return replace(self.frame_gate(), assumed_hop=not has_hop)

    def _read_some(self, stretches: list[Stretch]) -> Seen:
        """The features of the shortest and the longest stretch, and of others that are drawn at random."""
        by_length = sorted(stretches, key=lambda stretch: stretch.seconds)
        drawn = [
            stretches[index] for index in np.random.default_rng(0).permutation(len(stretches))[:FIRST_FILES]
        ]
        store = self._store()
        seen = {}
        numbers = 0
        for stretch in dict.fromkeys([*by_length[:1], *by_length[-1:], *drawn]):
            seen[stretch] = stretch.location.read(store)
            numbers += seen[stretch].values.size
            if numbers > FIRST_NUMBERS and len(seen) >= FEWEST_FILES:
                break
        return seen

    def __getstate__(self) -> dict[str, object]:
        """A worker has another working folder. Reports keep the paths as they were given."""
        paths = {"path": self.path, "names": self.names}
        return vars(self) | {name: Path(path).expanduser().absolute() for name, path in paths.items() if path}

    def _store(self) -> Store:
        root, names = Path(self.path).expanduser(), self.names and Path(self.names).expanduser()
        if not root.exists():
            raise InputError(f"path={self.path} is not a folder, nor a file. Name one.")
        if names and not names.exists():
            raise InputError(f"names={self.names} is not a file. Name the list of recordings.")
        return Store(root, names, self.key, self.layer, self.columns, self.fill)

    def _could_be_frames(self, seen: Seen) -> bool:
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

    def _all_frames(self, seen: Seen, owners: dict[Stretch, Recording]) -> dict[Stretch, Frames]:
        """Refuses the first few faults together."""
        frames = {}
        faults = []
        for stretch, stored in seen.items():
            try:
                frames[stretch] = self._frames(stretch, stored, owners[stretch].rate)
            except InputError as fault:
                faults.append(str(fault))
        if len(faults) > MOST_LISTED:
            faults[MOST_LISTED:] = ["There are more."]
        if faults:
            raise InputError("\n".join(faults))
        return frames

    def _read(self, recording: Recording, stacks: Stacks) -> Frames:
        store = self._store()
        # The second search only refuses, with the same words as before the run.
        stretches = find_stretches(store, recording) or list(find_all_stretches(store, [recording]))
        parts = {
            stretch: self._frames(stretch, self._stored(stretch, store, stacks), recording.rate)
            for stretch in stretches
        }
        if stretches[0].is_all_of(recording):
            frames = parts[stretches[0]]
            return without_filler(frames, recording) if self.padded else frames
        # The run sees only the joined frames, so the utterances are judged here.
        extents = [frames.extent(stretch.seconds) for stretch, frames in parts.items()]
        self.frame_gate().check(extents, [str(stretch.location) for stretch in stretches])
        unpadded = [parts[each].without_padding(each.seconds) for each in stretches]
        return joined(stretches, unpadded, are_vectors=self.frames == "one")

    def _stored(self, stretch: Stretch, store: Store, stacks: Stacks) -> Stored:
        stored = stacks.get((stretch.location, self.key)) or stretch.location.read(store)
        if stored.values.ndim > 2 and not stored.is_one_layer:
            stacks[stretch.location, self.key] = stored
        return self._chosen(stored, stretch)

    def _chosen(self, stored: Stored, stretch: Stretch) -> Stored:
        """The layer that is wanted, without a header."""
        values = guesses.without_batches(stored.values)
        if self.layer is not None and not stored.is_one_layer:
            count = values.shape[self.layer_axis or 0] if values.ndim == 3 else 0
            if self.layer >= count:
                held = f"the layers 0 to {count - 1}" if count else f"one array of shape {values.shape}"
                raise InputError(f"{stretch.location} has no layer {self.layer}: it holds {held}.")
            values = np.moveaxis(values, self.layer_axis or 0, 0)[self.layer]
        if values.dtype.kind not in "fiub" or values.ndim not in (1, 2) or not values.size:
            way_out = "Store numbers as frames × dimensions."
            if values.ndim == 3:
                way_out += " If it holds several layers, choose one or many, as in :layer=1 or :layer=0..2."
            raise InputError(f"{stretch.location} holds {values.dtype} of shape {values.shape}. {way_out}")
        return stored._replace(values=values[1:] if self.header and stored.may_have_header else values)

    def _frames(self, stretch: Stretch, stored: Stored, rate: int) -> Frames:
        """The checked frames of one stretch, with times from its start. `rate` is that of its samples."""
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
        unit, times = str(self.time_unit or stored.time_unit or "s"), None
        try:
            if stored.clock and unit != "frames":
                values, times = with_centres(values, stored.clock, per_second(unit, rate))
        except ValueError:
            raise InputError(
                f"The times in {stretch.location} are not {len(values)} increasing numbers. Store one for "
                "each frame, and add :frames=columns if those are the array's columns."
            ) from None
        if times is None:
            return Frames.at_hop(values, self._hop(stored), self.offset)
        return Frames(values, times if self.offset is None else times - times[0] + self.offset)

    def _hop(self, stored: Stored) -> float:
        return self.hop or stored.hop or stored.usual_hop

    def _checked_values(self, values: Array, stretch: Stretch) -> Array:
        if self.fill is not None and values.dtype.kind == "f":
            values = np.where(np.isfinite(values), values, self.fill)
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
            raise InputError(f"{stretch.location} has NaN or infinity in frame {frame}. {FILLING}")
        return values


def _refuse_mixed_columns(seen: Seen) -> None:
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
