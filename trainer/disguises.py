"""The ways in which people hide abuse from a filter, or simply type otherwise.

Training draws on them, and `elek evaluate --checks` measures what each costs.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from random import Random
from typing import NamedTuple

import opencc
import regex

from elek.trainer.sounds import syllable

_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}]{4,}|\p{Han}{2}")
_HAN = regex.compile(r"\p{Han}")
_INVISIBLE = "\u200b\u200c\u200d\u2060\u2062\u2068\u00ad\ufeff"
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_STYLES = [
    str.maketrans(_LETTERS, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘqʀꜱᴛᴜᴠᴡxʏᴢ"),
    *({ord("a") + at: ord(first) + at for at in range(26)} for first in "𝐚𝓪ａⓐ"),
]
_LOOK_ALIKES = dict(zip("aceopxyасеорху", "асеорхуaceopxy", strict=True))
_DIGITS = dict(zip("aeiostоезчаб", "431057033446", strict=True))
_RUSSIAN_KEYBOARD = str.maketrans("әғқңөұүһі", "агкноуухи")
_LATIN_KEYBOARD = str.maketrans(
    dict(zip("аәбвгғдежзийкқлмнңоөпрстуұүфхһыіэ", "aabvggdejziikqlmnnooprstuuufhhyie", strict=True))
    | dict(zip("ёцчшщюяъь", ["io", "ts", "ch", "sh", "sh", "iu", "ia", "", ""], strict=True))
)

Change = Callable[[str, Random], str]


class Disguise(NamedTuple):
    languages: tuple[str, ...]
    apply: Change


def _in_words(change: Change, share: float = 0.5) -> Change:
    def apply(text: str, chance: Random) -> str:
        return _WORD.sub(lambda m: change(m[0], chance) if chance.random() < share else m[0], text)

    return apply


def _swapping(table: Mapping[str, str]) -> Change:
    def change(word: str, chance: Random) -> str:
        return "".join(table.get(each, each) if chance.random() < 0.5 else each for each in word)

    return _in_words(change)


def _invisible(word: str, chance: Random) -> str:
    return "".join(letter + chance.choice(_INVISIBLE) for letter in word)


def _misspelt(word: str, chance: Random) -> str:
    at = chance.randrange(1, len(word) - 1) if len(word) > 2 else 1
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    slips = tail, letter * 2 + tail, tail[:1] + letter + tail[1:], f"*{tail}", f" {letter}{tail}"
    return head + chance.choice(slips)


@cache
def _sounding_like() -> dict[str, str]:
    """The 3,755 common characters of GB 2312, by syllable."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    found: dict[str, str] = defaultdict(str)
    for character in filter(None, (code.decode("gb2312", "ignore") for code in codes)):
        found[syllable(character)] += character
    return found


def _homophones(text: str, chance: Random) -> str:
    def change(match: regex.Match[str]) -> str:
        if chance.random() >= 0.2:
            return match[0]
        return chance.choice(_sounding_like()[syllable(match[0])] or match[0])

    return _HAN.sub(change, text)


@cache
def _to_traditional() -> opencc.OpenCC:
    return opencc.OpenCC("s2t")


_ALPHABETIC = ("kk", "ru", "en")
_ALL = (*_ALPHABETIC, "zh")
DISGUISES = {
    "invisible characters": Disguise(_ALL, _in_words(_invisible)),
    "styled letters": Disguise(
        ("en",), _in_words(lambda word, chance: word.lower().translate(chance.choice(_STYLES)))
    ),
    "mixed scripts": Disguise(_ALPHABETIC, _swapping(_LOOK_ALIKES)),
    "spaced letters": Disguise(_ALL, _in_words(lambda word, _: " ".join(word))),
    "dotted letters": Disguise(_ALL, _in_words(lambda word, _: ".".join(word))),
    "digits for letters": Disguise(_ALPHABETIC, _swapping(_DIGITS)),
    "misspellings": Disguise(_ALPHABETIC, _in_words(_misspelt, 0.25)),
    "homophones": Disguise(("zh",), _homophones),
    "traditional characters": Disguise(("zh",), lambda text, _: _to_traditional().convert(text)),
    "Russian keyboard": Disguise(
        ("kk",), lambda text, _: text.lower().translate(_RUSSIAN_KEYBOARD)
    ),
    "Latin script": Disguise(("kk",), lambda text, _: text.lower().translate(_LATIN_KEYBOARD)),
}
