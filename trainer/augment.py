"""Drawing an epoch of training rows, varied in ways that leave their labels true."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from elek.models.normalise import normalise
from elek.models.windows import widths
from elek.trainer.dataset import ABUSE, Row

_KAZAKH_LETTER = re.compile("[әғқңөұүһі]")
_RUSSIAN_KEYBOARD = str.maketrans("әғқңөұүһі", "агкноуухи")
_LATIN_KEYBOARD = str.maketrans(
    dict(zip("аәбвгғдежзийкқлмнңоөпрстуұүфхһыіэ", "aabvggdejziikqlmnnooprstuuufhhyie", strict=True))
    | {
        "ё": "io",
        "ц": "ts",
        "ч": "ch",
        "ш": "sh",
        "щ": "sh",
        "ю": "iu",
        "я": "ia",
        "ъ": "",
        "ь": "",
    }
)
_NEUTRAL_EMOJI = [normalise(symbol) for symbol in "😂🤣😀😅😊🙂😉😎🤔😭😢😳🙄👍👏🙏🔥💯❤👀"]
_SHORT = 120
_FILLED = 260


def draw(rows: Sequence[Row], seed: int, *, vary: bool) -> list[Row]:
    """One shuffled epoch of normalised rows, each as often as its weight says."""
    chance = random.Random(seed)
    harmless: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if row.known.get(ABUSE) is False and 0 < len(row.text) <= _SHORT:
            harmless[row.language].append(row.text)
    drawn = [
        replace(row, text=_vary(row, harmless[row.language], chance)) if vary else row
        for row in rows
        for _ in range(int(row.weight + chance.random()))
    ]
    chance.shuffle(drawn)
    return drawn


def _vary(row: Row, harmless: Sequence[str], chance: random.Random) -> str:
    text = row.text
    # Feeds are full of texts of a word or none, and corpora have hardly any.
    if row.known.get(ABUSE) is False and chance.random() < 0.02:
        return " ".join(re.split("[ ,]", text)[: chance.randrange(4)])
    if harmless and len(text) <= _SHORT and chance.random() < 0.08:
        text = _surround(text, harmless, chance)
    if _KAZAKH_LETTER.search(text):
        text = _retype_kazakh(text, chance)
    # Some corpora were stripped of numbers and emoji, so having them must say nothing.
    if chance.random() < 0.06:
        extra = chance.choice([str(chance.randrange(2030)), chance.choice(_NEUTRAL_EMOJI)])
        text = f"{text} {extra}" if chance.random() < 0.7 else f"{extra} {text}"
    return text


def _surround(text: str, harmless: Sequence[str], chance: random.Random) -> str:
    """Put the text among harmless ones, as it would stand in a window of a long post."""
    parts = [text]
    while True:
        filler = chance.choice(harmless)
        if widths("".join(parts) + filler).sum() > _FILLED:
            return normalise(". ".join(parts))
        parts.insert(chance.choice([0, len(parts)]), filler)


def _retype_kazakh(text: str, chance: random.Random) -> str:
    if chance.random() < 0.6:
        text = " ".join(word for word in text.split() if not word.isdigit())
    keyboard = chance.random()
    if keyboard < 0.16:
        return text.translate(_RUSSIAN_KEYBOARD)
    return text.translate(_LATIN_KEYBOARD) if keyboard < 0.24 else text
