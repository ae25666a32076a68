"""Every way in. Each stores a `Corpus` in a folder as its users would, and returns the experiment on it.

All compare the same two front ends, in the order of `FRONT_ENDS`.
"""

import numpy as np
import pandas as pd

import featqual
from tests.corpus.helpers import textgrid, write
from tests.support import write_audio

FRONT_ENDS = ("mfcc:order=6", "lfcc:order=2:low=4500")
"""The second hears only what lies above the vowels' formants."""
HOP, OFFSET = 0.01, 0.0125


def _save_audio(corpus, folder, stem=lambda clip, row: f"audio/{row}"):
    """Returns the table of the files, with the names that a manifest has."""
    rows = []
    for row, clip in enumerate(corpus.clips):
        path = folder / f"{stem(clip, row)}{clip.suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_audio(path, clip.samples, clip.rate, clip.subtype)
        rows.append(
            {"path": str(path), "label": clip.label, "speaker": clip.speaker, "session": clip.session}
        )
    return pd.DataFrame(rows)


def _run(corpus, features=FRONT_ENDS, kmeans=None, **options):
    if kmeans:
        features = [
            f"{name}:kmeans={kmeans}" if isinstance(name, str) else featqual.FrontEnd.of(name, kmeans=kmeans)
            for name in features
        ]
    return featqual.run(corpus, features, out=False, progress=False, **options)


def folder(corpus, root, **options):
    _save_audio(corpus, root, lambda clip, row: f"{clip.label}/{clip.speaker}_{clip.session}_{row}")
    return _run(root, pattern="{label}/{speaker}_{session}_{row}", **options)


def table(corpus, root, **options):
    files = _save_audio(corpus, root)
    files["path"] = files["path"].str.removeprefix(f"{root}/")
    files.to_csv(root / "table.csv", index=False)
    return _run(root / "table.csv", **options)


def data_frame(corpus, root, **options):
    return _run(_save_audio(corpus, root), **options)


def textgrids(corpus, root, **options):
    files = _save_audio(corpus, root, lambda clip, row: f"{clip.speaker}/{clip.session}_{row}")
    for path, clip in zip(files["path"], corpus.clips, strict=True):
        words = {"words": [(clip.start, clip.end, str(clip.label))]}
        textgrid(path.replace(clip.suffix, ".TextGrid"), words, end=len(clip.samples) / clip.rate)
    return _run(root, pattern="{session}_*", **options)


def kaldi(corpus, root, **options):
    files = _save_audio(corpus, root, lambda clip, row: f"audio/{clip.session}_{row}")
    for name, column in {"wav.scp": "path", "text": "label", "utt2spk": "speaker"}.items():
        write(root / "data" / name, "".join(f"{row} {value}\n" for row, value in enumerate(files[column])))
    return _run(root / "data", pattern="{session}_*", **options)


def wrap(corpus, root, **options):
    def wrapped(notation):
        system = featqual.create("features", notation)

        def frames(audio):
            return corpus.changed_array(system.extract(audio, 16_000).values)

        return featqual.wrap(frames, hop=HOP, rate=16_000, offset=OFFSET, name=notation)

    return _run(_save_audio(corpus, root), list(map(wrapped, FRONT_ENDS)), **options)


def _extracted(files, root):
    """For each front end, each file's frames and their times, as `featqual extract` writes them."""
    for number, notation in enumerate(FRONT_ENDS):
        out = root / f"extracted{number}"
        featqual.extract(files, features=notation, out=out, progress=False, jobs=1)
        yield [dict(np.load(out / f"{row}.npz")) for row in range(len(files))]


def precomputed(corpus, root, **options):
    """Bare arrays, whose frames cover the files' padding too, as another program's would."""
    files = _save_audio(corpus, root)
    features = []
    for number, stored in enumerate(_extracted(files, root)):
        (root / f"stored{number}").mkdir()
        for row, (clip, frames) in enumerate(zip(corpus.clips, stored, strict=True)):
            silent = round((frames["times"][0] - OFFSET) / HOP), round(clip.tail / HOP)
            values = np.pad(frames["values"], (silent, (0, 0)), mode="edge")
            np.save(root / f"stored{number}" / f"{row}.npy", corpus.changed_array(values))
        features.append(f"precomputed:path={root}/stored{number}:hop={HOP}:offset={OFFSET}")
    return _run(files, features, **options)


def score(corpus, root, **options):
    files = _save_audio(corpus, root)
    features = {
        notation: [corpus.changed_array(frames["values"]) for frames in stored]
        for notation, stored in zip(FRONT_ENDS, _extracted(files, root), strict=True)
    }
    return featqual.score(features, files["label"], files["speaker"], metadata=files[["session"]], **options)


OF_AUDIO = [folder, table, textgrids, kaldi, data_frame]
OF_ARRAYS = [wrap, precomputed, score]
ALL = [*OF_AUDIO, *OF_ARRAYS]
