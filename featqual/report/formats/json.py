"""Strict JSON."""

import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from featqual.report.comparison import differing_settings, same_classes, same_instances
from featqual.report.document import document_without_pairs, pairs_as_json
from featqual.report.report import Report


def render(reports: Sequence[Report]) -> Iterator[str]:
    """The document of one experiment, or of the comparison of several, in pieces of text."""
    # Class pairs may be millions. A marker that no label equals holds each list's place until it is written.
    marker = secrets.token_hex()
    pair_lists = []
    documents = []
    for report in reports:
        document = document_without_pairs(report)
        documents.append(document)
        if report.detail.pairs:
            for result, item in zip(report.record.results, document["results"], strict=True):
                item["pairs"] = marker
                pair_lists.append(pairs_as_json(result, report.classes))

    content = documents[0]
    if len(reports) > 1:
        content = {
            "experiments": documents,
            "same_instances": same_instances(reports),
            "same_classes": same_classes(reports),
            "differences": differing_settings(reports),
        }
    text = json.dumps(content, indent=2, allow_nan=False) + "\n"
    opening, *texts_after = text.split(f'"{marker}"')
    pieces: list[Iterable[str]] = [[opening]]
    for pair_list, text_after in zip(pair_lists, texts_after, strict=True):
        pieces += [pair_list, [text_after]]
    return chain.from_iterable(pieces)
