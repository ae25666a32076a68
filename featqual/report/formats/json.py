"""Strict JSON."""

import json
import secrets
from collections.abc import Iterator, Sequence
from itertools import chain

from featqual.record.results import Record
from featqual.report.comparison import differences, same_instances
from featqual.report.detail import Detail
from featqual.report.document import document
from featqual.report.drilldown import hardest_pairs
from featqual.report.numbers import in_batches
from featqual.statistics.values import Result

INDENT = "\n" + 8 * " "


def render(records: Sequence[Record], detail: Detail) -> Iterator[str]:
    """Class pairs may be millions, so a marker holds their place until they are written, one to a line."""
    documents = [document(each, **vars(detail) | {"pairs": False}) for each in records]
    marker, pairs = secrets.token_hex(), []
    for record, own in zip(records, documents, strict=True) if detail.pairs else ():
        for result, shown in zip(record.results, own["results"], strict=True):
            shown["pairs"] = marker
            pairs.append(_pairs(result, record.corpus.classes))
    content = documents[0]
    if len(documents) > 1:
        content = {
            "experiments": documents,
            "same_instances": same_instances(records),
            "differences": differences(records),
        }
    texts = json.dumps(content, indent=2, allow_nan=False).split(f'"{marker}"')
    return (
        piece for text, after in zip(texts, [*pairs, ["\n"]], strict=True) for piece in chain([text], after)
    )


def _pairs(result: Result, classes: list[str]) -> Iterator[str]:
    labels, (first, second) = list(map(json.dumps, classes)), hardest_pairs(result).T
    for place, batch in enumerate(in_batches(first, second, result.pairs[first, second], undefined="null")):
        lines = (
            f'{INDENT}{{"classes": [{labels[a]}, {labels[b]}], "value": {value}}}' for a, b, value in batch
        )
        yield ("," if place else "[") + ",".join(lines)
    yield "]"
