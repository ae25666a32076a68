"""Strict JSON."""

import itertools
import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from featqual.record import Record
from featqual.report.comparison import differences, same_instances
from featqual.report.detail import Detail
from featqual.report.document import document, pair_records


def render(records: Sequence[Record], detail: Detail) -> Iterator[str]:
    documents = [_document(each, detail) for each in records]
    content = documents[0]
    if len(documents) > 1:
        content = {
            "experiments": documents,
            "same_instances": same_instances(records),
            "differences": differences(records),
        }
    encoder = json.JSONEncoder(indent=2, allow_nan=False, default=lambda make: make())
    return itertools.chain(encoder.iterencode(content), "\n")


def _document(record: Record, detail: Detail) -> dict[str, Any]:
    """Each result's class pairs, which may be millions, are listed only as they are written."""
    content = document(record, **vars(detail) | {"pairs": False})
    if detail.pairs:
        for shown, result in zip(content["results"], record.results, strict=True):
            shown["pairs"] = partial(pair_records, result, record.corpus.classes)
    return content
