"""Naming a text's language. It informs the verdict, and never decides whether a text is scored."""

import pycld2
import regex

from elek.models.normalise import fold

UNDETERMINED = "und"
_UNCODED = "mis"

_NO_TEXT = regex.compile(r"https?://[!-~]+|[\p{C}]")
_HAN = regex.compile(r"\p{Han}")
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}\p{Cyrillic}\p{Han}]")
_KAZAKH_LETTER = regex.compile("[әғқұ]")
# With fewer letters of the Latin or Cyrillic alphabet, any answer is a guess.
_ENOUGH_LETTERS = regex.compile(r"(?:\P{L}*+\p{L}){8}")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")


def detect(text: str) -> str:
    """An ISO 639 code, or "und" for a text that is too short to tell."""
    text = _NO_TEXT.sub(" ", fold(text))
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
    if code in ("un", "xx"):
        return _UNCODED if other_script else UNDETERMINED
    return code
