"""Which labels are silence and which are classes, and each one's neighbours."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError, suggest
from featqual.components.table import Column, Table
from featqual.corpus.find import Settings
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.maps import STRESSED_VOWEL, label_map
from featqual.corpus.read.timing import NOMINAL_RATE, PER_SECOND
from featqual.reading.files import canonical
from featqual.registry.syntax import split

SILENCE = re.compile(
    r"""(?ix)
    | sil | sp | spn | nsn | pau | h\# | \# | _ | !sil | ssil | sil[be] | \(null\)
    | <(?: p:? | /?s | eps | nib | usb )> | <<.* | \*\*\*\*  # MAUS's, Kaldi's and DoReCo's
    | \{(?: sl | ns | lg | br | cg | ls | [be]_trans )\} | vocnoise | iver  # FAVE's and Buckeye's
    | \+\+\w+\+\+ | \+[ns][sp]n\+  # Sphinx's
    | [<\[{](?: sil | silence | pause | sp | spn | unk | pad | noise | spoken_noise | vocnoise )[>\]}]
    """
)
"""Labels of pauses and noise, the empty one among them."""
FAVE_NOISES = ("ns", "lg", "br", "cg", "ls")
"""Noises among phones that are ARPAbet in capitals."""
WORD_POSITION = re.compile(r"^(.+)_([BIES])$")
"""Kaldi marks a phone as beginning, inside, ending or making up its word."""
LONGEST_GAP = 0.015
"""Seconds between two labels that are still neighbours: times are often rounded to 10 ms."""


def names(typed: Iterable[str], known: Collection[str]) -> list[str]:
    """Each item is a name, or a list of them with commas, where double quotes protect a comma."""
    found = []
    for item in map(canonical, typed):
        parts = [item] if item in known else filter(None, split(item, ","))
        found += [part if part in known else part.removeprefix('"').removesuffix('"') for part in parts]
    return list(dict.fromkeys(found))


def choose_labels(corpus: Corpus) -> None:
    """Map the labels, then keep the chosen classes. A silence label stays only if it is chosen by name."""
    settings, original = corpus.settings, corpus.table.text("label")
    phone = original
    if _has_word_positions(original.counts(), settings):
        phone = original.renamed(lambda name: WORD_POSITION.sub(r"\1", name))
        position = original.renamed(lambda name: name[-1] if WORD_POSITION.fullmatch(name) else "")
        corpus.update(position=corpus.table.text("position").otherwise(position))
    rename = label_map(settings, {*original.counts(), *phone.counts()})
    # A map may name a phone with its place in the word, or without.
    label = phone.replaced(original.where(lambda name: rename(name) != name), original).renamed(rename)
    silence = names(settings.silence, {*label.names, *original.names})
    if any(name.isupper() and STRESSED_VOWEL.match(name) for name in original.names):
        silence += FAVE_NOISES
    silent = label.where(is_silence) | label.among(silence) | original.among(silence) | phone.among(silence)
    corpus.update(label=label)
    for name, found in _neighbours(corpus, silent).items():
        corpus.update(**{name: corpus.table.text(name).renamed(rename).otherwise(found)})
    choose_classes(corpus, silent)
    # Shorter labels may be phones, which SAMPA tells apart by letter case.
    words = [name for name in corpus.table.text("label").counts() if len(name) > 2 and name.isalpha()]
    usual = {name.casefold(): name for name in words}
    if alike := [f"{name} and {usual[name.casefold()]}" for name in words if usual[name.casefold()] != name]:
        corpus.cautions.append(
            f"Some classes differ only in letter case: {'; '.join(alike[:3])}{'; …' * (len(alike) > 3)}. "
            "If they are one word, merge them with --map."
        )


def choose_classes(corpus: Corpus, silent: Array) -> None:
    settings, label = corpus.settings, corpus.table.text("label")
    labels = label.counts()
    classes = names(settings.classes, labels)
    if unknown := [name for name in classes if name not in labels]:
        way_out = suggest(unknown[0], label[~silent].counts())
        raise InputError(f"--classes: {settings.name} has no class '{unknown[0]}'. {way_out}")
    silent = silent & ~label.among(classes)
    corpus.left_out += {"silence": int(silent.sum())}
    places = corpus.table.columns.keys() & {"audio", "recording", "channel", "start", "end"}
    corpus.speech = Table({name: corpus.table.columns[name] for name in places})[~silent]
    corpus.keep(label.among(classes) if classes else ~silent)


def is_silence(label: str) -> bool:
    return bool(SILENCE.fullmatch(label) or SILENCE.fullmatch(WORD_POSITION.sub(r"\1", label)))


def _has_word_positions(labels: Collection[str], settings: Settings) -> bool:
    """If nearly all labels have them, so that they are no accident, and `--classes` does not ask for them."""
    spoken = [label for label in labels if not is_silence(label)]
    marked = {label: found[1] for label in spoken if (found := WORD_POSITION.fullmatch(label))}
    wanted = marked.keys() & names(settings.classes, labels) or settings.corpus_reader.as_published
    return len(marked) >= 0.8 * len(spoken) and len(set(marked.values())) > 1 and not wanted


def _neighbours(corpus: Corpus, silent: Array) -> dict[str, Column]:
    """Each row's previous and next label on its tier. Silence, a gap and another speaker are `sil`."""
    table, label = corpus.table, corpus.table.text("label")
    track = table.numbers("channel").astype(np.int64)
    for name in ("speaker", "tier", "audio"):
        track = track * len(table.text(name).names) + table.text(name).codes
    order = np.lexsort([label.codes, table.numbers("end"), table.numbers("start"), track])
    track, start, end = track[order], table.numbers("start")[order], table.numbers("end")[order]
    # A stretch that is listed twice is not its own neighbour.
    new = np.r_[True, (track[1:] != track[:-1]) | (start[1:] != start[:-1]) | (end[1:] != end[:-1])]
    track, start, end, first = track[new], start[new], end[new], order[new]
    gap = LONGEST_GAP * PER_SECOND.get(corpus.time_unit, NOMINAL_RATE)
    touching = (track[1:] == track[:-1]) & (start[1:] <= end[:-1] + gap)
    sil = len(label.names)
    codes = np.where(silent[first], sil, label.codes[first])
    stretch = np.empty(len(order), np.int64)
    stretch[order] = np.cumsum(new) - 1
    found = {
        "previous": np.r_[sil, np.where(touching, codes[:-1], sil)],
        "next": np.r_[np.where(touching, codes[1:], sil), sil],
    }
    return {name: Column.of([*label.names, "sil"], each[stretch]) for name, each in found.items()}
