from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

from elek.models.svm_rf.features import Grams
from elek.models.svm_rf.model import SvmRf
from elek.trainer.dataset import targets
from elek.trainer.features import Vocabulary
from elek.trainer.fit_svm_rf import fit_output, fit_svm_rf, flatten
from elek.trainer.run import Run


@given(st.lists(st.text("abд ", max_size=30), max_size=4), st.booleans(), st.integers(1, 3))
def test_every_n_gram_of_each_text_is_counted(texts, words, shortest):
    counts = Grams(words, shortest, longest=3, hash_bits=30).counts(texts)
    for row, text in enumerate(tuple(t.split() if words else f" {t} ") for t in texts):
        lengths = range(shortest, 4)
        grams = Counter(text[at : at + n] for n in lengths for at in range(len(text) - n + 1))
        found = counts.values[counts.bounds[row] : counts.bounds[row + 1]]
        assert sorted(found) == sorted(grams.values())


def test_features_are_scikit_learns_tf_idf(toy_data, recipe):
    texts = [row.text for row in toy_data.train[:200]] * 2
    vocabulary = Vocabulary.fit(texts, recipe.svm_rf)
    counts = csr_matrix(vocabulary.grams.counts(texts), shape=(len(texts), len(vocabulary.idf)))
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    assert abs(vocabulary.matrix(texts) - expected[:, vocabulary.buckets]).max() < 1e-3


def test_flat_arrays_give_scikit_learns_answers(toy_data, recipe):
    texts = [row.text for row in toy_data.train]
    vocabulary = Vocabulary.fit(texts, recipe.svm_rf)
    matrix, wanted = vocabulary.matrix(texts), targets(toy_data.train, toy_data.labels)
    # Noise makes the trees deep.
    wanted[::7] = 1 - wanted[::7]
    small = replace(recipe.svm_rf, leaves=16)
    fitted = [fit_output(matrix, column, small, 0) for column in wanted.T]
    arrays = flatten([*fitted, fitted[0].opposite()], vocabulary)
    margins, votes = SvmRf(arrays, toy_data.labels).parts(texts)
    for output, (weights, bias, forest, columns, _) in enumerate(fitted):
        np.testing.assert_allclose(margins[:, output], matrix @ weights + bias, atol=0.05)
        expected = forest.predict_proba(matrix[:, columns])[:, 1]
        np.testing.assert_allclose(votes[:, output], expected, atol=1e-5)
        assert max(tree.get_n_leaves() for tree in forest.estimators_) == 16
    np.testing.assert_allclose(margins[:, -1], -margins[:, 0], atol=1e-5)
    np.testing.assert_allclose(votes[:, -1], 1 - votes[:, 0], atol=1e-5)


@pytest.fixture
def blind_forest(toy_data, recipe, tmp_path):
    def fit(combine):
        blind = replace(recipe.svm_rf, forest_features=1, trees=1, combine=combine)
        return fit_svm_rf(blind, Run(toy_data, recipe, tmp_path)).arrays

    return fit


def test_the_more_accurate_part_weighs_more(blind_forest):
    svm, forest = blind_forest("accuracy").shares[:, 0]
    assert svm + forest == pytest.approx(1)
    # The softmax of two accuracies that differ by 0.1 to 0.5.
    assert 0.1 < np.log(svm / forest) < 0.5


def test_stacking_leans_on_the_part_that_knows_more(blind_forest):
    arrays = blind_forest("stack")
    assert arrays.stacked[0]
    assert arrays.svm_blend[0, 0] > 2 * abs(arrays.forest_blend[0, 0])
