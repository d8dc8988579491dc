"""Wu et al.'s grid search: five folds of the training side, in parallel through joblib."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC, LinearSVC

from elek.core.errors import InputError
from elek.core.extras import optional
from elek.trainer.dataset import Row
from elek.trainer.features import Vocabulary
from elek.trainer.journal import Table
from elek.trainer.recipes import SvmRfRecipe
from elek.trainer.run import Run
from elek.trainer.smote import classes_of, sampler

_FOLDS = 5
_COSTS = [0.1, 1, 10]
_FORESTS = {"model__n_estimators": [100, 200], "model__max_depth": [None, 10, 20]}

log = logging.getLogger(__name__)


def searched(
    rows: Sequence[Row], vocabulary: Vocabulary, recipe: SvmRfRecipe, run: Run
) -> SvmRfRecipe:
    """The recipe with the best values. A bundle holds a linear SVM, so RBF is only measured."""
    if not recipe.search_rows:
        return recipe
    labels, seed = run.data.labels, run.recipe.seed
    # The rows come shuffled.
    sample = rows[: recipe.search_rows]
    matrix, classes = vocabulary.matrix([row.text for row in sample]), classes_of(sample, labels)
    counts = Counter(classes)
    if counts[rarest := min(range(labels.outputs), key=counts.__getitem__)] < _FOLDS:
        raise InputError(
            f"too few rows of {labels.names[rarest]!r} for a search with {_FOLDS} folds: "
            "add ,search_rows=none to the recipe"
        )
    folds = list(StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(matrix, classes))
    # Inside each fold: a synthetic row that crossed folds would flatter the search.
    smallest = min((classes[train] for train, _ in folds), key=lambda own: np.bincount(own).min())
    before = [] if recipe.smote == "none" else [("smote", sampler(smallest, seed))]
    table: list[list[str | int | float]] = []

    def best(name: str, model: Any, grid: dict[str, Any]) -> Any:
        log.info("grid search: %s", name)
        pipeline = optional("imblearn.pipeline", "research").Pipeline([*before, ("model", model)])
        search = GridSearchCV(pipeline, grid, cv=folds, n_jobs=-1, refit=False, error_score="raise")
        results = search.fit(matrix, classes).cv_results_
        columns = "params", "mean_test_score", "std_test_score"
        for values, *figures in zip(*map(results.get, columns), strict=True):
            shown = ", ".join(f"{key.removeprefix('model__')}={values[key]}" for key in values)
            table.append([name, shown, *figures])
        return search.best_params_

    linear = best("linear SVM", LinearSVC(max_iter=10_000, random_state=seed), {"model__C": _COSTS})
    best("RBF SVM", SVC(), {"model__C": _COSTS})
    forest = best("forest", RandomForestClassifier(random_state=seed), _FORESTS)
    chosen = replace(
        recipe,
        cost=linear["model__C"],
        trees=forest["model__n_estimators"],
        depth=forest["model__max_depth"],
    )
    run.journal.tables.append(
        Table(
            title="Grid search",
            note=f"{_FOLDS} folds of {len(sample):,} training rows. Chosen: a linear SVM with "
            f"C={chosen.cost:g}, and {chosen.trees} trees of depth {chosen.depth or 'unlimited'}.",
            header=["Model", "Values", "Accuracy", "Standard deviation"],
            rows=table,
        )
    )
    return chosen
