"""What is added to the labels when they keep turning on one word."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, TypeVar

import regex

from elek.models.moderator import Moderator
from elek.trainer.corpora import catalogue
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.retraining import senses, words
from elek.trainer.retraining.curriculum import first_windows
from elek.trainer.retraining.senses import Framed
from elek.trainer.retraining.variations import twins, with_excerpts

# On new sentences a model slides back towards its old answer, so it is pushed this much further.
_TOWARDS_ABUSE, _TOWARDS_FINE = 2.0, -3.0
_MOST_USES, _MOST_TWINS, _MOST_INSULTS, _MOST_REMINDERS, _MOST_WORDS = 200, 600, 200, 1200, 30
# An earlier lesson's word is in this many of its labels.
_LESSON_TEXTS = 50

_Item = TypeVar("_Item")
_Word = regex.Pattern[str]


class Changes(NamedTuple):
    """The texts of new labels, by what the current model makes of them; and all older labels."""

    missed: Sequence[str] = ()
    fine: Sequence[str] = ()
    false_alarms: Sequence[str] = ()
    """Those of `fine` that it flags."""
    earlier: Sequence[Row] = ()


class Emphasised(NamedTuple):
    rows: list[Row]
    contrasts: list[str]
    """Texts much like the rows, on which nothing should change."""
    insults: list[str]
    """Nor on these, where a word that has been excused is an insult."""


class _Uses(NamedTuple):
    rows: list[Row]
    form: str
    language: str
    framed: Framed


@dataclass(frozen=True)
class Emphasis:
    model: Moderator
    ordinary: Sequence[str]
    chance: random.Random

    def of(self, labelled: Sequence[Row], changes: Changes) -> Emphasised:
        bundle, texts = self.model.bundle, [row.text for row in labelled]
        missed, fine, alarms = (first_windows(given, self.model) for given in changes[:3])
        coded = words.telling_words(missed, texts, self.ordinary)
        # A coded word's harmless uses are part of its own lesson.
        fine, alarms = (
            [t for t in own if not (coded and coded.search(t))] for own in (fine, alarms)
        )
        excused, misread = (
            words.telling_words(own, texts, self.ordinary) for own in (fine, alarms)
        )
        reminders = self._reminders(changes.earlier, [*filter(None, (coded, excused, misread))])
        rows, contrasts = list(labelled), self._some(reminders, _MOST_REMINDERS)
        if coded:
            uses = self._uses(labelled, coded)
            further = senses.coded_uses(uses.rows, uses.framed, bundle)
            rows = _pushed(
                [*with_excerpts(rows, coded, self.chance), *further], coded, _TOWARDS_ABUSE
            )
            # Mostly of the abuse: with as many of the harmless uses, the word itself counts less.
            given = [*missed * 3, *texts[::2], *(r.text for r in further[::2] if r.known[ABUSE])]
            contrasts += self._some(twins(given, coded, self.ordinary, self.chance), _MOST_TWINS)
        if misread:
            uses = self._uses(labelled, misread)
            # An abusive row's insult may stand far from the word, so it is not cut.
            cut = with_excerpts([r for r in rows if not r.known[ABUSE]], misread, self.chance)
            rows = [
                *(row for row in rows if row.known[ABUSE]),
                *_pushed(cut, misread, _TOWARDS_FINE),
            ]
            rows += senses.innocent_uses(uses.rows, uses.framed, bundle)
        insults = self._insults(self._uses(labelled, word)) if (word := misread or excused) else []
        taught = {row.text for row in rows}
        return Emphasised(rows, *(sorted(set(own) - taught) for own in (contrasts, insults)))

    def _some(self, items: Iterable[_Item], most: int) -> list[_Item]:
        every = list(items)
        return self.chance.sample(every, min(len(every), most))

    def _uses(self, rows: Sequence[Row], word: _Word) -> _Uses:
        """Rows that have the word, and the frames of their language with its commonest form."""
        uses = self._some((row for row in rows if word.search(row.text)), _MOST_USES)
        forms = Counter((form, row.language) for row in uses for form in word.findall(row.text))
        form, language = max(forms, key=forms.__getitem__, default=("", ""))
        return _Uses(uses, form, language, senses.filled(form, language, self.model.bundle))

    def _insults(self, uses: _Uses) -> list[str]:
        """The word said of a person, and in the place of the bundled examples' own insults."""
        own = (
            r.text for r in catalogue.written() if r.language == uses.language and r.known[ABUSE]
        )
        abuse = self._some(own, _MOST_INSULTS)
        swapped = [
            f"{text[: span.start]}{uses.form}{text[span.end :]}"
            for text, verdict in zip(abuse, self.model.score(abuse), strict=True)
            for span in verdict.spans[:1]
        ]
        people = [text for text, person in uses.framed.items() if person]
        return [*people, *first_windows(swapped, self.model)]

    def _reminders(self, earlier: Sequence[Row], taught_now: Sequence[_Word]) -> Iterator[str]:
        """Earlier lessons' words in every frame, which their labels alone would not keep."""
        texts = [row.text for row in earlier]
        for stem in islice(words.common_words(texts, self.ordinary, _LESSON_TEXTS), _MOST_WORDS):
            if not any(word.search(stem) for word in taught_now):
                yield from self._uses(earlier, words.pattern(stem)).framed


def _pushed(rows: Sequence[Row], telling: _Word, margin: float) -> list[Row]:
    """Those that have the word, and are on the margin's side, get it."""
    return [
        replace(row, margin=margin)
        if bool(row.known[ABUSE]) == (margin > 0) and telling.search(row.text)
        else row
        for row in rows
    ]
