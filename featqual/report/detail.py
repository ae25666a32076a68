"""What a report adds when asked."""

from dataclasses import dataclass
from typing import Self

from featqual.components.errors import InputError, suggest
from featqual.components.options import Flag, Given, describe_options, option, validate_options


@dataclass(frozen=True)
class Detail:
    """The flags of `featqual report` that add tables and figures."""

    help_section = "What to add"

    details: bool = option(
        False, "Add the other errors, the hardest pairs, agreement, and the options in force.", Flag()
    )
    pairs: bool = option(False, "Add the value of each class pair.", Flag())
    classes: bool = option(False, "Add accuracy per class, and confusion.", Flag())
    per: tuple[str, ...] = option(
        (), "Add each classifier's error for each value of this column.", Flag("COLUMN")
    )
    versus: str | None = option(None, "Add each row's paired difference from this one.", Flag("NAME"))
    gap: float | None = option(
        None,
        "The gap that --versus counts speakers for: 0.01 is one point of error.",
        Flag("X", "a tenth of NAME's error"),
        minimum=1e-9,
    )
    suspects: int | None = option(
        None, "List the N instances most likely to be mislabelled.", Flag("N"), minimum=1
    )
    clips: bool = option(False, "Put the suspects' audio in the HTML page.", Flag())

    def __post_init__(self) -> None:
        if self.gap is not None and self.versus is None:
            raise InputError("--gap needs a row to compare with. Add --versus NAME.")
        if self.clips and not self.suspects:
            raise InputError("--clips plays the suspects. Add --suspects 20, say.")

    @classmethod
    def of(cls, given: Given) -> Self:
        """From the user's flags or keywords, which it checks."""
        known = describe_options(cls)
        for name in given:
            if name not in known:
                raise InputError(f"A report has no option '{name}'. {suggest(name, known)}")
        return cls(**validate_options(cls, given))

    def check_format(self, format: str) -> None:
        """Refuse a format that cannot show this detail."""
        if self.clips and format != "html":
            raise InputError("Only the HTML page can play --clips. Add --out page.html.")
