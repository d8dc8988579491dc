"""Comparing a candidate with the current model, and the reasons to refuse it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from elek.models.labels import Floats
from elek.models.versions import Comparison, Gain, Slice
from elek.trainer.dataset import ABUSE, Row
from elek.trainer.retraining.snapshot import Example

FEWEST_HELD_OUT = 5
EVERY_LANGUAGE = "all"

_FEWEST_ROWS = 30
_RESAMPLES = 2000
_CONFIDENCE = 0.9
_MAY_FALL = 0.02
# A score this near the threshold counts as flagged in part. Otherwise three rows that cross it by
# no more than rounding would move them are a fall of three points.
_NEAR = 0.05
# So that small falls cannot add up over many cycles.
_MAY_FALL_FROM_BEST = 0.05
# Below this AUC the model is for another job, or another language, than the suite's.
_SUITE_APPLIES = 0.7
_FLIPPED_AUC, _FLIPPED_SHARE, _FLIPPED_ROWS = 0.2, 0.7, 10

Flags = NDArray[np.bool_]


class Scores(NamedTuple):
    """Of the same texts."""

    before: Floats
    after: Floats


def _slices(values: Scores, groups: Mapping[str, Flags]) -> dict[str, Slice]:
    return {
        name: Slice(
            rows=int(own.sum()),
            before=float(values.before[own].mean()),
            after=float(values.after[own].mean()),
            too_small=bool(own.sum() < _FEWEST_ROWS),
        )
        for name, own in groups.items()
        if own.any()
    }


def _groups(names: Sequence[str]) -> dict[str, Flags]:
    return {name: np.array(names) == name for name in sorted(set(names))}


def on_labels(held_out: Sequence[Example], scores: Scores) -> tuple[Gain, dict[str, Slice]]:
    abusive = np.array([each.abusive for each in held_out])
    losses = Scores(*(-np.log(np.where(abusive, p, 1 - p).clip(1e-4)) for p in scores))
    gains = losses.before - losses.after
    resamples = np.random.default_rng(0).integers(len(gains), size=(_RESAMPLES, len(gains)))
    low = np.quantile(gains[resamples].mean(axis=1), 1 - _CONFIDENCE)
    groups = {EVERY_LANGUAGE: np.ones(len(gains), bool)} | _groups([e.language for e in held_out])
    return Gain(value=float(gains.mean()), low=float(low)), _slices(losses, groups)


def on_suite(suite: Sequence[Row], scores: Scores, threshold: float) -> dict[str, Slice]:
    abusive = np.array([bool(row.known[ABUSE]) for row in suite])
    languages = {
        name: own
        for name, own in _groups([row.language for row in suite]).items()
        if roc_auc_score(abusive[own], scores.before[own]) >= _SUITE_APPLIES
    }
    applies = np.any([*languages.values(), np.zeros(len(suite), bool)], axis=0)
    behaviours = {name: own & applies for name, own in _groups([r.corpus for r in suite]).items()}
    flagged = (((p - threshold) / (2 * _NEAR) + 0.5).clip(0, 1) for p in scores)
    right = Scores(*(np.where(abusive, share, 1 - share) for share in flagged))
    return _slices(right, languages | behaviours)


def falls(comparison: Comparison) -> Iterator[str]:
    for name, own in comparison.suite.items():
        floor = max(
            own.before - _MAY_FALL,
            min(comparison.best.get(name, 0) - _MAY_FALL_FROM_BEST, own.before),
        )
        if not own.too_small and own.after < floor - 1e-6:
            yield f"on the suite, {name} falls from {own.before:.1%} to {own.after:.1%}"


def no_gain(comparison: Comparison) -> Iterator[str]:
    if comparison.gain and comparison.gain.low <= 0:
        own = comparison.held_out[EVERY_LANGUAGE]
        yield (
            f"held-out log-loss goes from {own.before:.3f} to {own.after:.3f}, "
            f"which on {own.rows} labels is no clear gain"
        )


def flipped(
    examples: Sequence[Example], scores: Floats, threshold: float
) -> Iterator[list[Example]]:
    """Each reviewer's new labels, if they call what the model is sure of its opposite, both ways.

    Their own held-out part cannot show that, and a model can learn them without the suite falling.
    """
    by_reviewer = defaultdict(list)
    for at, example in enumerate(examples):
        if example.new:
            by_reviewer[example.reviewer].append(at)
    for rows in by_reviewer.values():
        abusive, own = np.array([examples[at].abusive for at in rows]), scores[rows]
        opposed = own[abusive] < threshold, own[~abusive] >= threshold
        if (
            all(len(side) >= _FLIPPED_ROWS and side.mean() >= _FLIPPED_SHARE for side in opposed)
            and roc_auc_score(abusive, own) < _FLIPPED_AUC
        ):
            yield [examples[at] for at in rows]
