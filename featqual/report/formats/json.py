"""Strict JSON."""

import json
from collections.abc import Sequence

from featqual.record.results import Record
from featqual.report.blocks import Detail
from featqual.report.comparison import differences, same_instances
from featqual.report.document import document


def render(experiments: Sequence[Record], detail: Detail) -> str:
    documents = [document(each, pairs=detail.pairs, classes=detail.classes) for each in experiments]
    content = documents[0]
    if len(documents) > 1:
        content = {
            "experiments": documents,
            "same_instances": same_instances(experiments),
            "differences": differences(experiments),
        }
    return json.dumps(content, indent=2, allow_nan=False) + "\n"
