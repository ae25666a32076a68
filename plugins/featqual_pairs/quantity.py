"""What a component asks of the shared kernel."""

from typing import NamedTuple


class Quantity(NamedTuple):
    """A measure's name, with dtw's options. Components that ask for the same share one computation."""

    name: str
    distance: str = "euclidean"
    band: str = "none"
    radius: float = 0.0
