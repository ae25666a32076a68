"""Mean and variance normalisation over a recording, a speaker or the corpus."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from featqual.cache.spool import SpooledSequences
from featqual.components.arrays import Array, Sequences
from featqual.components.cmvn import combine_moments
from featqual.components.frontend import FrontEnd
from featqual.components.table import Table


def standardise(
    sequences: SpooledSequences,
    rows: Table,
    front_end: FrontEnd,
    moments: Mapping[str, list[Array]],
    sample: Table,
) -> None:
    """Apply `cmvn`, in place, to sequences whose recordings and speakers are in `rows`.

    `moments` are those of each recording's pieces. A scope pools the recordings of the `sample`, so that
    figures do not depend on what else was extracted; a speaker who is not in it pools their own.
    """
    recordings_of = _recordings_by_speaker(rows) | _recordings_by_speaker(sample)
    # A column that no scope uses is left blank, so that its rows share one shift and scale.
    scopes = {part.processing.cmvn for part in front_end.parts}
    blank = [""] * len(rows)
    recordings = rows.text("recording").texts() if "recording" in scopes else blank
    speakers = rows.text("speaker").texts() if "speaker" in scopes else blank

    @cache
    def statistics(scope: str, name: str) -> Array:
        members: Iterable[str]
        if scope == "recording":
            members = [name]
        elif scope == "speaker":
            members = recordings_of[name]
        else:
            members = sample.text("recording").counts()
        return combine_moments(np.array([piece for member in members for piece in moments[member]]))

    @cache
    def shift_and_scale(recording: str, speaker: str) -> Array:
        names = {"recording": recording, "speaker": speaker, "corpus": ""}
        return front_end.shift_and_scale(lambda scope: statistics(scope, names[scope]))

    def apply(indices: Array, batch: Sequences) -> Sequences:
        for row, values in zip(indices.tolist(), batch, strict=True):
            shift, scale = shift_and_scale(recordings[row], speakers[row])
            values[:] = (values - shift) * scale
        return batch

    sequences.rewrite(apply)


def _recordings_by_speaker(table: Table) -> dict[str, list[str]]:
    pairs = zip(table.text("speaker").texts(), table.text("recording").texts(), strict=True)
    recordings = defaultdict(list)
    for speaker, recording in dict.fromkeys(pairs):
        recordings[speaker].append(recording)
    return dict(recordings)
