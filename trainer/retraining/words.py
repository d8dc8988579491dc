"""The words that a lesson is about, and rows that teach those and not the sentences around them."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from elek.trainer.dataset import Row

# A word by its first letters, as Russian and Kazakh inflect; in Chinese, a pair of characters.
_STEM = regex.compile(r"(?V1)(?=(\p{Han}{2}))\p{Han}|\b([\w--\p{Han}]{3,5})\w*")
_PIECE = regex.compile(r"(?V1)[ ,]*(?:\p{Han}|[^ ,\p{Han}]+)|[ ,]+")
_EXCERPTS, _LEAST_AROUND = 3, 1
_KEY_SHARE, _KEY_TEXTS, _KEY_ELSEWHERE = 0.3, 8, 0.01
_NEARLY_ALWAYS = 0.9


def _stems(text: str) -> Iterator[str]:
    return (han or word for han, word in _STEM.findall(text))


def telling_words(
    mistakes: Sequence[str], labelled: Sequence[str], ordinary: Sequence[str]
) -> regex.Pattern[str] | None:
    """Those that many of the model's mistakes share, and ordinary texts rarely have."""
    fewest = max(_KEY_TEXTS, _KEY_SHARE * len(mistakes))
    found = common_words(labelled, ordinary, fewest) if len(mistakes) >= fewest else ()
    keys = [word for word in found if sum(word in text for text in mistakes) >= fewest]
    return pattern(*keys) if keys else None


def common_words(texts: Sequence[str], ordinary: Sequence[str], fewest: float) -> Iterator[str]:
    """Stems that so many of the texts have and ordinary ones seldom do, the commonest first."""
    elsewhere = _holding(ordinary)
    for stem, count in _holding(texts).most_common():
        if count < fewest:
            return
        if elsewhere[stem] > _KEY_ELSEWHERE * len(ordinary):
            continue
        if len(own := [text for text in texts if stem in text]) >= fewest:
            yield (word := _whole(stem, own))
            # Or its pairs with its neighbours would count as words too.
            texts = [text.replace(word, " ") for text in texts]


def pattern(*stems: str) -> regex.Pattern[str]:
    return regex.compile(r"(?V1)(?<![\w--\p{Han}])\L<stems>[\w--\p{Han}]*", stems=stems)


def _holding(texts: Sequence[str]) -> Counter[str]:
    return Counter(stem for text in texts for stem in dict.fromkeys(_stems(text)))


def _whole(stem: str, texts: Sequence[str]) -> str:
    """A pair of Chinese characters, with those that nearly always stand beside it."""
    for around in (rf"\p{{Han}}{stem}", rf"{stem}\p{{Han}}") if _script(stem) == 3 else ():
        longer = Counter(found[0] for text in texts if (found := regex.search(around, text)))
        for word, count in longer.most_common(1):
            if count >= _NEARLY_ALWAYS * len(texts):
                return _whole(word, texts)
    return stem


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
    for match in (each for text in ordinary for each in _STEM.finditer(text)):
        word = match[1] or match[0]
        if len(word) > 4 or match[1]:
            words.setdefault(_script(word), []).append(word)

    def other(match: regex.Match[str]) -> str:
        return chance.choice(words.get(_script(match[0]), [""]))

    return sorted({telling.sub(other, text) for text in texts} - set(texts))


def _script(word: str) -> int:
    """Latin, Cyrillic and Han take one, two and three bytes a letter."""
    return len(word[0].encode())
