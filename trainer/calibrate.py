"""Fitting blends, the cascade's gate and the default threshold, all on dev rows."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from elek.models.blend import Blend
from elek.models.labels import Floats, Labels
from elek.models.windows import worst
from elek.trainer.loss import masked_loss

# Of each corpus's abuse that both models together catch, the cascade may skip this share.
_MAY_SKIP = 0.01
# Above this, skipping starts to cost AUC on short insults and on real comment feeds.
_HIGHEST_GATE = 0.07
_FALSE_ALARMS = 0.005
_ENOUGH_ROWS = 100


def fit_blend(
    inputs: Sequence[Floats],
    firsts: NDArray[np.intp],
    targets: Floats,
    labels: Labels,
    near: Blend | None = None,
) -> Blend:
    """Fit on each row's most abusive window. With few rows it stays `near`, or the plain mean."""
    chosen = worst(labels.abuse(labels.probabilities(np.mean(inputs, axis=0))), firsts)
    stacked = torch.from_numpy(np.stack(inputs)[:, chosen]).double()
    wanted = torch.from_numpy(targets).double()
    prior = torch.full((len(inputs) + 1, labels.outputs), 1 / len(inputs), dtype=torch.float64)
    prior[-1] = 0
    prior = torch.from_numpy(near.table).double() if near else prior
    table = prior.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([table], max_iter=200, line_search_fn="strong_wolfe")

    def objective() -> torch.Tensor:
        optimiser.zero_grad()
        logits = (stacked * table[:-1, None]).sum(dim=0) + table[-1]
        loss = masked_loss(logits, wanted, labels) + 0.5 * (table - prior).square().sum()
        torch.autograd.backward(loss)
        return loss

    optimiser.step(objective)  # type: ignore[no-untyped-call]
    return Blend(table.float().numpy(force=True))


def choose_threshold(scores: Floats, abusive: Floats, corpora: NDArray[np.str_]) -> float:
    """One half, or higher until it flags at most 0.5% of ordinary text: corpora with no abuse."""
    ordinary = ~np.isin(corpora, corpora[abusive != 0])
    if ordinary.sum() < _ENOUGH_ROWS:
        return 0.5
    return round(max(0.5, float(np.quantile(scores[ordinary], 1 - _FALSE_ALARMS))), 2)


def choose_gate(
    first_scores: Floats, caught: NDArray[np.bool_], corpora: NDArray[np.str_]
) -> float:
    """The SVM-RF score under which BERT+LSTM is skipped; 0 when dev is too small to tell."""
    gates = [
        float(np.quantile(first_scores[rows], _MAY_SKIP))
        for corpus in np.unique(corpora)
        if (rows := caught & (corpora == corpus)).sum() >= _ENOUGH_ROWS
    ]
    return min(*gates, _HIGHEST_GATE) if gates else 0.0
