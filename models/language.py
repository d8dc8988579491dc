"""Naming a text's language. It informs the verdict, and never decides whether a text is scored."""

import unicodedata
from functools import cache
from pathlib import Path

import pycld2
import regex

from elek.models.normalise import fold

UNDETERMINED = "und"
STEMS = Path(__file__).with_name("kazakh-stems.txt")
_UNCODED = "mis"

_NO_TEXT = regex.compile(r"https?://[!-~]+|[\p{C}]")
_HAN = regex.compile(r"\p{Han}")
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}\p{Cyrillic}\p{Han}]")
_KAZAKH_LETTER = regex.compile("[әғқұ]")
# With fewer letters of the Latin or Cyrillic alphabet, any answer is a guess.
_ENOUGH_LETTERS = regex.compile(r"(?:\P{L}*+\p{L}){8}")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")

# One spelling for Kazakh in its own letters, on a Russian keyboard, and in any Latin alphabet.
_PLAIN = str.maketrans(
    "аәбвгғдеёжзийкқлмнңоөпрстуұүфхһцчшщыіэюяqwxyıçşğ",
    "aabvggdeojziikklmnnooprstuuufhhccssiieuakuhiicsg",
    "ъь'",
)
_DIGRAPH = regex.compile(r"(?<=[scgk])h|\p{M}|(?<=i)i+")
_STEM = regex.compile(r"\b([a-z]{3,5})[a-z]*")
_LOOKED_AT = 300
# Of a longer text the detector drops whatever is repeated, which may be all of it.
_SQUEEZED_FROM = 1000
# Letters of its relatives and neighbours that no Kazakh spelling has.
_NOT_KAZAKH = regex.compile("[їєґўјљњћђџҗҡҙҫҳӣӯҷəěřłąęãõßœåøýž]")


def stems(folded: str) -> list[str]:
    """The first five letters of each word of three or more."""
    plain = unicodedata.normalize("NFD", folded.replace("zh", "j").translate(_PLAIN))
    return _STEM.findall(_DIGRAPH.sub("", plain))


@cache
def _kazakh_stems() -> frozenset[str]:
    return frozenset(STEMS.read_text(encoding="utf-8").split())


def _is_kazakh(folded: str, guess: str) -> bool:
    """The detector knows Kazakh only in its own letters, and takes it for a relative otherwise."""
    found = stems(folded[:_LOOKED_AT])
    known = sum(stem in _kazakh_stems() for stem in found)
    if guess in ("ru", "en"):
        return known >= 2 and known > 0.5 * len(found)
    return known >= max(0.5 * len(found), 1) and not _NOT_KAZAKH.search(folded)


def detect(text: str) -> str:
    """An ISO 639 code, or "und" for a text that is too short to tell."""
    text = _NO_TEXT.sub(" ", fold(text))
    if len(text) > _SQUEEZED_FROM:
        text = " ".join(dict.fromkeys(text.split()))
    other_script = _OTHER_SCRIPT.search(text)
    han = _HAN.search(text)
    if not (other_script or han or _ENOUGH_LETTERS.match(text)):
        return "kk" if _KAZAKH_LETTER.search(text) else UNDETERMINED
    # The detector leans towards these where a text could be in several languages.
    likely = "kk,ru" if _CYRILLIC.search(text) else "zh,en"
    guesses = pycld2.detect(text, isPlainText=True, bestEffort=True, hintLanguageHTTPHeaders=likely)
    code: str = guesses[2][0][1].partition("-")[0]
    if han and code == "ja" and not other_script:
        return "zh"
    if code != "kk" and not (han or other_script) and _is_kazakh(text, code):
        return "kk"
    if code in ("un", "xx"):
        return _UNCODED if other_script else UNDETERMINED
    return code
