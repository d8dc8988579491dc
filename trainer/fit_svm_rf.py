"""Fitting SVM-RF with scikit-learn, and flattening it into arrays."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import LinearSVC

from elek.models.labels import Floats, Labels
from elek.models.quantise import quantise
from elek.models.svm_rf.features import Ints
from elek.models.svm_rf.model import SvmRf, SvmRfArrays, vote_logits
from elek.models.windows import Windows, worst
from elek.trainer import smote
from elek.trainer.calibrate import fit_blend
from elek.trainer.dataset import Row, targets
from elek.trainer.features import Vocabulary
from elek.trainer.loss import accuracies
from elek.trainer.memo import remembered
from elek.trainer.recipes import SvmRfRecipe
from elek.trainer.run import Run
from elek.trainer.search import searched

log = logging.getLogger(__name__)


class Output(NamedTuple):
    """One output's SVM and forest. The forest reads `columns`, and votes for its class `side`."""

    weights: Floats
    bias: float
    forest: Any
    columns: Ints
    side: int = 1

    def opposite(self) -> "Output":
        return self._replace(weights=-self.weights, bias=-self.bias, side=0)


def _log_ratios(matrix: Any, classes: Ints) -> Floats:
    """Wang and Manning's (2012) ratio for each column, softened by a square root."""
    inside, outside = (matrix[classes == side].getnnz(axis=0) + 1 for side in (1, 0))
    ratios = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
    return np.asarray(np.sqrt(np.abs(ratios)), np.float32)


@remembered(1)
def fit_output(matrix: Any, wanted: Floats, recipe: SvmRfRecipe, seed: int) -> Output:
    """Fit on the rows that know this output."""
    known = ~np.isnan(wanted)
    matrix, classes = matrix[known], wanted[known].astype(np.int32)
    scales = _log_ratios(matrix, classes) if recipe.log_ratios else np.ones(matrix.shape[1], "f")
    scaled = matrix.copy()
    scaled.data *= scales[scaled.indices]
    svm = LinearSVC(C=recipe.cost, dual=True, tol=1e-2, max_iter=5000, random_state=seed)
    weights = svm.fit(scaled, classes).coef_[0] * scales
    # Among a million sparse columns a tree would rarely draw one that matters, so the forest
    # gets those that are both common and weighty for the SVM.
    telling = np.abs(weights) * np.sqrt(matrix.sum(axis=0).A1)
    columns = np.argsort(-telling, kind="stable")[: recipe.forest_features].astype(np.int32)
    forest = RandomForestClassifier(
        recipe.trees,
        max_depth=recipe.depth,
        max_leaf_nodes=recipe.leaves,
        min_samples_leaf=recipe.leaf_rows,
        n_jobs=-1,
        random_state=seed,
    )
    return Output(weights, svm.intercept_[0], forest.fit(matrix[:, columns], classes), columns)


def _left_first(tree: Any) -> Ints:
    """The tree's nodes, depth first, so that each left child follows its parent."""
    left, right = tree.children_left.tolist(), tree.children_right.tolist()
    order, waiting = [], [0]
    while waiting:
        order.append(node := waiting.pop())
        if left[node] >= 0:
            waiting += [right[node], left[node]]
    return np.array(order, dtype=np.int32)


