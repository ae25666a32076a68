"""What is left out of a corpus, and why."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.corpus.sample import Dropped
from featqual.corpus.table import Table
from featqual.reading.audio import AudioError
from featqual.reading.files import below
from featqual.reading.source import NO_AUDIO

MOST_LISTED = 1000


@dataclass
class Ledger:
    folder: str
    """Recordings' ids are their paths below this."""
    dropped: list[Dropped] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    bad: dict[str, str] = field(default_factory=dict)
    """What is wrong with each corrupt or missing file."""
    notes: list[str] = field(default_factory=list)

    def name(self, path: str) -> str:
        return below(path, self.folder)

    def add(self, ids: Iterable[str], reason: str, detail: str = "") -> None:
        """List these as dropped. They are counted under the reason without its detail."""
        dropped = [Dropped(each, reason + detail) for each in ids]
        self.dropped += dropped
        self.left_out += {reason: len(dropped)}

    def drop(self, table: Table, mask: Array, reason: str, *, listed: bool = True) -> Table:
        """The table without the masked rows."""
        if not mask.any():
            return table
        if listed:
            self.add(self.instance_ids(table[mask]), reason)
        else:
            self.left_out[reason] += int(mask.sum())
        return table[~mask]

    def drop_files(self, table: Table, mask: Array, reason: str) -> Table:
        """Like `drop`, for a reason that holds for whole files, which are listed once each."""
        self.add(map(self.name, table.audio[mask].counts()), reason)
        return table[~mask] if mask.any() else table

    def instance_ids(self, table: Table) -> list[str]:
        """A recording's id, then its channel and the times unless the instance is all of it."""
        recordings = {path: self.name(path) for path in table.audio.counts()}
        rows = zip(
            table.audio.texts(), table.channel.tolist(), table.start.tolist(), table.end.tolist(), strict=True
        )
        return [
            recording_id(recordings[path], channel)
            + ("" if (start, end) == (0, math.inf) else f"@{start:.12g}-{end:.12g}")
            for path, channel, start, end in rows
        ]

    def add_bad(self, path: str, error: InputError) -> None:
        reason = error.reason if isinstance(error, AudioError) else f"cannot be decoded ({error})"
        self.bad[path] = reason
        self.add([self.name(path)], "bad audio file", f": it {reason}")

    def refuse_bad_files(self) -> None:
        if not self.bad:
            return
        lines = [f"  {self.name(path)} {reason}" for path, reason in sorted(self.bad.items())]
        if len(lines) > MOST_LISTED:
            lines[MOST_LISTED:] = [f"  and {len(lines) - MOST_LISTED:,} more"]
        moved = any(path.endswith(NO_AUDIO) or why == "is missing" for path, why in self.bad.items())
        raise InputError(
            f"{len(self.bad):,} audio file{'s' * (len(self.bad) > 1)} in {self.folder} cannot be used:\n"
            + "\n".join(lines)
            + f"\nRepair them, {'say where the audio is with --audio, ' * moved}"
            "or leave them out with --skip-bad."
        )


def recording_id(name: str, channel: int) -> str:
    """Each channel that annotations single out is a recording of its own: `call#2.wav`."""
    return f"#{channel}".join(posixpath.splitext(name)) if channel else name
