"""The part of a LaTeX preamble that lets any engine set the characters in a report."""

# tipa's names, less their `\text`.
_NAMES = """
ɑ=scripta ɐ=turna ɒ=turnscripta ʌ=turnv ə=schwa ɘ=reve ɛ=epsilon ɜ=revepsilon ɞ=closerevepsilon
ɚ=rhookschwa ɝ=rhookrevepsilon ɪ=sci ɨ=bari ɔ=openo ɵ=baro ɤ=ramshorns ʊ=upsilon ʉ=baru ɯ=turnm ʏ=scy
β=beta ɓ=htb ʙ=scb ɕ=ctc ɗ=htd ɖ=rtaild ʤ=dyoghlig ɸ=phi ɡ=scriptg ɠ=htg ɢ=scg ɣ=gamma ħ=crh ɦ=hth
ɥ=turnh ʝ=ctj ɟ=bardotlessj ɫ=ltilde ɬ=beltl ɭ=rtaill ɮ=lyoghlig ʟ=scl ʎ=turny ɱ=ltailm ɰ=turnmrleg
ɲ=ltailn ɳ=rtailn ɴ=scn ɾ=fishhookr ɽ=rtailr ɹ=turnr ɻ=turnrrtail ʀ=scr ʁ=invscr ʂ=rtails ʃ=esh ʈ=rtailt
ʧ=teshlig θ=theta ʋ=scriptv ʍ=turnw χ=chi ʐ=rtailz ʑ=ctz ʒ=yogh ʔ=glotstop ʕ=revglotstop ː=lengthmark
ˑ=halflength ˈ=primstress ˌ=secstress ʰ=superscript{h} ʲ=superscript{j} ʷ=superscript{w}
"""
TIPA = dict(pair.split("=") for pair in _NAMES.split())

_PLAIN = r"""\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}"""
_EITHER_ENGINE = r"""\ifPDFTeX
%s
%% IPA comes from tipa. pdfTeX shows any other character that it lacks as a code point: use lualatex.
\IfFileExists{tipa.sty}{\usepackage[safe]{tipa}}{}
%s
\else
%s
\fi"""
_WIDE_FONT = r"""\usepackage{fontspec}
\IfFontExistsTF{DejaVu Serif}{\setmainfont{DejaVu Serif}[Scale=0.85]}{}
\tracinglostchars=2"""


def fonts_for(text: str) -> str:
    """The preamble's lines that choose the fonts, and declare each character of `text` beyond ASCII."""
    non_ascii = sorted(character for character in set(text) if not character.isascii())
    if not non_ascii:
        return "\n".join([r"\ifPDFTeX", _PLAIN, r"\fi"])
    return _EITHER_ENGINE % (_PLAIN, "\n".join(map(_declaration, non_ascii)), _WIDE_FONT)


def _declaration(character: str) -> str:
    """Tells pdfTeX how to set a character, unless it knows: from tipa, or as its code point."""
    code = f"{ord(character):04X}"
    shown = rf"\texttt{{<U+{code}>}}"
    if character in TIPA:
        shown = rf"\ifdefined\textipa\text{TIPA[character]}{{}}\else{shown}\fi"
    declaration = rf"\DeclareUnicodeCharacter{{{code}}}{{{shown}}}"
    return rf"\ifcsname u8:\detokenize{{{character}}}\endcsname\else{declaration}\fi"
