"""Variations on labelled texts, which teach a telling word and not the sentences around it."""

import random
from collections.abc import Sequence
from dataclasses import replace

import regex

from elek.trainer.dataset import Row
from elek.trainer.retraining.words import STEM

_PIECE = regex.compile(r"(?V1)[ ,]*(?:\p{Han}|[^ ,\p{Han}]+)|[ ,]+")
# For each row; and how many pieces on each side of the word an excerpt keeps.
_EXCERPTS, _LEAST_AROUND = 3, 1


def with_excerpts(
    rows: Sequence[Row], telling: regex.Pattern[str], chance: random.Random
) -> list[Row]:
    """Each row that has a telling word shares its weight with excerpts around that word, so that
    the word's use is learnt and not whatever else the labelled posts happen to say.
    """
    varied = []
    for row in rows:
        if not (found := telling.search(row.text)):
            varied.append(row)
            continue
        before, after = (
            _PIECE.findall(part) for part in (row.text[: found.start()], row.text[found.end() :])
        )
        texts = [row.text]
        for _ in range(_EXCERPTS):
            start = chance.randint(0, max(len(before) - _LEAST_AROUND, 0) // 2)
            end = chance.randint(min(len(after), _LEAST_AROUND), len(after))
            texts.append("".join([*before[start:], found[0], *after[:end]]).strip(" ,"))
        varied += [replace(row, text=text, weight=row.weight / len(texts)) for text in texts]
    return varied


def twins(
    texts: Sequence[str],
    telling: regex.Pattern[str],
    ordinary: Sequence[str],
    chance: random.Random,
) -> list[str]:
    """With their telling words swapped for others. Replayed, they keep the sentences that a coded
    word stood in from being taken for abuse.
    """
    words: dict[int, list[str]] = {}
    for match in (each for text in ordinary for each in STEM.finditer(text)):
        word = match[1] or match[0]
        if len(word) > 4 or match[1]:
            words.setdefault(_script(word), []).append(word)

    def other(match: regex.Match[str]) -> str:
        return chance.choice(words.get(_script(match[0]), [""]))

    return sorted({telling.sub(other, text) for text in texts} - set(texts))


def _script(word: str) -> int:
    """Latin, Cyrillic and Han take one, two and three bytes a letter."""
    return len(word[0].encode())
