"""Drawing an epoch of training rows, varied in ways that leave their labels true."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from elek.models.normalise import normalise
from elek.models.windows import widths
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.disguises import DISGUISES

_KAZAKH_LETTER = re.compile("[әғқңөұүһі]")
_NEUTRAL_EMOJI = [normalise(symbol) for symbol in "😂🤣😀😅😊🙂😉😎🤔😭😢😳🙄👍👏🙏🔥💯❤👀"]
# How often each disguise is drawn for a row of its languages. The normaliser undoes the others.
_DISGUISED = {
    "Russian keyboard": 0.16,
    "Latin script": 0.12,
    "homophones": 0.25,
    "misspellings": 0.08,
    "digits for letters": 0.04,
    "spaced letters": 0.03,
    "dotted letters": 0.02,
}
_SPELLINGS, _RETYPED = ("Russian keyboard", "Latin script", "homophones"), 0.6
_SURROUNDED = 0.14
_LONGEST_FILLER = 140
_LONGEST_SURROUNDED = 220
_FILLED = 300


def draw(rows: Sequence[Row], seed: int, *, vary: bool) -> list[Row]:
    """One shuffled epoch of normalised rows, each as often as its weight says."""
    chance = Random(seed)
    drawn = [row for row in rows for _ in range(int(row.weight + chance.random()))]
    if vary:
        harmless: dict[str, list[str]] = defaultdict(list)
        for row in drawn:
            if row.known.get(ABUSE) is False and 0 < _width(row.text) <= _LONGEST_FILLER:
                harmless[row.language].append(row.text)
        drawn = [replace(row, text=_vary(row, harmless, chance)) for row in drawn]
    chance.shuffle(drawn)
    return drawn


def retyped(rows: Sequence[Row], seed: int) -> list[Row]:
    """Copies in the other spellings of their language, for a model that sees each row but once."""
    chance = Random(seed)
    return [
        replace(row, text=normalise(apply(row.text, chance)))
        for languages, apply in (DISGUISES[name] for name in _SPELLINGS)
        for row in rows
        if row.language in languages and chance.random() < _RETYPED
    ]


def _width(text: str) -> int:
    return int(widths(text).sum())


def _vary(row: Row, harmless: Mapping[str, Sequence[str]], chance: Random) -> str:
    text = row.text
    # Feeds are full of texts of a word or none, and corpora have hardly any.
    if row.known.get(ABUSE) is False and chance.random() < 0.02:
        return " ".join(re.split("[ ,]", text)[: chance.randrange(4)])
    if chance.random() < 0.25:
        text = _swap_identity(text, row.language, chance)
    if chance.random() < _SURROUNDED and _width(text) <= _LONGEST_SURROUNDED:
        # Kazakh speakers move into Russian and back.
        mixed = row.language == "kk" and chance.random() < 0.15
        text = _surround(text, harmless.get("ru" if mixed else row.language, ()), chance)
    kazakh = _KAZAKH_LETTER.search(text)
    if kazakh and chance.random() < 0.6:
        text = " ".join(word for word in text.split() if not word.isdigit())
    text = _disguise(text, "kk" if kazakh else row.language, chance)
    # Some corpora were stripped of numbers and emoji, so having them must say nothing.
    if chance.random() < 0.06:
        extra = chance.choice([str(chance.randrange(2030)), chance.choice(_NEUTRAL_EMOJI)])
        text = f"{text} {extra}" if chance.random() < 0.7 else f"{extra} {text}"
    return text


def _disguise(text: str, language: str, chance: Random) -> str:
    left = chance.random()
    for name, share in _DISGUISED.items():
        languages, apply = DISGUISES[name]
        if language in languages and (left := left - share) < 0:
            return normalise(apply(text, chance))
    return text


@cache
def _identities(language: str) -> list[tuple[re.Pattern[str], list[str]]]:
    listed = tomllib.loads(Path(__file__).with_name("identities.toml").read_text(encoding="utf-8"))
    edge = "" if language == "zh" else r"\b"
    return [
        (re.compile(f"{edge}(?:{'|'.join(names)}){edge}"), names)
        for names in listed.get(language, [])
    ]


def _swap_identity(text: str, language: str, chance: Random) -> str:
    """What is abuse of one group is abuse of another, and what is harmless stays so."""
    for pattern, names in _identities(language):
        if found := pattern.search(text):
            old, new = found[0], chance.choice(names)
            return pattern.sub(lambda each: new if each[0] == old else each[0], text)  # noqa: B023
    return text


def _surround(text: str, harmless: Sequence[str], chance: Random) -> str:
    """Put the text among harmless ones, as it would stand in a window of a long post."""
    if harmless and chance.random() < 0.05:
        harmless = [chance.choice(harmless)]
    parts, room = [text], _FILLED - _width(text)
    while harmless and (room := room - _width(filler := chance.choice(harmless)) - 1) >= 0:
        parts.insert(chance.choice([0, len(parts)]), filler)
    return normalise(". ".join(parts))
