"""Files that hold the labels of many recordings, which they know by name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from featqual.reading import CorpusReader, Segment, Source, TextFile, segments_of


@dataclass(frozen=True)
class ByColumns(CorpusReader):
    """A reader that overrides `table`, since its files may have a million rows."""

    def read(self, source: Source) -> Iterator[Segment]:
        return segments_of(self.table(source))


def tiered(source: Source, suffix: str) -> Iterator[tuple[str, str]]:
    """Each file with its tier. Several are tiers called after the files, as `phones.ctm` and `words.ctm`.

    A file that is called after a recording in it is only a part of a tier, as are `ali.1` and `ali.2`.
    """
    paths = source.files(suffix)
    repeated = len({Path(path).stem for path in paths}) < len(paths)
    for path in paths:
        tier = re.sub(r"\.\d+$", "", name := Path(path).stem)
        if re.search(rf"(?m)(?:^|/){re.escape(name)}[\s.]", source.peek(path)):
            tier = Path(path).parent.name if repeated else ""  # as words/a.ctm and tokens/a.ctm
        yield path, tier if len(paths) > 1 else ""


@dataclass(frozen=True)
class LibriSpeech(CorpusReader):
    """Word alignments of LibriSpeech in *.alignment.txt files."""

    name = "librispeech"

    def recognises(self, source: Source) -> bool:
        return any(path.endswith(".alignment.txt") for path in source.files(".txt"))

    def read(self, source: Source) -> Iterator[Segment]:
        for path in source.files(".txt"):
            if source.is_file or path.endswith(".alignment.txt"):
                yield from _words(source.text(path), source)


def _words(file: TextFile, source: Source) -> Iterator[Segment]:
    for line, text in file.lines():
        fields = [field.strip('"').split(",") for field in text.split()]
        if len(fields) != 3 or len(fields[1]) != len(fields[2]):
            raise file.unexpected(line, 'RECORDING "WORD,WORD" "END,END"')
        audio, ends = source.audio_named(fields[0][0]), [file.time(end, line) for end in fields[2]]
        for word, start, end in zip(fields[1], [0.0, *ends], ends, strict=False):
            yield Segment(audio, word, start, end, tier="words")
