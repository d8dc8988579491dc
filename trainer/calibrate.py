"""Fitting blends, the cascade's gate, and a feed's scale and threshold, all on dev rows."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from elek.models import sentences
from elek.models.blend import Blend, Feed
from elek.models.ensemble import Ensemble
from elek.models.labels import Floats, Labels
from elek.models.windows import Windows, worst
from elek.trainer import feeds
from elek.trainer.dataset import Row
from elek.trainer.loss import masked_loss

# Of each corpus's abuse that both models together catch, the cascade may skip this share.
_MAY_SKIP = 0.01
# Above this, skipping starts to cost AUC on short insults and on real comment feeds.
_HIGHEST_GATE = 0.07
_FALSE_ALARMS, _LONG_FALSE_ALARMS = 0.005, 0.02
_ENOUGH_ROWS = 100


def fit_blend(
    inputs: Sequence[Floats],
    firsts: NDArray[np.intp],
    targets: Floats,
    labels: Labels,
    near: Blend | None = None,
) -> Blend:
    """Fit on each row's most abusive window. With few rows it stays `near`, or the plain mean."""
    chosen = worst(labels.abuse_from(np.mean(inputs, axis=0)), firsts)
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


def fit_feed(ensemble: Ensemble, dev: Sequence[Row], seed: int) -> tuple[Feed, float]:
    """The scale for a feed, and the threshold on it. Without ordinary text, one half as it is.

    The threshold flags 0.5% of ordinary rows, and 2% of long texts that are made of them.
    """
    chance, ordinary = Random(seed), feeds.by_language(feeds.ordinary(dev), abusive=False)
    abusive = feeds.by_language(dev, abusive=True)
    languages = [
        name
        for name, rows in ordinary.items()
        if min(len(rows), len(abusive[name])) >= _ENOUGH_ROWS
    ]
    if not languages:
        return Feed(), 0.5

    def odds(texts: Sequence[str]) -> Floats:
        scores = np.array([reading.score for reading in ensemble.read(texts)])
        return np.asarray(logit(scores.clip(1e-6, 1 - 1e-6)))

    harmless, abuse = (
        [odds([row.text for row in side[name]]) for name in languages]
        for side in (ordinary, abusive)
    )
    sizes = np.array([len(each) for each in harmless + abuse])
    shares = np.repeat([1 - feeds.ABUSE_SHARE, feeds.ABUSE_SHARE], len(languages))
    line = LogisticRegression(C=1e6).fit(
        np.concatenate(harmless + abuse)[:, None],
        (shares == feeds.ABUSE_SHARE).repeat(sizes),
        (shares / sizes).repeat(sizes) * sizes.sum(),
    )
    slope, shift = line.coef_.item(), line.intercept_.item()
    edge = np.quantile(np.concatenate(harmless), 1 - _FALSE_ALARMS)

    long = [
        sentences.marked(feeds.long_text(ordinary[name], chance))
        for name in languages
        for _ in range(_ENOUGH_ROWS * 2)
    ]
    doublings = np.log2(Windows.over(long, ensemble.window).chances(long)).clip(min=1)
    length = max(np.quantile((odds(long) - edge) / doublings, 1 - _LONG_FALSE_ALARMS), 0)
    feed = Feed(slope=slope, shift=shift, length=slope * length)
    return feed, round(float(expit(slope * edge + shift).clip(0.05, 0.99)), 2)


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
