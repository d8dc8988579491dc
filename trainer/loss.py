"""The one loss, for the network and for every calibration."""

import torch
from torch import Tensor
from torch.nn import functional

from elek.models.labels import Labels

# Whether a post is abusive at all decides the alert, so a category counts for less.
_CATEGORY_WEIGHT = 0.3


def masked_loss(logits: Tensor, targets: Tensor, labels: Labels) -> Tensor:
    """Log-loss summed over rows. A NaN target is unknown, and adds no loss and no gradient."""
    if labels.exclusive:
        return functional.cross_entropy(logits, targets, reduction="sum")
    weights = torch.full_like(targets, _CATEGORY_WEIGHT)
    weights[:, 0] = 1
    return functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), weights * ~targets.isnan(), reduction="sum"
    )
