"""Goes once the study calls `correlations`."""

from types import SimpleNamespace

from featqual.scoring import normalising


class Normalising(normalising.Normalising):
    def scopes(self, *arguments):  # type: ignore[no-untyped-def]
        return (SimpleNamespace(tests=tiler) for tiler, _ in self.frames(*arguments))
