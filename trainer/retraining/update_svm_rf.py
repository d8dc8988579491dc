"""Teaching a fitted SVM-RF, without the rows that it was fitted on.

A forest cannot take new rows, and would outvote a taught SVM. So both stay, and their combined
log-odds get the smallest linear term on the same n-grams that fits the rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.sparse import csr_matrix

from elek.models.labels import Floats
from elek.models.svm_rf.model import SvmRf
from elek.trainer.dataset import Row, targets
from elek.trainer.loss import anchored_loss
from elek.trainer.retraining.curriculum import LABELLED

# The penalty on the square of the change, against log-loss summed over rows.
_STIFFNESS = 0.2
_STEPS = 60
# The share of replayed texts from which an n-gram is common.
_COMMON = 0.01
_FEWEST_TEXTS = 2


def update_svm_rf(model: SvmRf, labelled: Sequence[Row], replayed: Sequence[Row]) -> SvmRf:
    model = _with_new_grams(model, [row.text for row in labelled])
    arrays, rows = model.arrays, [*labelled, *replayed]
    texts = [row.text for row in rows]
    matrix = csr_matrix(model.features(texts), shape=(len(rows), len(arrays.idf)))
    matrix.eliminate_zeros()
    # Only the n-grams of people's labels may change, and no common one: it would move every text.
    held = np.bincount(matrix[len(labelled) :].indices, minlength=len(arrays.idf))
    buckets = np.unique(matrix[np.array([row.corpus == LABELLED for row in rows])].indices)
    buckets = buckets[held[buckets] <= _COMMON * len(replayed)]
    matrix = matrix[:, buckets]

    before = model.logits(texts)
    wanted = torch.from_numpy(targets(rows, model.labels))
    # Without epochs there is no need to ration old labels or the replay.
    weights = torch.tensor([max(row.weight, 0.5) if row.corpus == LABELLED else 1 for row in rows])

    def objective(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(len(buckets), -1).astype(np.float32)
        logits = torch.from_numpy(before + matrix @ change).requires_grad_()
        loss = anchored_loss(logits, wanted, model.labels, weights)
        [slopes] = torch.autograd.grad(loss, logits)
        gradient = matrix.T @ slopes.numpy() + _STIFFNESS * change
        return loss.item() + _STIFFNESS * float(flat @ flat) / 2, gradient.ravel().astype(float)

    start = np.zeros(len(buckets) * model.labels.outputs)
    fitted = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    every = np.union1d(buckets, arrays.taught_buckets).astype(np.int32)
    taught = np.zeros((len(every), model.labels.outputs), np.float32)
    taught[every.searchsorted(buckets)] = fitted.x.reshape(len(buckets), -1)
    taught[every.searchsorted(arrays.taught_buckets)] += arrays.taught_weights.reshape(
        -1, taught.shape[1]
    )
    return SvmRf(replace(arrays, taught_buckets=every, taught_weights=taught), model.labels)


def _with_new_grams(model: SvmRf, texts: Sequence[str]) -> SvmRf:
    """N-grams that the model never met become as rare as its rarest, with no weight yet."""
    idf = model.arrays.idf.copy()
    holding = np.bincount(model.arrays.grams.counts(texts).columns, minlength=len(idf))
    idf[(idf == 0) & (holding >= _FEWEST_TEXTS)] = idf.max()
    return SvmRf(replace(model.arrays, idf=idf), model.labels)
