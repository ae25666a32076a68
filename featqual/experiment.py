"""The experiment that users hold."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featqual.record import Record
from featqual.report import Format, notebook_html, render
from featqual.report.document import document

if TYPE_CHECKING:
    import pandas as pd

    from featqual.procedures.fitted import FittedFrontEnd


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

    def front_end(self, name: str, *, plugins: str | Path | Iterable[str | Path] = ()) -> "FittedFrontEnd":
        """The front end of the row whose `features` is `name`, with what the run fitted of it.

        Args:
            plugins: The plugin files that a loaded experiment's front end came from. None is loaded unasked.
        """
        from featqual.procedures.fitted import front_end_of

        return front_end_of(self, name, [plugins] if isinstance(plugins, str | Path) else plugins)

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return notebook_html(self)
