"""Strict JSON."""

import json
from collections.abc import Sequence

from featqual.record import Record
from featqual.report.comparison import differences, same_instances
from featqual.report.detail import Detail
from featqual.report.document import document


def render(records: Sequence[Record], detail: Detail) -> str:
    documents = [document(each, **vars(detail)) for each in records]
    content = documents[0]
    if len(documents) > 1:
        content = {
            "experiments": documents,
            "same_instances": same_instances(records),
            "differences": differences(records),
        }
    return json.dumps(content, indent=2, allow_nan=False) + "\n"
