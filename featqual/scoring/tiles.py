"""Goes once the study calls `correlations`."""

import numpy as np

from featqual.scoring import sweep as new


def sweep(tiler, _, tallies, codes, pool):  # type: ignore[no-untyped-def]
    everyone = np.arange(len(codes.id))
    new.sweep(tallies, tiler, (everyone, everyone), codes)
