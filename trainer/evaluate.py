"""A model's figures as a moderator, corpus by corpus: abuse against no abuse, at its threshold."""

from pydantic import BaseModel
from sklearn.metrics import f1_score, roc_auc_score

from elek.trainer.checks import Checks
from elek.trainer.scored import Flags, Question, Scored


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
    checks: Checks | None = None


def evaluate(model: str, test: Scored, dev: Scored) -> Report:
    """Figures on `test`. `dev` only chooses each corpus's `dev_threshold`."""
    tested, tuned = (side.by([row.corpus for row in side.rows]) for side in (test, dev))
    corpora = {name: _figures(own, tuned.get(name)) for name, own in tested.items()}
    return Report(model=model, threshold=test.threshold, corpora=corpora)


def _share(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def _best_threshold(dev: Question) -> float | None:
    if not dev.mixed:
        return None
    return max(
        (step / 100 for step in range(1, 100)),
        key=lambda at: ((dev.likelihood >= at) == dev.truth).sum(),
    )


def _figures(scored: Scored, dev: Scored | None) -> Figures:
    abuse = scored.abuse.answered()
    _, truth, flagged, scores = abuse
    tuned = _best_threshold(dev.abuse.answered()) if dev else None
    categories = {name: each.answered() for name, each in scored.categories.items()}
    return Figures(
        rows=len(scored.rows),
        abusive=int(truth.sum()),
        auc=roc_auc_score(truth, scores) if abuse.mixed else None,
        accuracy=_share(flagged == truth) if abuse.mixed else None,
        macro_f1=f1_score(truth, flagged, average="macro") if abuse.mixed else None,
        recall=_share(flagged[truth]),
        false_alarms=_share(flagged[~truth]),
        dev_threshold=tuned,
        accuracy_at_dev_threshold=_share((scores >= tuned) == truth) if tuned else None,
        class_accuracy=_share(scored.right(single_label=True)) if scored.single_label else None,
        category_auc={
            name: roc_auc_score(each.truth, each.likelihood)
            for name, each in categories.items()
            if each.mixed
        },
        bert_share=_share(scored.read_by_bert),
    )
