"""Where one recording's features are, and the refusal of a file that cannot be read."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from featqual import InputError, shortened
from featqual_external.precomputed.stored import Store, Stored


@dataclass(frozen=True)
class Location:
    """Where the features of one recording or utterance are stored."""

    file: Path
    member: str
    """Its name in a file that holds several, or else empty."""
    load: Callable[[Store], Stored] = field(compare=False)
    place: object = None
    """What tells it from another of that name in the file."""

    def __str__(self) -> str:
        return f"{self.file}:{shortened(self.member)}" if self.member else str(self.file)

    def read(self, store: Store) -> Stored:
        """The features, as the store's options choose them."""
        with reading(self.file):
            return self.load(store)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turns a failure in the block into an `InputError` that names the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library raises its own
        # The libraries' own messages advise unpickling.
        reason = str(error).rstrip(".")
        if isinstance(error, pickle.UnpicklingError) or "pickle" in reason or "objects" in reason:
            reason = "it is damaged, or needs unpickling, which can run code"
        raise InputError(
            f"Cannot read {file}: {shortened(reason, 160)}. Save plain arrays of numbers instead."
        ) from error
