"""What a figure on a corpus hides: disguises, long posts, rare abuse, and the cascade."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np
from pydantic import BaseModel
from sklearn.metrics import f1_score, roc_auc_score

from elek.models.labels import Floats
from elek.models.moderator import Moderator
from elek.models.windows import fits
from elek.trainer import feeds, suite
from elek.trainer.dataset import Row
from elek.trainer.disguises import DISGUISES
from elek.trainer.scored import Flags, Scored

# Of the abusive rows, and as many of the harmless ones, in each language.
_DISGUISED_ROWS, _LONG_ROWS = 400, 100
_FEWEST_ROWS = 20
_LOWEST_CALIBRATED, _BINS = 0.2, 8


class Change(BaseModel):
    """The shares that are flagged, of the same rows as they are and changed."""

    rows: int
    recall: tuple[float, float]
    false_alarms: tuple[float, float]


class Calibration(BaseModel):
    """The mean gap between score and share of abuse, over scores above 0.2, at 5% abuse."""

    among_everyday: float
    among_all_harmless: float


class CascadeCost(BaseModel):
    macro_f1: float
    auc: float


class Checks(BaseModel):
    """A language or corpus with too few rows for a check is left out of it."""

    behaviours: dict[str, dict[str, float]]
    """The share of the suite that is right, by behaviour and language."""
    disguises: dict[str, Change]
    long_texts: dict[str, Change]
    calibration: dict[str, Calibration]
    cascade: dict[str, CascadeCost]


def run(moderator: Moderator, test: Scored) -> Checks:
    """`test` is what this moderator said of the rows."""
    checker = _Checker(moderator, test)
    return Checks(
        behaviours=_behaviours(Scored.served(moderator, suite.read())),
        disguises=dict(checker.disguises()),
        long_texts=dict(checker.long_texts()),
        calibration=dict(checker.calibration()),
        cascade=dict(checker.cascade()),
    )


def _behaviours(scored: Scored) -> dict[str, dict[str, float]]:
    return {
        behaviour: {
            language: float(own.right(single_label=False).mean())
            for language, own in rows.by([row.language for row in rows.rows]).items()
        }
        for behaviour, rows in scored.by([row.corpus for row in scored.rows]).items()
    }


def calibration_error(abusive: Floats, harmless: Floats) -> float:
    """From the scores of each side, weighted so that abuse has its share in a feed."""
    sizes = np.array([len(abusive), len(harmless)])
    weights = (np.array([feeds.ABUSE_SHARE, 1 - feeds.ABUSE_SHARE]) / sizes).repeat(sizes)
    scores, truth = np.r_[abusive, harmless], np.repeat([1, 0], sizes)
    gaps, held = (
        np.histogram(scores.astype(float), _BINS, (_LOWEST_CALIBRATED, 1), weights=each)[0]
        for each in (weights * (scores - truth), weights)
    )
    return float(np.abs(gaps).sum() / held.sum()) if held.any() else 0.0


class _Checker:
    def __init__(self, moderator: Moderator, test: Scored) -> None:
        self._moderator, self._test, self._chance = moderator, test, Random(0)
        self._scores = dict(zip((row.text for row in test.rows), test.found[:, 0], strict=True))
        self._abusive = feeds.by_language(test.rows, abusive=True)
        self._harmless = feeds.by_language(test.rows, abusive=False)
        self._everyday = feeds.everyday(test.rows)
        self._languages = [
            language
            for language, rows in sorted(self._abusive.items())
            if min(len(rows), len(self._everyday.get(language, ()))) >= _FEWEST_ROWS
        ]

    def _plain(self, rows: Sequence[Row]) -> Floats:
        return np.array([self._scores[row.text] for row in rows])

    def _some(self, rows: Sequence[Row], most: int) -> list[Row]:
        return self._chance.sample(rows, min(most, len(rows)))

    def _shares(self, rows: Sequence[Row], changed: Sequence[str]) -> tuple[float, float]:
        again = [replace(row, text=text) for row, text in zip(rows, changed, strict=False)]
        before: Flags = self._plain(rows) >= np.float32(self._test.threshold)
        return float(before.mean()), float(Scored.served(self._moderator, again).abuse.said.mean())

    def disguises(self) -> Iterator[tuple[str, Change]]:
        sides = [
            {language: self._some(side[language], _DISGUISED_ROWS) for language in self._languages}
            for side in (self._abusive, self._harmless)
        ]
        for name, (languages, apply) in DISGUISES.items():
            both = [[row for each in languages for row in side.get(each, ())] for side in sides]
            if both[0]:
                recall, false_alarms = (
                    self._shares(rows, [apply(row.text, self._chance) for row in rows])
                    for rows in both
                )
                yield name, Change(rows=len(both[0]), recall=recall, false_alarms=false_alarms)

    def long_texts(self) -> Iterator[tuple[str, Change]]:
        for language in self._languages:
            fillers = self._everyday[language]
            abusive = self._some(self._abusive[language], _LONG_ROWS)
            hidden = [feeds.long_text(fillers, self._chance, row.text) for row in abusive]
            harmless = [feeds.long_text(fillers, self._chance) for _ in abusive]
            shares = self._shares(abusive, hidden), self._shares(fillers, harmless)
            yield language, Change(rows=len(abusive), recall=shares[0], false_alarms=shares[1])

    def calibration(self) -> Iterator[tuple[str, Calibration]]:
        for language in self._languages:
            everyday, every = (
                calibration_error(self._plain(self._abusive[language]), self._plain(side[language]))
                for side in (self._everyday, self._harmless)
            )
            yield language, Calibration(among_everyday=everyday, among_all_harmless=every)

    def cascade(self) -> Iterator[tuple[str, CascadeCost]]:
        test, ensemble = self._test, self._moderator.ensemble
        prepare = self._moderator.prepare
        for corpus, own in test.by([row.corpus for row in test.rows]).items():
            if not (ensemble.gate and own.abuse.mixed):
                continue
            known, truth, _, scores = own.abuse
            # A text of one window that both models have read has the same score either way.
            again = [
                at
                for at, row in enumerate(own.rows)
                if not (own.read_by_bert[at] and fits(prepare(row.text), ensemble.window))
            ]
            readings = replace(ensemble, gate=0).read([prepare(own.rows[at].text) for at in again])
            without = scores.copy()
            without[again] = [reading.score for reading in readings]
            f1, auc = np.diff(
                [_quality(truth[known], each[known], own.threshold) for each in (scores, without)],
                axis=0,
            )[0]
            yield corpus, CascadeCost(macro_f1=f1, auc=auc)


def _quality(truth: Flags, scores: Floats, threshold: float) -> tuple[float, float]:
    flagged = scores >= np.float32(threshold)
    return f1_score(truth, flagged, average="macro"), roc_auc_score(truth, scores)
