"""From options to a checked sample."""

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.components.table import Table as InstanceTable
from featqual.components.wording import listed
from featqual.corpus.check.decoding import Listener
from featqual.corpus.inventory import Inventory, take_inventory
from featqual.corpus.sample import Sample
from featqual.corpus.sampling import deal, queues, take
from featqual.corpus.settings import Settings
from featqual.corpus.table import Table
from featqual.execution.pool import Pool
from featqual.registry import Registry


def draw(
    settings: Settings, registry: Registry, pool: Pool, *, sets: int = 1, split_by_speaker: bool = True
) -> list[Sample]:
    """Disjoint samples with the same classes, of up to `per_class` instances each."""
    least = 2 * sets
    inventory = take_inventory(settings, registry, pool, least=least)
    table, ledger = inventory.table, inventory.ledger
    _require_classes(inventory, table, 2, split_by_speaker)
    _refuse_long_instances(inventory)
    listener = Listener(inventory, _common_rate(inventory), pool)
    taken, duplicates = take(queues(table, inventory.settings.seed), sets * _quota(inventory), listener)
    usable = _account_for(listener, duplicates)
    for rows in taken:
        if len(rows) < least:
            ledger.add(ledger.instance_ids(table[rows]), f"its class has fewer than {least} instances")
            usable[rows] = False
    taken = [rows for rows in taken if len(rows) >= least]
    _require_classes(inventory, table[np.concatenate([np.empty(0, int), *taken])], 2, split_by_speaker)
    _refuse_bad_files(inventory)
    shares = zip(*(deal(table, rows, sets) for rows in taken), strict=True)
    return [_sample(listener, np.concatenate(share), int(usable.sum())) for share in shares]


def every_recording(settings: Settings, registry: Registry, pool: Pool) -> Sample:
    """All usable instances, however few their classes. Duplicates stay, since a run may need either."""
    inventory = take_inventory(settings, registry, pool, least=1)
    _require_classes(inventory, inventory.table, 1)
    listener = Listener(inventory, _common_rate(inventory), pool)
    taken, duplicates = take(queues(inventory.table, settings.seed), _quota(inventory), listener)
    usable = _account_for(listener, {})
    rows = np.concatenate([*taken, np.array(list(duplicates), int)])
    _require_classes(inventory, inventory.table[rows], 1)
    _refuse_bad_files(inventory)
    return _sample(listener, rows, int(usable.sum()))


def _quota(inventory: Inventory) -> int:
    per_class = inventory.settings.per_class
    return len(inventory.table) if per_class == "all" else per_class


def _refuse_bad_files(inventory: Inventory) -> None:
    if not inventory.settings.skip_bad:
        inventory.ledger.refuse_bad_files()


def _require_classes(inventory: Inventory, table: Table, fewest: int, by_speaker: bool = False) -> None:
    name, classes = inventory.settings.name, table.label.counts()
    if len(classes) < fewest:
        _refuse_bad_files(inventory)
        found = f"only one class, '{listed(classes)}'" if classes else "no usable instances"
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in inventory.ledger.left_out.items())
        narrowed = inventory.settings.classes or inventory.settings.top
        way_out = "Choose more with --classes or --top" if narrowed else "Check --pattern and --tier"
        raise InputError(
            f"{name} has {found}"
            + (", and a comparison needs two. " if classes else ". ")
            + (f"Left out: {reasons}. " if reasons else "")
            + f"{way_out}; `featqual corpus show` lists what is read."
        )
    if by_speaker and len(table.speaker.counts()) > 1 and table.label.kinds_of(table.speaker).max() == 1:
        _refuse_bad_files(inventory)
        raise InputError(
            f"Each class of {name} is spoken by its own speaker, so class and speaker cannot be told "
            "apart. Add speakers, check --pattern, or give --split instance to go on regardless."
        )


def _refuse_long_instances(inventory: Inventory) -> None:
    table, limit = inventory.table, inventory.settings.max_duration
    lengths = inventory.headers.ends(table) - table.start
    if count := int((lengths > limit).sum()):
        longest = inventory.ledger.instance_ids(table[lengths == lengths.max()])[0]
        others = f", as are {count - 1:,} more" if count > 1 else ""
        raise InputError(
            f"{longest} lasts {lengths.max():,.1f} s, which is over the limit of {limit:g} s{others}. An "
            "instance should be a phoneme or a word: label shorter stretches, or lift the limit with "
            f"--max-duration {np.ceil(lengths.max()):.0f}."
        )


def _common_rate(inventory: Inventory) -> int:
    rates = np.unique(inventory.headers.rate[inventory.table.audio.codes]).tolist()
    rate = inventory.settings.rate or int(rates[0])
    named = listed(f"{each} Hz" for each in rates)
    if len(rates) > 1:
        inventory.ledger.notes.append(f"Sample rates are mixed ({named}), so all audio is at {rate} Hz.")
    elif rate != rates[0]:
        inventory.ledger.notes.append(f"The audio was resampled from {named} to {rate} Hz.")
    if len(rates) > 1 and rate > rates[0]:
        inventory.ledger.notes.append(f"Above {rates[0]} Hz, classes may differ by their bandwidth alone.")
    return rate


def _account_for(listener: Listener, duplicates: dict[int, int]) -> Array:
    """List what decoding found, and give a mask of the rows that are not known to be unusable."""
    table, ledger = listener.inventory.table, listener.inventory.ledger
    ledger.add(ledger.instance_ids(table[np.array(sorted(listener.silent), int)]), "all-zero audio")
    copies, originals = (table[np.array(list(rows), int)] for rows in (duplicates, duplicates.values()))
    for copy, original in zip(ledger.instance_ids(copies), ledger.instance_ids(originals), strict=True):
        ledger.add([copy], "duplicate", f" of {original}")
    usable = ~table.audio.where(ledger.bad.__contains__)
    usable[[*listener.silent, *duplicates]] = False
    return usable


def _sample(listener: Listener, rows: Array, available: int) -> Sample:
    inventory, rows = listener.inventory, np.sort(rows)
    table, ledger, settings = inventory.table[rows], inventory.ledger, inventory.settings
    keys = listener.keys(rows)
    recordings = [listener.recordings[key] for key in keys]
    instances = InstanceTable(
        {
            "id": Column.of(ledger.instance_ids(table)),
            "recording": Column.of(each.id for each in recordings),
            "start": table.start,
            "end": np.minimum(table.end, [each.duration for each in recordings]),
            **{name: getattr(table, name) for name in ("label", "speaker", "item")},
        }
    )
    in_force = {
        "reader": settings.reader or inventory.reader.name,
        "tier": inventory.tier or None,
        "time_unit": settings.time_unit or inventory.reader.time_unit,
        "rate": listener.rate,
    }
    return Sample(
        name=settings.name,
        synthetic=inventory.reader.synthetic,
        rate=listener.rate,
        instances=instances,
        recordings={recording.id: recording for recording in recordings},
        digests={listener.recordings[key].id: listener.digests[key] for key in dict.fromkeys(keys)},
        available=available,
        dropped=list(ledger.dropped),
        left_out=dict(ledger.left_out),
        speaker_source=inventory.speaker_source,
        tier=inventory.tier,
        notes=list(ledger.notes),
        options=settings.options() | in_force,
    )
