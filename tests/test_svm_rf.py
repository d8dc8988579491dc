from collections import Counter
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

from elek.models.svm_rf.features import count_grams
from elek.models.svm_rf.model import SvmRf
from elek.trainer.dataset import targets
from elek.trainer.fit_svm_rf import fit_estimators, fit_features, fit_svm_rf, flatten


@given(st.lists(st.text("abд ", max_size=30), max_size=4))
def test_every_n_gram_of_each_text_is_counted(texts):
    counts = count_grams(texts, longest=3, hash_bits=30)
    for row, text in enumerate(f" {text} " for text in texts):
        grams = Counter(text[at : at + n] for n in (1, 2, 3) for at in range(len(text) - n + 1))
        found = counts.values[counts.bounds[row] : counts.bounds[row + 1]]
        assert sorted(found) == sorted(grams.values())


def test_features_are_scikit_learns_tf_idf(toy_data, recipe):
    texts = [row.text for row in toy_data.train[:200]] * 2
    matrix, idf = fit_features(texts, recipe.svm_rf)
    counts = csr_matrix(count_grams(texts, 5, 14), shape=(len(texts), len(idf)))
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    assert abs(matrix - expected).max() < 1e-3


def test_flat_arrays_give_scikit_learns_answers(toy_data, recipe):
    texts = [row.text for row in toy_data.train]
    matrix, idf = fit_features(texts, recipe.svm_rf)
    wanted = targets(toy_data.train, toy_data.labels)
    # Noise makes the trees deep.
    wanted[::7] = 1 - wanted[::7]
    fitted = [fit_estimators(matrix, column, recipe.svm_rf, 16, 0) for column in wanted.T]
    margins, votes = SvmRf(flatten(fitted, idf, 5), toy_data.labels).parts(texts)
    for output, (svm, forest, buckets) in enumerate(fitted):
        np.testing.assert_allclose(margins[:, output], svm.decision_function(matrix), atol=0.03)
        expected = forest.predict_proba(matrix[:, buckets])[:, 1]
        np.testing.assert_allclose(votes[:, output], expected, atol=1e-5)
        assert max(tree.get_n_leaves() for tree in forest.estimators_) == 16


def test_the_more_accurate_part_weighs_more(toy_data, recipe):
    blind_forest = replace(recipe.svm_rf, forest_features=1, trees=1)
    model = fit_svm_rf(
        toy_data.train, toy_data.dev, toy_data.labels, blind_forest, window=300, seed=0
    )
    svm, forest = model.arrays.shares[:, 0]
    assert svm + forest == np.float32(1)
    # The softmax of two accuracies that differ by 0.1 to 0.5.
    assert 0.1 < np.log(svm / forest) < 0.5
