"""The one loss, for the networks and for every calibration, and the accuracy beside it."""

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
    weights = torch.full_like(targets, _CATEGORY_WEIGHT)
    weights[:, 0] = 1
    weights *= scale
    return functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), weights * ~targets.isnan(), reduction="sum"
    )


def accuracies(found: Floats, expected: Floats, labels: Labels) -> Floats:
    """For each output. A single-label model has one accuracy, which they all share."""
    if labels.exclusive:
        return np.full(labels.outputs, np.mean(found.argmax(axis=1) == expected.argmax(axis=1)))
    right = ((found >= 0.5) == expected.round()).sum(axis=0)
    return np.asarray(right / (~np.isnan(expected)).sum(axis=0).clip(min=1))
