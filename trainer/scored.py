"""Labelled rows with what a model said of them: all that a report is made from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elek.core.records import NEUTRAL, OFFENSIVE
from elek.models.ensemble import BERT_LSTM, Ensemble
from elek.models.labels import Floats, Labels
from elek.models.moderator import Moderator
from elek.trainer.dataset import ABUSE, Row, targets
from elek.trainer.journal import Progress

Flags = NDArray[np.bool_]

log = logging.getLogger(__name__)


class Question(NamedTuple):
    """One class against the rest, over the rows whose labels answer it."""

    known: Flags
    truth: Flags
    said: Flags
    likelihood: Floats

    def answered(self) -> "Question":
        """Without the other rows."""
        known, truth, said, likelihood = self
        return Question(known[known], truth[known], said[known], likelihood[known])

    @property
    def mixed(self) -> bool:
        """Whether both answers occur."""
        return len(np.unique(self.truth[self.known])) == 2


@dataclass(frozen=True)
class Scored:
    """`found` has a row's score, then the probability of each category."""

    rows: Sequence[Row]
    labels: Labels
    threshold: float
    found: Floats
    read_by_bert: Flags

    @classmethod
    def served(cls, moderator: Moderator, rows: Sequence[Row]) -> "Scored":
        """Through the path that serves the model. Rows that it refuses are left out."""
        labels, progress = moderator.policy.labels, Progress("scoring")
        kept, found, deep = [], [], []
        for at, verdict in enumerate(moderator.stream(row.text for row in rows)):
            progress.show(at / len(rows))
            if verdict.score is not None:
                kept.append(rows[at])
                found.append([verdict.score, *verdict.categories.values()])
                deep.append(BERT_LSTM in str(verdict.scored_by))
        if len(kept) < len(rows):
            log.warning("%d rows could not be scored and are left out", len(rows) - len(kept))
        table = np.array(found, np.float32).reshape(len(kept), labels.outputs)
        return cls(kept, labels, moderator.policy.threshold, table, np.array(deep, bool))

    @classmethod
    def read(cls, ensemble: Ensemble, rows: Sequence[Row], prepared: Sequence[str]) -> "Scored":
        """By a model that is in no bundle."""
        found = [[reading.score, *reading.categories] for reading in ensemble.read(prepared)]
        table = np.array(found, np.float32).reshape(len(rows), ensemble.labels.outputs)
        return cls(rows, ensemble.labels, 0.5, table, np.zeros(len(rows), bool))

    def by(self, names: Sequence[str]) -> dict[str, "Scored"]:
        """The rows in groups. `names` has each row's group."""
        column = np.array(names)
        places = {name: np.flatnonzero(column == name) for name in sorted(set(names))}
        return {
            name: replace(
                self,
                rows=[self.rows[at] for at in own.tolist()],
                found=self.found[own],
                read_by_bert=self.read_by_bert[own],
            )
            for name, own in places.items()
        }

    @cached_property
    def _truth(self) -> Floats:
        return targets(self.rows, Labels(categories=self.labels.categories))

    def _question(self, output: int, said: Flags) -> Question:
        truth = self._truth[:, output]
        return Question(~np.isnan(truth), truth == 1, said, self.found[:, output])

    @cached_property
    def abuse(self) -> Question:
        return self._question(0, self.found[:, 0] >= np.float32(self.threshold))

    @cached_property
    def categories(self) -> dict[str, Question]:
        """One counts as said where it is likelier than not, given that the row is flagged."""
        return {
            name: self._question(at, self.abuse.said & (self.found[:, at] >= self.found[:, 0] / 2))
            for at, name in enumerate(self.labels.categories, 1)
        }

    @cached_property
    def single_label(self) -> bool:
        """Whether the model picks one class, and each row's label is one of its classes."""
        named = np.nansum(self._truth[:, 1:], axis=1)
        return self.labels.exclusive and all(
            count == row.known.get(ABUSE) for row, count in zip(self.rows, named, strict=True)
        )

    def classes(self, single_label: bool) -> dict[str, Question]:
        """Those that share the rows out: the model's own, or else no abuse and abuse."""
        known, truth, said, score = self.abuse
        if not single_label:
            return {NEUTRAL: Question(known, ~truth, ~said, 1 - score), OFFENSIVE: self.abuse}
        found = np.c_[1 - score, self.found[:, 1:]]
        right, top = np.c_[~truth, self._truth[:, 1:] == 1], found.argmax(axis=1)
        return {
            name: Question(known, right[:, at], top == at, found[:, at])
            for at, name in enumerate(self.labels.names)
        }

    def right(self, single_label: bool) -> Flags:
        """Whether each row whose class is known was given it."""
        hits = [each.truth & each.said for each in self.classes(single_label).values()]
        return np.asarray(np.any(hits, axis=0))[self.abuse.known]
