"""What `featqual tune` searched, and the line to take away."""

import shlex

from featqual.components.wording import counted
from featqual.record import Record
from featqual.report.blocks import Block, Column, Paragraph, Table, Verbatim
from featqual.report.numbers import number_column


def search_blocks(record: Record) -> list[Block]:
    if (tune := record.tune) is None:
        return []
    trials, searched = counted(len(tune.trials), "trial"), counted(len(tune.search_speakers), "speaker")
    confirmed = counted(len(tune.confirm_speakers), "speaker")
    caveat = f"Every error here is that of {confirmed} whom the search never heard."
    blocks: list[Block] = [Paragraph(f"{trials} on {searched} picked {tune.best}. {caveat}")]
    if options := sorted(tune.importance, key=lambda name: -tune.importance[name]):
        shares = number_column(["importance, %"], map(tune.importance.__getitem__, options), percent=True)
        note = "Each option's share of the variation among the trials' scores."
        blocks.append(Table("Which options mattered", [Column(["option"], options)], [shares], note))
    return blocks


def paste_line(record: Record) -> list[Block]:
    if record.tune is None:
        return []
    return [Verbatim("To use the search's pick", f"--features {shlex.quote(record.tune.best)}")]
