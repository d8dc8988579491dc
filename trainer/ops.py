"""The network's operations while it is trained, under autocast."""

import torch
from torch import Tensor, nn

from elek.models.bert_lstm.ops import Ops


class TrainingOps(Ops):
    def __init__(self, dropout: float, width: int, device: torch.device) -> None:
        # Drawing each bit anew takes a tenth of a step on a CPU.
        self._kept = torch.rand(4096, width, device=device) >= dropout
        self._gain = 1 / (1 - dropout)
        self._masks: dict[tuple[int, torch.dtype], Tensor] = {}

    def drop(self, x: Tensor) -> Tensor:
        if self._gain == 1:
            return x
        if (kind := (x.shape[1], x.dtype)) not in self._masks:
            self._masks[kind] = (self._kept[:, : x.shape[1]] * self._gain).to(x.dtype)
        chosen = torch.randint(len(self._kept), (len(x),), device=x.device)
        return x * self._masks[kind].index_select(0, chosen)

    def linear(self, x: Tensor, layer: nn.Linear) -> Tensor:
        """The input stays in the type that autocast gave it."""
        result: Tensor = layer(x)
        return result

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        if query.is_cuda:
            return super().attend(query, key, value, mask)
        # The CPU's fused attention is several times slower backwards.
        scores: Tensor = (query * query.shape[-1] ** -0.5) @ key.mT
        return scores.add_(torch.where(mask, 0, -1e4).to(scores.dtype)).softmax(-1) @ value
