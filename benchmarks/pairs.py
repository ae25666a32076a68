"""dtw and q1 to q5 beside dtaidistance's C and problexity, on one thread."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import featqual
from benchmarks.timing import Row, race, show
from featqual.corpus.draw import draw
from featqual.corpus.find import find_corpus
from featqual.execution.workers import threads
from featqual.registry import Registry

DTW = featqual.create("classifier", "dtw")
QS = [featqual.create("metric", f"q{number}") for number in range(1, 6)]


class Speech(NamedTuple):
    sequences: list[np.ndarray]
    labels: np.ndarray
    speakers: np.ndarray


@cache
def speech(corpus: str, features: str = "mfcc", **options) -> Speech:
    """The frames of a sample's instances, with their classes and speakers as codes."""
    with threads(1) as workers:
        (sample,) = draw(find_corpus(dict(corpus=corpus, **options), Registry()), workers)
    system, table = featqual.create("features", features), sample.instances
    frames = {name: system.extract(each.audio, sample.rate) for name, each in sample.recordings.items()}
    sequences = []
    for name, start, end in zip(
        table.text("recording").texts(), *map(table.numbers, ("start", "end")), strict=True
    ):
        times = frames[name].times + sample.recordings[name].start
        sequences.append(frames[name].values[(start <= times) & (times <= end)])
    return Speech(sequences, table.text("label").known()[1], table.text("speaker").known()[1])


def walks(count: int, shortest: int, longest: int, width: int) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    lengths = rng.integers(shortest, longest + 1, count)
    return [rng.normal(size=(length, width)).cumsum(axis=0).astype(np.float32) for length in lengths]


def dtaidistance(sequences):
    """Its distance matrix, as a function of nothing. Both sides take each unordered pair once."""
    from dtaidistance import dtw_ndim

    doubles = [sequence.astype(float) for sequence in sequences]
    return partial(dtw_ndim.distance_matrix_fast, doubles, parallel=False, compact=True)


def versus_dtaidistance(step: str, sequences, target: float | None, q3_target: float | None = None):
    ours, q3 = (partial(component.pairwise, sequences, sequences) for component in (DTW, QS[2]))
    theirs = dtaidistance(sequences)
    r = np.corrcoef(ours()[np.triu_indices(len(sequences), 1)], theirs())[0, 1]
    check = f"the same cells, but it sums squares and does not divide by the path (r = {r:.2f})"
    if q3_target is None:
        yield Row(f"dtw, {step}", "dtaidistance", *race(ours, theirs, repeats=2), target, check)
        return
    q3()
    dtw_time, q3_time, their_time = race(ours, q3, theirs)
    yield Row(f"dtw, {step}", "dtaidistance", dtw_time, their_time, target, check)
    yield Row(f"q3, {step}", "dtaidistance", q3_time, their_time, q3_target, "another measure")
    yield Row(f"q3, {step}", "our dtw", q3_time, dtw_time, 1.3, "another measure")


def together(components, sequences) -> list[np.ndarray]:
    """One tile of every instance against every other, as a run would ask for it."""
    kernel = DTW.kernel(components, sequences[0][0].astype(float))
    block = kernel.prepare(featqual.Sequences.pack(sequences))
    return kernel.tile(block, block, [np.ones((len(sequences),) * 2, bool)] * len(components))


def problexity_seconds(sequences) -> float:
    """Its time for one pair of instances."""
    from problexity import f3, n1, n2, t1

    pairs = np.random.default_rng(0).permutation(len(sequences))[:200].reshape(-1, 2)

    def theirs():
        for a, b in pairs:
            points = np.vstack([sequences[a], sequences[b]])
            sides = np.repeat([0, 1], [len(sequences[a]), len(sequences[b])])
            for measure in (f3, n1, n2, t1):
                measure(points, sides)

    return race(theirs)[0] / len(pairs)


def versus_problexity(step: str, sequences) -> Row:
    ours = partial(together, QS, sequences)
    ours()
    times = race(ours)[0] / len(sequences) ** 2, problexity_seconds(sequences)
    check = "per pair; its F3, N1, N2 and T1 are variants of q1, q2, q3 and q5, and it has no q4"
    return Row(f"q1 to q5, {step}", "problexity", *times, 300, check)


def shared_work(step: str, name: str, components, sequences) -> Row:
    joint = partial(together, components, sequences)

    def apart():
        return [together([component], sequences)[0] for component in components]

    same = np.array_equal(joint(), apart(), equal_nan=True)
    return Row(f"{name}, {step}", "each alone", *race(joint, apart), None, "equal" if same else "DIFFERENT")


def rows() -> Iterator[Row]:
    words, phones = speech("fsdd").sequences, speech("arctic", top=14).sequences
    with threadpool_limits(1):
        yield from versus_dtaidistance("words (fsdd)", words, 20, 4)
        yield from versus_dtaidistance("phones (arctic)", phones, 16, 3)
        yield from versus_dtaidistance("768 dimensions, 2 to 30 frames", walks(200, 2, 30, 768), 8)
        for count, shortest, longest, width in [
            (2000, 2, 2, 12),
            (200, 2, 200, 12),
            (10, 1000, 1000, 12),
            (16, 1000, 1000, 12),
            (10, 2, 1000, 12),
            (10, 100, 100, 12),
            (100, 5, 10, 12),
            (10, 2, 2, 12),
            (1000, 2, 20, 39),
            (24, 2, 1000, 39),
            (500, 2, 2, 768),
            (10, 200, 200, 768),
        ]:
            frames = f"{shortest} to {longest}" if shortest < longest else longest
            step = f"{count} instances of {frames} frames × {width}"
            yield from versus_dtaidistance(step, walks(count, shortest, longest, width), 8)
        for step, sequences in [("words (fsdd)", words), ("phones (arctic)", phones)]:
            yield versus_problexity(step, sequences)
            yield shared_work(step, "dtw and q3", [DTW, QS[2]], sequences)
            yield shared_work(step, "dtw and q1 to q5", [DTW, *QS], sequences)


if __name__ == "__main__":
    show(rows())
