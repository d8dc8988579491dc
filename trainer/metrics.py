"""Accuracy, precision, recall, F1 and AUC, by class and language, with 95% intervals.

A share has Wilson's interval. The others have a percentile bootstrap's.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from elek.core.estimates import Estimate, share
from elek.models.labels import Floats
from elek.trainer.scored import Flags, Question, Scored

MEASURES = ("accuracy", "precision", "recall", "f1", "auc")

_RESAMPLES = 1000
# Above this the intervals are narrow, and fewer resamples place them well enough.
_MANY_ROWS, _RESAMPLES_OF_MANY = 10_000, 200
_CELLS_AT_ONCE = 1 << 21
_LISTED_LANGUAGES = 8

_Draws = NDArray[np.float64]


class Measures(BaseModel):
    """One that the rows cannot give is None."""

    rows: int
    accuracy: Estimate | None
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    auc: Estimate | None


class Summary(Measures):
    """The share of rows given the right class, and macro means over the classes that occur.

    A class or category is measured against the rest, and its `rows` are those that have it.
    """

    classes: dict[str, Measures]
    categories: dict[str, Measures]


def _weights(rows: int) -> Iterator[Floats]:
    """How often each row counts: first once, then as in each resample. Always the same draws."""
    yield np.ones((1, rows), np.float32)
    random = np.random.default_rng(0)
    total = _RESAMPLES if rows <= _MANY_ROWS else _RESAMPLES_OF_MANY
    size = max(_CELLS_AT_ONCE // rows, 1)
    for done in range(0, total, size):
        drawn = random.integers(rows, size=(min(size, total - done), rows))
        yield np.array([np.bincount(each, minlength=rows) for each in drawn], np.float32)


class _Counter:
    """Precision, recall, F1 and AUC of one question under any weights. NaN is undefined."""

    def __init__(self, question: Question) -> None:
        known, truth, said, likelihood = question
        self._cells = (np.c_[truth & said, said, truth] & known[:, None]).astype(np.float32)
        self._order = np.flatnonzero(known)[likelihood[known].argsort()]
        self._ties = np.unique(likelihood[self._order], return_index=True)[1]
        self._truth = truth[self._order]

    def __call__(self, weights: Floats) -> _Draws:
        hits, said, true = (weights @ self._cells).T.astype(np.float64)
        if not len(self._order):
            return np.full((4, len(weights)), np.nan)
        ordered = weights[:, self._order]
        above, below = (
            np.add.reduceat(ordered * side, self._ties, axis=1, dtype=np.float64)
            for side in (self._truth, ~self._truth)
        )
        won = (above * (below.cumsum(axis=1) - below / 2)).sum(axis=1)
        with np.errstate(invalid="ignore"):
            f1 = np.where(true > 0, 2 * hits / (said + true), np.nan)
            return np.stack([hits / said, hits / true, f1, won / (true * below.sum(axis=1))])


def _draws(questions: Iterable[Question], rows: int) -> _Draws:
    """Questions by measures by resamples, of which the first is the rows themselves."""
    counters = [_Counter(question) for question in questions]
    return np.concatenate([[count(each) for count in counters] for each in _weights(rows)], axis=2)


def _macro(draws: _Draws) -> _Draws:
    counted = draws.copy()
    # A class that occurs and is never said has a precision of 0. One that is absent has none.
    counted[:, 0] = np.where(np.isnan(draws[:, 1]), np.nan, np.nan_to_num(draws[:, 0]))
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(counted, axis=0) / (~np.isnan(counted)).sum(axis=0))


def _interval(draws: _Draws) -> Estimate | None:
    if np.isnan(draws[0]):
        return None
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return Estimate(value=draws[0], low=low, high=high)


def _share(flags: Flags) -> Estimate | None:
    return share(int(flags.sum()), len(flags))


def _measures(question: Question, draws: _Draws) -> Measures:
    truth, said = question.truth[question.known], question.said[question.known]
    return Measures(
        rows=int(truth.sum()),
        accuracy=_share(truth == said),
        precision=_share(truth[said]),
        recall=_share(said[truth]),
        f1=_interval(draws[2]),
        auc=_interval(draws[3]),
    )


def summarise(scored: Scored, single_label: bool) -> Summary:
    classes = scored.classes(single_label)
    others = {} if single_label else scored.categories
    categories = {name: each for name, each in others.items() if each.known.any()}
    questions = [*classes.values(), *categories.values()]
    draws = _draws(questions, len(scored.rows))
    measured = [_measures(*pair) for pair in zip(questions, draws, strict=True)]
    precision, recall, f1, auc = map(_interval, _macro(draws[: len(classes)]))
    return Summary(
        rows=len(scored.rows),
        accuracy=_share(scored.right(single_label)),
        precision=precision,
        recall=recall,
        f1=f1,
        auc=auc,
        classes=dict(zip(classes, measured, strict=False)),
        categories=dict(zip(categories, measured[len(classes) :], strict=True)),
    )


def by_language(scored: Scored) -> dict[str, Summary]:
    """The commonest languages by name, and the rest as one."""
    counts = Counter(row.language for row in scored.rows)
    listed = dict(counts.most_common(_LISTED_LANGUAGES))
    groups = scored.by([row.language if row.language in listed else "other" for row in scored.rows])
    return {name: summarise(own, scored.single_label) for name, own in groups.items()}


def confusion(classes: Mapping[str, Question]) -> dict[str, dict[str, int]]:
    """Rows by their true class, then by the class that they were given."""
    return {
        true: {
            name: int((own.known & own.truth & each.said).sum()) for name, each in classes.items()
        }
        for true, own in classes.items()
    }


def macro_f1(scored: Scored) -> _Draws:
    """On the rows themselves, then on each resample."""
    return np.asarray(
        _macro(_draws(scored.classes(scored.single_label).values(), len(scored.rows)))[2]
    )


def gains(draws: Sequence[_Draws]) -> list[Estimate | None]:
    """Each model's gain over the first. All met the same resamples, so intervals are paired."""
    return [_interval(each - draws[0]) for each in draws]
