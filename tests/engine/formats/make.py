"""Writes today's format's files, which every later release must open: `python -m tests.engine.formats.make`.

It writes only files that are absent. Until a format is released, delete its files and run this after each
change of layout. The files of a released format are never made again.
"""

import contextlib
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import featqual
from featqual.record.hdf5 import save
from featqual.record.results import FORMAT_VERSION
from tests.report.runs import write_tones
from tests.transcripts.made import manifest

SMALL = {"top": 3, "per_class": 8, "out": False}


def experiments():
    yield (
        "run",
        featqual.run(
            features="mfcc:order=8..9,plp+pitch", metrics="q3,n3,abx", classifiers="hmm,dtw,knn", **SMALL
        ),
    )
    yield (
        "conditions",
        featqual.run(
            features="plp,mfcc",
            metrics="none",
            classifiers="hmm,dtw",
            conditions="clean,telephone+noise:snr=5",
            snr="0",
            **SMALL,
        ),
    )
    yield (
        "units",
        featqual.run(
            features="mfcc:kmeans=8,plp", metrics="q3,n3,pnmi,purity,bitrate", classifiers="hmm,dtw", **SMALL
        ),
    )
    yield "keywords", featqual.run(features="mfcc,plp", unknown="*", by="misses", **SMALL)
    yield "study", featqual.study(features="plp,mfcc", **SMALL)
    yield "cabral", featqual.study(paper="cabral", **SMALL)
    yield "tune", tuned()
    yield "aligned", aligned()


def tuned():
    """On tones, since the demo has too few speakers."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        corpus = write_tones("tones", speakers=10)
        found = featqual.tune(features="mfcc:order=4..12:c0=true|false", trials=4, out=False, **corpus)
    return moved(found, "/tones")


def aligned():
    """From transcripts, of which one is left out."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        corpus = manifest(lambda number, each: each.text if number else "1")
        return moved(featqual.run(corpus, "mfcc,plp", "none", "hmm", **SMALL), "/speech")


def moved(found, folder):
    """With the temporary folder's name kept out of the file."""
    recordings = {name: replace(file, path=f"{folder}/{name}") for name, file in found.recordings.items()}
    command, options = found.provenance.command, found.provenance.options
    command, options = command.replace(options["corpus"], folder), options | {"corpus": folder}
    provenance = replace(found.provenance, command=command, options=options)
    return replace(found, recordings=recordings, provenance=provenance)


if __name__ == "__main__":
    with contextlib.chdir(Path(__file__).parent):
        for kind, experiment in experiments():
            path = Path(f"v{FORMAT_VERSION}-{kind}.h5")
            if path.exists():
                continue
            document = save(replace(experiment, path=path), force=False).to_dict(pairs=True, classes=True)
            path.with_suffix(".json").write_text(json.dumps(document) + "\n")
