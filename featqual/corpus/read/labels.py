"""Silence, label maps, and lists of names as users type them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

import numpy as np

from featqual.components.arrays import Array
from featqual.components.errors import InputError, suggest
from featqual.components.table import Column, Table
from featqual.components.wording import listed
from featqual.corpus.find import Settings
from featqual.corpus.read.corpus import Corpus
from featqual.corpus.read.timing import NOMINAL_RATE, PER_SECOND
from featqual.reading.files import canonical
from featqual.reading.textfile import TextFile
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
WORD_POSITION = re.compile(r"(.+)_([BIES])")
"""Kaldi marks a phone as beginning, inside, ending or making up its word."""
LONGEST_GAP = 0.015
"""Seconds between two labels that are still neighbours: times are often rounded to 10 ms."""

# Lee and Hon (1989). The glottal stop has no class, and so is left out along with the closures.
TIMIT_39 = {
    **{"ao": "aa", "ax": "ah", "ax-h": "ah", "axr": "er", "hv": "hh", "ix": "ih", "el": "l"},
    **{"em": "m", "en": "n", "nx": "n", "eng": "ng", "zh": "sh", "ux": "uw"},
    **dict.fromkeys(("bcl", "dcl", "gcl", "pcl", "tcl", "kcl", "h#", "pau", "epi", "q"), "sil"),
}
STRESSED_VOWEL = re.compile(r"(?i)^(a[aehowxy]|axr|e[hry]|i[hxy]|o[wy]|u[hwx])[012]$")
HEADERS = (("from", "to"), ("old", "new"), ("source", "target"))
Rows = dict[int, list[str]]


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
        phone = original.renamed(
            lambda name: WORD_POSITION.sub(r"\1", name) if WORD_POSITION.fullmatch(name) else name
        )
        position = original.renamed(lambda name: name[-1] if WORD_POSITION.fullmatch(name) else "")
        corpus.update(position=corpus.table.text("position").otherwise(position))
    rename = label_map(settings, {*original.counts(), *phone.counts()})
    # A map may name a phone with its place in the word, or without.
    renamed = original.where(lambda name: rename(name) != name)
    label = Column.of(
        map(rename, original.names + phone.names),
        np.where(renamed, original.codes, phone.codes + len(original.names)),
    )
    labels = label.counts()
    silence = names(settings.silence, {*labels, *original.names})
    silent = label.where(_is_silence) | label.among(silence) | original.among(silence) | phone.among(silence)
    classes = names(settings.classes, labels)
    if unknown := [name for name in classes if name not in labels]:
        way_out = suggest(unknown[0], label[~silent].counts())
        raise InputError(f"--classes: {settings.name} has no class '{unknown[0]}'. {way_out}")
    corpus.left_out += {"silence": int((silent & ~label.among(classes)).sum())}
    corpus.update(label=label)
    for name, found in _neighbours(corpus, silent).items():
        corpus.update(**{name: corpus.table.text(name).renamed(rename).otherwise(found)})
    places = ("audio", "recording", "channel", "start", "end")
    corpus.speech = Table({name: corpus.table.columns[name] for name in places})[
        ~silent | label.among(classes)
    ]
    corpus.keep(label.among(classes) if classes else ~silent)


def _is_silence(label: str) -> bool:
    return bool(SILENCE.fullmatch(label) or SILENCE.fullmatch(WORD_POSITION.sub(r"\1", label)))


def _has_word_positions(labels: Collection[str], settings: Settings) -> bool:
    """If nearly all labels have them, so that they are no accident, and `--classes` does not ask for them."""
    spoken = [label for label in labels if not _is_silence(label)]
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


def label_map(settings: Settings, labels: Collection[str]) -> Callable[[str], str]:
    """What `--map` makes of each label. An empty one is then left out."""
    if settings.map == "no-stress":
        return lambda label: STRESSED_VOWEL.sub(r"\1", label)
    if settings.map == "timit-39":
        table = TIMIT_39 | {old.upper(): new.upper() for old, new in TIMIT_39.items()}
    elif isinstance(settings.map, str):
        table = read_map(TextFile(settings.map, settings.encoding), labels)
    else:
        table = {canonical(old): canonical(new) for old, new in (settings.map or {}).items()}
    return lambda label: table.get(label, label)


def read_map(file: TextFile, labels: Collection[str]) -> dict[str, str]:
    """Rows of an old label and a new one. Rows about other labels do not matter, so a title is harmless."""
    rows = max(
        _readings(file), key=lambda rows: sum(len(row) > 1 and row[0] in labels for row in rows.values())
    )
    table: dict[str, str] = {}
    for line, text in file.lines():
        old, *rest = rows.get(line, [""])
        if not old or old not in labels:
            if len(rest) == 0 and line in rows and re.split("[,;\t ]", text)[0] in labels:
                raise file.unexpected(line, "the same separator as on the other lines")
        elif len(rest) > 1:
            raise file.unexpected(line, "two columns, or a header that names the columns from and to")
        elif table.setdefault(old, new := "".join(rest)) != new:
            raise file.refusal(line, f"'{old}' already maps to '{table[old]}'. Keep one of the two rows.")
    if not any(table.values()):
        raise file.refusal(
            1,
            f"no row from here on renames a label of this corpus ({listed(filter(None, labels))}). "
            "Write an old label and its new one on each line.",
        )
    return table


def _readings(file: TextFile) -> Iterator[Rows]:
    """The file's rows under each separator that it may have."""
    for delimiter in "\t;,":
        with suppress(InputError):
            yield _from_and_to(file.rows(delimiter))
    yield _from_and_to((line, text.partition(" #")[0].split()) for line, text in file.lines())


def _from_and_to(table: Iterable[tuple[int, list[str]]]) -> Rows:
    """The columns that a header names; without one, the cells that are not empty."""
    rows, places = {}, None
    for line, row in table:
        cells = [canonical(cell.strip()) for cell in row]
        lowered = [cell.lower() for cell in cells]
        if header := next((pair for pair in HEADERS if set(pair) <= set(lowered) and not places), None):
            places = [lowered.index(name) for name in header]
            continue
        if places:
            cells = ["".join(cells[place : place + 1]) for place in places]
        if cells := [cell for cell in cells if cell not in ("", "->", "→", "=>")]:
            rows[line] = cells
    return rows
