"""Components and instances for the tests of this folder."""

import pickle
from functools import cache

import numpy as np

import featqual

QS = ["q1", "q2", "q3", "q4", "q5"]
EVERY = [
    "dtw",
    "dtw:band=sakoe",
    "dtw:band=sakoe:radius=0.3",
    "dtw:band=itakura",
    "dtw:distance=angular",
    "dtw:distance=angular:band=itakura",
    *QS,
]


@cache
def create(spelling):
    return featqual.create("classifier" if spelling.startswith(("d", "k")) else "metric", spelling)


def walks(lengths, width, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(length, width)).cumsum(axis=0) for length in lengths]


def tile(spellings, rows, columns, wanted=None):
    """The components' matrices, asked for together as a run asks."""
    components = [create(spelling) for spelling in spellings]
    rows, columns = featqual.Sequences.pack(rows), featqual.Sequences.pack(columns)
    kernel = components[0].kernel(components, featqual.PairKernel.origin_of(rows.values))
    wanted = wanted or [np.ones((len(rows), len(columns)), bool)] * len(components)
    return kernel.tile(kernel.prepare(rows), kernel.prepare(columns), wanted)


def trial_of(sequences, labels, speakers, groups=None, members=None, items=None, **columns):
    labels, speakers = np.array(labels), np.array(speakers)
    groups = speakers if groups is None else np.array(groups)
    return featqual.Trial(
        tests=featqual.Sequences.pack(sequences),
        references=None,
        members=np.arange(len(labels)) if members is None else members,
        labels=labels,
        speakers=speakers,
        items=np.full(len(labels), -1) if items is None else items,
        folds=speakers,
        units=groups,
        class_count=labels.max() + 1,
        unit_count=groups.max() + 1,
        executor=Pickling(),
        instances=featqual.Table({"label": labels, **columns}),
    )


class Pickling:
    """An executor that sends everything through pickle, as a cluster does."""

    def map(self, function, tasks, *, total, description):
        for task in tasks:
            yield pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(task)))
