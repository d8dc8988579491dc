"""Measuring a model on labelled rows, through the same path that serves it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from sklearn.metrics import f1_score, roc_auc_score

from elek.core.records import Verdict
from elek.models.ensemble import BERT_LSTM
from elek.models.moderator import Moderator
from elek.trainer.dataset import ABUSE, Row

_Scored = Sequence[tuple[Row, Verdict]]
_Flags = NDArray[np.bool_]


class Figures(BaseModel):
    """One corpus's figures. One that its labels cannot give is None."""

    rows: int
    abusive: int
    auc: float | None
    accuracy: float | None
    macro_f1: float | None
    recall: float | None
    false_alarms: float | None
    dev_threshold: float | None
    """The threshold with the best accuracy on this corpus's dev rows."""
    accuracy_at_dev_threshold: float | None
    class_accuracy: float | None
    """For a single-label model: how often the top class is right."""
    category_auc: dict[str, float]
    bert_share: float | None
    """The share of rows whose score BERT+LSTM had a part in."""


class Report(BaseModel):
    model: str
    threshold: float
    corpora: dict[str, Figures]


def evaluate(moderator: Moderator, test: Sequence[Row], dev: Sequence[Row] = ()) -> Report:
    """Figures on `test`, by corpus. `dev` only chooses each corpus's `dev_threshold`."""
    tested = _score(moderator, test)
    tuned = _score(moderator, [row for row in dev if row.corpus in tested])
    corpora = {name: _figures(tested[name], tuned[name], moderator) for name in sorted(tested)}
    return Report(model=moderator.version, threshold=moderator.policy.threshold, corpora=corpora)


def _score(moderator: Moderator, rows: Sequence[Row]) -> dict[str, list[tuple[Row, Verdict]]]:
    by_corpus = defaultdict(list)
    for row, verdict in zip(rows, moderator.stream(row.text for row in rows), strict=True):
        if verdict.score is not None:
            by_corpus[row.corpus].append((row, verdict))
    return by_corpus


def _column(scored: _Scored, output: str) -> tuple[_Flags, NDArray[np.float64]]:
    """The truth and the model's probability, for the rows that know this output."""
    known = [(row, verdict) for row, verdict in scored if output in row.known]
    found = [verdict.categories[output] if output else verdict.score for _, verdict in known]
    return np.array([row.known[output] for row, _ in known], bool), np.array(found, float)


def _share(flags: _Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _mixed(truth: _Flags) -> bool:
    return bool(truth.any() and not truth.all())


def _best_threshold(dev: _Scored) -> float | None:
    truth, scores = _column(dev, ABUSE)
    if not _mixed(truth):
        return None
    return max(
        (step / 100 for step in range(1, 100)), key=lambda at: ((scores >= at) == truth).sum()
    )


def _figures(scored: _Scored, dev: _Scored, moderator: Moderator) -> Figures:
    labels = moderator.policy.labels
    truth, scores = _column(scored, ABUSE)
    flagged, mixed = scores >= moderator.policy.threshold, _mixed(truth)
    tuned = _best_threshold(dev)
    categories = {name: _column(scored, name) for name in labels.categories}
    right = [
        row.known.get(verdict.label or "", False)
        if row.known.get(ABUSE)
        else verdict.label == labels.harmless
        for row, verdict in scored
    ]
    same_classes = all(name in scored[0][0].known for name in labels.categories)
    return Figures(
        rows=len(scored),
        abusive=int(truth.sum()),
        auc=roc_auc_score(truth, scores) if mixed else None,
        accuracy=_share(flagged == truth) if mixed else None,
        macro_f1=f1_score(truth, flagged, average="macro") if mixed else None,
        recall=_share(flagged[truth]),
        false_alarms=_share(flagged[~truth]),
        dev_threshold=tuned,
        accuracy_at_dev_threshold=_share((scores >= tuned) == truth) if tuned else None,
        class_accuracy=_share(np.array(right)) if labels.exclusive and same_classes else None,
        category_auc={
            name: roc_auc_score(*column) for name, column in categories.items() if _mixed(column[0])
        },
        bert_share=_share(np.array([BERT_LSTM in str(verdict.scored_by) for _, verdict in scored])),
    )
