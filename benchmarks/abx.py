"""abx beside fastabx, each as a process on one thread, from the same `.item` file and features.

fastabx needs Python 3.12 and torch, so it runs in the interpreter that FASTABX_PYTHON names:
`python3.12 -m venv .venv-fastabx && .venv-fastabx/bin/pip install fastabx==0.10.*`.
`python -m benchmarks.abx 1` makes the made-up corpus as large as ZeroSpeech's dev-clean, not a tenth.
That takes 7 GB of disk, and fastabx about 30 GB of memory.
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from praatio import textgrid

import featqual
from benchmarks.timing import DATA, Cost, Row, measure, show

HEADER = "#file onset offset #phone prev-phone next-phone speaker\n"
SILENCE = {"", "sil", "sp", "spn"}
FASTABX = """
import sys
import numpy as np, torch
from fastabx import zerospeech_abx

folder, frequency, speaker, context, subsampled = sys.argv[1:]
torch.set_num_threads(1)
print(zerospeech_abx(
    f"{folder}/phones.item", f"{folder}/features", speaker=speaker, context=context, frequency=frequency,
    max_size_group=10 if subsampled else None, max_x_across=5 if subsampled else None,
    feature_maker=lambda path: torch.from_numpy(np.load(path)), extension=".npy", progress=False,
))
"""


def alignments(corpus: str) -> Iterator[tuple[Path, list]]:
    for path in sorted((DATA / corpus).glob("*/*.TextGrid")):
        yield path, textgrid.openTextgrid(str(path), includeEmptyIntervals=True).getTier("phones").entries


def triphones(name: str, speaker: str, phones: list) -> Iterator[str]:
    """Lines of a `.item` file, from (start, end, label)."""
    for (start, _, before), (_, _, phone), (_, end, after) in zip(
        phones, phones[1:], phones[2:], strict=False
    ):
        if not SILENCE & {before.lower(), phone.lower(), after.lower()}:
            yield f"{name} {start:.4f} {end:.4f} {phone} {before} {after} {speaker}\n"


def write_real(folder: Path, corpus: str) -> int:
    """A corpus's triphones and MFCCs, which is 100 frames a second."""
    (folder / "features").mkdir(parents=True)
    mfcc, lines = featqual.create("features", "mfcc"), [HEADER]
    for path, phones in alignments(corpus):
        name = f"{path.parent.name}_{path.stem}"
        frames = mfcc.extract(*soundfile.read(path.with_suffix(".flac"))).values
        np.save(folder / "features" / name, np.pad(frames, ((1, 3), (0, 0)), "edge").astype(np.float32))
        lines += triphones(name, path.parent.name, phones)
    (folder / "phones.item").write_text("".join(lines))
    return 100


def write_made_up(folder: Path, share: float, speakers: int = 40) -> int:
    """`share` of 250,000 triphones, and 768 dimensions at 50 frames a second.

    Phones follow one another as in arctic, with its durations, so contexts are as uneven as real ones.
    """
    (folder / "features").mkdir(parents=True)
    rng, lines = np.random.default_rng(0), [HEADER]
    real = [
        phone for _, phones in alignments("arctic") for phone in phones if phone.label.lower() not in SILENCE
    ]
    names, codes = np.unique([phone.label for phone in real], return_inverse=True)
    durations = np.array([phone.end - phone.start for phone in real])
    following = [np.flatnonzero(codes[:-1] == code) + 1 for code in range(len(names))]
    sounds, voices, noise = (
        rng.standard_normal((count, 768), np.float32) for count in (len(names), 40, 9973)
    )
    for number in range(round(2700 * share)):
        picks = [rng.integers(len(real))]
        while len(picks) < 95:
            picks.append(rng.choice(following[codes[picks[-1]]]))
        ends, name = durations[picks].cumsum() + 0.0025, f"utterance{number}"
        spoken = codes[picks][
            ends.searchsorted(np.arange(0.01, ends[-1] + 0.02, 0.02)).clip(max=len(picks) - 1)
        ]
        frames = (
            0.4 * sounds[spoken] + 0.3 * voices[number % speakers] + noise[rng.integers(0, 9973, len(spoken))]
        )
        np.save(folder / "features" / name, frames)
        phones = zip(ends - durations[picks], ends, names[codes[picks]], strict=True)
        lines += triphones(name, f"speaker{number % speakers}", list(phones))
    (folder / "phones.item").write_text("".join(lines))
    return 50


def ours(folder: Path, frequency: int, speaker: str, context: str) -> tuple[float, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        cost = measure(
            *("-m", "featqual", "run", "--corpus", folder / "phones.item", "--jobs", 1, "--format", "json"),
            *("--features", f"precomputed:path={folder / 'features'}:hop=1/{frequency}"),
            *("--metric", f"abx:speaker={speaker}:context={context}", "--out", Path(scratch, "run.h5")),
            FEATQUAL_CACHE=scratch,
        )
    return json.loads(cost.output)["results"][0]["value"], cost


def fastabx(
    folder: Path, frequency: int, speaker: str, context: str, subsampled: bool = False
) -> tuple[float, Cost]:
    arguments = "-c", FASTABX, folder, frequency, speaker, context, subsampled or ""
    cost = measure(
        *arguments, python=os.environ["FASTABX_PYTHON"], OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1"
    )
    return float(cost.output), cost


def compared(step: str, target: float | None, *task) -> Row:
    (value, cost), (their_value, their_cost) = ours(*task), fastabx(*task)
    check = (
        f"{value:.7f} against {their_value:.7f}; {cost.megabytes:,.0f} MB against {their_cost.megabytes:,.0f}"
    )
    step = f"abx:speaker={task[2]}:context={task[3]}, {step} (process)"
    return Row(step, "fastabx", cost.seconds, their_cost.seconds, target, check)


def rows(share: float = 0.1) -> Iterator[Row]:
    if "FASTABX_PYTHON" not in os.environ:
        print("abx is not timed: set FASTABX_PYTHON to a Python that has fastabx 0.10.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in ("arctic", "an4"):
            task = Path(scratch, corpus), write_real(Path(scratch, corpus), corpus)
            ours(*task, "within", "within")  # compiles
            for speaker in ("across", "within"):
                yield compared(f"{corpus}'s triphones", None, *task, speaker, "within")
    # Within speakers, fewer speakers make a smaller corpus of the same kind of work.
    for speaker, speakers in [("across", 40), ("within", max(round(40 * share), 2))]:
        with tempfile.TemporaryDirectory() as scratch:
            task = Path(scratch), write_made_up(Path(scratch), share, speakers)
            step = f"{share:.0%} of dev-clean's size, {speakers} speakers"
            yield compared(step, 10 if share == 1 else None, *task, speaker, "within")


if __name__ == "__main__":
    show(rows(*map(float, sys.argv[1:])))
