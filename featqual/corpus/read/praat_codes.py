"""The backslash codes that Praat shows as other characters, such as `\\as` for ɑ."""

import re
from collections.abc import Iterable

from featqual.reading.files import canonical

_ENTRIES = """
    0v\u0325 0^\u030a 3v\u0339 9eʕ 9+\u05e2 9-ʢ abɒ aeæ alα an∧ aoå apʼ asɑ atɐ ayɒ a"ä a'á a;ą a^â a_ª
    a`à a~ã bcʙ beβ bfβ bs\\ bu• b^ɓ ccɕ cfχ ciχ cl♣ cn\u031a co© ctɔ cu¤ cv\u031c cE\u05b5 c'ć c,ç c/¢
    c<č c=⊂ dd∂ deδ dg° dhð di♦ dq\u05bc d-đ d.ɖ d<ď d^ɗ efɛ epε eq⇔ erɜ etη eu€ e"ë e'é e-ɘ e;ę e<ě e=∈
    e^ê e`è f2ϕ f5❀ fdƒ ffɸ fhɾ fiφ f.ɽ gaγ gcɢ gfɣ gsɡ g<ǧ g^ɠ hcʜ he♥ hjɧ hr˞ hsʊ htɥ hI\u05b4
    hO\u05b9 h-ħ h^ɦ icɪ idɿ in∫ ioι irʅ i"ï i'í i-ɨ i^î i`ì jcʝ j-ɟ j^ʄ kaκ kbɞ laλ lcʟ li\u0361 lzɮ
    l-ɬ l.ɭ l/ł l~ɫ mjɱ mlɰ mtɯ muμ ncɴ ngŋ ni∩ njɲ no¬ nuν nv\u032f n'ń n.ɳ n<ň n~ñ o2ϖ oc∝ oeœ omω onο
    oo∞ or∨ ox⊗ o"ö o'ó o+⊕ o-ɵ o/ø o:ő o^ô o_º o`ò o~õ pf☞ piπ psψ pA\u05b7 qA\u05b8 qU\u05bb rcʀ re®
    rhɤ riʁ rlɺ roρ rtɹ r.ɻ r<ř s2ς shʃ siσ sp♠ srɚ ssß su∑ swə sE\u05b6 sUוּ s'ś s.ʂ s<š t2ϑ taτ teθ tfθ
    thþ tm™ tsʦ tSʧ t.ʈ t<ť un_ uoů upυ uu∪ u"ü u'ú u-ʉ u:ű u^û u`ù vsʋ vtʌ vOוֹ v^\u030c wtʍ xiξ xx× ycʏ
    ytʎ y"ÿ y'ý zcʑ zeζ zhʒ z!ż z'ź z.ʐ z<ž AeÆ AlΑ AoÅ At∀ A"Ä A'Á A;Ą A^Â A`À A~Ã BeΒ B+\u05d1 CiΧ
    C%\u05e5 C'Ć C+\u05e6 C,Ç C<Č DeΔ Dv\u033b D+\u05d3 D-Đ D<Ď EpΕ Er∃ EtΗ E"Ë E'É E;Ę E<Ě E^Ê E`È FiΦ
    FIﬁ FLﬂ GaΓ G+\u05d2 G<Ǧ G^ʛ H+\u05d4 IoΙ I"Ï I'Í I^Î I`Ì J+\u05d9 KaΚ K%\u05da K+\u05db LaΛ Lp£
    L+\u05dc L/Ł MuΜ M%\u05dd M+\u05de NuΝ Nv\u032a N%\u05df N'Ń N+\u05e0 N<Ň N^\u0306 N~Ñ Oeɶ OmΩ OnΟ
    O"Ö O'Ó O.ʘ O/Ø O:Ő O^Ô O`Ò O|∅ O~Õ PiΠ PsΨ P%\u05e3 P+\u05e4 Q+\u05e7 RoΡ R+\u05e8 R<Ř SiΣ SS§ S'Ś
    S+\u05e1 S<Š TaΤ TeΘ ThÞ Tt⊥ Tv\u031e TM™ T(\u0318 T)\u0319 T+\u05ea T<Ť T^\u031d UoŮ UpΥ Uv\u033a
    U"Ü U'Ú U:Ű U^Û U`Ù Vr√ V+\u05d5 W+\u05e9 XiΞ X+\u05d7 Y"Ÿ Y'Ý Y+\u05d8 Y=¥ ZeΖ Z!Ż Z'Ź Z+\u05d6 Z<Ž
    !d¡ "l“ "p″ "r” '1ˈ '2ˌ 'a' 'p′ '^\u0301 +v\u031f +-± -h\u00ad -m− -v\u0320 --– ->→ -^\u0304 .3∴ .c·
    .fˑ ..⋯ /d∕ :fː :v\u0324 :-÷ :^\u0308 <-← <<« <=⇐ <>↔ <_≤ =3≡ =/≠ =>⇒ =~≅ >>» >_≥ ?d¿ ?gʔ ?+\u05d0
    ?-ʡ [f[ ]f] ^9ˁ ^fᶠ ^gˠ ^hʰ ^jʲ ^lˡ ^mᵐ ^nⁿ ^sˢ ^wʷ ^xˣ ^yʸ ^Gᶭ ^Hʱ ^Mᵚ ^Nᵑ ^Yᶣ ^#⇑ ^?ˀ ^^\u0302 ^|↑
    _u‿ _#⇓ _|↓ `^\u0300 |1ǀ |2ǁ |f| |v\u0329 |-ǂ ||¶ ~v\u0330 ~<\u0334 ~^\u0303 ~~≈
"""
CODES = {entry[:2]: entry[2:] for entry in _ENTRIES.split()}
"""What Praat's command *Convert to Unicode* makes of a backslash and these two characters."""
BACKSLASH = re.compile(r"\\([^\\]{0,2})")


def are_in_codes(labels: Iterable[str]) -> bool:
    """Whether most backslashes start a code. In X-SAMPA they end a symbol."""
    endings = [ending for label in labels if "\\" in label for ending in BACKSLASH.findall(label)]
    return 2 * len([ending for ending in endings if ending in CODES]) > len(endings)


def without_codes(label: str) -> str:
    """The label as Praat shows it."""
    return canonical(BACKSLASH.sub(lambda match: CODES.get(match[1], match[0]), label))
