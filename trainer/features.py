"""TF-IDF as training needs it: fitted on the training side, and made by the serving kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from elek.core.errors import InputError
from elek.models.svm_rf.features import Grams, Ints, weigh
from elek.trainer.recipes import Features


@dataclass(frozen=True)
class Vocabulary:
    grams: Grams
    idf: NDArray[np.float16]
    """For each hash bucket; 0 for one that is not used."""
    buckets: Ints
    """Those that are used, in order. A matrix has a column for each."""

    @classmethod
    def fit(cls, texts: Sequence[str], recipe: Features) -> "Vocabulary":
        holding = np.bincount(recipe.grams.counts(texts).columns, minlength=1 << recipe.hash_bits)
        buckets = np.flatnonzero(holding >= recipe.fewest_texts).astype(np.int32)
        if not len(buckets):
            raise InputError(
                "the training texts share no n-gram, so there is nothing to learn from"
            )
        idf = np.zeros(len(holding), np.float16)
        idf[buckets] = 1 + np.log((1 + len(texts)) / (1 + holding[buckets]))
        return cls(recipe.grams, idf, buckets)

    def _in_order(self, texts: Sequence[str]) -> Any:
        counts = self.grams.counts(texts)
        weigh(*counts, self.idf.astype(np.float32))
        matrix = csr_matrix(counts, shape=(len(texts), len(self.idf)))
        matrix.eliminate_zeros()
        columns = np.cumsum(self.idf > 0, dtype=np.int32)[matrix.indices] - 1
        return csr_matrix((matrix.data, columns, matrix.indptr), (len(texts), len(self.buckets)))

    def matrix(self, texts: Sequence[str]) -> Any:
        return self._in_order(texts).sorted_indices()

    def sequences(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's columns in reading order, then one more that marks its end."""
        matrix = self._in_order(texts)
        rows = np.split(matrix.indices, matrix.indptr[1:-1])
        return [[*row.tolist(), len(self.buckets)] for row in rows]