def flatten(outputs: Sequence[Output], vocabulary: Vocabulary) -> SvmRfArrays:
    """The estimators as arrays, uncalibrated and with equal shares."""
    used = np.unique(np.concatenate([output.columns for output in outputs]))
    roots, nodes, values, total = [], [], [], 0
    for output in outputs:
        slots = np.searchsorted(used, output.columns)
        for tree in (estimator.tree_ for estimator in output.forest.estimators_):
            leaf = tree.children_left < 0
            tested = np.where(leaf, -1, slots[tree.feature.clip(min=0)])
            order = _left_first(tree)
            nodes.append(np.c_[tested, order.argsort()[tree.children_right] + total][order])
            values.append(np.where(leaf, tree.value[:, 0, output.side], tree.threshold)[order])
            roots.append(total)
            total += tree.node_count
    integers, scales = quantise(np.stack([output.weights for output in outputs]))
    weights = np.zeros((len(vocabulary.idf), len(outputs)), np.int8)
    weights[vocabulary.buckets] = integers.T
    unchanged = np.array([[1], [0]], dtype=np.float32).repeat(len(outputs), axis=1)
    return SvmRfArrays(
        of_words=np.array([vocabulary.grams.words], dtype=np.int32),
        shortest_gram=np.array([vocabulary.grams.shortest], dtype=np.int32),
        longest_gram=np.array([vocabulary.grams.longest], dtype=np.int32),
        sounds=vocabulary.grams.sounds,
        idf=vocabulary.idf,
        svm_weights=weights,
        svm_scales=scales,
        svm_biases=np.array([output.bias for output in outputs], dtype=np.float32),
        forest_buckets=vocabulary.buckets[used],
        forest_roots=np.array(roots, dtype=np.int32).reshape(len(outputs), -1),
        forest_nodes=np.concatenate(nodes).astype(np.int32),
        forest_values=np.concatenate(values).astype(np.float32),
        svm_blend=unchanged,
        forest_blend=unchanged,
        shares=np.full_like(unchanged, 0.5),
    )


def fit_svm_rf(recipe: SvmRfRecipe, run: Run) -> SvmRf:
    """Fit on the training side; calibrate and combine the two parts on dev."""
    labels, rows = run.data.labels, run.flat_rows()
    vocabulary = Vocabulary.fit([row.text for row in rows], recipe)
    rows = smote.filtered(rows, vocabulary, recipe, run)
    recipe = searched(rows, vocabulary, recipe, run)
    matrix, wanted = smote.oversampled(rows, vocabulary, recipe, run)
    # How the parts are combined has no bearing on their fit, so an ablation fits them once.
    fitting = replace(recipe, combine="stack", search_rows=None)
    outputs: list[Output] = []
    for name, column in zip(labels.names, wanted.T, strict=True):
        if outputs and labels.exclusive and labels.outputs == 2:
            outputs.append(outputs[0].opposite())
            break
        log.info("SVM-RF: %s, on %d rows", name, len(column))
        leaves = recipe.category_leaves if outputs and not labels.exclusive else recipe.leaves
        outputs.append(fit_output(matrix, column, replace(fitting, leaves=leaves), run.recipe.seed))
    raw = SvmRf(flatten(outputs, vocabulary), labels)
    arrays = _combined(raw, recipe, run.calibration_rows(), run.recipe.window)
    return SvmRf(replace(arrays, piece=np.array([recipe.piece or 0], np.int32)), labels)


def _combined(raw: SvmRf, recipe: SvmRfRecipe, dev: Sequence[Row], window: int) -> SvmRfArrays:
    labels: Labels = raw.labels
    windows, expected = Windows.over([row.text for row in dev], window), targets(dev, labels)
    margins, votes = raw.parts(windows.texts)
    parts = [margins, vote_logits(votes)]
    if recipe.combine == "stack":
        svm, forest, biases = fit_blend(parts, windows.firsts, expected, labels).table
        return replace(
            raw.arrays,
            svm_blend=np.stack([svm, biases]),
            forest_blend=np.stack([forest, 0 * biases]),
            stacked=np.ones(1, np.int32),
        )
    blends, right = [], []
    for logits in parts:
        blend = fit_blend([logits], windows.firsts, expected, labels)
        found = labels.probabilities(blend(logits))
        blends.append(blend.table)
        right.append(
            accuracies(found[worst(labels.abuse(found), windows.firsts)], expected, labels)
        )
    shares = softmax(right, axis=0).astype(np.float32)
    if recipe.combine != "accuracy":
        shares[:] = [[recipe.combine == "svm"], [recipe.combine == "forest"]]
    return replace(raw.arrays, svm_blend=blends[0], forest_blend=blends[1], shares=shares)
