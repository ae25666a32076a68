"""Viterbi training from a flat start."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from featqual.alignment.model import Model
from featqual.alignment.search import Utterance
from featqual.alignment.vocabulary import CONTEXT, Vocabulary
from featqual.components.arrays import Array
from featqual.execution.workers import Workers

ROUNDS = [(80, False)] * 3 + [(40, False)] * 4 + [(20, True)] * 6
"""For each: by how many rows a path may move, and whether states depend on their neighbours."""

Part = Sequence[Utterance]


def train(parts: Sequence[Part], vocabulary: Vocabulary, workers: Workers) -> tuple[Model, list[Model]]:
    """The model of all the parts, and for each part that of the others. A part is one task."""
    estimate = partial(Model.estimate, state_of_context=vocabulary.state_of_context)
    products = np.array([sum(each.frames.T @ each.frames for each in part) for part in parts], float)
    starts = [[utterance.even_path() for utterance in part] for part in parts]
    paths = [[path for path, _ in part] for part in starts]
    contexts = [[context for _, context in part] for part in starts]

    with workers.display.bar("Training the aligner", len(ROUNDS)) as advance:
        for width, in_context in ROUNDS:
            model = estimate(_sums(parts, contexts, vocabulary), products.sum(axis=0), in_context=in_context)
            realigned = list(workers.stream(partial(_realign, model, width), zip(parts, paths, strict=True)))
            paths = [its_paths for its_paths, _ in realigned]
            contexts = [its_contexts for _, its_contexts in realigned]
            advance(1)

    sums, all_products = _sums(parts, contexts, vocabulary), products.sum(axis=0)
    held_out = [
        estimate(
            sums - _sums([part], [its_contexts], vocabulary), all_products - its_products, in_context=True
        )
        for part, its_contexts, its_products in zip(parts, contexts, products, strict=True)
    ]
    return estimate(sums, all_products, in_context=True), held_out


def _realign(model: Model, width: int, task: tuple[Part, list[Array]]) -> tuple[list[Array], list[Array]]:
    """Each utterance's new path, and the context of each of its frames."""
    part, guides = task
    paths = [each.best_path(model, guide, width)[0] for each, guide in zip(part, guides, strict=True)]
    return paths, [each.chain[path, CONTEXT] for each, path in zip(part, paths, strict=True)]


def _sums(parts: Sequence[Part], contexts: Sequence[Sequence[Array]], vocabulary: Vocabulary) -> Array:
    from featqual.alignment import loops

    sums = np.zeros((len(vocabulary.state_of_context), parts[0][0].frames.shape[1]))
    for part, its_contexts in zip(parts, contexts, strict=True):
        for utterance, context in zip(part, its_contexts, strict=True):
            loops.add_by_context(utterance.frames, context, sums)
    return sums
