"""SVM-RF beside the same fitted estimators in scikit-learn, features included."""

from random import Random

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from benchmarks.speed.timing import Row, speed
from elek.models.normalise import normalise
from elek.models.svm_rf import features
from elek.models.svm_rf.model import SvmRf
from elek.models.windows import code_points, widths
from elek.trainer.corpora.catalogue import LABELS
from elek.trainer.dataset import targets
from elek.trainer.features import Vocabulary
from elek.trainer.fit_svm_rf import fit_output, flatten
from elek.trainer.recipes import SvmRfRecipe

ROWS = 12_000
RECIPE = SvmRfRecipe()


def _vectoriser(vocabulary, texts):
    """Its counts, and the matrix that takes them to the model's hashed columns."""
    options = {"analyzer": "char", "ngram_range": RECIPE.ngrams, "lowercase": False}
    seen = CountVectorizer(**options).fit(f" {text} " for text in texts).vocabulary_
    grams = [gram for gram in seen if widths(gram[:-1]).sum() < RECIPE.ngrams[1]]
    buckets = [
        features.count(
            code_points(gram),
            np.array([0, len(gram)]),
            1 << 32,
            len(gram),
            len(gram),
            RECIPE.hash_bits,
            features.NO_SOUNDS,
        )[1][0]
        for gram in grams
    ]
    places = np.searchsorted(vocabulary.buckets, buckets).clip(max=len(vocabulary.buckets) - 1)
    used = np.flatnonzero(vocabulary.buckets[places] == buckets)
    shape = len(used), len(vocabulary.buckets)
    hashing = csr_matrix((np.ones(len(used), "f"), (range(len(used)), places[used])), shape)
    return CountVectorizer(**options, vocabulary=[grams[at] for at in used], dtype="f"), hashing


def rows(inputs, _):
    some = Random(0).sample([row for row in inputs.rows if row.split == "train"], ROWS)
    trained = [normalise(row.text) for row in some]
    vocabulary = Vocabulary.fit(trained, RECIPE)
    matrix = vocabulary.matrix(trained)
    outputs = [fit_output(matrix, column, RECIPE, 0) for column in targets(some, LABELS).T]
    ours = SvmRf(flatten(outputs, vocabulary), LABELS)

    texts = [normalise(text) for text in inputs.draw("feed", 10_000)]
    vectoriser, hashing = _vectoriser(vocabulary, texts)
    weights = np.stack([each.weights for each in outputs], axis=1)
    idf = vocabulary.idf[vocabulary.buckets].astype("f")

    def theirs(part):
        rows = vectoriser.transform(f" {text} " for text in part) @ hashing
        rows.data = (1 + np.log(rows.data)) * idf[rows.indices]
        rows = normalize(rows, copy=False)
        votes = [o.forest.predict_proba(rows[:, o.columns])[:, 1] for o in outputs]
        return rows @ weights + [each.bias for each in outputs], np.stack(votes, axis=1)

    for found, expected in zip(ours.parts(texts[:500]), theirs(texts[:500]), strict=True):
        assert np.abs(found - expected).mean() < 0.02
    for count, batch, jobs in ((10_000, 10_000, -1), (50, 1, 1)):
        for each in outputs:
            each.forest.n_jobs = jobs
        own, other = (speed(run, texts[:count], batch) for run in (ours.parts, theirs))
        yield Row(f"SVM-RF, calls of {batch:,}", own, peer="scikit-learn", theirs=other)
