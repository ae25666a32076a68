"""Words and their symbols, in several scripts and from lexicons."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featqual.corpus.transcripts.lexicon import UNKNOWN, Lexicon
from featqual.corpus.transcripts.spelling import DIGITS, IDEOGRAPHS, Letters, Tokens
from tests.corpus.helpers import refusal, write


def spelt(speller, text):
    return [".".join(speller.spell(word)[0]) for word in speller.words(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Don’t,” she said—twice/no?", "d.o.n.t s.h.e s.a.i.d t.w.i.c.e n.o"),
        ("SO [laughs out] <unk> {NS} !SIL X-RAY -- ok", "s.o x.r.a.y o.k"),
        ("Größe İyi ΟΔΟΣ", "g.r.ö.s.s.e i.y.i ο.δ.ο.σ"),
        ("ẹ́kọ́", "ẹ́.k.ọ́"),
        ("می\u200cروم، بـه؟", "م.ی.ر.و.م ب.ه"),
        ("हिंदी है।", "ह.ि.ं.द.ी ह.ै"),
        ("한국", "\u1112.\u1161.\u11ab.\u1100.\u116e.\u11a8"),
    ],
)
def test_letters(text, expected):
    assert spelt(Letters(), text) == expected.split()


@pytest.mark.parametrize(
    ("word", "why"), [("1st", DIGITS), ("۱۲", DIGITS), ("r&d", DIGITS), ("€", DIGITS), ("你好", IDEOGRAPHS)]
)
def test_what_has_no_spelling(word, why):
    assert [Letters().spell(each) for each in Letters().words(word)] == [why]


@given(st.text(max_size=20))
def test_every_word_has_a_letter_or_a_reason(text):
    for word in Letters().words(text):
        spellings = Letters().spell(word)
        assert spellings in (DIGITS, IDEOGRAPHS) or (all(spellings[0]) and spellings[0])


def test_case_is_kept_in_a_transliteration_alone():
    assert Letters.for_texts(["AlSbAH Alxyr yA SdyqY"]).words("AlSbAH") == ["AlSbAH"]
    assert Letters.for_texts(["Old McDonald had a farm, and on that farm"]).words("McDonald") == ["mcdonald"]


def test_tokens_keep_their_case_and_lose_their_pauses():
    assert spelt(Tokens(), "sil s S a: sp t_h") == ["s", "S", "a:", "t_h"]
    assert spelt(Tokens(), "| h @ | l oU | sil") == ["h.@", "l.oU"]


@pytest.mark.parametrize(
    "text",
    [
        "the DH AH0\nthe DH IY0\n",
        ";;; CMUdict\nTHE  DH AH0\nTHE(1)  DH IY0\n",
        "the DH AH0 # article\r\n\r\nthe(2) DH IY0\r\n",
        "the 0.2 DH IY0\nthe 1.0 DH AH0\n",
        "the\t0.01\t0.1\t1.2\t0.9\tDH IY0\nthe\t0.99\t0.1\t1.0\t1.0\tDH AH0\n",
        "the 1 DH AH0\nthe 0.2 DH IY0\n",
    ],
)
def test_the_forms_of_a_lexicon(text):
    lexicon = Lexicon(write("lexicon", text), None)
    assert list(map(lexicon.spell, lexicon.words("“The”"))) == [[("DH", "AH0"), ("DH", "IY0")]]


def test_how_words_are_looked_up():
    entries = "'em @ m\nem E m\nUS j u E s\nus V s\nx E k s\nray r eI\n你 n i3\n你好 n i2 h ao3\n吗 m a\n"
    lexicon = Lexicon(write("lexicon", entries), None)
    assert spelt(lexicon, "’em, Em US Us x-ray") == ["@.m", "E.m", "j.u.E.s", "V.s", "E.k.s", "r.eI"]
    assert lexicon.words("你好吗，你？") == ["你好", "吗", "你"]
    assert lexicon.spell("yak") == UNKNOWN


@pytest.mark.parametrize(
    ("text", "cause"), [("a @\nword\n", "line 2: expected a word and"), ("\n", "no words")]
)
def test_a_bad_lexicon_is_refused(text, cause):
    assert cause in refusal(Lexicon, write("lexicon", text), None)
