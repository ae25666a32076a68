"""Which labels are silence and which are classes, and each one's neighbours."""

import os
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError, suggest
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.find import Settings
from featqual.corpus.read.corpus import VOICE, Corpus
from featqual.corpus.read.lookalikes import labels_meant, respellings, with_marks_shown
from featqual.corpus.read.maps import STRESSED_VOWEL, label_map
from featqual.corpus.read.spellings import whole_number, with_whole_numbers
from featqual.corpus.read.timing import NOMINAL_RATE
from featqual.reading import TIME_UNIT
from featqual.reading.files import canonical
from featqual.reading.pauses import WORD_POSITION, is_silence
from featqual.registry.syntax import split

MAPPED_AWAY = ("", "sil", "SIL")
"""What a map turns a label into to leave it out."""
FAVE_NOISES = ("ns", "lg", "br", "cg", "ls")
"""Noises among phones that are ARPAbet in capitals."""
BLANKS = ("<b>", "-")
"""CTC's blank in NeMo and in torchaudio, where it is the commonest label."""
CLICKS = ("||", "!", "|\\", "ǀ", "ǁ", "ǃ", "ǂ")
"""Beside any of these, `|` is a click too. Elsewhere it is wav2vec's gap between words."""
ALL_THE_REST = "*"
LONGEST_GAP = 0.015
"""Seconds between two labels that are still neighbours: times are often rounded to 10 ms."""


def split_names(typed: Iterable[str], known: Collection[str]) -> list[str]:
    """The distinct names in an option's values.

    Each value is a `known` name, or a list of names with commas, where double quotes protect a comma.
    """
    names = []
    for text in map(canonical, typed):
        parts = [text] if text in known else filter(None, split(text, ","))
        names += [part if part in known else part.removeprefix('"').removesuffix('"') for part in parts]
    return list(dict.fromkeys(names))


def typed_labels(typed: Iterable[str], labels: Collection[str]) -> list[str]:
    """`split_names`, where `1.0` also means the label `1`, and `a:` the label `aː`."""
    names = split_names(typed, labels)
    return [
        name if name in labels else min(labels_meant(whole_number(name), labels), default=name)
        for name in names
    ]


def choose_labels(corpus: Corpus) -> None:
    """Map the labels, then keep the chosen classes. A pause stays only if it is chosen by name."""
    settings = corpus.settings
    original = corpus.table.text("label")
    plain = with_whole_numbers(original)
    if _has_word_positions(original[_on_tiers(corpus)].counts(), settings):
        plain = original.renamed(lambda name: WORD_POSITION.sub(r"\1", name))
        position = original.renamed(lambda name: name[-1] if WORD_POSITION.fullmatch(name) else "")
        corpus.update(position=corpus.table.text("position").otherwise(position))
    spellings = _one_spelling(corpus, plain)
    rename = _map_over_spellings(corpus, {*original.counts(), *plain.counts()}, spellings)
    plain = plain.renamed(lambda name: spellings.get(name, name)) if spellings else plain
    # A map may name a label as it was written, such as a phone with its place in the word.
    label = plain.replaced(original.where(lambda name: rename(name) != name), original).renamed(rename)
    silence = split_names(settings.silence, {*label.names, *original.names})
    silent = label.among(silence) | original.among(silence) | plain.among(silence)
    silent |= label.among(pause_labels(corpus, label))
    silent |= label.among(MAPPED_AWAY) & ~original.among(MAPPED_AWAY)
    corpus.update(label=label)
    if corpus.has_times:
        for name, neighbours in _neighbours(corpus, silent).items():
            given = corpus.table.text(name).renamed(lambda text: rename(spellings.get(text, text)))
            corpus.update(**{name: given.otherwise(neighbours)})
    unlabelled = ~label.where(bool) & ~silent
    corpus.drop(unlabelled, "has no label")
    _choose_classes(corpus, silent[~unlabelled])


def _one_spelling(corpus: Corpus, label: Column) -> dict[str, str]:
    """The `respellings`, which are noted. A published list keeps its own."""
    settings = corpus.settings
    if settings.corpus_reader.as_published:
        return {}
    spellings = respellings(label, split_names(settings.classes, label.names))
    if spellings:
        changes = (f"{with_marks_shown(old)} is {new}" for old, new in sorted(spellings.items()))
        corpus.notes.append(f"Labels were given one spelling: {listed(changes, 6)}.")
    return spellings


def _map_over_spellings(corpus: Corpus, labels: set[str], spellings: dict[str, str]) -> Callable[[str], str]:
    """What `--map` makes of a label, by whichever of its spellings the map names."""
    typed, labels = corpus.settings.map, labels.union(spellings.values())
    rename = label_map(corpus.settings, labels)
    if typed and all(rename(name) == name for name in labels):
        called = f"--map {os.path.basename(typed)}" if isinstance(typed, str) else "The map"
        corpus.cautions.append(
            f"{called} changes none of the labels ({listed(sorted(filter(None, labels)))})."
        )
    named = {new: old for old, new in spellings.items() if rename(old) != old and rename(new) == new}
    return lambda name: rename(named.get(name, name))


def _on_tiers(corpus: Corpus) -> Array:
    """A mask of the rows that label a part of a recording, and not all of it."""
    table = corpus.table
    if not corpus.has_times:
        return np.zeros(len(table), bool)
    file = table.text("audio").codes
    is_one_of_several = np.bincount(file)[file] > 1
    on_tiers: Array = (table.numbers("start") > 0) | (is_one_of_several & np.isfinite(table.numbers("end")))
    return on_tiers


