"""Sets each annotation's own span against its audio's, and shifts, refuses or passes it."""

from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Table
from featqual.components.wording import counted
from featqual.corpus.check.track import tracks_of
from featqual.corpus.read.corpus import Corpus
from featqual.reading import CLIPPED
from featqual.reading.audio import SLACK
from featqual.reading.clocks import EDGE, FAR, FEWEST_FILES, PER_SECOND, Ends, find_misfit, spans_of

ROUNDING = 0.011
"""Seconds by which a span may differ from the length of the audio that was cut out with it."""
MOST_HEARD = 3
"""So many recordings are looked into, to tell whether they were padded."""
DITHER = 2.0**-13


def note_spans(corpus: Corpus) -> None:
    """Remember each file's span, while its pauses are still among the rows."""
    table = corpus.table
    times = table.numbers("start"), table.numbers("end")
    corpus.spans = spans_of(table.text("audio"), table.text("label"), *times)


def check_clocks(corpus: Corpus) -> None:
    """Fill `corpus.shifts`, and refuse annotations that were made for audio of another length."""
    settings = corpus.settings
    if corpus.spans is None or not corpus.has_audio or settings.corpus_reader.as_published:
        return
    files = corpus.table[corpus.table.text("audio").firsts()]
    spans = corpus.spans[files.text("audio").codes]
    is_timed = spans.numbers("count") > 0
    _refuse_milliseconds(replace(corpus, table=files[is_timed]), spans.numbers("last")[is_timed])
    is_judged = is_timed & ~files.text(CLIPPED).where(bool)
    files = files[is_judged]
    spans = spans[is_judged].with_columns(name=files.text("audio").renamed(corpus.name))
    of_files = replace(corpus, table=files)
    rate, seconds = of_files.units_per_second(files.numbers("file_rate")), files.numbers("file_duration")
    if settings.time_shift is None:
        _shift_cut_outs(corpus, files, spans, rate)

    ends = Ends.of(spans, seconds, rate, of_files.time_shifts())
    if misfit := find_misfit(ends, in_samples=of_files.time_unit == "samples"):
        if _are_padded(corpus, files, misfit.ends):
            return
        if settings.time_unit is None and settings.time_shift is None:
            raise InputError(f"{misfit.problem} {misfit.advice}")
        corpus.cautions.append(misfit.problem)
        return
    all_stop_halfway = len(ends) > 1 and ends.dense.all() and (ends.last < 0.55 * ends.seconds).all()
    far = ends[(ends.gaps < -FAR) | ((ends.closed | all_stop_halfway) & (ends.gaps > FAR))]
    if len(far) and not _are_padded(corpus, files, far):
        corpus.cautions.append(
            f"{len(far):,} of {len(ends):,} annotations do not end with their audio: {far.example()}. If the "
            "audio was since cut or resampled, or the frame shift was wrong, the labels miss their sounds."
        )


def _shift_cut_outs(corpus: Corpus, files: Table, spans: Table, rate: Array) -> None:
    """An annotation that is just as long as its audio, with no gaps, starts where the audio does."""
    first, last = spans.numbers("first") / rate, spans.numbers("last") / rate
    is_as_long = np.abs(last - first - files.numbers("file_duration")) < np.minimum(
        ROUNDING, np.abs(first) / 4
    )
    is_shifted = is_as_long & (spans.numbers("labelled") / rate > 0.98 * (last - first))
    if is_shifted.any():
        paths = files.text("audio")[is_shifted].texts()
        corpus.shifts |= dict(zip(paths, (-first[is_shifted]).tolist(), strict=True))
        corpus.notes.append(
            f"The times of {counted(len(paths), 'annotation')} count from their own start (Praat's xmin), "
            "since each is just as long as its audio."
        )


def _refuse_milliseconds(of_files: Corpus, last: Array) -> None:
    """Milliseconds that are read as samples still lie in their recordings, but all at the very start."""
    if of_files.settings.time_unit or of_files.time_unit != "samples":
        return
    seconds = of_files.table.numbers("file_duration")
    if len(last) >= FEWEST_FILES and (last / PER_SECOND["ms"] <= seconds + SLACK).all():
        raise InputError(
            f"Read as samples, the times of {of_files.settings.name} all lie at the very start of their "
            "recordings, and they would fit as milliseconds too. Give --time-unit ms or --time-unit samples."
        )


def _are_padded(corpus: Corpus, files: Table, ends: Ends) -> bool:
    """Whether digital silence follows the end of these annotations."""
    if (ends.gaps < 0).any():
        return False
    ends = ends[np.arange(min(len(ends), MOST_HEARD))]
    names = files.text("audio").renamed(corpus.name).texts()
    rows = np.array([names.index(name) for name in ends.name.texts()])
    for track, last in zip(tracks_of(files[rows], corpus.settings.decoder), ends.last, strict=True):
        first = round((last + EDGE) * track.file_rate)
        try:
            samples = track.read(first, first + track.file_rate)
        except InputError:  # the check of the sample reports it
            continue
        if len(samples) and np.ptp(samples) > DITHER:
            return False
    return True
