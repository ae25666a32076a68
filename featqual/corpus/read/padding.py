"""Takes padding off the durations that a filter compares, so that it sees the length that is scored."""

import numpy as np

from featqual.components.errors import InputError
from featqual.corpus.check.scan import scan_track
from featqual.corpus.check.track import Track, tracks_of
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.filters import Filter
from featqual.corpus.read.timing import TOLERANCE
from featqual.execution.workers import Workers


def unpad_filtered_durations(corpus: Corpus, workers: Workers) -> None:
    """If a filter names `duration`, decode the recordings in which an instance reaches an edge."""
    settings, table = corpus.settings, corpus.table
    texts = {"--where": settings.where, "--train": settings.train, "--test": settings.test}
    filtered = {Filter.parse(option, text).column.lower() for option in texts for text in texts[option]}
    if "duration" not in filtered or not corpus.has_audio or settings.corpus_reader.as_published:
        return
    start, end = table.numbers("start"), corpus.ends
    rows = np.flatnonzero((start < TOLERANCE) | (end > table.numbers("file_duration") - TOLERANCE))
    recording = table.text("recording")[rows]
    tracks = tracks_of(table[rows[recording.firsts()]], settings.decoder)
    spans = np.array(list(workers.map(_sounding, tracks, total=len(tracks), description="Padding")))
    first, last = spans.reshape(-1, 2)[recording.known()[1]].T
    duration = table.numbers("duration").copy()
    duration[rows] = (np.minimum(end[rows], last) - np.maximum(start[rows], first)).clip(min=0).round(7)
    corpus.update(duration=duration)


def _sounding(track: Track) -> tuple[float, float]:
    """The seconds at which a recording starts and ends without its padding."""
    try:
        track = scan_track(track, cut_padding=True)[0].track
    except InputError:  # the check of the sample reports it
        return 0.0, np.inf
    return track.first / track.file_rate, track.last / track.file_rate