def pause_labels(corpus: Corpus, label: Column) -> list[str]:
    """The labels of pauses and noise. Only a tier has any: a whole file called `#` or `sp` is in a class."""
    names = label[_on_tiers(corpus)].counts()
    pauses = list(filter(is_silence, names))
    if any(name.isupper() and STRESSED_VOWEL.match(name) for name in corpus.table.text("label").names):
        pauses += [name for name in FAVE_NOISES if name in names]
    if names and (commonest := max(names, key=names.__getitem__)) in BLANKS and len(names) > 2:
        pauses.append(commonest)
    if "|" in names and not names.keys() & CLICKS:
        pauses.append("|")
    return pauses


def _choose_classes(corpus: Corpus, silent: Array) -> None:
    """Keep the rows of `--classes`, or else all but the `silent` ones, and note where there is speech."""
    settings = corpus.settings
    label = corpus.table.text("label")
    labels = label.counts()
    classes = typed_labels(settings.classes, labels)
    if absent := [name for name in classes if name not in labels]:
        way_out = suggest(absent[0], label[~silent].counts())
        raise InputError(f"--classes: {settings.name} has no class '{absent[0]}'. {way_out}")
    corpus.unknown = _unknown_labels(settings, labels, label[~silent].counts(), classes)
    chosen = label.among([*classes, *corpus.unknown])
    silent = silent & ~chosen
    corpus.left_out += {"silence": int(silent.sum())}
    kept = corpus.table.columns.keys() & {"audio", "recording", "channel", "start", "end", TIME_UNIT, VOICE}
    corpus.speech = Table({name: corpus.table.columns[name] for name in kept})[~silent]
    corpus.keep(chosen if classes else ~silent)


def _unknown_labels(
    settings: Settings, labels: Collection[str], spoken: Collection[str], classes: Collection[str]
) -> set[str]:
    """Those of `--unknown`. A glob takes no silence, and takes from `classes` only if it matches no other."""
    unknown = set()
    for name in typed_labels(settings.unknown, labels):
        if name == ALL_THE_REST:
            if not (classes or settings.top):
                raise InputError("--unknown '*' is all but the classes. Name those with --classes or --top.")
            unknown |= set(spoken).difference(classes) if classes else set()
        elif name in labels:
            unknown.add(name)
        elif matches := {label for label in spoken if fnmatchcase(label, name)}:
            unknown |= matches.difference(classes) or matches
        else:
            raise InputError(f"--unknown: {settings.name} has no label '{name}'. {suggest(name, spoken)}")
    return unknown


def keep_large_classes(corpus: Corpus, least: int) -> None:
    """Keep the classes that have at `least` so many instances, and of those the `--top` commonest.

    Unknown words all stay.
    """
    settings, label = corpus.settings, corpus.table.text("label")
    sizes = label[~label.among(corpus.unknown)].commonest()
    large = [name for name, size in sizes.items() if size >= least]
    if settings.top and ALL_THE_REST in split_names(settings.unknown, ()):
        corpus.unknown |= sizes.keys() - large[: settings.top]
    corpus.drop(~label.among([*large, *corpus.unknown]), f"its class has fewer than {least} instances")
    corpus.keep(corpus.table.text("label").among([*large[: settings.top], *corpus.unknown]))


def _has_word_positions(labels: Collection[str], settings: Settings) -> bool:
    """If nearly all labels have them, so that they are no accident, and `--classes` does not ask for them."""
    spoken = [label for label in labels if not is_silence(label)]
    phones = {label: match[1] for label in spoken if (match := WORD_POSITION.fullmatch(label))}
    if settings.corpus_reader.as_published or phones.keys() & split_names(settings.classes, labels):
        return False
    return len(phones) >= 0.8 * len(spoken) and len(set(phones.values())) > 1


def _neighbours(corpus: Corpus, silent: Array) -> dict[str, Column]:
    """Each row's previous and next label on its tier. Silence, a gap and another speaker are `sil`."""
    table = corpus.table
    label = table.text("label")
    track = table.numbers("channel").astype(np.int64)  # one number for each channel, speaker, tier and file
    for name in ("speaker", "tier", "audio"):
        track = track * len(table.text(name).names) + table.text(name).codes
    start, end = table.numbers("start"), table.numbers("end")
    order = np.lexsort([label.codes, end, start, track])
    # A stretch that is listed twice is not its own neighbour, so only its first row counts.
    is_first = np.zeros(len(order), bool)
    is_first[:1] = True
    for key in (track[order], start[order], end[order]):
        is_first[1:] |= key[1:] != key[:-1]
    stretch_of_row = np.empty(len(order), np.int64)
    stretch_of_row[order] = np.cumsum(is_first) - 1
    rows = order[is_first]
    before, after = rows[:-1], rows[1:]
    longest_gap = LONGEST_GAP * corpus.units_per_second(NOMINAL_RATE)[before]
    touching = (track[after] == track[before]) & (start[after] <= end[before] + longest_gap)
    sil = len(label.names)
    codes = np.where(silent, sil, label.codes)
    previous = np.r_[sil, np.where(touching, codes[before], sil)]
    following = np.r_[np.where(touching, codes[after], sil), sil]
    names = [*label.names, "sil"]
    return {
        "previous": Column.of(names, previous[stretch_of_row]),
        "next": Column.of(names, following[stretch_of_row]),
    }
