"""Trains on some utterances and aligns any, on the workers and through the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from featqual.alignment.misfits import misfits, texts_fit
from featqual.alignment.model import Model
from featqual.alignment.training import train
from featqual.cache.entries import Cache
from featqual.cache.keys import Key, combine, digest
from featqual.components.arrays import Array, batch_slices
from featqual.components.errors import InputError
from featqual.components.features import FeatureSystem
from featqual.corpus.check.band import SPEECH_RATE
from featqual.corpus.check.track import tracks_of
from featqual.corpus.transcripts.marks import Marks
from featqual.corpus.transcripts.script import HOP, Script
from featqual.corpus.transcripts.selection import require_enough
from featqual.corpus.transcripts.tasks import Clip, Heard, align_heard, errors_by_path, hear, hear_and_align
from featqual.execution.workers import Workers
from featqual.registry.sources import file_digest

PARTS = 16
"""The training utterances are dealt into so many. Each part is aligned by the model of the others."""
BATCH_SECONDS = 120
"""About how much audio one task decodes."""
MISFIT = "its text does not fit its audio"


@dataclass(frozen=True)
class Aligner:
    """The front end that the aligner hears through, and where its work is kept."""

    front_end: FeatureSystem
    """Its first column must be the energy, and its hop `HOP`."""
    cache: Cache
    key: Key
    """Of the front end and featqual's code; None if nothing is to be cached."""

    def align(self, script: Script, trained: Array, others: Array, workers: Workers) -> Marks:
        """The marks of these two sets of rows. Those that cannot be aligned, or do not fit, are left out."""
        job = _Job(self, script, workers)
        model, marks, key = job.train(np.sort(trained))
        is_heard = np.isfinite(marks.excess)
        if not texts_fit(marks.gain[is_heard]):
            raise InputError(
                f"The transcripts of {script.corpus.settings.name} do not fit the audio: most fit it hardly "
                "better than they do backwards. Check that each text belongs to its recording, and that any "
                "times are right."
            )
        marks = Marks.joined([marks, *job.stream(model, np.sort(others), key)])
        script.corpus.refuse_bad_files()
        is_reference = np.isin(marks.rows, trained) & np.isfinite(marks.excess)
        is_misfit = misfits(marks.gain, marks.excess, marks.sizes, is_reference) & (marks.faults == "")
        faults = np.where(is_misfit, MISFIT, marks.faults)
        for fault in sorted(set(faults.tolist()) - {""}):
            script.leave_out(marks.rows[faults == fault], fault)
        return marks.keeping(faults == "")


class _Job:
    """One corpus's alignment."""

    def __init__(self, aligner: Aligner, script: Script, workers: Workers) -> None:
        self.aligner = aligner
        self.script = script
        self.workers = workers
        lowest = min(int(script.table.numbers("file_rate").min()), SPEECH_RATE)
        self.rate = lowest - lowest % round(1 / HOP)  # so that a hop is a whole number of samples
        self._file_digest = cache(lambda path: file_digest(Path(path)))

    def train(self, rows: Array) -> tuple[Model, Marks, Key]:
        """The model of these rows, their own marks, and the key that both are cached under."""
        script, aligner = self.script, self.aligner
        key = self._key(combine(aligner.key, digest(script.spellings, self.rate)), rows)
        if stored := aligner.cache.get(key):
            return Model(*map(stored.pop, Model._fields)), Marks(**stored).renumbered(rows), key

        hear_all = partial(hear, aligner.front_end)
        batches = self._batches(rows)
        answers = self.workers.map(
            hear_all, map(self._clips, batches), total=len(batches), description="Decoding"
        )
        heard = list(chain.from_iterable(answers))
        script.corpus.add_bad_files(errors_by_path(heard))
        script.corpus.refuse_bad_files()
        usable = [each for each in heard if not each.fault]
        require_enough(script, script.table.numbers("duration")[[each.row for each in usable]].sum() / 60)
        parts = [usable[first::PARTS] for first in range(min(PARTS, len(usable)))]
        utterances = [[each.utterance for each in part] for part in parts]
        model, held_out = train(utterances, script.vocabulary, self.workers)

        tasks = list(zip(held_out, parts, strict=True))
        if faulty := [each for each in heard if each.fault]:
            tasks.append((model, faulty))
        align_part = partial(_align_part, script.vocabulary.state_of_context)
        marks = Marks.joined(list(self.workers.stream(align_part, tasks)))
        if not script.corpus.bad_files:
            aligner.cache.put(key, {**model._asdict(), **vars(marks)})
        return model, marks, key

    def stream(self, model: Model, rows: Array, model_key: Key) -> Iterator[Marks]:
        """The marks of rows that were not trained on, a batch at a time, so that no audio is held."""
        entries, missing = self.aligner.cache, []
        for batch in self._batches(rows):
            key = self._key(model_key, batch)
            if stored := entries.get(key):
                yield Marks(**stored).renumbered(batch)
            else:
                missing.append((batch, key))
        if not missing:
            return
        work = partial(hear_and_align, self.aligner.front_end, model, self.script.vocabulary.state_of_context)
        clips = (self._clips(batch) for batch, _ in missing)
        answers = self.workers.map(work, clips, total=len(missing), description="Aligning")
        for (marks, errors), (_, key) in zip(answers, missing, strict=True):
            self.script.corpus.add_bad_files(errors)
            if not self.script.corpus.bad_files:
                entries.put(key, vars(marks))
            yield marks

    def _batches(self, rows: Array) -> list[Array]:
        durations = self.script.table.numbers("duration")[rows]
        return [rows[batch] for batch in batch_slices(durations, BATCH_SECONDS)]

    def _clips(self, rows: Array) -> list[Clip]:
        script, table = self.script, self.script.table[rows]
        tracks = tracks_of(table, script.corpus.settings.decoder, self.rate)
        spans = zip(table.numbers("start").tolist(), table.numbers("end").tolist(), strict=True)
        return [
            Clip(row, track, *span, script.vocabulary.chain(script.words_of(row)))
            for row, track, span in zip(rows.tolist(), tracks, spans, strict=True)
        ]

    def _key(self, base: Key, rows: Array) -> Key:
        """Covers these utterances' files, times and words."""
        if base is None or not self.script.corpus.settings.decoder.decodes_files():
            return None
        table = self.script.table[rows]
        files = list(map(self._file_digest, table.text("audio").texts()))
        places = map(table.numbers, ("start", "end", "channel"))
        return digest(base, files, list(map(self.script.words_of, rows.tolist())), *places)


def _align_part(state_of_context: Array, task: tuple[Model, Sequence[Heard]]) -> Marks:
    model, heard = task
    return align_heard(model, state_of_context, heard)
