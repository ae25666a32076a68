"""`featqual align`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from featqual.cli.flags import with_flags
from featqual.components.options import Given
from featqual.components.wording import counted, listed
from featqual.corpus.options import SAMPLE_OPTIONS, CorpusOptions
from featqual.procedures.options import WorkOptions

MOST_EXAMPLES = 20


@with_flags(CorpusOptions, WorkOptions, without=SAMPLE_OPTIONS, align="letters")
def align(
    given: Given,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write in.")],
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")] = False,
) -> None:
    """Align transcripts, and write TextGrids for --annotations or for Praat.

    It needs no dictionary and no trained model. The tiers are words, and letters or phones.
    """
    from featqual.procedures import alignment
    from featqual.report.blocks import Block, Facts, Paragraph
    from featqual.report.formats.table import print_blocks

    written = alignment.align(given, out, force=force, cache=not no_cache)
    blocks: list[Block] = [
        Paragraph(
            f"Aligned the {written.units} of {counted(written.utterances, 'utterance')}, and wrote "
            f"{counted(len(written.paths), 'TextGrid')} below {out}. Their boundaries are model-labelled."
        )
    ]
    ids_by_reason = defaultdict(list)
    for dropped in written.dropped:
        ids_by_reason[dropped.reason].append(dropped.id)
    if ids_by_reason:
        blocks.append(
            Facts("Left out", [(why, listed(ids, MOST_EXAMPLES)) for why, ids in ids_by_reason.items()])
        )
    print_blocks([*blocks, *map(Paragraph, written.notes)])
