"""The loss of the networks and of every calibration, and the accuracy beside it."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from elek.models.labels import Floats, Labels

# Whether a post is abusive at all decides the alert, so a category counts for less.
_CATEGORY_WEIGHT = 0.3


def masked_loss(
    logits: Tensor, targets: Tensor, labels: Labels, rows: Tensor | None = None
) -> Tensor:
    """Log-loss summed over rows, each weighing 1 or as `rows` says. A NaN target is unknown, and
    adds no loss and no gradient.
    """
    scale = 1 if rows is None else rows[:, None]
    if labels.exclusive:
        return functional.cross_entropy(logits, targets * scale, reduction="sum")
    weights = _weights(targets) * scale
    return functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), weights * ~targets.isnan(), reduction="sum"
    )


def anchored_loss(
    logits: Tensor, targets: Tensor, labels: Labels, rows: Tensor | None = None
) -> Tensor:
    """As `masked_loss`, but a row whose first target is a teacher's probability is held to the
    teacher's log-odds. Log-loss would let a text drift freely wherever the teacher is sure.
    """
    taught = (targets[:, 0] > 0) & (targets[:, 0] < 1)
    wanted = targets[taught].clamp(min=1e-30)
    moved = logits[taught] - (wanted.log() if labels.exclusive else wanted.logit(1e-7))
    if labels.exclusive:
        moved = moved - moved.mean(dim=1, keepdim=True)
    weights = torch.ones_like(moved) if labels.exclusive else _weights(moved)
    own = None if rows is None else rows[~taught]
    labelled = masked_loss(logits[~taught], targets[~taught], labels, own)
    # An eighth makes it as steep as log-loss is for a teacher that cannot decide.
    return labelled + (weights * moved.square()).sum() / 8


def _weights(like: Tensor) -> Tensor:
    weights = torch.full_like(like, _CATEGORY_WEIGHT)
    weights[:, 0] = 1
    return weights


def accuracies(found: Floats, expected: Floats, labels: Labels) -> Floats:
    """For each output. A single-label model has one accuracy, which they all share."""
    if labels.exclusive:
        return np.full(labels.outputs, np.mean(found.argmax(axis=1) == expected.argmax(axis=1)))
    right = ((found >= 0.5) == expected.round()).sum(axis=0)
    return np.asarray(right / (~np.isnan(expected)).sum(axis=0).clip(min=1))
