"""Mean and variance normalisation over a recording, a speaker or the corpus."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from featqual.cache.spool import SpooledSequences
from featqual.components.arrays import Array, Sequences
from featqual.components.cmvn import pooled
from featqual.components.frontend import FrontEnd
from featqual.components.table import Table


def standardise(
    sequences: SpooledSequences,
    rows: Table,
    front_end: FrontEnd,
    moments: Mapping[str, list[Array]],
    sample: Table,
) -> None:
    """Apply `cmvn` to sequences whose recordings and speakers are in `rows`.

    `moments` are those of each recording's pieces. A scope pools the recordings of the `sample`, so that
    figures do not depend on what else was extracted; a speaker who is not in it pools their own.
    """
    spoken_in = _recordings_by_speaker(rows) | _recordings_by_speaker(sample)
    scopes = {part.processing.cmvn for part in front_end.parts}
    recordings, speakers = (
        rows.text(name).texts() if name in scopes else [""] * len(rows) for name in ("recording", "speaker")
    )

    @cache
    def statistics(scope: str, name: str) -> Array:
        members = {"recording": [name], "speaker": spoken_in.get(name, [])}.get(scope)
        pieces = (each for member in members or sample.text("recording").counts() for each in moments[member])
        return pooled(np.array(list(pieces)))

    def of_scope(recording: str, speaker: str, scope: str) -> Array:
        return statistics(scope, {"recording": recording, "speaker": speaker}.get(scope, ""))

    affine = cache(lambda recording, speaker: front_end.affine(partial(of_scope, recording, speaker)))

    def apply(indices: Array, batch: Sequences) -> Sequences:
        for row, values in zip(indices.tolist(), batch, strict=True):
            shift, scale = affine(recordings[row], speakers[row])
            values[:] = (values - shift) * scale
        return batch

    sequences.rewrite(apply)


def _recordings_by_speaker(table: Table) -> dict[str, list[str]]:
    found = defaultdict(list)
    for speaker, recording in dict.fromkeys(
        zip(*(table.text(n).texts() for n in ("speaker", "recording")), strict=True)
    ):
        found[speaker].append(recording)
    return dict(found)
