"""The experiment that users hold."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from featqual.record import Record
from featqual.report import Format, notebook_html, render
from featqual.report.document import document

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Experiment(Record):
    """What `run`, `study`, `tune`, `score` and `load` return. Printing it gives the report."""

    def report(self, format: Format = "table", **detail: Any) -> str:
        """The report as text. The keywords are the flags of `featqual report`, as in `versus="mfcc"`."""
        return render([self], format, **detail)

    def to_dict(self, **detail: Any) -> dict[str, Any]:
        """The JSON document. It takes the keywords of `report`."""
        return document(self, **detail)

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each result."""
        import pandas as pd

        return pd.DataFrame(self.to_dict()["results"])

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return notebook_html(self)
