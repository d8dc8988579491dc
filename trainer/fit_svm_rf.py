"""Fitting SVM-RF with scikit-learn, and flattening it into arrays."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from elek.models.labels import Floats, Labels
from elek.models.quantise import quantise
from elek.models.svm_rf.features import Ints, count_grams, weigh
from elek.models.svm_rf.model import SvmRf, SvmRfArrays, vote_logits
from elek.models.windows import Windows, worst
from elek.trainer.calibrate import fit_blend
from elek.trainer.dataset import Row, targets
from elek.trainer.recipes import SvmRfRecipe

log = logging.getLogger(__name__)


def fit_features(texts: Sequence[str], recipe: SvmRfRecipe) -> tuple[Any, NDArray[np.float16]]:
    """The training matrix, and the IDF that serving needs to make the same features."""
    counts = count_grams(texts, recipe.longest_gram, recipe.hash_bits)
    shape = (len(texts), 1 << recipe.hash_bits)
    idf = TfidfTransformer().fit(csr_matrix(counts, shape=shape)).idf_.astype(np.float16)
    idf[np.bincount(counts.columns, minlength=shape[1]) < 2] = 0
    weigh(*counts, idf.astype(np.float32))
    matrix = csr_matrix(counts, shape=shape)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix, idf


def fit_estimators(
    matrix: Any, wanted: Floats, recipe: SvmRfRecipe, leaves: int, seed: int
) -> tuple[Any, Any, Ints]:
    """One output's SVM and forest, from the rows that know it, and the forest's buckets."""
    known = ~np.isnan(wanted)
    matrix, classes = matrix[known], wanted[known].astype(int)
    svm = LinearSVC(C=recipe.cost, dual=True, tol=1e-2, random_state=seed).fit(matrix, classes)
    # Among a million sparse buckets a tree would rarely draw one that matters, so the forest
    # gets those that are both common and weighty for the SVM.
    telling = np.abs(svm.coef_[0]) * np.sqrt(matrix.sum(axis=0).A1)
    buckets = np.argsort(-telling, kind="stable")[: recipe.forest_features].astype(np.int32)
    forest = RandomForestClassifier(
        recipe.trees, max_leaf_nodes=leaves, min_samples_leaf=2, n_jobs=-1, random_state=seed
    )
    return svm, forest.fit(matrix[:, buckets], classes), buckets


def _left_first(tree: Any) -> Ints:
    """The tree's nodes, depth first, so that each left child follows its parent."""
    left, right = tree.children_left, tree.children_right
    order, waiting = [], [0]
    while waiting:
        order.append(node := waiting.pop())
        if left[node] >= 0:
            waiting += [right[node], left[node]]
    return np.array(order, dtype=np.int32)


def flatten(
    fitted: Sequence[tuple[Any, Any, Ints]], idf: NDArray[np.float16], longest_gram: int
) -> SvmRfArrays:
    """The estimators as arrays, uncalibrated and with equal shares."""
    used = np.unique(np.concatenate([buckets for _, _, buckets in fitted]))
    roots, nodes, values, total = [], [], [], 0
    for _, forest, buckets in fitted:
        slots = np.searchsorted(used, buckets)
        for tree in (estimator.tree_ for estimator in forest.estimators_):
            leaf = tree.children_left < 0
            tested = np.where(leaf, -1, slots[tree.feature.clip(min=0)])
            order = _left_first(tree)
            nodes.append(np.c_[tested, order.argsort()[tree.children_right] + total][order])
            values.append(np.where(leaf, tree.value[:, 0, 1], tree.threshold)[order])
            roots.append(total)
            total += tree.node_count
    weights, scales = quantise(np.concatenate([svm.coef_ for svm, _, _ in fitted]))
    unchanged = np.array([[1], [0]], dtype=np.float32).repeat(len(fitted), axis=1)
    return SvmRfArrays(
        longest_gram=np.array([longest_gram], dtype=np.int32),
        idf=idf,
        svm_weights=np.ascontiguousarray(weights.T),
        svm_scales=scales,
        svm_biases=np.array([svm.intercept_[0] for svm, _, _ in fitted], dtype=np.float32),
        forest_buckets=used,
        forest_roots=np.array(roots, dtype=np.int32).reshape(len(fitted), -1),
        forest_nodes=np.concatenate(nodes).astype(np.int32),
        forest_values=np.concatenate(values).astype(np.float32),
        svm_blend=unchanged,
        forest_blend=unchanged,
        shares=np.full_like(unchanged, 0.5),
    )


def fit_svm_rf(
    train: Sequence[Row],
    dev: Sequence[Row],
    labels: Labels,
    recipe: SvmRfRecipe,
    *,
    window: int,
    seed: int,
) -> SvmRf:
    """Fit on normalised training rows; calibrate and weigh the two parts on dev rows."""
    matrix, idf = fit_features([row.text for row in train], recipe)
    fitted = []
    for output, wanted in enumerate(targets(train, labels).T):
        log.info("SVM-RF: output %d of %d", output + 1, labels.outputs)
        leaves = recipe.leaves if output == 0 or labels.exclusive else recipe.category_leaves
        fitted.append(fit_estimators(matrix, wanted, recipe, leaves, seed))
    raw = SvmRf(flatten(fitted, idf, recipe.longest_gram), labels)

    windows, expected = Windows.over([row.text for row in dev], window), targets(dev, labels)
    margins, votes = raw.parts(windows.texts)
    blends, accuracies = [], []
    for logits in (margins, vote_logits(votes)):
        blend = fit_blend([logits], windows.firsts, expected, labels)
        found = labels.probabilities(blend(logits))
        blends.append(blend.table)
        accuracies.append(
            _accuracy(found[worst(labels.abuse(found), windows.firsts)], expected, labels)
        )
    shares = softmax(accuracies, axis=0).astype(np.float32)
    return SvmRf(
        replace(raw.arrays, svm_blend=blends[0], forest_blend=blends[1], shares=shares), labels
    )


def _accuracy(found: Floats, expected: Floats, labels: Labels) -> NDArray[np.float64]:
    """For each output. A single-label model has one accuracy, so that its shares sum to one."""
    if labels.exclusive:
        return np.full(labels.outputs, np.mean(found.argmax(axis=1) == expected.argmax(axis=1)))
    right = ((found >= 0.5) == expected).sum(axis=0)
    return np.asarray(right / (~np.isnan(expected)).sum(axis=0).clip(min=1))
