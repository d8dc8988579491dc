"""Texts to time, all from test splits, in equal parts of the four languages and with no repeats."""

from random import Random

from elek.models.windows import widths
from elek.trainer import feeds
from elek.trainer.corpora import catalogue

# In room of a window: a Chinese character takes two.
WIDTHS = {"chat": (1, 40), "comments": (41, 300), "feed": (1, 100_000)}
LONG_POST = 12


class Inputs:
    def __init__(self, corpora, seed):
        self.rows = catalogue.read(corpora)
        test = [row for row in self.rows if row.split == "test" and row.text.strip()]
        self._sides = feeds.everyday(test), feeds.by_language(test, abusive=True)
        self._chance, self._made = Random(seed), 0

    def draw(self, kind, count):
        """95% ordinary text and 5% abuse; half and half for "heated". A number ends each text."""
        if kind == "long":
            every = self.draw("comments", count * LONG_POST + 4 * LONG_POST)
            starts = (at // 4 * 4 * LONG_POST + at % 4 for at in range(count))
            return [". ".join(every[at : at + 4 * LONG_POST : 4]) for at in starts]
        low, high = WIDTHS.get(kind, WIDTHS["feed"])
        share, texts = 0.5 if kind == "heated" else feeds.ABUSE_SHARE, []
        while len(texts) < count:
            pool = self._sides[self._chance.random() < share][catalogue.LANGUAGES[len(texts) % 4]]
            while not low <= widths(text := self._chance.choice(pool).text).sum() <= high:
                pass
            self._made += 1
            texts.append(f"{text} {self._made}")
        return texts
