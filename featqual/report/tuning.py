"""What `featqual tune` searched, and the line to take away."""

import shlex

from featqual.components.wording import counted
from featqual.record import Record
from featqual.report.blocks import Block, Column, Paragraph, Table, Verbatim
from featqual.report.numbers import number_column


def search_blocks(record: Record) -> list[Block]:
    if (tune := record.tune) is None:
        return []
    searched, confirmed = (
        counted(len(each), "speaker") for each in (tune.search_speakers, tune.confirm_speakers)
    )
    blocks: list[Block] = [
        Paragraph(
            f"{counted(len(tune.trials), 'trial')} on {searched} picked {tune.best}. "
            f"Every error here is that of {confirmed} whom the search never heard."
        )
    ]
    if options := sorted(tune.importance, key=lambda name: -tune.importance[name]):
        shares = number_column(["importance, %"], map(tune.importance.__getitem__, options), percent=True)
        note = "Each option's share of the variation among the trials' scores."
        blocks.append(Table("Which options mattered", [Column(["option"], options)], [shares], note))
    return blocks


def paste_line(record: Record) -> list[Block]:
    if record.tune is None:
        return []
    return [Verbatim("To use the search's pick", f"--features {shlex.quote(record.tune.best)}")]
