"""What is added to the labels when the model's mistakes keep turning on one word."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, TypeVar

import regex

from elek.models.moderator import Moderator
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.retraining import senses, words
from elek.trainer.retraining.curriculum import first_windows
from elek.trainer.retraining.senses import Framed

# On new sentences a model slides back towards its old answer, so it is pushed this much further.
_MARGIN = 3.0
_MOST_USES, _MOST_TWINS, _MOST_REMINDERS, _MOST_WORDS = 200, 600, 1200, 30
# An earlier lesson's word is in this many of its labels.
_LESSON_TEXTS = 50

_Item = TypeVar("_Item")


class Mistakes(NamedTuple):
    """Of the new labels, the texts that the current model gets wrong; and all the older labels."""

    missed: Sequence[str]
    false_alarms: Sequence[str]
    earlier: Sequence[Row]


@dataclass(frozen=True)
class Emphasis:
    model: Moderator
    ordinary: Sequence[str]
    chance: random.Random

    def of(self, labelled: Sequence[Row], mistakes: Mistakes) -> tuple[list[Row], list[str]]:
        """The rows to train on, and texts much like them on which nothing should change."""
        bundle, texts = self.model.bundle, [row.text for row in labelled]
        missed, alarms = (first_windows(given, self.model) for given in mistakes[:2])
        rows, contrasts = list(labelled), self._some(self._reminders(mistakes), _MOST_REMINDERS)
        if coded := words.telling_words(missed, texts, self.ordinary):
            further = senses.coded_uses(*self._uses(labelled, coded), bundle)
            rows = _pushed([*words.with_excerpts(rows, coded, self.chance), *further], coded, 1)
            # Mostly of the abuse: with as many of the harmless uses, the word itself counts less.
            uses = [*missed * 3, *texts[::2], *(r.text for r in further[::2] if r.known[ABUSE])]
            twins = words.twins(uses, coded, self.ordinary, self.chance)
            contrasts += self._some(twins, _MOST_TWINS)
        if innocent := words.telling_words(alarms, texts, self.ordinary):
            labels, framed = self._uses(labelled, innocent)
            rows = _pushed(words.with_excerpts(rows, innocent, self.chance), innocent, -1)
            rows += senses.innocent_uses(labels, framed, bundle)
            # Said of a person, it stays what it was.
            contrasts += [text for text, person in framed.items() if person]
        return rows, sorted(set(contrasts) - {row.text for row in rows})

    def _some(self, items: Iterable[_Item], most: int) -> list[_Item]:
        every = list(items)
        return self.chance.sample(every, min(len(every), most))

    def _uses(self, rows: Sequence[Row], word: regex.Pattern[str]) -> tuple[list[Row], Framed]:
        """Rows that have the word, and the frames of their language with its commonest form."""
        uses = self._some((row for row in rows if word.search(row.text)), _MOST_USES)
        forms = Counter((form, row.language) for row in uses for form in word.findall(row.text))
        form, language = max(forms, key=forms.__getitem__, default=("", ""))
        return uses, senses.filled(form, language, self.model.bundle)

    def _reminders(self, mistakes: Mistakes) -> Iterator[str]:
        """Earlier lessons' words in every frame, which their labels alone would not keep."""
        texts = [row.text for row in mistakes.earlier]
        for stem in islice(words.common_words(texts, self.ordinary, _LESSON_TEXTS), _MOST_WORDS):
            yield from self._uses(mistakes.earlier, words.pattern(stem))[1]


def _pushed(rows: Sequence[Row], telling: regex.Pattern[str], side: int) -> list[Row]:
    """`side` is 1 for the abusive rows that have the word, and -1 for the harmless ones."""
    return [
        replace(row, margin=side * _MARGIN)
        if bool(row.known[ABUSE]) == (side > 0) and telling.search(row.text)
        else row
        for row in rows
    ]
