"""scikit-learn's classifiers and XGBoost on TF-IDF, with their libraries' defaults unless noted."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from elek.core.extras import optional
from elek.models.labels import Floats, Labels
from elek.models.svm_rf.features import Ints
from elek.trainer import smote
from elek.trainer.features import Vocabulary
from elek.trainer.memo import remembered
from elek.trainer.recipes import ClassicalRecipe
from elek.trainer.run import Run

log = logging.getLogger(__name__)


class _Kind(NamedTuple):
    build: Callable[[int], Any]
    """From the number of rows in the smallest class, which bounds folds and neighbours."""
    columns: int | None = None
    """The most n-grams that it is given, the commonest first."""


def _with_probabilities(svm: Any, fewest: int) -> Any:
    return CalibratedClassifierCV(svm, cv=min(fewest, 5), ensemble=False)


def _dense(matrix: Any) -> Any:
    return matrix.toarray()


_KINDS = {
    "logistic": _Kind(lambda _: LogisticRegression(C=10, max_iter=1000)),
    "svm": _Kind(lambda fewest: _with_probabilities(LinearSVC(), fewest)),
    "rbf-svm": _Kind(lambda fewest: _with_probabilities(SVC(), fewest)),
    "naive-bayes": _Kind(lambda _: MultinomialNB()),
    "forest": _Kind(lambda _: RandomForestClassifier(n_jobs=-1), 10_000),
    "boosting": _Kind(lambda _: GradientBoostingClassifier(), 5000),
    # Fifty stumps, the default, can look at only fifty words. The weights of the rows sum to one
    # here, which is why C is large.
    "adaboost": _Kind(
        lambda _: AdaBoostClassifier(LogisticRegression(C=1e4, max_iter=1000), n_estimators=10),
        5000,
    ),
    "tree": _Kind(lambda _: DecisionTreeClassifier()),
    "knn": _Kind(lambda fewest: KNeighborsClassifier(min(fewest, 5))),
    "gaussian-bayes": _Kind(
        lambda _: make_pipeline(FunctionTransformer(_dense), GaussianNB()), 5000
    ),
    "xgboost": _Kind(lambda _: optional("xgboost", "research").XGBClassifier()),
}


@remembered(8)
def _fit(name: str, matrix: Any, classes: Ints, seed: int) -> tuple[Any, Ints]:
    log.info("fitting %s on %d rows", name, len(classes))
    kind = _KINDS[name]
    columns = np.sort(np.argsort(-matrix.getnnz(axis=0), kind="stable")[: kind.columns])
    estimator = kind.build(int(np.bincount(classes).min()))
    seeds = {key: seed for key in estimator.get_params() if key.endswith("random_state")}
    return estimator.set_params(**seeds).fit(matrix[:, columns], classes), columns.astype(np.int32)


@dataclass(frozen=True)
class Classical:
    """`fitted` has the members of one ensemble, or of one for each output if it is multi-label."""

    vocabulary: Vocabulary
    fitted: list[list[tuple[Any, Ints]]]
    labels: Labels

    @classmethod
    def fit(cls, recipe: ClassicalRecipe, run: Run) -> "Classical":
        labels, rows = run.data.labels, run.flat_rows()
        vocabulary = Vocabulary.fit([row.text for row in rows], recipe)
        rows = smote.filtered(rows, vocabulary, recipe, run)
        matrix, wanted = smote.oversampled(rows, vocabulary, recipe, run)
        fitted = []
        for classes in [wanted.argmax(axis=1)] if labels.exclusive else wanted.T:
            known = ~np.isnan(classes)
            given = matrix[known], classes[known].astype(np.int32), run.recipe.seed
            fitted.append([_fit(name, *given) for name in recipe.estimators])
        return cls(vocabulary, fitted, labels)

    def logits(self, texts: Sequence[str]) -> Floats:
        matrix = self.vocabulary.matrix(texts)
        votes = [
            np.mean([member.predict_proba(matrix[:, columns]) for member, columns in members], 0)
            for members in self.fitted
        ]
        found = votes[0] if self.labels.exclusive else np.stack(votes, axis=1)[:, :, 1]
        return self.labels.logits(found.astype(np.float32))
