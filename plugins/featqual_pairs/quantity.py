"""What a component asks of the shared kernel."""

from typing import NamedTuple


class Quantity(NamedTuple):
    """Components that ask for the same get one answer."""

    name: str
    distance: str = "euclidean"
    band: str = "none"
    radius: float = 0.0
