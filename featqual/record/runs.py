"""The folder that holds experiments by default."""

import re
from datetime import datetime
from pathlib import Path

from featqual.components.errors import InputError

RUNS = Path("featqual-runs")


def default_path(corpus: str) -> Path:
    """A name for a new experiment. Saving numbers it if it is taken."""
    name = re.sub(r"[^\w-]+", "-", Path(corpus).name)[:40].strip("-") or "corpus"
    return RUNS / f"{datetime.now():%Y%m%d-%H%M%S}-{name}.h5"


def newest_run() -> Path:
    """The experiment that was written last in the default folder."""
    runs = [path for path in RUNS.glob("[!.]*.h5") if path.is_file()]
    if not runs:
        raise InputError(f"There is no experiment in ./{RUNS}. Name a file, or make one with `featqual run`.")
    return max(runs, key=lambda path: (path.stat().st_mtime_ns, path.name))
