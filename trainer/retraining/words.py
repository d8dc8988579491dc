"""Finding the words that a lesson is about."""

from collections import Counter
from collections.abc import Iterator, Sequence

import regex

_LETTER = r"[\w--\p{Han}]"
_LONGEST_STEM = 5
# A word by its first letters, as Russian and Kazakh inflect; in Chinese, a pair of characters.
STEM = regex.compile(
    rf"(?V1)(?=(\p{{Han}}{{2}}))\p{{Han}}|({_LETTER}{{3,{_LONGEST_STEM}}}){_LETTER}*"
)
_HAN = regex.compile(r"\p{Han}")
# A telling word is in this share of the chosen texts, and in so many.
_KEY_SHARE, _KEY_TEXTS = 0.3, 8
# The share of ordinary texts that may have it.
_RARE = 0.01
_NEARLY_ALWAYS = 0.9


def telling_words(
    chosen: Sequence[str], labelled: Sequence[str], ordinary: Sequence[str]
) -> regex.Pattern[str] | None:
    """Those that many of the `chosen` texts share, and ordinary texts rarely have."""
    fewest = max(_KEY_TEXTS, _KEY_SHARE * len(chosen))
    found = common_words(labelled, ordinary, fewest) if len(chosen) >= fewest else ()
    counts = {word: len(_having(word, chosen)) for word in found}
    # Beside a word that most of them have, a far rarer one is only their topic.
    keys = [
        word for word, count in counts.items() if count >= max(fewest, max(counts.values()) * 0.6)
    ]
    return pattern(*keys) if keys else None


def common_words(texts: Sequence[str], ordinary: Sequence[str], fewest: float) -> Iterator[str]:
    """Stems that so many of the texts have and ordinary ones seldom do, the commonest first."""
    elsewhere = _counted(ordinary)
    for stem, count in _counted(texts).most_common():
        if count < fewest:
            return
        if elsewhere[stem] <= _RARE * len(ordinary) and len(own := _having(stem, texts)) >= fewest:
            yield (word := _whole(stem, own))
            # Or its pairs with its neighbours would count as words too.
            texts = [text.replace(word, " ") for text in texts] if _HAN.match(word) else texts


def pattern(*stems: str) -> regex.Pattern[str]:
    """With any ending. A short stem takes only a short one, as it begins many other words."""

    def forms(stem: str) -> str:
        ending = "*" if len(stem) >= _LONGEST_STEM else "{0,2}"
        return stem if _HAN.match(stem) else f"(?<!{_LETTER}){stem}{_LETTER}{ending}(?!{_LETTER})"

    return regex.compile("(?V1)" + "|".join(map(forms, stems)))


def _having(stem: str, texts: Sequence[str]) -> list[str]:
    return list(filter(pattern(stem).search, texts))


def _counted(texts: Sequence[str]) -> Counter[str]:
    """In how many of the texts each stem is."""
    stems = (dict.fromkeys(han or word for han, word in STEM.findall(text)) for text in texts)
    return Counter(stem for own in stems for stem in own)


def _whole(stem: str, texts: Sequence[str]) -> str:
    """A pair of Chinese characters, with those that nearly always stand beside it."""
    for around in (rf"\p{{Han}}{stem}", rf"{stem}\p{{Han}}") if _HAN.match(stem) else ():
        longer = Counter(found[0] for text in texts if (found := regex.search(around, text)))
        for word, count in longer.most_common(1):
            if count >= _NEARLY_ALWAYS * len(texts):
                return _whole(word, texts)
    return stem
