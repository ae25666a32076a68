"""Mean and variance normalisation over a recording or a speaker, which fits nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np

from featqual.cache.spool import SpooledSequences
from featqual.components.arrays import Array, Sequences
from featqual.components.cmvn import combine_moments, standardised
from featqual.components.features import Cmvn
from featqual.components.frontend import FrontEnd
from featqual.components.table import Table
from featqual.corpus.sample import Sample


def standardise(
    sequences: SpooledSequences,
    rows: Table,
    front_end: FrontEnd,
    moments: Mapping[str, list[Array]],
    sample: Sample,
) -> None:
    """Apply `cmvn=recording` and `cmvn=speaker`, in place, to sequences whose owners are in `rows`.

    `moments` are those of each recording's pieces. A speaker pools their recordings in the `sample`, so that
    figures do not depend on what else was extracted; one who is not in it pools their own. Recordings
    of unknown words alone count only for each other.
    """
    if not front_end.cmvn & {"recording", "speaker"}:
        return
    recordings_of = _recordings_by_speaker(rows) | _recordings_by_speaker(sample.instances)
    trained_of = recordings_of | _recordings_by_speaker(sample.of_classes)
    only_unknown = sample.recordings.keys() - sample.of_classes.text("recording").counts()
    is_only_unknown = rows.text("recording").among(only_unknown).tolist()
    # A column that no part uses is left blank, so that its rows share one shift and scale.
    blank = [""] * len(rows)
    recordings = rows.text("recording").texts() if "recording" in front_end.cmvn else blank
    speakers = rows.text("speaker").texts() if "speaker" in front_end.cmvn else blank

    @cache
    def of_speaker(speaker: str, with_unknown: bool) -> Array:
        return pooled(moments, recordings_of[speaker] if with_unknown else trained_of[speaker])

    @cache
    def shift_and_scale(recording: str, speaker: str, with_unknown: bool) -> Array:
        statistics: dict[Cmvn, Array] = {}
        if recording:
            statistics["recording"] = pooled(moments, [recording])
        if speaker:
            statistics["speaker"] = of_speaker(speaker, with_unknown)
        return front_end.shift_and_scale(statistics)

    def apply(indices: Array, batch: Sequences) -> Sequences:
        for row, values in zip(indices.tolist(), batch, strict=True):
            values[:] = standardised(
                values, shift_and_scale(recordings[row], speakers[row], is_only_unknown[row])
            )
        return batch

    sequences.rewrite(apply)


def pooled(moments: Mapping[str, list[Array]], recordings: Iterable[str]) -> Array:
    """The combined moments of all the pieces of these recordings."""
    return combine_moments(np.array([piece for name in recordings for piece in moments[name]]))


def _recordings_by_speaker(table: Table) -> dict[str, list[str]]:
    pairs = zip(table.text("speaker").texts(), table.text("recording").texts(), strict=True)
    recordings = defaultdict(list)
    for speaker, recording in dict.fromkeys(pairs):
        recordings[speaker].append(recording)
    return dict(recordings)
