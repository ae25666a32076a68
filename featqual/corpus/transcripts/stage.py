"""The stage between reading and sampling: a corpus's utterances become its letters, phones or words."""

from dataclasses import replace

import numpy as np

from featqual.components.arrays import Array, offsets_of
from featqual.components.errors import InputError
from featqual.components.table import Column
from featqual.components.wording import listed
from featqual.corpus.read import Corpus
from featqual.corpus.read.filters import Filter, side_filters, where_filters
from featqual.corpus.sample import Alignment
from featqual.corpus.transcripts.aligner import Aligner
from featqual.corpus.transcripts.choice import has_sentences
from featqual.corpus.transcripts.marks import Marks
from featqual.corpus.transcripts.script import ROW, Script, read_script
from featqual.corpus.transcripts.selection import WHOLE_MINUTES, in_turns, needed_rows, training_rows
from featqual.corpus.transcripts.spelling import Speller
from featqual.execution.workers import Workers
from featqual.reading import CLIPPED

ALIGNED_COLUMNS = ("label", "word", "previous", "next", "start", "end", "duration")
"""A filter on these means the aligned instances, and not their utterances."""
PER_CLASS = 1000
"""The default sample of each letter, token or phone."""
RARE_SYMBOL, RARE_WORD = 1 / 7, 1 / 50
"""A class with less than this share of the commonest one's instances is left out, unless it is asked for."""
FEWEST = 10
"""So is one with fewer instances."""


def align_corpus(
    corpus: Corpus, speller: Speller, aligner: Aligner | None, workers: Workers, sets: int
) -> None:
    """Give the corpus a row for each symbol, or word, of the utterances that `sets` samples need.

    With no `aligner`, no audio is decoded, and the symbols are spread evenly over their utterances.
    """
    settings = corpus.settings
    words = _scores_words(corpus, speller)
    if not words and sets == 1 and "per_class" not in settings.given:  # a study's sets keep the paper's size
        corpus.settings = replace(settings, per_class=PER_CLASS)
    script = read_script(corpus, speller, workers)
    trained = training_rows(script)
    others = _others(script, trained, sets, words)
    if aligner:
        marks = aligner.align(script, trained, others, workers)
    else:
        marks = _spread_evenly(script, np.concatenate([trained, others]))
    if len(trained) + len(others) < len(script.table):
        corpus.notes.append(
            f"The sample needs only {len(trained) + len(others):,} of the {len(script.table):,} utterances. "
            "The others are not aligned, and not counted."
        )
    _take_marks(corpus, script, marks, words)
    corpus.tier = "words" if words else speller.tier
    corpus.aligned = Alignment(speller.units, len(marks.rows), sorted(script.left_out))


def _scores_words(corpus: Corpus, speller: Speller) -> bool:
    """`--tier` names an aligned tier, unless it has chosen the corpus's tier of texts."""
    typed = (corpus.settings.tier or "").lower()
    if corpus.tier:
        return typed == "words" and has_sentences(corpus.table.text("label"))
    if typed not in ("", "words", speller.tier):
        raise InputError(
            f"--tier {typed}: these transcripts give the tiers words and {speller.tier}. Phones come from "
            "--lexicon or --align tokens, and letters without those."
        )
    return typed == "words"


def is_on_aligned(where: Filter) -> bool:
    """Whether this filter can be applied only after alignment."""
    return where.column.lower() in ALIGNED_COLUMNS


def leave_out_rare_classes(corpus: Corpus) -> None:
    """Unless classes were chosen. A rare one would count as much as a common one, which blurs the ranking."""
    if corpus.settings.classes or corpus.settings.top:
        return
    label = corpus.table.text("label")
    counts, share = label.commonest(), RARE_WORD if corpus.tier == "words" else RARE_SYMBOL
    fewest = max(FEWEST, share * max(counts.values(), default=0))
    if rare := [name for name, count in counts.items() if count < fewest]:
        corpus.keep(~label.among(rare), "in a rare class")
        corpus.notes.append(f"Left out as rare, unless --classes or --top takes them: {listed(rare, 8)}.")


def _others(script: Script, trained: Array, sets: int, words: bool) -> Array:
    """The rows to align besides those that are trained on."""
    settings = script.corpus.settings
    sides = side_filters(settings)
    filters = sides + where_filters(settings)
    is_small = script.table.numbers("duration").sum() <= 60 * WHOLE_MINUTES
    # The texts alone cannot tell how many instances will pass a filter on them.
    if is_small or settings.per_class == "all" or any(map(is_on_aligned, filters)):
        return np.setdiff1d(np.arange(len(script.table)), trained)
    order = in_turns(script, by_side=bool(sides))
    counted_already = trained[:0] if sides else trained
    rare = RARE_WORD if words else RARE_SYMBOL
    needed = needed_rows(script, order, counted_already, sets * settings.per_class, words=words, rare=rare)
    return np.setdiff1d(needed, trained)


def _spread_evenly(script: Script, rows: Array) -> Marks:
    spelt = [[script.spellings[word][0] for word in script.words_of(row)] for row in rows.tolist()]
    symbol = np.array([symbol for words in spelt for word in words for symbol in word])
    word = np.array([place for words in spelt for place, word in enumerate(words) for _ in word])
    sizes = np.array([sum(map(len, words)) for words in spelt])
    step = (script.table.numbers("duration")[rows] / sizes).repeat(sizes)
    places = np.arange(len(symbol)) - offsets_of(sizes)[:-1].repeat(sizes)
    start = script.table.numbers("start")[rows].repeat(sizes) + places * step
    nothing = np.zeros(len(rows))
    return Marks(rows, sizes, np.full(len(rows), ""), nothing, nothing, symbol, word, start, start + step)


def word_column(script: Script, marks: Marks) -> Column:
    """Each symbol's word."""
    texts = [script.words_of(row) for row in marks.rows.tolist()]
    firsts = offsets_of(np.array(list(map(len, texts))))[:-1].repeat(marks.sizes)
    return Column.of(script.words, np.concatenate(texts)[firsts + marks.word])


def item_column(script: Script) -> Column:
    """Each utterance's item. Where the corpus names none, those with the same words share one."""
    sentences = (" ".join(script.words[word] for word in text) for text in script.texts)
    return script.table.text("item").otherwise(Column.of(sentences, script.table.text("label").codes))


def _take_marks(corpus: Corpus, script: Script, marks: Marks, words: bool) -> None:
    """Each mark's row has its utterance's columns, and times in the unit that the reader gave."""
    rows, word = marks.rows.repeat(marks.sizes), word_column(script, marks)
    label, start, end = Column.of(script.symbols, marks.symbol), marks.start, marks.end
    if words:
        firsts = marks.word_starts
        rows, start, end = rows[firsts], start[firsts], np.maximum.reduceat(end, firsts)
        label = word = word[firsts]
    corpus.table = corpus.table[script.table.numbers(ROW)[rows]]
    corpus.spans = corpus.turns = None  # the utterances have settled the shifts and the channels
    per_second, shift = corpus.units_per_second(script.table.numbers("file_rate")[rows]), corpus.time_shifts()
    corpus.update(start=(start - shift) * per_second, end=(end - shift) * per_second)
    corpus.update(label=label, item=item_column(script)[rows], **{CLIPPED: Column.full(len(rows))})
    corpus.update(word=corpus.table.text("word").otherwise(word))
    # A letter that is not pronounced is squeezed into a frame or two, and there may be thousands.
    corpus.keep(
        end - start > corpus.settings.min_duration - 1e-6, f"shorter than {corpus.settings.min_duration:g} s"
    )
