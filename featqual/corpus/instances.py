"""From a corpus's settings to its usable instances: those that it labels, or those that alignment finds."""

import numpy as np

from featqual.corpus.find import Settings
from featqual.corpus.read import (
    TIMED_COLUMNS,
    Corpus,
    finish,
    keep_chosen,
    open_corpus,
    settle_times,
    where_filters,
)
from featqual.corpus.read.filters import passing
from featqual.corpus.read.labels import choose_labels
from featqual.corpus.read.padding import unpad_filtered_durations
from featqual.corpus.read.tiers import choose_tier, names_aligned_tier
from featqual.corpus.transcripts.aligner import Aligner
from featqual.corpus.transcripts.choice import choose_speller, has_sentences
from featqual.corpus.transcripts.stage import align_corpus, is_on_aligned, leave_out_rare_classes
from featqual.execution.workers import Workers


def read_corpus(
    settings: Settings,
    workers: Workers,
    *,
    least: int = 2,
    needs_audio: bool = True,
    aligner: Aligner | None = None,
    sets: int = 1,
) -> Corpus:
    """The corpus that the settings describe, with its instances ordered by recording and time.

    Classes with fewer than `least` instances are left out. Transcripts are aligned, as far as `sets` samples
    need; with no `aligner`, their symbols have no known durations.
    """
    filters = where_filters(settings)
    corpus = open_corpus(settings, needs_audio)
    # Filtering comes as early as it can, so that audio which is not wanted need not be there.
    if speller := choose_speller(corpus):
        late = [where for where in filters if is_on_aligned(where) or where.column.lower() in TIMED_COLUMNS]
        keep_chosen(corpus, [where for where in filters if where not in late])
        align_corpus(corpus, speller, aligner, workers, sets)
        choose_labels(corpus)
    else:
        if names_aligned_tier(corpus):
            choose_tier(corpus)  # which refuses it
        corpus.has_sentences = has_sentences(corpus.table.text("label"))
        late = [where for where in filters if where.column.lower() in TIMED_COLUMNS]
        choose_labels(corpus)
        keep_chosen(corpus, [where for where in filters if where not in late])
    settle_times(corpus, workers)
    unpad_filtered_durations(corpus, workers)
    corpus.keep(passing(corpus, late), "filtered out")
    if speller:
        leave_out_rare_classes(corpus)
    if speller and not aligner:
        corpus.update(duration=np.full(len(corpus.table), np.inf))
    finish(corpus, least)
    return corpus
