"""Stage 6, file: the record of all that a run found, and its saving."""

from collections.abc import Mapping

import numpy as np

from featqual.cache.keys import digest
from featqual.components.arrays import Array
from featqual.components.fit import Fit
from featqual.corpus.sample import Sample
from featqual.procedures.conclusions import Conclusions
from featqual.procedures.default_cmvn import cmvn_cautions, cmvn_notes
from featqual.procedures.fitted import keep_front_end
from featqual.procedures.notes import (
    design_cautions,
    frame_notes,
    front_end_cautions,
    front_end_notes,
    gap_notes,
)
from featqual.procedures.profile import shown_instances
from featqual.procedures.provenance import describe_provenance
from featqual.procedures.request import Request
from featqual.procedures.scores import Scores
from featqual.procedures.setup import Setup
from featqual.record.audio_files import audio_files
from featqual.record.hdf5 import save
from featqual.record.results import CorpusInfo, Instances, Record, View
from featqual.statistics.values import Result


def make_record(
    conclusions: Conclusions,
    results: list[Result],
    scores: Scores,
    neighbour_margins: Array,
    fits: Mapping[str, Fit],
    setup: Setup,
    request: Request,
) -> Record:
    """Gather what the stages found, with the cautions and notes that every report shows."""
    sample, design = setup.sample, setup.design
    front_ends = setup.plan.front_ends
    cautions = [*sample.cautions, *design_cautions(scores.cells, design)]
    notes = [
        *cautions,
        *conclusions.disagreements,
        *frame_notes(scores.cells, scores.profiles, conclusions.verdicts),
        *sample.notes,
        *front_end_notes(setup.plan, sample.rate),
        *cmvn_notes(front_ends.values(), sample),
        *gap_notes(scores.cells, results, design),
        *scores.objections,
    ]
    points = np.array([profile.points for profile in scores.profiles.values()])
    return Record(
        path=request.destination(sample.name),
        corpus=_corpus_info(setup),
        instances=Instances(sample.instances, design.codes.fold, design.codes.group),
        results=results,
        verdicts=conclusions.verdicts,
        agreement=conclusions.agreement,
        view=View(list(scores.profiles), shown_instances(design.size, design.seed), points),
        provenance=describe_provenance(request, setup),
        neighbour_margins=neighbour_margins,
        notes=notes,
        cautions=[
            *cautions,
            *front_end_cautions(setup.plan, sample.rate),
            *cmvn_cautions(front_ends.values(), sample),
        ],
        recordings=audio_files(sample.recordings),
        front_ends={
            label: keep_front_end(named.component, fits.get(label, Fit()), request.registry)
            for label, named in front_ends.items()
        },
    )


def save_record(record: Record, request: Request) -> Record:
    """Write the record's file, if it is to have one. Returns it with the path that was used."""
    if record.path is None:
        return record
    # --force replaces only a file that the user named.
    return save(record, force=request.output.force and request.output.out is not None)


def _corpus_info(setup: Setup) -> CorpusInfo:
    sample, design = setup.sample, setup.design
    return CorpusInfo(
        name=sample.name,
        synthetic=sample.synthetic,
        rate=sample.rate,
        classes=design.classes,
        speakers=sample.instances.text("speaker").known()[0],
        available=sample.available,
        dropped=sample.dropped,
        left_out=sample.left_out,
        speaker_source=sample.speaker_source,
        tier=sample.tier,
        split=design.split,
        folds=design.fold_count,
        units=design.jackknife,
        digest=_sample_digest(sample),
        as_published=sample.as_published,
        aligned=sample.aligned,
        unknown=sample.unknown,
        keywords=[design.classes[label] for label in design.detection.keywords],
        speaker_is_label=sample.speaker_is_label,
    )


def _sample_digest(sample: Sample) -> str:
    """`CorpusInfo.digest`. Stored experiments are compared by it, so what it hashes must not change."""
    table = sample.instances
    labels = table.text("label").texts()
    if not sample.recordings:
        return digest(labels)
    audio = [sample.digests.get(name, "") for name in table.text("recording").texts()]
    starts = table.numbers("start").tolist()
    ends = table.numbers("end").tolist()
    return digest(sample.rate, list(zip(audio, starts, ends, labels, strict=True)))
