"""`corpus show` on 100,000 files and on a million segments, and the corpus stage beside plain code."""

import importlib.util
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import DATA, Cost, Row, measure, race, show
from featqual.corpus.draw import draw
from featqual.corpus.find import find_corpus
from featqual.execution.workers import threads
from featqual.registry import Registry

LIMIT_SECONDS = 20.0
LIMIT_MEGABYTES = 1000
SEGMENTS_PER_FILE = 100
# What someone with lhotse would run to learn a corpus's size.
LHOTSE_FILES = "import lhotse, sys; print(len(lhotse.RecordingSet.from_dir(sys.argv[1], '*.wav')))"
LHOTSE_KALDI = "import lhotse.kaldi, sys; print(len(lhotse.kaldi.load_kaldi_data_dir(sys.argv[1], 1000)[1]))"


def corpus_show(corpus: Path, instances: int, *options: str) -> Cost:
    cost = measure("-m", "featqual", "corpus", "show", corpus, *options, "--format", "json")
    if (found := json.loads(cost.output)["instances"]) != instances:
        raise RuntimeError(f"{corpus} gave {found} instances, not {instances}")
    return cost


def write_audio(folder: Path, names: list[str], seconds: float) -> None:
    """Most are hard links, which are read like any file but take far less time to make."""
    for parent in {(folder / name).parent for name in names}:
        parent.mkdir(parents=True)
    for number, name in enumerate(names):
        if number % 100:
            (folder / name).hardlink_to(folder / names[number - 1])
        else:
            noise = np.random.default_rng(number).uniform(-0.5, 0.5, round(1000 * seconds))
            soundfile.write(folder / name, noise, 1000)


def files(folder: Path, count: int) -> Cost:
    write_audio(folder, [f"w{n % 35}/s{n // 350}_{n}.wav" for n in range(count)], 0.03)
    return corpus_show(folder, count, "--pattern", "{label}/{speaker}_{take}.wav")


def segments(count: int) -> Iterator[tuple[str, str, str, str, str]]:
    """Recording, speaker, label, start and end."""
    for n in range(count):
        file, place = divmod(n, SEGMENTS_PER_FILE)
        yield (
            f"r{file}",
            f"s{file // 50}",
            f"p{n * 7 % 41}",
            f"{place * 0.03:.2f}",
            f"{place * 0.03 + 0.03:.2f}",
        )


def manifest(folder: Path, count: int) -> Cost:
    write_audio(folder, [f"audio/r{n}.wav" for n in range(count // SEGMENTS_PER_FILE)], 3)
    with (folder / "all.csv").open("w") as file:
        file.write("path,speaker,label,start,end\n")
        file.writelines("audio/{}.wav,{},{},{},{}\n".format(*row) for row in segments(count))
    return corpus_show(folder / "all.csv", count)


def kaldi(folder: Path, count: int) -> Cost:
    """The segments of `manifest`, which has written their audio."""
    (data := folder / "kaldi").mkdir()
    for name, form in {
        "segments": "{0}-{3} {0} {3} {4}\n",
        "text": "{0}-{3} {2}\n",
        "utt2spk": "{0}-{3} {1}\n",
    }.items():
        with (data / name).open("w") as file:
            file.writelines(form.format(*row) for row in segments(count))
    (data / "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in folder.glob("audio/*.wav")))
    return corpus_show(data, count)


def joined(folder: Path, count: int) -> Cost:
    """The segments of `manifest`, with a table of speakers joined to them and three filters."""
    speakers = range(count // SEGMENTS_PER_FILE // 50)
    rows = (f"s{number},{'fm'[number % 2]},{20 + number % 50}\n" for number in speakers)
    (folder / "speakers.tsv").write_text("speaker,sex,age\n" + "".join(rows))
    labels = [label for _, _, label, _, _ in segments(count)]
    passing = sum(
        row // SEGMENTS_PER_FILE // 50 % 2 == 0
        and ((row + 1) % SEGMENTS_PER_FILE == 0 or labels[row + 1] not in ("p1", "p2"))
        for row in range(count)
    )
    filters = ("--where=sex=f", "--where=duration>=0.025", "--where=next!=p1,p2")
    return corpus_show(folder / "all.csv", passing, f"--metadata={folder / 'speakers.tsv'}", *filters)


def items(folder: Path, count: int) -> Cost:
    """A list of items as ZeroSpeech gives it, with no audio."""
    with (folder / "all.item").open("w") as file:
        file.write("#file onset offset #phone prev-phone next-phone speaker\n")
        file.writelines("no-{0} {3} {4} {2} p1 p2 {1}\n".format(*row) for row in segments(count))
    return corpus_show(folder / "all.item", count)


def scale_rows(folder: Path) -> Iterator[Row]:
    for make, count, noun, peer in (
        (files, 100_000, "audio files", (LHOTSE_FILES, "files/small")),
        (manifest, 1_000_000, "segments in a CSV", None),
        (joined, 1_000_000, "segments, a join and three filters", None),
        (items, 250_000, "items with no audio", None),
        (kaldi, 1_000_000, "segments in a Kaldi folder", (LHOTSE_KALDI, "segments/small/kaldi")),
    ):
        place = folder / ("files" if make is files else "segments")
        small, large = make(place / "small", count // 10), make(place / "large", count)
        step = f"corpus show, {count:,} {noun}"
        memory = f"{large.megabytes:.0f} MB" + (" is over the limit" * (large.megabytes > LIMIT_MEGABYTES))
        yield Row(step, "the limit", large.seconds, LIMIT_SECONDS, 1, f"all counted; {memory}")
        check = f"a tenth takes {small.megabytes:.0f} MB"
        yield Row(step, "ten times a tenth", large.seconds, 10 * small.seconds, 1, check)
        if peer and importlib.util.find_spec("lhotse"):
            theirs = measure("-c", peer[0], folder / peer[1])
            check = f"{'the same' if int(theirs.output) == count // 10 else 'another'} count"
            yield Row(
                f"corpus show, {count // 10:,} {noun}", "lhotse", small.seconds, theirs.seconds, None, check
            )


def stage_rows() -> Iterator[Row]:
    """The whole stage, checks and hashes included, beside only opening the same files."""
    from praatio.textgrid import openTextgrid

    registry = Registry()
    for name in ("fsdd", "arctic"):
        if not (DATA / name).exists():
            continue

        def plain(folder: Path = DATA / name) -> int:
            for path in folder.rglob("*.TextGrid"):
                openTextgrid(path, includeEmptyIntervals=False)
            return sum(len(soundfile.read(path)[0]) for path in folder.rglob("*.[wf][al][va]*"))

        def ours(name: str = name) -> int:
            with threads() as workers:
                (sample,) = draw(find_corpus({"corpus": name, "per_class": "all"}, registry), workers)
            return sum(len(recording.audio) for recording in sample.recordings.values())

        check = f"{'the same' if ours() == plain() else 'another'} number of samples"
        yield Row(
            f"read and check {name}", "a bare soundfile and praatio loop", *race(ours, plain), None, check
        )


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from scale_rows(Path(folder))
    yield from stage_rows()


if __name__ == "__main__":
    show(rows())
